"""The default method, by what its users are promised. The floors lie well under what it scores."""

import random
from copy import deepcopy
from itertools import pairwise

import numpy as np
import pytest

from storyseg.analysis.document import analyse
from storyseg.evaluation import judge
from storyseg.fitting.fit import describe
from storyseg.methods.fused.delivery import Delivery
from storyseg.methods.fused.network import NON_STORY
from storyseg.methods.fused.non_stories import find_mixed_case, within_breaks
from storyseg.methods.fused.starter import starter
from storyseg.program import Utterance
from storyseg.settings import Settings
from tests.storyseg.support import changed, corpus, fitted, newscast, scores, spoken, starts, stories, texts_of
from tools.simulation import enciphered

ADVERT = [
    "This bulletin is brought to you by Pillowmere mattresses.",
    "Do you wake up tired, with an ache in your back?",
    "Try a Pillowmere for a hundred nights, and we will collect it for free if you don't love it.",
    "Go to our website today and get twenty percent off your first order.",
    "Terms and conditions apply.",
]
SIGN_OFF = [
    "That brings this edition of the Harbour Bulletin to a close, and we are back at six.",
    "Write to the newsroom if there is something that you would like us to look into.",
    "From all of us here, thanks for your company, and have a good night.",
    "The Harbour Bulletin is made by the people of the Quayside studios, for listeners up and down the coast.",
]


def alone(program):
    return fitted([program], "fused")


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("length", [3, 12, 50])
def test_one_invented_story_gets_no_boundary(language, length):
    program = newscast("one", [length], language=language)
    assert starts(program, alone(program)) == [0]


def test_real_recordings_of_one_story_seldom_get_a_boundary():
    recordings = [
        changed(program, utterances=program.utterances[first:end], story_starts=None)
        for program in corpus("xwlb/dev", 16)
        for first, end in pairwise(program.story_starts)
        if end - first >= 8
    ]
    assert np.mean([starts(recording, alone(recording)) == [0] for recording in recordings[:80]]) >= 0.85


def delivered(program, signal, places):
    """The program with times, and with a signal at each of the utterances in `places`."""
    chance, utterances, clock, voice = random.Random(0), [], 0.0, 0
    for index, text in enumerate(texts_of(program)):
        flagged = index in places
        clock += (chance.uniform(1.6, 3) if flagged else chance.uniform(0, 0.6)) if signal == "pauses" else 0
        voice += flagged and signal == "speakers"
        mark = ">>> " if flagged and signal == "marks" else ""
        utterances.append(Utterance(mark + text, clock, clock := clock + len(text) / 5, "AB"[voice % 2]))
    return changed(program, utterances=utterances)


@pytest.fixture(scope="module")
def noisy():
    """Programs that are hard from their text alone, and a model that has seen neither times nor speakers."""
    programs = corpus("xwlb-noisy/dev", 14)
    model = fitted(programs[:2], "fused")
    return programs, model, scores([delivered(program, None, ()) for program in programs], model)


@pytest.mark.parametrize("signal", ["pauses", "speakers", "marks"])
def test_a_signal_at_the_boundaries_helps(noisy, signal):
    programs, model, plain = noisy
    signalled = scores([delivered(program, signal, program.story_starts) for program in programs], model)
    assert 1 - signalled.exact_f1 < 0.6 * (1 - plain.exact_f1)
    assert signalled.f1 > plain.f1


@pytest.mark.parametrize("signal", ["pauses", "speakers", "marks"])
@pytest.mark.parametrize("count", [20, 150])
def test_a_signal_at_random_does_no_harm(noisy, signal, count):
    programs, model, plain = noisy
    chance = random.Random(count)
    scattered = [delivered(each, signal, chance.sample(range(len(each.utterances)), count)) for each in programs]
    assert scores(scattered, model).f1 > plain.f1 - 0.03


def test_pauses_that_mark_turns_more_than_stories_have_little_say():
    """Half of the boundaries have one, and so do the many changes of speaker, which the text half suspects too."""
    log_odds, pauses = np.full(400, -6.0), np.zeros(400, np.bool_)
    boundaries, turns = np.arange(20, 400, 40), np.arange(5, 400, 10)
    log_odds[boundaries], log_odds[turns] = 3, -2
    pauses[boundaries[::2]] = pauses[turns] = True
    delivery = Delivery(analyse(newscast("untimed"), Settings()))
    delivery.signals, delivery.breaks = [pauses[None]], np.zeros_like(pauses)
    assert np.array_equal(np.flatnonzero(delivery.adjust(log_odds) > -1), boundaries)


