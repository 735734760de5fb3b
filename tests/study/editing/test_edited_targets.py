"""Edits of a card that has several horizons or grades."""

import numpy as np
import pandas as pd
import pytest

from graftwise import Edit, load_model
from graftwise.modelfile.card import Card, Item, LogisticMap, Points
from graftwise.modelfile.lines import RiskLines
from graftwise.outcomes.kinds import TimeToEvent
from graftwise.prepare.variables import Variable
from graftwise.report.report import Report
from graftwise.report.sections import edits
from graftwise.settings.threshold import YOUDEN
from graftwise.splits import repeated_folds
from graftwise.study.editing.costs import Judge
from graftwise.study.folds import FoundCards
from graftwise.validation.sample import Sample

HORIZONS = [1, 3, 6]


def simulated(rows, seed):
    """Lactate matters early on, and age throughout."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 90, rows),
            "lactate": rng.normal(4, 1, rows).round(1),
            "noise": rng.normal(size=rows).round(2),
        }
    )
    early = rng.exponential(8 * np.exp(-1.3 * (frame.lactate - 4)))
    late = rng.exponential(9 * np.exp(-0.04 * (frame.age - 55)))
    death, loss = np.minimum(np.where(early < 1, early, np.inf), late), rng.uniform(2, 20, rows)
    return frame.assign(years=np.minimum(death, loss).round(3), died=1 * (death < loss))


@pytest.fixture(scope="module")
def saved(quick, tmp_path_factory):
    def run(frame, **outcome):
        required = {name: {"required": True} for name in ("age", "lactate")}
        found = quick(frame, None, settings={"outcome": outcome, "columns": required})
        return found.save(tmp_path_factory.mktemp("edits") / "run")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Report, "write", lambda *args: None)  # drawing takes most of a save
        yield run


@pytest.fixture(scope="module")
def run(saved):
    outcome = {"time": "years", "event": "died == 1", "horizon": HORIZONS, "time_unit": "years"}
    return saved(simulated(700, 0), **outcome)


def test_a_dropped_item_costs_most_where_it_mattered(run):
    found = Edit(run).drop("lactate").run(1)
    costs = found.findings.editing.targets
    assert [own.name.at for own in costs] == HORIZONS
    assert costs[0].change.auc.high < 0 and costs[0].change.auc.estimate < -0.1
    assert costs[0].change.auc.estimate < costs[2].change.auc.estimate - 0.05
    for cost, target in zip(costs, found.findings.targets, strict=True):
        assert cost.auc == target.models["score"].auc
    same = simulated(700, 0)
    before, after = (own.predict_risk(same) for own in (load_model(run), found.model))
    np.testing.assert_allclose(after.mean(axis=0), before.mean(axis=0), atol=0.01)
    tables = [own for own in edits.section(found.findings).blocks if hasattr(own, "rows")]
    assert [row[0] for row in tables[-1].rows] == ["1 year", "3 years", "6 years"]


@pytest.mark.parametrize("points", [[0, 1, 60], [9, 3, 0]])
def test_edited_risks_never_fall_with_time_or_points(run, points):
    edit = Edit(run).change("lactate", [4, 6], points).add("noise", [2], [0, 100])
    model = edit.run(1).model
    assert model.targets.lines.knots == load_model(run).targets.lines.knots
    totals = np.array(model.card.possible_totals())
    risks = model.targets.lines.from_risk(model.card.risk(totals), np.linspace(0.05, 6, 120))
    assert np.diff(risks, axis=0).min() >= -1e-12 and np.diff(risks, axis=1).min() >= -1e-9


def test_an_edit_that_is_undone_in_a_later_run_leaves_every_risk(run):
    Edit(run).drop("age").run(1).save(run.parent / "first")
    back, new = Edit(run.parent / "first").add("age").run(1), simulated(50, 2)
    np.testing.assert_allclose(back.model.predict_risk(new), load_model(run).predict_risk(new))
    assert all(own.change.auc.estimate == 0 for own in back.findings.editing.targets)


def test_a_card_for_grades_is_edited_at_each(saved):
    frame = simulated(500, 3)[["age", "lactate", "noise"]]
    severity = frame.lactate + frame.age / 20 + np.random.default_rng(4).logistic(size=500)
    frame["stage"] = np.digitize(severity, [5.5, 7, 8.5])
    found = Edit(saved(frame, column="stage", grades=[0, 1, 2, 3])).drop("age").run(1)
    assert [own.change.auc.high < 0 for own in found.findings.editing.targets] == [True] * 3
    assert np.diff(found.model.risk_by_total(), axis=1).max() < 0


def test_luck_at_another_horizon_gains_nothing():
    """The items are chosen for the first horizon, from those that look harmful at the main one."""
    gains, apparent = [], []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(245, 120))).add_prefix("x")
        sample = Sample(
            frame, TimeToEvent(rng.exponential(5, 245), np.ones(245), (6, 1)), np.arange(245)
        )
        main, early = ((frame > 0).corrwith(pd.Series(own.y)) for own in sample.by_target())
        first, *lucky = (
            Item(Variable(name), (0.0,), (0, 1), None, 0.5)
            for name in ["x0", *early[1:][main[1:] < 0].nlargest(6).index]
        )
        card = Card((first,), 1, LogisticMap(0.5, 0.5))
        found = FoundCards(
            card=card,
            cards=[card] * 3,
            lines=RiskLines(knots=(1, 6), intercepts=(-2, 0), slopes=(1, 1)),
            maps=[[LogisticMap(-1.5, 0.5)] * 4],
        )
        splits = repeated_folds(sample.fold_strata, sample.patients, 3, 1, seed)
        judge, edited = Judge(sample, found, splits, YOUDEN, seed), Points((first, *lucky), 7)
        gains.append(judge(edited).targets[1].minus(judge(card).targets[1]).auc.estimate)
        apparent.append(np.corrcoef(judge.main.rows.total(edited.items), sample.at(1).y)[0, 1])
    assert np.mean(apparent) > 0.15 and max(gains) < 1e-9
