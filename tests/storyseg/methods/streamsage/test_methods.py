import numpy as np
import pytest

from storyseg.analysis.document import analyse
from storyseg.fitting.fit import describe, fit_model
from storyseg.fitting.statistics import Statistics
from storyseg.methods.streamsage import noun_link
from storyseg.methods.streamsage.combination import believed
from storyseg.methods.streamsage.markers import induce_markers
from storyseg.program import Program, Utterance
from storyseg.settings import Settings
from tests.storyseg.support import corpus, fitted, newscast, scores, starts

METHODS = ("noun-link", "boc-choi", "induced-ngrams", "streamsage")
SIGN_OFF = "Well, so much for that."


@pytest.mark.parametrize("method", METHODS)
def test_a_single_file_is_enough_and_so_is_none(method):
    program = newscast("alone")
    assert starts(program, fitted([program], method)) == starts(program, fitted([], method)) == program.story_starts


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("texts", [["Yes."], ["..."], ["So it is."] * 2, ["The pilot."] * 40, ["It is so.", "A cow."]])
def test_tiny_and_constant_programs_are_one_story(method, texts):
    program = Program("p", [Utterance(text) for text in texts], "en")
    assert starts(program, fitted([program], method)) == [0]


@pytest.mark.parametrize("method", METHODS)
def test_one_subject_is_one_story(method):
    program = newscast("one", [40])
    assert starts(program, fitted([program], method)) == [0]


@pytest.mark.parametrize("method", METHODS)
def test_a_story_length_sets_the_count(method):
    program = newscast("long", [10] * 12)
    found = starts(program, fitted([program], method).with_settings(story_length=180))
    assert len(found) == 4
    assert set(found) < set(program.story_starts)


def test_labels_order_and_sharding_change_nothing():
    programs = [newscast(f"day-{day}", sign_off=SIGN_OFF) for day in range(6)]
    halves = [Statistics(Settings(method="streamsage"), use_labels=False) for _ in range(2)]
    for index, program in enumerate(reversed(programs)):
        halves[index % 2].add(analyse(program, Settings()))
    halves[0].merge(halves[1])
    model = fitted(programs, "streamsage")
    assert fit_model(halves[0]).model_id == model.model_id
    with_labels = describe(fitted(programs, "streamsage", True))
    assert with_labels.splitlines()[3:] == describe(model).splitlines()[3:] != []  # after the counts of labels


def test_partial_links_add_up_to_a_full_one():
    document = analyse(Program("p", [Utterance("The pilot and the cow."), Utterance("The airport.")], "en"), Settings())
    vocabulary = np.sort(document.terms.ids)
    for information, full in ((0.4, False), (0.6, True)):
        associations = {
            "vocabulary": vocabulary,
            "bounds": np.array([0, 2, 4, 6], np.int32),
            "associates": np.array([1, 2, 0, 2, 0, 1], np.int32),
            "information": np.full(6, information, np.float32),
        }
        links, _ = noun_link.link_band(document, {"common": vocabulary[:0], "associations": associations})
        assert (links[0, 0] >= 1) == full


def test_partial_links_settle_a_tie():
    document = analyse(newscast("tie", [7]), Settings())
    for attached, boundary in ((2, 4), (3, 3)):  # sentence 3 has no full link, and a partial one to one side
        links = np.zeros((7, 6))
        links[[0, 1, 4, 5], 0] = 1
        links[attached, 0] = 0.5
        assert noun_link.find_boundaries(document, links, 2)[1].tolist() == [boundary]


def test_shorter_sentences_get_a_longer_link_distance():
    assert [noun_link.link_distance(100 * words, 100) for words in (0, 2.5, 5, 50)] == [20, 10, 5, 2]


def test_each_method_checks_the_other():
    by_links, by_windows = (np.zeros(60), np.array([5, 15, 25])), (np.zeros(60), np.array([7, 35, 45]))
    by_windows[0][15] = by_links[0][35] = 0.5
    markers = np.where(np.arange(60) == 55, 0.5, 0)
    assert np.flatnonzero(believed(by_links, by_windows, markers)).tolist() == [5, 7, 15, 35, 55]


def test_a_formula_becomes_a_marker_and_an_advert_does_not():
    advert = ["Buy new socks from us now at half price.", "They are warm and dry on any day."]
    advert += ["Try them on at home for free today.", "Order a pair before the offer ends."]
    documents = []
    for day in range(12):
        program = newscast(f"day-{day}", sign_off=SIGN_OFF)
        texts = [utterance.text for utterance in program.utterances]
        labels = [0, *(start + len(advert) for start in program.story_starts)]
        documents.append(
            analyse(Program(str(day), list(map(Utterance, advert + texts)), "en", story_starts=labels), Settings())
        )
    _, cues = induce_markers(documents, lambda document: np.isin(np.arange(document.size), document.labels) * 1.0)
    assert cues[0]["side"] == "closes"
    assert len(cues[0]["phrase"].split()) == 3
    assert all(cue["phrase"] in SIGN_OFF.lower() for cue in cues)


def test_a_marker_cuts_where_the_nouns_do_not():
    model = fitted([newscast(f"day-{day}", sign_off=SIGN_OFF) for day in range(12)], "streamsage")
    assert "closes a story" in describe(model)
    program = newscast("one subject", [30])
    assert starts(program, model) == [0]
    program.utterances[14].text = SIGN_OFF
    assert starts(program, model) == [0, 15]


def test_stories_of_two_sentences_are_found():
    program = newscast("briefs", [12, 2, 2, 2, 12, 2, 10])
    assert starts(program, fitted([program], "streamsage")) == program.story_starts
    assert starts(program, fitted([program], "boc-choi")) != program.story_starts


def measure(name, method, step=1):
    programs = corpus(name)[::step]
    return scores(programs, fitted([] if method == "boc-choi" else programs, method))


def test_boc_choi_on_chois_documents():
    assert measure("choi/3-11", "boc-choi", step=3).pk <= 0.15


def test_streamsage_on_captions():
    assert measure("cnn/dev", "streamsage").f1 >= 0.5


def test_the_combination_beats_its_parts():
    *parts, whole = (measure("xwlb/dev", method, step=6).f1 for method in METHODS)
    assert whole > max(parts)