@pytest.mark.parametrize("pause", [0.4, 1.1, 2.5])
def test_the_same_pause_everywhere_says_nothing(pause):
    program = newscast("even")
    texts = texts_of(program)
    halting = changed(program, utterances=spoken(texts, seconds=6 - pause, pauses=[pause] * len(texts)).utterances)
    assert scores([halting], alone(halting)).f1 > scores([program], alone(program)).f1 - 0.15


def test_an_uncaptioned_break_is_a_boundary_even_where_the_topic_goes_on():
    texts = texts_of(newscast("break"))
    program = spoken(texts, pauses=[120 * (index == 15) for index in range(len(texts))])
    assert 15 in starts(program, alone(program))


def test_a_language_that_the_model_never_saw_does_as_well_as_a_file_alone():
    programs = corpus("cnn/dev", 6)
    chinese = fitted([newscast("zh", language="zh")], "fused")
    assert scores(programs, chinese).f1 > 0.62


def test_the_story_length_moves_the_number_of_stories(noisy):
    programs, model, _ = noisy
    counts = [len(starts(programs[0], model.with_settings(story_length=seconds))) for seconds in (25, 80, 400)]
    assert counts[0] > counts[1] > counts[2]


def test_a_story_length_far_from_the_texts_own_is_still_heard():
    """A user who wants chapters of ten minutes from a half-hour program."""
    program = corpus("xwlb/dev", 1)[0]
    model = alone(program)
    assert len(starts(program, model.with_settings(story_length=600))) <= len(starts(program, model)) / 2


def test_three_labelled_programs_help_the_rest():
    programs = corpus("shows/ntd-jinwen", 16)
    train, dev = [*programs[:3], *(changed(each, story_starts=None) for each in programs[3:])], programs[3:]
    labelled, unlabelled = (scores(dev, fitted(train, "fused", use_labels)) for use_labels in (True, False))
    assert labelled.f1 + labelled.exact_f1 > unlabelled.f1 + unlabelled.exact_f1


def test_a_phrase_that_closes_stories_is_learned_and_printed():
    programs = [newscast(f"day-{day}", sign_off="Well, so much for that.") for day in range(6)]
    closing = next(line for line in describe(fitted(programs, "fused")).splitlines() if "closes a story" in line)
    assert "for that" in closing


@pytest.mark.parametrize(
    ("name", "count", "floor"),
    [
        ("xwlb/dev", 12, 0.82),
        ("xwlb-noisy/dev", 8, 0.7),
        ("xwlb-asr/dev", 1, 0.8),
        ("cankao/dev", 8, 0.55),
        ("cnn/dev", 3, 0.55),
    ],
)
def test_real_broadcasts_without_labels(name, count, floor):
    programs = corpus(name, count)
    assert scores(programs, fitted(programs, "fused")).f1 >= floor


def test_confidence_is_the_share_that_is_right():
    programs, confidence, right = corpus("xwlb-noisy/dev", 20), [], []
    model = fitted(programs, "fused")
    for program in programs:
        found = {(story.utterance_index, story.char_offset): story.confidence for story in stories(program, model)[1:]}
        hits = judge(program, found).hits
        confidence += found.values()
        right += [place in hits for place in found]
    confidence, right = np.array(confidence), np.array(right)
    for part in (confidence < 0.8, confidence >= 0.8):
        assert right[part].mean() == pytest.approx(confidence[part].mean(), abs=0.12)


def test_what_repeats_from_day_to_day_is_no_story():
    programs = []
    for day, program in enumerate(corpus("bbc/unlabelled-0", 8)):
        texts, cut = texts_of(program)[60:260], 80 + 5 * day
        cut += next(index for index, text in enumerate(texts[cut:], 1) if text.endswith("."))
        programs.append(spoken([*texts[:cut], *ADVERT, *texts[cut:-1], texts[-1] + ".", *SIGN_OFF], f"day-{day}", None))
    model = fitted(programs, "fused")
    found = [story for program in programs for story in stories(program, model)]
    for line in (ADVERT[2], SIGN_OFF[1]):
        assert np.mean([story.kind == "non_story" for story in found if line in story.text]) >= 0.7
    assert np.average([story.kind == "story" for story in found], weights=[len(story.text) for story in found]) > 0.8


