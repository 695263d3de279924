import numpy as np
import pytest

from storyseg.methods.fused import cohesion


@pytest.mark.parametrize(("size", "seconds"), [(1, 5), (2, 5), (30, 5), (90, 9), (200, 0.4)])
def test_window_cosines_are_those_of_the_summed_vectors(size, seconds):
    generator = np.random.default_rng(size)
    # Long enough for the damping of nearly empty windows not to count.
    vectors = (100 * generator.normal(0.3, 1, (size, 16))).astype(np.float32)
    clock = np.cumsum([0, *generator.exponential(seconds, size)])
    width = cohesion.band_width(clock)
    products = np.zeros((width, size), np.float32)
    cohesion.pair_vectors(vectors, products)
    cosines = cohesion.window_cosines(products, cohesion.find_windows(clock, width))

    expected, middles = np.zeros_like(cosines), (clock[:-1] + clock[1:]) / 2
    most = size if width == size else width // 2
    for gap in range(1, size):
        for window, (back, ahead) in enumerate(cohesion.WINDOWS):
            earlier = np.clip(np.sum(middles[:gap] >= clock[gap] - back), 1, most)
            later = np.clip(np.sum(middles[gap:] < clock[gap] + ahead), 1, most)
            before, after = vectors[gap - earlier : gap].sum(axis=0), vectors[gap : gap + later].sum(axis=0)
            expected[gap, window] = before @ after / np.linalg.norm(before) / np.linalg.norm(after)
    assert np.allclose(cosines, expected, atol=1e-3)
