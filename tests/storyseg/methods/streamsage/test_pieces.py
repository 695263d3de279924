import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from storyseg.analysis.document import analyse
from storyseg.fitting.background import Background
from storyseg.methods.streamsage.association import association_band, fit_associations
from storyseg.methods.streamsage.bands import PairTotals, band_products, per_sentence, spanning
from storyseg.methods.streamsage.frequency import common_terms, count_frequency, is_content
from storyseg.methods.streamsage.ngrams import edge_ngrams, spell
from storyseg.methods.streamsage.pruning import prune, story_similarity
from storyseg.methods.streamsage.selection import keep_apart
from storyseg.program import Program, Utterance
from storyseg.settings import Settings

NOTHING = np.zeros(0, np.int64)


def document(*sentences, seconds=60):
    utterances = [Utterance(text, seconds * index, seconds * (index + 1)) for index, text in enumerate(sentences)]
    return analyse(Program("p", utterances, "en"), Settings())


@settings(max_examples=25)
@given(st.integers(1, 12), st.integers(1, 6), st.integers(0, 999))
def test_bands_agree_with_the_full_matrix(size, width, seed):
    earlier, later = np.random.default_rng(seed).integers(0, 3, (2, size, 5)).astype(np.float32)
    full = np.tril(np.triu(earlier @ later.T, 1), width)
    band = band_products(csr_array(earlier), csr_array(later), width)
    assert spanning(band).tolist() == [full[:gap, gap:].sum() for gap in range(size)]
    assert per_sentence(band).tolist() == (full + full.T).sum(axis=1).tolist()
    totals = PairTotals(band)
    for first, gap, end in combinations(range(size + 1), 3):
        if end - first <= width + 1:
            assert totals.across(first, gap, end) == full[first:gap, gap:end].sum()


@pytest.mark.parametrize(
    ("sentence", "stories", "common"),
    [
        ("The pilot said so.", 36, False),  # 120 / 3.3 is 36.4
        ("The pilot said so.", 37, True),
        ("The pilot said so to the pilot.", 36, False),
        ("The cow, goat, horse, pig, lamb, mule and hen saw the pilot.", 72, False),
        ("The cow, goat, horse, pig, lamb, mule and hen saw the pilot.", 73, True),
    ],
)
def test_the_cut_off_is_once_every_3_3_stories_weighted_by_centrality(sentence, stories, common):
    tables = {}
    for _ in range(stories):
        count_frequency(document(sentence), tables)
    assert is_content(document("The pilot."), common_terms(tables, passages=100)).tolist() == [not common]


def test_mutual_information_is_normalised_and_needs_several_meetings():
    archive = [document("The pilot and the airport.")] * 6 + [document("The pilot and the banana.")] * 2
    archive += [document("The banana and the harvest.")] * 12
    associations = fit_associations(archive, NOTHING)
    band = association_band(document("The pilot.", "The airport.", "The banana."), associations, 2)
    together = (6 - 1) / 20
    assert band[0, 0] == pytest.approx(math.log(together / (8 / 20 * 6 / 20)) / -math.log(together), abs=0.006)
    assert band[0, 1] == band[1, 0] == 0


def test_ngrams_lie_at_the_edges_and_ignore_case_and_digits():
    text = document("One two three four five six seven eight nine Ten 11.")
    phrases = {
        side: {spell(text, side, key) for key in edge_ngrams(text, side).keys.tolist()} for side in ("opens", "closes")
    }
    assert len(phrases["opens"]) == len(phrases["closes"]) == 8 + 7 + 6
    assert "one two three" in phrases["opens"] - phrases["closes"]
    assert "nine ten ##" in phrases["closes"] - phrases["opens"]


def test_story_similarity_is_the_cosine_of_root_counts():
    text = document("The pilot met the pilot.", "The harvest.", "The pilot and the banana.", "So it is.", seconds=5)
    similarity = story_similarity(text, Background())(np.array([0, 2]), np.array([2, 3]), np.array([3, 4]))
    assert similarity == pytest.approx([math.sqrt(2) / math.sqrt(3 * 2), 0])


def test_pruning_judges_the_neighbours_again():
    def margins_of(first, gap, end):
        return np.minimum(gap - first, end - gap) - 5 + gap / 1000

    assert prune(np.array([10, 12, 20, 39]), 40, margins_of)[0].tolist() == [12, 20]


def test_keep_apart_prefers_the_better_gap():
    assert keep_apart(np.array([3, 2, 5, 1, 3]), np.arange(8) * 10.0, 20).tolist() == [3, 5, 1]