@pytest.mark.parametrize("parted", [False, True])
def test_a_break_is_one_segment_unless_the_labels_part_it(parted):
    programs = []
    for day in range(8):
        program = newscast(f"day-{day}", (12, 16, 11, 14), language="en")
        texts, news = texts_of(program), len(program.utterances)
        breaks = [news, news + len(ADVERT)][: 1 + parted]
        utterances = [Utterance(text) for text in (*texts, *ADVERT, *SIGN_OFF)]
        labels = {"story_starts": [*program.story_starts, *breaks], "non_story_starts": breaks}
        programs.append(changed(program, utterances=utterances, **labels))
    kinds = [story.kind for story in stories(programs[0], fitted(programs[1:], "fused", True))]
    assert kinds == ["story"] * 4 + ["non_story"] * (1 + parted)


def test_only_a_run_as_short_as_a_break_is_joined():
    non_story = np.array([1, 1, 0, 1, 0, 1, 1, 1], np.bool_)
    edges = np.array([0, 30, 60, 200, 220, 400, 600, 800, 1000.0])
    assert np.flatnonzero(within_breaks(non_story, edges)).tolist() == [1]


def test_a_whole_program_is_never_passed_off_as_adverts():
    program = newscast("suspected")
    model = alone(program)
    before = starts(program, model)
    model.parameters_for(analyse(program, model.settings))["network"] = network = deepcopy(starter()["network"])
    network[-1][-1, NON_STORY] = 100
    assert {story.kind for story in stories(program, model)} == {"story"}
    assert starts(program, model) == before


@pytest.mark.parametrize("airings", [2, 4])
def test_a_program_aired_again_is_still_made_of_stories(airings):
    first, *others = (changed(program, aired_at=None) for program in corpus("xwlb/dev", 5))
    repeats = [changed(first, program_id=f"airing-{number}") for number in range(airings)]
    model = fitted([*repeats, *others], "fused")
    assert np.mean([story.kind == "story" for story in stories(first, model)]) >= 0.9
    assert scores([first], model).f1 > scores([first], fitted([first, *others], "fused")).f1 - 0.1


@pytest.mark.parametrize(("bias", "kind"), [(0, "non_story"), (-100, "story")])
def test_a_passage_that_repeats_is_filler_unless_the_network_reads_it_as_news(bias, kind):
    """Protocol repeats from one summit to the next, word for word."""
    days = [texts_of(newscast(f"day-{day}")) for day in range(5)]
    days = [spoken([*texts[:21], *ADVERT, *texts[21:]], f"day-{day}") for day, texts in enumerate(days)]
    model = fitted(days, "fused")
    model.parameters_for(analyse(days[0], model.settings))["network"][-1][-1, NON_STORY] += bias
    assert [story.kind for story in stories(days[0], model) if ADVERT[2] in story.text] == [kind]


def test_mixed_case_among_capitals_is_an_advert():
    news = [text.upper() for text in texts_of(newscast("captioned"))]
    program = spoken([*news[:15], *ADVERT, *news[15:]])
    (advert,) = (story for story in stories(program, alone(program)) if story.kind == "non_story")
    assert advert.text == " ".join(ADVERT)
    assert find_mixed_case(analyse(program, Settings())).tolist() == [[15, 20]]
    assert find_mixed_case(analyse(newscast("mixed"), Settings())).size == 0


def test_a_language_without_a_lexicon_is_cut():
    programs = corpus("cnn/dev", 3)
    foreign = [changed(enciphered(program), language=None) for program in programs]
    assert scores(foreign, fitted(foreign, "fused")).f1 > 0.55


@pytest.mark.parametrize("use_labels", [False, True])
def test_both_languages_of_a_program_are_cut(use_labels):
    programs = []
    for day in range(3):
        first, second = newscast(f"zh-{day}", language="zh"), newscast(f"en-{day}")
        labels = [*first.story_starts, *(len(first.utterances) + start for start in second.story_starts)]
        programs.append(spoken(texts_of(first) + texts_of(second), f"day-{day}", story_starts=labels, language="zh"))
    for model in (fitted(programs, "fused", use_labels), fitted([first], "fused")):
        found = starts(programs[0], model)
        assert len(set(found) & set(labels[:5])) >= 4
        assert len(set(found) & set(labels[5:])) >= 4
        assert len(found) <= 12
