"""Chains, link F1, endpoints and the boundary score, against loops written from the paper."""

import random
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

from storyseg.analysis.document import analyse
from storyseg.analysis.peaks import moving_average, ranked_peaks
from storyseg.chains.endpoints import BIN_EDGES, DISTANCES, EndpointCounts, observe
from storyseg.chains.links import form_chains
from storyseg.chains.score import BUILT_IN, HORIZON_SECONDS, boundary_score, fit_chains
from storyseg.methods.stokes import boundary_strength
from storyseg.settings import Settings
from tests.storyseg.support import analysed, nouns, spellings, spoken


def overlapping_topics(seed):
    """Each story draws on some of the program's nouns, so links of every length cross boundaries."""
    chance, texts, starts = random.Random(seed), [], []
    vocabulary = nouns(chance, 60)
    for _ in range(10):
        starts.append(len(texts))
        topic = chance.sample(vocabulary, 12)
        texts += ["The {} of {} is {}.".format(*chance.choices(topic, k=3)) for _ in range(chance.randint(3, 20))]
    pauses = [chance.random() for _ in texts]
    return analyse(spoken(texts, pauses=pauses, language="en", story_starts=starts), Settings())


@pytest.fixture(scope="module")
def documents():
    return [overlapping_topics(seed) for seed in range(6)]


@pytest.fixture(scope="module")
def counts(documents):
    counts = EndpointCounts()
    for document in documents:
        counts.add(observe(document, document.labels))
    return counts


def repetitions(document):
    uses = defaultdict(list)
    for index, word in enumerate(spellings(document)):
        uses[word].append(index)
    return uses.values()


def plain_chains(document, distance):
    """Each chain's first and last term."""
    chains = []
    for uses in repetitions(document):
        chains.append([uses[0]])
        for previous, use in pairwise(uses):
            if document.term_times[use] - document.term_times[previous] > distance:
                chains.append([])
            chains[-1].append(use)
    return sorted((chain[0], chain[-1]) for chain in chains if len(chain) > 1)


def plain_endpoints(documents, distance):
    """Seconds from each chain's end to the next boundary, and from the last boundary to each chain's start."""
    ends, starts = [], []
    for document in documents:
        boundaries = document.times[document.labels]
        for first, last in plain_chains(document, distance):
            start, end = document.term_times[[first, last]]
            ends += [boundary - end for boundary in boundaries if boundary > end][:1]
            starts += [start - boundary for boundary in boundaries if boundary < start][-1:]
    return ends, starts


def test_a_term_is_timed_at_the_middle_of_its_sentence():
    document = analysed(["足球都很重要的，", "因为这些都是教练"], "zh", seconds=8)
    assert spellings(document) == ["足球", "教练"]
    assert document.term_times == pytest.approx([8, 8], abs=0.5)


@pytest.mark.parametrize("distance", [0, 5, 30, 96, 1e6])
def test_chains_link_repetitions_within_the_distance(documents, distance):
    for document in documents:
        assert sorted(zip(*form_chains(document, distance), strict=True)) == plain_chains(document, distance)


def test_link_f1_is_the_harmonic_mean_of_precision_and_recall(documents, counts):
    lengths, within = [], []
    for document in documents:
        for uses in repetitions(document):
            for earlier, later in pairwise(document.term_times[uses]):
                lengths.append(later - earlier)
                within.append(not any(earlier < boundary < later for boundary in document.times[document.labels]))
    lengths, within = np.array(lengths), np.array(within)
    precision = np.array([within[lengths <= distance].mean() for distance in DISTANCES])
    recall = np.array([(lengths[within] <= distance).mean() for distance in DISTANCES])
    expected = 2 * precision * recall / (precision + recall)
    assert counts.link_f1() == pytest.approx(expected)
    assert fit_chains(counts, "log-normal")["distance"] == DISTANCES[expected.argmax()]


@pytest.mark.parametrize("index", [0, 30, 60, len(DISTANCES) - 1])
def test_one_pass_counts_the_endpoints_of_every_distance(documents, counts, index):
    for histogram, seconds in zip(counts.histograms(index), plain_endpoints(documents, DISTANCES[index]), strict=True):
        assert histogram.tolist() == np.histogram(np.clip(seconds, *BIN_EDGES[[0, -1]]), BIN_EDGES)[0].tolist()


def test_the_fit_is_that_of_the_raw_endpoints(documents, counts):
    fit = fit_chains(counts, "weibull")
    for side, seconds in zip(("ends", "starts"), plain_endpoints(documents, fit["distance"]), strict=True):
        shape, _, scale = stats.weibull_min.fit(seconds, floc=0)
        assert fit[side] == pytest.approx([shape, scale], rel=0.01)


def test_too_few_endpoints_leave_the_built_in_parameters():
    assert fit_chains(EndpointCounts(), "log-normal") == BUILT_IN


@pytest.mark.parametrize(("name", "family"), [("log-normal", stats.lognorm), ("weibull", stats.weibull_min)])
def test_the_score_is_equation_6(documents, name, family):
    fit = {"distance": 60.0, "distribution": name, "ends": [1.2, 25.0], "starts": [1.4, 15.0]}
    document = documents[0]
    assert document.duration < HORIZON_SECONDS
    starts, ends = document.term_times[np.array(plain_chains(document, 60))].T
    expected = [
        family.pdf(time - ends[ends < time], 1.2, scale=25).sum()
        + family.pdf(starts[starts > time] - time, 1.4, scale=15).sum()
        for time in document.times[:-1]
    ]
    assert boundary_score(document, fit) == pytest.approx(expected, rel=0.01, abs=1e-3)


def test_stokes_counts_the_chains_that_end_before_a_gap_and_start_after_it(documents):
    document = documents[0]
    spans = [(first, last) for first, last in document.term_sentences[np.array(plain_chains(document, 60))]]
    expected = [
        sum((last == gap - 1) + (first == gap) for first, last in np.array(spans).tolist() if first < last)
        for gap in range(document.size)
    ]
    assert boundary_strength(document, 60).tolist() == expected


def test_the_moving_average_reaches_both_ways_in_seconds():
    generator = np.random.default_rng(0)
    values, times = generator.random(50), np.sort(generator.integers(0, 100, 50)).astype(float)
    assert moving_average(values, times, 7) == pytest.approx([values[abs(times - time) <= 7].mean() for time in times])


def test_peaks_come_highest_first_and_never_at_the_start():
    assert ranked_peaks(np.array([9.0, 1, 3, 3, 0, 5, 2, 4])).tolist() == [5, 7, 2]
    assert ranked_peaks(np.array([9.0])).tolist() == []
