import logging
import zlib
from functools import cache

import jieba
import pytest
import rjieba
from hypothesis import given, settings
from hypothesis import strategies as st

from storyseg import languages
from storyseg.errors import UsageError
from storyseg.languages.chinese import get_dictionary
from storyseg.languages.text import fold, unfold
from tests.storyseg.support import analysed, corpus, spellings, texts_of

TOKENIZERS = ["rjieba", "jieba"]
# New and known words, with and without a frequency, and one that is listed twice.
ADDED = [("青岚云谷", None), ("国人", 90_000), ("中国", 3), ("q7芯片", None), ("㐀人", 5), ("a-b", 9), ("大学生", None)]
ADDED += [("国人", 40), ("哈" * 3, 7), ("哈" * 9, None), ("b", 500), ("生，中", None)]
PIECES = [*"中国人民大学生活动的了哈龘㐀鿖é，。 \n.-+#%ab17", "青岚云谷", "q7芯片", "c++", "4s店", "江南style", "γ射线"]


@cache
def library(tokenizer, with_added):
    jieba.setLogLevel(logging.WARNING)
    engine = rjieba.Jieba() if tokenizer == "rjieba" else jieba.Tokenizer()
    for word, frequency in ADDED * with_added:
        engine.add_word(word, frequency, "n")
    return (
        (lambda text: engine.cut(text, False)) if tokenizer == "rjieba" else lambda text: engine.lcut(text, HMM=False)
    )


def words(text, tokenizer, with_added=False):
    lines = tuple(f"{word} {frequency or ''}" for word, frequency in ADDED * with_added)
    lengths, found, start = get_dictionary(tokenizer, lines).cut(fold(text))[0], [], 0
    while start < len(text):
        found.append(text[start : start + lengths[start]])
        start += lengths[start]
    return found


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_real_broadcasts_are_cut_as_the_library_cuts_them(tokenizer):
    text = unfold(fold("".join(text for program in corpus("xwlb/dev", 6) for text in texts_of(program))))
    assert words(text, tokenizer) == library(tokenizer, False)(text)


@pytest.mark.parametrize("with_added", [False, True])
@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@settings(deadline=None, max_examples=300)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_is_cut_as_the_library_cuts_it(tokenizer, with_added, pieces):
    text = "".join(pieces)
    assert words(text, tokenizer, with_added) == library(tokenizer, with_added)(text)


def test_a_text_may_hold_many_more_words_than_characters():
    assert words("哈" * 100, "rjieba", True) == library("rjieba", True)("哈" * 100)


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_a_frequency_of_zero_takes_a_word_out(tokenizer):
    document = analysed("北京的学生很多。", "zh", tokenizer=tokenizer, user_dictionary=("学生 0",))
    assert spellings(document) == ["北京"]


def test_a_user_dictionary_may_outgrow_the_usual_table():
    lines = tuple(chr(0x3400 + number) + "青岚云谷" * 100 for number in range(1500))
    assert spellings(analysed(f"北京和{lines[-1]}。", "zh", user_dictionary=lines)) == ["北京", lines[-1]]


def test_a_user_dictionary_that_no_table_can_hold_is_refused():
    with pytest.raises(UsageError, match="user dictionary exceeds"):
        analysed("北京。", "zh", user_dictionary=("青" * 1000,) * 10_001)


def test_a_term_has_the_id_by_which_stored_models_count_it():
    document = analysed("北京的gdp和é。", "zh", user_dictionary=("é",))
    assert document.terms.ids.tolist() == [zlib.crc32(word.encode()) >> 1 for word in ("北京", "gdp", "é")]


@pytest.mark.parametrize(("tokenizer", "role"), [("rjieba", languages.NUMBER), ("jieba", languages.OTHER_WORD)])
def test_only_rjieba_tags_digits_as_numbers(tokenizer, role):
    assert analysed("7，2024，5g", "zh", tokenizer=tokenizer).roles.tolist() == [role, role, languages.OTHER_WORD]
