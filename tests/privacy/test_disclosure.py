"""The rules themselves, against brute force."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graftwise.privacy import Disclosure, hide_small, spaced

SEEDS = st.integers(0, 10**6)


def cohort(seed):
    """Rows in groups of very unequal size. Some patients have many rows, and some are censored."""
    rng = np.random.default_rng(seed)
    rows, count = rng.integers(60, 300), rng.integers(2, 7)
    patients = np.unique(rng.zipf(1.1, rows), return_inverse=True)[1] if seed % 2 else range(rows)
    outcome = rng.choice(3, rows, p=[0.6, 0.35, 0.05]).astype(float)
    groups = rng.choice(count + 1, rows, p=rng.dirichlet(np.full(count + 1, 0.6))) - 1
    return Disclosure(np.array(patients), outcome, int(rng.choice([5, 7]))), groups, count


def safe(own, rows, by_outcome):
    cells = [rows & (own.outcome == side) for side in (0, 1)] if by_outcome else [rows]
    return not rows.any() or all(len(set(own.patients[cell])) >= own.fewest for cell in cells)


@given(SEEDS)
def test_neither_a_shown_cell_nor_what_is_left_of_the_total_is_small(seed):
    own, groups, count = cohort(seed)
    table = own.table(groups, count)
    for by_outcome in (0, 1):
        shown = [group for group in range(count) if table[group][by_outcome]]
        assert all(safe(own, groups == group, by_outcome) for group in shown)
        assert not (groups[:, None] == shown).any() or safe(
            own, ~np.isin(groups, shown), by_outcome
        )
        # Another table may count the blanks.
        if np.isin(groups, shown).any() and safe(own, groups < 0, by_outcome):
            assert safe(own, ~np.isin(groups, [-1, *shown]), by_outcome)
    if all(safe(own, groups == group, True) for group in range(-1, count)):
        assert all(map(all, table))


@given(SEEDS)
def test_pooling_leaves_no_small_group(seed):
    own, groups, count = cohort(seed)
    pooled = own.pool(groups, count)[groups]
    assert all(safe(own, pooled == group, False) for group in range(-1, count))


@given(SEEDS)
def test_bands_are_runs_of_values_with_enough_of_each_outcome(seed):
    own, _, _ = cohort(seed)
    totals = np.random.default_rng(seed).poisson(3 + 2 * own.outcome).astype(float)
    bands = own.bands(totals, parts=totals >= 4)
    assert (np.diff(bands[totals.argsort()]) >= 0).all()
    assert all(len(set(bands[totals == total])) == 1 for total in set(totals))
    assert not bands.any() or all(safe(own, bands == band, True) for band in set(bands))
    if not seed % 2 and safe(own, totals < 4, True) and safe(own, totals >= 4, True):
        assert bands[totals < 4].max() < bands[totals >= 4].min()


def test_the_steps_of_a_flow_are_hidden_with_their_complement():
    assert hide_small([40, 0, 9]) == ([True, True, True], True)
    assert hide_small([40, 2, 9]) == ([True, False, False], True)
    assert hide_small([40, 2, 3]) == ([True, False, False], True)
    assert hide_small([1, 0, 2]) == ([False, True, False], False)


def test_a_curve_is_read_where_each_step_is_large_enough():
    times = np.arange(1, 18)
    kept = spaced([8, *times], lambda start, end: ((times > start) & (times <= end)).sum() >= 4)
    assert kept == [4, 8, 12]


def test_no_summary_tells_of_an_extreme_patient():
    values, own = (
        np.random.default_rng(0).normal(100, 10, 200),
        Disclosure(np.arange(200), np.full(200, np.nan)),
    )
    assert own.mean_and_sd(values) == pytest.approx((values.mean(), values.std(ddof=1)))
    assert own.quantiles(values, [0.25, 0.5]) == np.quantile(values, [0.25, 0.5]).tolist()
    planted = np.append(values[4:], [9000, 9100, 9200, 9300])
    assert own.mean_and_sd(planted) is None and own.range(planted)[1] < 135
    assert own.quantiles(planted, [0.99]) is None
    one_patient = Disclosure(np.maximum(np.arange(200) - 19, 0), own.outcome)
    assert one_patient.range(np.append(np.full(20, 9000), values[20:]))[1] < 135
    few = np.where(np.arange(200) < 9, values, np.nan)
    assert own.quantiles(few, [0.5]) is own.range(few) is own.mean_and_sd(few) is None


def test_it_loads_no_heavy_library():
    code = "import sys, graftwise.privacy; sys.exit(bool({'sklearn', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_reworded_note_is_still_a_sentence():
    reworded = Disclosure(np.arange(100), np.full(100, np.nan)).reworded
    assert reworded("1 cell was unreadable.") == "Some cells were unreadable."
    assert reworded("In 2 rows it was blank.") == "In some rows it was blank."
