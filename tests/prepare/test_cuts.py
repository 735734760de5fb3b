import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graftwise.prepare.cuts import round_cuts, sharper_cut
from graftwise.prepare.roundest import roundest

DECILES = [k / 10 for k in range(1, 10)]


@pytest.mark.parametrize(
    ("above", "up_to", "near", "cut"),
    [
        (57, 63, 61, 60),
        (60, 64, 62.2, 62),  # 60 itself would move the patients who are at 60
        (0.27, 0.31, 0.28, 0.3),
        (0.29, 0.3, 0.3, 0.3),
        (1.21, 1.27, 1.22, 1.25),
        (-3.2, 0.4, -2, 0),
        (-12.4, -9.1, -12, -10),
        (141_000, 163_000, 160_000, 150_000),
        (1.0, np.nextafter(1, 2), np.nextafter(1, 2), np.nextafter(1, 2)),
    ],
)
def test_roundest(above, up_to, near, cut):
    assert roundest(above, up_to, near) == cut


@given(st.integers(-20_000, 20_000), st.integers(1, 3000))
def test_roundest_against_every_hundredth_in_the_span(start, width):
    def roundness(k):
        return max(s for s in (1, 5, 10, 50, 100, 500, 1000, 5000, 10_000) if k % s == 0)

    inside = range(start + 1, start + width + 1)
    cut = roundest(start / 100, inside[-1] / 100, inside[width // 2] / 100)
    assert cut in [k / 100 for k in inside]
    assert roundness(round(cut * 100)) == max(map(roundness, inside))


@pytest.mark.parametrize("scale", [1e-4, 1, 1e5])
def test_cuts_are_short_numbers_near_the_deciles(scale):
    values = scale * np.random.default_rng(0).lognormal(size=500)
    cuts = round_cuts(np.append(values, [np.nan] * 50), DECILES, 5)
    assert [(values < cut).mean() for cut in cuts] == pytest.approx(DECILES, abs=0.045)
    assert all(cut == float(f"{cut:.2g}") for cut in cuts)


@given(st.lists(st.integers(0, 30), max_size=120))
def test_each_cut_divides_differently_and_leaves_enough_on_both_sides(numbers):
    values = np.array(numbers, float) ** 2 / 10
    below = [(values < cut).sum() for cut in round_cuts(values, DECILES, 5)]
    assert below == sorted(set(below))
    assert all(5 <= count <= len(values) - 5 for count in below)


def test_a_short_scale_is_cut_at_every_step():
    assert round_cuts(np.repeat([1.0, 2, 3, 4], [50, 6, 6, 2]), DECILES, 5).tolist() == [2, 3]


def test_a_plain_step_between_the_cuts_is_added_and_noise_is_not():
    rng = np.random.default_rng(0)
    x, cuts, weight = rng.integers(0, 100, 2000).astype(float), np.array([30.0, 50]), np.ones(2000)
    step = (rng.random(2000) < np.where(x >= 37, 0.8, 0.1)).astype(float)
    assert sharper_cut(x, step, weight, cuts, 5).tolist() == [30, 37, 50]
    for _ in range(50):
        assert sharper_cut(x, rng.permutation(step), weight, cuts, 5).tolist() == [30, 50]
