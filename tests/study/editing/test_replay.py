"""Edits that are chosen for their luck with the outcome. benchmarks/editing.py has more."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graftwise.modelfile.card import Card, Item, LogisticMap, Points
from graftwise.prepare.variables import Variable
from graftwise.settings.threshold import YOUDEN
from graftwise.splits import repeated_folds
from graftwise.study.editing.costs import Judge
from graftwise.study.folds import FoundCards
from graftwise.validation.sample import Sample


def best_items(frame, y, count):
    """A search that is plain to see: one point for each of the columns that go best with `y`."""
    links = (frame > 0).corrwith(pd.Series(y, frame.index))
    names = links.abs().nlargest(count).index
    return [Item(Variable(n), (0.0,), (0, 1) if links[n] > 0 else (1, 0), None, 0.5) for n in names]


def searched(seed, effects=(0.0,)):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(245, 80))).add_prefix("x")
    log_odds = (frame.iloc[:, : len(effects)] > 0) @ np.array(effects) - sum(effects) / 2
    y = (rng.logistic(size=245) < log_odds.to_numpy()) * 1.0
    splits = repeated_folds(y, np.arange(245), 3, 1, seed)
    original, *cards = (
        Card(tuple(best_items(frame.iloc[rows], y[rows], 3)), 3, LogisticMap(-0.7, 0.5))
        for rows in (slice(None), *(split.train for split in splits))
    )
    sample, found = Sample(frame, y, np.arange(245)), FoundCards(card=original, cards=cards)
    return Judge(sample, found, splits, YOUDEN, seed), best_items(frame, y, 13)


def test_the_luckiest_items_gain_nothing_on_noise():
    found = []
    for seed in range(10):
        judge, items = searched(seed)
        before, after = (judge(Points(tuple(own), 1)) for own in (items[:3], items))
        apparent = roc_auc_score(judge.main.rows.y, judge.main.rows.total(items))
        found.append((apparent, after.auc.estimate, after.minus(before).auc.estimate))
    apparent, reported, gain = np.transpose(found)
    assert apparent.mean() > 0.7 and reported.mean() <= 0.52 and gain.max() < 1e-9


def test_the_luckiest_items_cost_a_real_card_what_noise_does():
    judge, items = searched(0, effects=(2.0, 2.0, 2.0))
    assert {item.variable.name for item in items[:3]} == {"x0", "x1", "x2"}
    before, after = (judge(Points(tuple(own), 1)) for own in (items[:3], items))
    # By enumeration: three real coin tosses, and ten that mean nothing.
    real, idle = np.meshgrid(np.arange(4), np.arange(11))
    ways = np.outer([1, 10, 45, 120, 210, 252, 210, 120, 45, 10, 1], [1, 3, 3, 1]).ravel()
    risk = 1 / (1 + np.exp(3 - 2 * real.ravel()))
    y, weight = np.repeat([1, 0], len(risk)), np.concatenate([ways * risk, ways * (1 - risk)])
    short, long = (
        roc_auc_score(y, np.tile(total.ravel(), 2), sample_weight=weight)
        for total in (real, real + idle)
    )
    assert after.minus(before).auc.estimate == pytest.approx(long - short, abs=0.05)
    assert after.card.risk_map.scale < 0.5 * before.card.risk_map.scale


def test_a_gain_that_is_withheld_keeps_its_interval():
    for seed in range(10):
        judge, items = searched(seed)
        before, after = (judge(Points(tuple(own), 1)) for own in (items[:3], items[:1]))
        if after.targets[0].gain_withheld:
            change = after.minus(before).auc
            assert change.estimate == pytest.approx(0) and change.low < -0.01 < 0.01 < change.high
            return
    pytest.fail("no drop seemed to gain")
