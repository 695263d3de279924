"""What a recogniser invents stays in the text, and changes nothing else."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyseg.analysis.repetition import in_loops
from storyseg.chains.links import form_chains
from storyseg.settings import METHODS
from tests.storyseg.support import analysed, archive_model, newscast, spellings, spoken, stories, texts_of

PHRASES = {"en": "Subtitles by the volunteer community.", "zh": "字幕由志愿者社区提供。"}
WORDS = {"en": "community", "zh": "社区"}


def spoiled(language, fault):
    texts, phrase = texts_of(newscast("spoiled", language=language)), PHRASES[language]
    return {
        "one utterance": [*texts[:14], " ".join([phrase] * 40), *texts[14:]],
        "unpunctuated": [*texts[:14], " ".join([phrase[:-1]] * 40), *texts[14:]],
        "forty utterances": [*texts[:14], *[phrase] * 40, *texts[14:]],
        "at the end": [*texts, *[phrase] * 40],
        "sign-offs": [*texts[:9], phrase, *texts[9:21], phrase, *texts[21:], phrase, phrase],
    }[fault]


each_fault = pytest.mark.parametrize(
    "fault", ["one utterance", "unpunctuated", "forty utterances", "at the end", "sign-offs"]
)


@each_fault
@pytest.mark.parametrize("language", PHRASES)
def test_it_forms_no_chain(language, fault):
    document = analysed(spoiled(language, fault), language, seconds=6)
    chained = {spellings(document)[term] for term in form_chains(document, 1e6).first}
    assert len(chained) >= 25
    assert not [term for term in chained if term in PHRASES[language]]


@each_fault
@pytest.mark.parametrize("language", PHRASES)
@pytest.mark.parametrize("method", METHODS)
def test_it_stays_in_the_text_and_leaves_the_other_stories_alone(method, language, fault):
    clean_texts, texts = texts_of(newscast("spoiled", language=language)), spoiled(language, fault)
    clean, found = (stories(spoken(each, language=language), archive_model(method)) for each in (clean_texts, texts))
    assert sum(story.text.count(WORDS[language]) for story in found) == "".join(texts).count(WORDS[language])

    # Count only real utterances, so that a cut on either side of the invented ones is the same cut.
    real = np.cumsum([0, *(WORDS[language] not in text for text in texts)])
    places = {int(real[story.utterance_index]) for story in found}
    invented = {int(real[index]) for index, text in enumerate(texts) if WORDS[language] in text}
    edges = {place + step for place in invented for step in (-1, 0, 1)}
    expected = {story.utterance_index for story in clean}
    true = set(newscast("spoiled").story_starts)
    assert expected & true <= places
    assert len(places - true - edges) <= len(expected - true)
    assert len(found) <= len(clean) + 2


@settings(max_examples=40)
@given(st.integers(2, 60), st.integers(8, 40), st.integers(0, 20), st.integers(0, 20))
def test_every_copy_but_the_first_is_a_loop(period, copies, before, after):
    distinct = np.random.default_rng(period).permutation(20_000)[: before + period + after] + 1
    head, phrase, tail = np.split(distinct, [before, before + period])
    looped = in_loops(np.concatenate((head, np.tile(phrase, copies), tail)))
    assert np.flatnonzero(looped).tolist() == list(range(before + period, before + period * copies))


@pytest.mark.parametrize(
    "phrase",
    ["you", "嗯", "Thank you, thank you very much.", "the end of the day and the end of the road", "谢谢大家谢谢观看"],
)
def test_a_phrase_that_repeats_itself_is_a_loop_too(phrase):
    once = len(analysed(phrase).transcript.units.ids)
    assert len(analysed([phrase] * 40).transcript.units.ids) <= 2 * once


def test_a_line_really_said_twice_counts_twice():
    assert spellings(analysed(["The bridge is shut."] * 2)) == ["bridge"] * 2
