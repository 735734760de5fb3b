"""A study with several horizons or grades, against known truths and on real data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

from graftwise import Study
from graftwise.stats import influence
from graftwise.stats.concordance import concordance
from graftwise.study.results import Findings

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(scope="module")
def simulated():
    """Patients whose x matters for a year and hardly after; and when each would die."""
    rng = np.random.default_rng(0)
    x, spent = rng.normal(size=2500).round(1), rng.exponential(size=2500)
    early = 0.12 * np.exp(1.2 * x)
    death = 365 * np.where(spent < early, spent / early, 1 + (spent - early) / 0.15)
    death = np.ceil(np.where((death > 365) & (death <= 370), 371, death))
    lost = np.ceil(rng.uniform(0, 6000, 2500))
    death[:2], lost[:2] = 368, 6000  # the only deaths between two horizons
    frame = pd.DataFrame({"x": x, "days": np.minimum(death, lost), "died": death <= lost})
    return frame, death


@pytest.fixture(scope="module")
def run(quick, simulated):
    outcome = {"time": "days", "horizon": [2922, 370, 365, 1096], "main": 1096, "label": "death"}
    settings = {"outcome": outcome, "beat": {"X": "x"}, "analyses": {"end_points": True}}
    return quick(simulated[0], settings=settings)


def test_each_horizon_has_its_true_figures(run, simulated):
    (frame, death), found = simulated, run.findings
    assert found.title == "Risk of death within 1 year, 370 days, 3 and 8 years"
    assert [(own.name.key, own.main) for own in found.targets] == [
        ("365", False),
        ("370", False),
        ("1096", True),
        ("2922", False),
    ]
    assert found.targets[2].models == found.models
    for own in found.targets[:1] + found.targets[2:]:
        y, card = death <= own.name.at, own.models["score"]
        assert own.events == (frame.died & (frame.days <= own.name.at)).sum()
        assert own.rate == approx(y.mean(), abs=0.015)
        assert own.models["X"].auc.estimate == approx(roc_auc_score(y, frame.x), abs=0.015)
        risk = run.model.predict_risk(frame, [own.name.at])[:, 0]
        assert (
            card.slope.low < influence.slope(1.0 * y, risk, np.ones(2500)).value < card.slope.high
        )
        assert card.brier_skill.estimate == approx(1 - card.brier.estimate / y.var(), abs=0.03)
        assert (card.at_threshold.threshold is not None) == own.main
        totals = run.model.card.totals(frame[["x"]].to_numpy())
        assert len(own.totals) > 2
        for band in own.totals:
            true = y[(band.first <= totals) & (totals <= band.last)].mean()
            assert band.observed.low < true < band.observed.high


def test_the_overall_c_is_that_of_the_uncensored_and_the_effect_is_seen_to_fade(run, simulated):
    (frame, death), overall, fading = simulated, run.findings.overall, run.findings.fading
    true = concordance(death, death <= 2922, frame.x.to_numpy()).value
    assert overall["X"].uno.c.estimate == approx(true, abs=0.01)
    assert overall["X"].harrell.c.estimate > true + 0.01  # it dwells on the early deaths
    gap = overall["score"].uno.c.estimate - overall["X"].uno.c.estimate
    assert overall["X"].uno.difference.estimate == approx(gap)
    assert (fading.course, fading.first.label, fading.last.label) == ("fades", "1 year", "8 years")
    assert fading.at_first.low > fading.at_last.high > 1


def test_two_deaths_between_horizons_cannot_be_had_by_subtraction(run):
    stored = Findings.checked(run.to_dict(), "results.json")
    assert stored.targets == run.findings.targets
    near = stored.targets[1]
    assert (near.events, near.rate, near.totals) == (None, None, [])
    for own in near.models.values():
        assert own.auc.estimate == round(own.auc.estimate, 2) > 0.7
        assert own.brier.estimate is own.in_the_large.estimate is None
        assert not (own.decision.treat_all or own.calibration.groups)
    parts = [end.models[0] for end in stored.analyses["end_points"].end_points]
    assert [part.events for part in parts] == [own.events for own in stored.targets]
    risks = run.held_out
    assert risks.event_370.sum() - risks.event_365.sum() == 2
    assert (np.diff(risks[["score_365", "score_370", "score", "score_2922"]]) >= 0).all()
    exact = run._run.private["risk-by-total"]
    assert exact.observed_370.notna().all()


def test_end_points_of_a_follow_up_beside_grades(quick, simulated):
    frame, death = (own[:500] for own in simulated)
    noise = np.random.default_rng(1).logistic(size=500)
    frame = frame.assign(stage=np.digitize(frame.x + noise, [0, 1.5]))
    frame.loc[:59, "days"] = np.nan
    settings = {
        "follow_up": {"time": "days", "event": "died == 1"},
        "analyses": {"end_points": {"horizons": [1, 365]}},
        "models": {"run": ["score"], "deliver": "proportional-odds"},
    }
    found = quick(frame, "stage", grades=[0, 1, 2], settings=settings).findings
    assert (found.use.outcome, found.overall["score"].uno) == ("stage, by grade (1 and 2)", None)
    result = found.analyses["end_points"]
    ((card,),) = (end.models for end in result.end_points)
    assert card.rows == 440 and result.refused[0].startswith("Not judged at 1 day. Too few")
    assert card.figures.observed.estimate == approx((death[60:] <= 365).mean(), abs=0.015)


def test_pbc_is_as_good_as_mayo_at_every_horizon(quick, shared):
    found = quick(EXAMPLES / "pbc-over-time.toml", None).findings
    assert [own.events for own in found.targets] == [22, 59, 85, 120]
    for own in found.targets:
        assert own.models["score"].auc.estimate > 0.78
        assert own.models["Mayo"].difference.auc.high > 0
    assert found.overall["Mayo"].harrell.c.estimate == approx(0.84, abs=0.015)


def test_kidneys_have_a_risk_at_90_days_and_at_1_and_3_years(quick, shared):
    found = quick(EXAMPLES / "kidney-over-time.toml", None).findings
    assert found.use.horizon == "90 days, 1 and 3 years"
    assert (found.events, found.censored) == (138, 79)
    assert np.diff([own.rate for own in found.targets]).min() > 0


def test_ktas_has_a_risk_of_each_level(quick, shared):
    assert not Study(EXAMPLES / "ktas-grades.toml").check().questions
    found = quick(EXAMPLES / "ktas-grades.toml", None).findings
    assert [own.events for own in found.targets] == [1192, 733, 246, 26]
    assert found.overall["score"].harrell.c.low > 0.7
    assert found.overall["Triage nurse"].harrell.difference.high < 0
    assert all(own.totals for own in found.targets)
