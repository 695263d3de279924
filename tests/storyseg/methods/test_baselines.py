"""Every method on known boundaries, and what is particular to the methods of Chan, Xie and Meng."""

import pytest

from storyseg.chains.score import BUILT_IN
from storyseg.fitting.fit import describe
from storyseg.methods.chains import distribution_notice
from storyseg.settings import DISTRIBUTIONS, METHODS
from tests.storyseg.support import archive_model, changed, corpus, fitted, newscast, scores, spoken, starts, texts_of


def days(count, lengths, name="day", **fields):
    return [newscast(f"{name}-{day}", lengths, **fields) for day in range(count)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("use_labels", [False, True])
def test_plain_boundaries_are_found(method, language, use_labels):
    programs = days(7, (12, 16, 11, 14, 13), language=language, pause=2)
    assert scores(programs[4:], fitted(programs[:4], method, use_labels)).f1 >= 0.8


@pytest.mark.parametrize("method", METHODS)
def test_times_count_from_wherever_the_program_starts(method):
    texts, model = texts_of(newscast("late")), archive_model(method)
    late = spoken(texts, pauses=[19 * 3600] + [0] * (len(texts) - 1))
    assert starts(late, model) == starts(spoken(texts), model)


@pytest.fixture(scope="module")
def minute_stories():
    return fitted(days(5, [10] * 8), "chains", use_labels=True)


@pytest.mark.parametrize("count", [1, 2, 8, 60])
def test_the_number_of_stories_follows_the_programs_length(minute_stories, count):
    assert len(starts(newscast("other", [10] * count), minute_stories)) == pytest.approx(count, rel=0.1)


def test_a_story_length_overrules_the_fit(minute_stories):
    program = newscast("other", [10] * 12)
    found = starts(program, minute_stories.with_settings(story_length=180))
    assert len(found) == 4
    assert set(found) < set(program.story_starts)


def test_short_and_long_programs_are_fitted_apart():
    model = fitted(days(5, [7] * 10, "short") + days(5, [30] * 8, "long"), "chains", use_labels=True)
    for lengths in ([7] * 10, [30] * 8):
        assert len(starts(newscast("other", lengths), model)) == len(lengths)


def test_without_labels_the_built_in_parameters_are_refitted():
    def fit_to(lengths):
        return fitted(days(5, lengths), "chains").fit_for("any").languages["en"].groups["all"]

    brisk, slow = fit_to([7] * 12), fit_to([20] * 5)
    assert BUILT_IN["ends"] != brisk["chains"]["ends"] != slow["chains"]["ends"]
    assert brisk["story_seconds"] == pytest.approx(42, rel=0.25)
    assert slow["story_seconds"] > 1.5 * brisk["story_seconds"]


def test_labels_that_show_no_boundary_are_believed():
    """An archive of interviews, each labelled as one story."""
    model = fitted(days(5, [60]), "chains", use_labels=True)
    assert starts(newscast("other", [60]), model) == [0]


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_the_chosen_distribution_is_used_and_all_six_are_printed(distribution):
    programs = days(3, [10] * 6)
    model = fitted(programs, "chains", use_labels=True, distribution=distribution)
    table = {line.split()[0]: line.endswith("(used)") for line in describe(model).splitlines()[-6:]}
    assert table == {name: name == distribution for name in DISTRIBUTIONS}
    assert scores(programs, model).f1 > 0.9
    assert distribution_notice(model) is None


def test_a_distribution_with_too_few_endpoints_is_not_replaced_in_silence():
    programs = days(1, [10] * 2)
    notice = distribution_notice(fitted(programs, "chains", use_labels=True, distribution="weibull"))
    assert "log-normal distribution is used in place of weibull" in notice
    assert distribution_notice(fitted(programs, "chains", use_labels=True)) is None


def test_the_pause_threshold_is_tuned_on_labels():
    program = newscast("halting")
    pauses = [4 if index in program.story_starts else 2 for index in range(len(program.utterances))]
    program = changed(program, utterances=spoken(texts_of(program), pauses=pauses).utterances)
    assert starts(program, fitted([program], "pause", use_labels=True)) == program.story_starts
    assert len(starts(program, fitted([program], "pause"))) == len(program.utterances)


def test_chains_beat_stokes_on_real_broadcasts():
    train, dev = corpus("xwlb/train-2023", 30), corpus("xwlb/dev", 20)
    chains, stokes = (scores(dev, fitted(train, method, use_labels=True)).f1 for method in ("chains", "stokes"))
    assert chains > max(0.6, stokes)
