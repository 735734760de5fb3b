"""Folds and privacy across targets, against brute force."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest

from graftwise.outcomes.kinds import Graded, TimeToEvent
from graftwise.splits import repeated_folds
from graftwise.validation import across
from graftwise.validation.sample import Sample


def drawn(seed, n=400):
    """A sample with several horizons or grades, and each row's band of a score."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    if seed % 2:
        place = np.digitize(x + rng.logistic(size=n), [-1, 0.5, 0.6, 3]).astype(float)
        outcome = Graded(place, tuple("01234"), 2)
    else:
        death, lost = rng.exponential(5 * np.exp(-x)), rng.uniform(0, 15, n)
        outcome = TimeToEvent(np.minimum(death, lost), 1 * (death < lost), (3, 0.5, 3.1, 8))
    sample = Sample(pd.DataFrame(index=range(n)), outcome, np.arange(n))
    return sample, sample.disclosure.bands(x.round(1))


@pytest.mark.parametrize("seed", range(4))
def test_each_side_of_every_target_is_dealt_evenly(seed):
    sample, _ = drawn(seed)
    splits = repeated_folds(sample.fold_strata, sample.patients, 5, 1, seed)
    for own in sample.by_target():
        assert np.ptp([own.sides(split.test) for split in splits], axis=0).max() <= 1
    assert np.array_equal(sample.main_only().fold_strata, sample.strata)


def test_no_difference_of_two_targets_counts_is_a_small_cell():
    lines, hidden = 0, 0
    for seed in range(12):
        sample, band = drawn(seed)
        top, targets = band.max() + 1, sample.by_target()
        starts = across.band_starts(sample, band)
        assert [bool(own) for own in starts] == across.counted(sample)
        shown = [(own, {*edges, top}) for own, edges in zip(targets, starts, strict=True) if edges]
        lines, hidden = lines + sum(map(len, starts[1:])), hidden + starts.count([])
        for own, edges in shown:
            assert all(
                min(own.sides((a <= band) & (band < b))) >= 5 for a, b in pairwise(sorted(edges))
            )
        for (one, ours), (other, theirs) in combinations(shown, 2):
            for a, b in combinations(sorted(ours & theirs), 2):
                assert not 0 < abs((one.y - other.y)[(a <= band) & (band < b)].sum()) < 5
    assert lines > 12 * 3 * 2  # so it does not get there by pooling everything
    assert hidden
