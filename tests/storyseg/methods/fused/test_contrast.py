import numpy as np
import pytest

from storyseg.methods.fused.contrast import MAX_SECONDS, Words, compare_sides


@pytest.mark.parametrize("seed", range(5))
def test_sides_and_cosines_are_those_of_a_plain_search(seed):
    generator = np.random.default_rng(seed)
    size = 120
    times, bounds = np.arange(size + 1) * 10.0, np.arange(size + 1) * 6
    ids, weight_of = generator.integers(90, size=bounds[-1]).astype(np.uint16), generator.uniform(0.6, 3, 90)
    gaps, chances = np.sort(generator.choice(np.arange(1, size), 15, replace=False)), generator.random(15)
    cosines, shorter = compare_sides(gaps, chances, times, Words(ids, weight_of[ids].astype(np.float32), bounds))
    for gap, chance, cosine, seconds in zip(gaps, chances, cosines, shorter, strict=True):
        likelier, reach = gaps[chances > chance], MAX_SECONDS // 10
        first, last = max(0, gap - reach, *likelier[likelier < gap]), min(size, gap + reach, *likelier[likelier > gap])
        before, after = (
            weight_of * np.sqrt(np.bincount(ids[bounds[start] : bounds[end]], minlength=90))
            for start, end in ((first, gap), (gap, last))
        )
        assert cosine == pytest.approx(before @ after / np.linalg.norm(before) / np.linalg.norm(after), rel=1e-3)
        assert seconds == 10 * min(gap - first, last - gap)
