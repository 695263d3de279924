import textwrap
from itertools import pairwise

import numpy as np
import pytest

from storyseg.analysis.document import analyse, pack, unpack
from storyseg.analysis.sentences import MAX_OPEN_SECONDS
from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.settings import Settings
from tests.storyseg.support import analysed, changed, newscast, spellings, spoken, texts_of


def sentences(document):
    return [document.transcript.text[start:end].strip() for start, end in pairwise(document.offsets)]


@pytest.mark.parametrize(
    "expected",
    [
        ["Mr. Smith met Dr. Jones in St. Louis.", "It rained."],
        ["The U.S. economy grew 2.5 percent.", "George W. Bush spoke."],
        ["Is it over?!", "It isn't.", "See example.com for the rest."],
        ['He said "we won."', "They cheered."],
        ["He said “we won.”", "They cheered."],
        ["We wait…", "and then it ends."],
        ["IT IS LATE", ">> GOOD EVENING.", ">>> THE STORM IS HERE."],
        ["他说：“我们赢了。”", "大家都很高兴！", "增长了2.5%吗？", "是的。"],
    ],
)
def test_sentences_are_the_same_in_one_utterance_as_in_one_each(expected):
    joined = " ".join(expected)
    apart = sentences(analysed(expected))
    assert apart == sentences(analysed(joined))
    assert apart == ([joined] if "…" in joined else expected)


def test_caption_fragments_are_joined_and_cut_at_full_stops():
    expected = [text.upper() for text in texts_of(newscast("captions"))]
    assert sentences(analysed(textwrap.wrap(" ".join(expected), 32), seconds=2)) == expected


def test_clauses_are_joined_into_their_sentence():
    found = sentences(analysed(["台风昨天登陆，", "学校已经停课。", "球队赢了，", "球迷很高兴。"], seconds=2))
    assert found == ["台风昨天登陆，学校已经停课。", "球队赢了，球迷很高兴。"]


def test_a_long_pause_ends_a_sentence_without_a_full_stop():
    program = spoken(["The storm is", "over now", "the team has won."], seconds=2, pauses=[0, 0.1, 3])
    document = analyse(program, Settings())
    assert sentences(document) == ["The storm is over now", "the team has won."]
    assert document.pauses == pytest.approx([0, 3])


@pytest.mark.parametrize("texts", [["台风昨天登陆", "学校已经停课", "球队赢了"], ["the storm is over", "the team won"]])
def test_without_punctuation_each_utterance_stands_alone(texts):
    assert sentences(analysed(texts, seconds=2)) == texts


@pytest.mark.parametrize(("language", "space"), [("en", " "), ("zh", ""), ("zh", " ")])
def test_one_unpunctuated_line_is_cut_between_words(language, space):
    text = space.join(texts_of(newscast("line", language=language)))
    document = analysed(text.translate(dict.fromkeys(map(ord, ".,。、"))))
    assert np.diff(document.times).max() <= MAX_OPEN_SECONDS
    gaps, terms = document.offsets[:, None], document.terms
    assert len(terms.ids) > 200
    assert not ((terms.offsets < gaps) & (gaps < terms.offsets + terms.lengths)).any()


def test_spaces_between_chinese_words_are_not_clauses():
    words = [word for text in texts_of(newscast("spaced", language="zh")) for word in (text[:2], "和", text[-6:-3])]
    assert np.median(np.diff(analysed(" ".join(words)).times)) >= 1.5


def test_spaces_between_chinese_characters_hide_no_term():
    """Several recognisers write a space after every character."""
    text = "台风昨天登陆沿海地区气象台发布了暴雨预警学校已经停课"
    assert analysed(" ".join(text)).terms.ids.tolist() == analysed(text).terms.ids.tolist()


def test_spaces_between_chinese_words_keep_the_terms():
    assert spellings(analysed("学校 的 教师 和 学生 都 在 车站")) == ["学校", "教师", "学生", "车站"]


def test_a_note_without_words_stays_with_the_sentence_before():
    assert sentences(analysed(["The storm is over.", "♪♪", "", "The team won."])) == [
        "The storm is over. ♪♪",
        "The team won.",
    ]


@pytest.mark.parametrize(("text", "seconds"), [("台风昨天登陆沿海地区。", 2), ("The storm hit us. " * 3, 12 / 3.3)])
def test_without_times_the_clock_is_the_nominal_rate(text, seconds):
    assert analysed(text.replace("us. The", "us. A", 1)).duration == pytest.approx(seconds)


def test_placeholder_times_measure_no_distance():
    texts = texts_of(newscast("zeros"))
    zeros = analyse(Program("p", [Utterance(text, 0, 0) for text in texts]), Settings())
    assert zeros.times.tolist() == analysed(texts).times.tolist()


def test_one_stray_time_does_not_stretch_the_program():
    program = newscast("stray")
    utterances = list(program.utterances)
    utterances[40] = Utterance(utterances[40].text, 0.0, 0.0)
    stray, clean = (analyse(each, Settings()) for each in (changed(program, utterances=utterances), program))
    assert stray.duration == pytest.approx(clean.duration, rel=0.1)
    assert stray.pauses.max() <= 6


def test_labels_move_to_the_nearest_gap():
    texts = ["The storm is over. The", "team has won. The bank is shut.", "So is the school."]
    program = spoken(texts, story_starts=[0, 1, 1], story_offsets=[0, 0, 14], non_story_starts=[0])
    document = analyse(program, Settings())
    assert document.labels.tolist() == [1, 2]
    assert document.non_story_labels.tolist() == [True, False, False, False]
    assert analyse(changed(program, story_starts=None), Settings()).labels is None


@pytest.mark.parametrize("texts", [[], [""], [" ", "\n", "\u3000"]])
def test_a_program_without_text_is_rejected(texts):
    with pytest.raises(UnusableInputError, match="no text"):
        analysed(texts)


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_packed_document_comes_back_whole(language):
    document = analyse(newscast("packed", language=language, metadata={"big": 10**30}), Settings())
    restored = unpack(pack(document))
    assert (restored.program, restored.language) == (document.program, language)
    for name in ("offsets", "terms", "roles", "times", "term_times", "labels"):
        assert np.array_equal(getattr(restored, name), getattr(document, name))
