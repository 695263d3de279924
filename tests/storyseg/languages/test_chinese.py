import opencc
import pytest

from tests.storyseg.support import analysed, corpus, spellings, texts_of

REPORT = "台风昨天登陆沿海地区，气象台发布了暴雨预警，学校已经停课，铁路部门关闭了车站。"


def ids(text, **settings):
    return analysed(text, "zh", **settings).terms.ids.tolist()


def test_terms_are_the_nouns():
    assert spellings(analysed("他们昨天在北京非常高兴地看到了三个医生和学生。")) == ["北京", "医生", "学生"]


def test_a_run_of_single_characters_is_a_term_once_it_comes_again():
    assert "茨沃佐" not in spellings(analysed("茨沃佐在北京。"))
    document = analysed("茨沃佐在北京。学生和茨沃佐都在。")
    assert spellings(document) == ["茨沃佐", "北京", "学生", "茨沃佐"]
    assert document.terms.ids[0] == document.terms.ids[3]


def test_runs_of_grammatical_characters_are_no_terms():
    assert spellings(analysed("他也是的了。她也是的了。")) == []


@pytest.mark.parametrize("tokenizer", ["rjieba", "jieba"])
def test_a_user_dictionary_adds_words_and_overrules_tags(tokenizer):
    text = "青岚云谷的学生和Q7芯片都在蓝湾智造。"
    lines = ("青岚云谷", "藍灣智造 100 nt", "学生 v", "Ｑ7芯片", "")
    found = spellings(analysed(text, "zh", tokenizer=tokenizer, user_dictionary=lines))
    assert found == ["青岚云谷", "Q7芯片", "蓝湾智造"]


@pytest.mark.parametrize("line", ["5G", "3D打印", "锂", "青岚云谷 10 NR", "青岚云谷\t10\tnr"])
def test_any_word_of_a_user_dictionary_is_a_term(line):
    word = line.split()[0]
    assert spellings(analysed(f"{word}和教练。", "zh", user_dictionary=(line,))) == [word, "教练"]


def test_a_user_dictionary_does_not_outlive_its_run():
    text = "青岚云谷的学生很多。"
    before = ids(text)
    assert ids(text, user_dictionary=("青岚云谷", "学生 v")) != before
    assert ids(text) == ids(text, user_dictionary=("蓝湾智造",)) == before


def test_jieba_and_rjieba_find_the_same_nouns_in_real_broadcasts():
    texts = [text for program in corpus("xwlb/dev", 2) for text in texts_of(program)]
    ours, theirs = (set(zip(*analysed(texts, "zh", tokenizer=name).terms, strict=True)) for name in ("rjieba", "jieba"))
    assert len(ours & theirs) > 0.97 * len(ours | theirs)


@pytest.mark.parametrize("script", ["s2t", "s2tw", "s2hk"])
def test_traditional_chains_with_simplified_and_keeps_its_spelling(script):
    traditional = opencc.OpenCC(script).convert(REPORT)
    assert ids(traditional) == ids(REPORT)
    assert "學校" in spellings(analysed(traditional))


def test_full_width_and_letter_case_are_one_term():
    document = analysed("今年的ＧＤＰ、去年的GDP和明年的gdp都是１２３。", "zh")
    assert spellings(document) == ["ＧＤＰ", "GDP", "gdp"]
    assert len(set(document.terms.ids)) == 1


@pytest.mark.parametrize("odd", ["😀", "𠮷𠮷", "\0", "\r\n", "İß", "e\u0301", "\ufeff"])
def test_odd_characters_shift_no_term(odd):
    assert spellings(analysed(f"{odd}，足球，{odd}，教练，{odd}", "zh")) == ["足球", "教练"]
