from itertools import pairwise

import numpy as np
import pytest

from storyseg.methods.fused.topicality import BUCKETS
from storyseg.methods.fused.vocabulary import sum_vectors


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_a_sentences_vector_is_the_sum_of_its_words(seed):
    generator = np.random.default_rng(seed)
    bounds = np.cumsum([0, *generator.permutation(12)])
    words = generator.integers(BUCKETS, size=bounds[-1])
    rows, vectors = generator.integers(2 + 2 * seed, size=BUCKETS), generator.integers(-127, 128, (6, 5))
    vectors[0] = 0
    expected = [vectors[rows[words[first:end]]].sum(axis=0) for first, end in pairwise(bounds)]
    assert np.array_equal(sum_vectors(words, bounds, rows, vectors), expected)
