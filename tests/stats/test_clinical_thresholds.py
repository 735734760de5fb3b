from itertools import product

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import f1_score, precision_score, recall_score

from graftwise import stats
from graftwise.errors import InputError

FIELDS = {
    "tss": "true_skill",
    "npv": "npv",
    "accuracy": "accuracy",
    "lr_pos": "lr_positive",
    "lr_neg": "lr_negative",
    "weighted_precision": "class_weighted_precision",
    "weighted_f1": "class_weighted_f1",
}


def from_rates(sensitivity, specificity, events, others):
    tp, tn = np.clip([sensitivity, specificity], 0, 1) * [events, others]
    return stats.skill(tp, others - tn, events - tp, tn)


def test_the_candidaemia_papers_table_2(printed, prints_as):
    rows = printed[printed.paper.str.startswith("002") & printed.quantity.isin(FIELDS)]
    rounding = np.array(list(product((-5e-4, 0, 5e-4), (-5e-4, 0, 5e-4), [0], [0])))
    fits = []
    for row in rows.itertuples():
        given, field = np.array(row.inputs.split(), dtype=float), FIELDS[row.quantity]
        got = getattr(table := from_rates(*given), field)
        assert table.ppv == approx(row.ppv, nan_ok=True)
        assert got == approx(row.recomputed, abs=1e-12, nan_ok=True)
        near = np.array([getattr(from_rates(*corner), field) for corner in given + rounding])
        fits.append(not np.isnan(got) and prints_as(near[~np.isnan(near)], row.printed))
    assert (sum(fits), len(fits)) == (149, 154)
    assert fits == rows.agrees.tolist()


def test_threshold_table_equals_scikit_learn(simulate):
    y, risk, weight = simulate(200)
    cuts = [0.5, 0, risk[0], 1]
    for cut, got in zip(cuts, stats.threshold_table(y, risk, cuts, weight), strict=True):
        both = {"average": "weighted", "sample_weight": weight, "zero_division": 0}
        assert got.class_weighted_precision == approx(precision_score(y, risk >= cut, **both))
        assert got.class_weighted_f1 == approx(f1_score(y, risk >= cut, **both))
        assert got.sensitivity == approx(recall_score(y, risk >= cut, sample_weight=weight))


def test_true_skill_has_the_variance_of_two_proportions():
    got = stats.true_skill([1] * 20 + [0] * 50, [1] * 15 + [0] * 45 + [1] * 10, 1)
    half = 1.959964 * np.sqrt(0.75 * 0.25 / 20 + 0.8 * 0.2 / 50)
    assert (got.estimate, got.low, got.high) == approx((0.55, 0.55 - half, 0.55 + half))


@pytest.mark.parametrize("seed", range(12))
def test_thresholds_equal_a_search_of_every_value(simulate, seed):
    y, risk, weight = simulate(60, seed)
    risk = risk.round(2)
    rates = {
        cut: [np.average((risk >= cut)[y == c] == c, weights=weight[y == c]) for c in (1, 0)]
        for cut in np.unique(risk)
    }
    allowed = [cut for cut, (se, sp) in rates.items() if se >= sp >= 0.6]
    best = max(allowed, key=lambda cut: sum(rates[cut]), default=None)
    assert stats.skill_threshold(y, risk, weight) == best
    highest = max(cut for cut, (se, _) in rates.items() if se >= 0.9)
    assert stats.sensitivity_threshold(y, risk, 0.9, weight) == highest


def test_no_candidate_may_qualify():
    y, risk = [0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4]
    assert stats.skill_threshold(y, risk, candidates=[0.15, 0.35]) is None
    assert stats.skill_threshold(y, risk, floor=0.5, candidates=[0.15, 0.35]) == 0.15
    assert stats.sensitivity_threshold(y, risk, 0.9, candidates=[0.35, 0.5]) is None


@pytest.mark.parametrize("cells", [(8, 32, 2, 58), (5, 0, 5, 90), (10, 90, 0, 0)])
def test_post_test_probability_at_the_prevalence_is_the_predictive_value(cells):
    table = stats.skill(*cells)
    after = [stats.post_test_probability(0.1, lr) for lr in (table.lr_positive, table.lr_negative)]
    assert after == approx([table.ppv, 1 - table.npv], nan_ok=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.skill(0, 3, 0, 4), "0 events"),
        (lambda: stats.skill_threshold([0, 1], [0, 1], floor=60), "not percentages"),
        (lambda: stats.post_test_probability(0.1, -2), "ratio of 0 or more"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
