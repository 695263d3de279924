"""A model depends on the programs and the settings alone."""

import pickle
import random

import pytest

from storyseg.fitting import sample, show_fit, statistics
from storyseg.fitting.fit import fit_model
from storyseg.settings import METHODS
from tests.storyseg.support import changed, gathered, newscast


def archive(count, series):
    """Of both languages and many lengths, and a third of it without labels."""
    chance, programs = random.Random(0), []
    for day in range(count):
        lengths = [chance.randint(5, 12) for _ in range(chance.choice([2, 3, 3, 3, 25]))]
        program = newscast(f"day-{day}", lengths, language="en" if day % 4 else "zh", series=chance.choice(series))
        programs.append(program if day % 3 else changed(program, story_starts=None))
    return programs


def from_shards(programs, shards, method, use_labels):
    """Shuffled, dealt into shards, and merged pairwise after a trip between processes."""
    chance = random.Random(shards)
    programs = chance.sample(programs, len(programs))
    parts = [gathered(programs[first::shards], method, use_labels) for first in range(shards)]
    parts.append(gathered([], method, use_labels))
    while len(parts) > 1:
        part = parts.pop(chance.randrange(len(parts)))
        chance.choice(parts).merge(pickle.loads(pickle.dumps(part)))
    return parts[0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("use_labels", [False, True])
def test_order_and_sharding_change_no_byte(method, use_labels):
    programs = archive(8, ["noon", None])
    whole = fit_model(gathered(programs, method, use_labels))
    assert (whole.programs, whole.labelled) == (8, 5 * use_labels)
    assert fit_model(from_shards(programs, 3, method, use_labels)).to_bytes() == whole.to_bytes()


@pytest.fixture
def tight_limits(monkeypatch):
    monkeypatch.setattr(sample, "SLOTS", 14)
    monkeypatch.setattr(statistics, "WAITING_SLOTS", 9)
    monkeypatch.setattr(show_fit, "MIN_LABELLED_PROGRAMS", 2)
    monkeypatch.setattr(show_fit, "MIN_UNLABELLED_PROGRAMS", 2)


@pytest.mark.parametrize(("method", "use_labels"), [("chains", True), ("chains", False), ("fused", False)])
def test_nor_do_they_once_the_limits_are_passed(tight_limits, method, use_labels):
    programs = archive(48, ["dawn", "noon", "dusk", "night", None])
    whole = gathered(programs, method, use_labels)
    assert len(whole.languages["en"].sample.entries()) <= 14 < whole.languages["en"].programs
    expected = fit_model(whole).to_bytes()
    for shards in (1, 5):
        assert fit_model(from_shards(programs, shards, method, use_labels)).to_bytes() == expected


def test_programs_count_the_same_whether_or_not_they_waited(monkeypatch):
    programs = archive(9, [None])
    waited = fit_model(gathered(programs, "chains", use_labels=True))
    monkeypatch.setattr(statistics, "WAITING_SLOTS", 0)
    assert fit_model(gathered(programs, "chains", use_labels=True)).to_bytes() == waited.to_bytes()


def test_statistics_start_small_and_stop_growing(tight_limits):
    def size(count):
        programs = [newscast(f"day-{day % 20}", (4, 4)) for day in range(count)]
        return len(pickle.dumps(gathered(programs, "chains", use_labels=True)))

    assert size(2) < 10_000
    assert size(160) < 1.2 * size(20) < 100_000


def test_the_sample_keeps_scarce_labels(tight_limits):
    programs = [changed(newscast(f"day-{day}", (4, 4)), story_starts=None) for day in range(60)]
    gathering = gathered([*programs, newscast("labelled", (4, 4))], "stokes", use_labels=True)
    assert [entry.unlabelled for entry in gathering.languages["en"].sample.entries()] == [False] + [True] * 13


@pytest.mark.parametrize("method", METHODS)
def test_labels_and_whereabouts_are_never_read_when_labels_are_off(method):
    programs = [changed(newscast(f"day-{day}", pause=2), story_starts=None) for day in range(4)]
    labels = {"story_starts": [0, 3, 9999], "story_offsets": [0], "non_story_starts": [3]}
    marked = [changed(program, **labels, source="elsewhere", line=7, metadata={"a": 1}) for program in programs]
    assert fit_model(gathered(marked, method)).to_bytes() == fit_model(gathered(programs, method)).to_bytes()
