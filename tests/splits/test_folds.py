import numpy as np
import pytest

from graftwise.splits import repeated_folds, stratified_folds


@pytest.mark.parametrize("seed", range(5))
def test_a_patient_is_held_out_once_and_never_split(seed):
    rng = np.random.default_rng(seed)
    patients = np.repeat(np.arange(60), rng.integers(1, 6, 60))
    y = rng.random(len(patients)) < 0.3
    splits = repeated_folds(y, patients, 5, 3, seed)
    assert [s.repeat for s in splits] == [0] * 5 + [1] * 5 + [2] * 5
    for train, test, _ in splits:
        assert not set(patients[train]) & set(patients[test])
        assert sorted([*train, *test]) == list(range(len(y)))
    for repeat in range(3):
        held_out = np.concatenate([s.test for s in splits if s.repeat == repeat])
        assert sorted(held_out) == list(range(len(y)))


@pytest.mark.parametrize("events", [5, 13, 82])
def test_events_and_rows_are_shared_as_evenly_as_they_can_be(events):
    y = np.arange(243) < events
    splits = stratified_folds(y, np.arange(243), 5, np.random.default_rng(0))
    assert np.ptp([y[s.test].sum() for s in splits]) <= 1
    assert np.ptp([len(s.test) for s in splits]) <= 1


def test_a_third_stratum_is_balanced_too():
    strata = np.random.default_rng(0).choice(3, 200, p=[0.6, 0.3, 0.1])
    splits = stratified_folds(strata, np.arange(200), 5, np.random.default_rng(0))
    assert (np.ptp([np.bincount(strata[s.test]) for s in splits], axis=0) <= 1).all()


def test_repeats_differ_and_a_seed_fixes_them():
    def deal(seed):
        return [tuple(s.test) for s in repeated_folds(np.arange(50) % 2, np.arange(50), 5, 2, seed)]

    assert deal(1) == deal(1) != deal(2)
    assert len(set(deal(1))) == 10


def test_no_fold_is_empty_when_patients_are_few():
    splits = stratified_folds(np.array([0, 1, 0]), np.arange(3), 5, np.random.default_rng(0))
    assert [len(s.test) for s in splits] == [1, 1, 1]
