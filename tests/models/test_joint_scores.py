"""One card for every time or grade, against simulated patients whose true risks are known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.base import clone

from graftwise import OrdinalScore, SurvivalScore
from graftwise.errors import InputError
from graftwise.stats import cumulative_incidence

TIMES = [0.5, 1, 3, 5, 10]


def outcome(event, time):
    return np.rec.fromarrays([event, time], names="event,time")


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "marker": rng.integers(0, 40, rows),
            "flag": rng.integers(0, 2, rows),
            "noise": rng.normal(size=rows).round(2),
        }
    )
    return frame, np.exp(1.2 * (frame.marker >= 25) + 0.6 * frame.flag).to_numpy(), rng


def followed(rows, seed, rival=0.0, fades_at=np.inf):
    """Hazards of 0.06 times each patient's ratio until `fades_at`, and of 0.06 afterwards."""
    frame, ratio, rng = patients(rows, seed)
    dose = rng.exponential(size=rows) / 0.06
    death = np.where(dose / ratio < fades_at, dose / ratio, dose - (ratio - 1) * min(fades_at, 1e9))
    other = rng.exponential(size=rows) / max(rival, 1e-12)
    ends = np.column_stack([rng.uniform(2, 25, rows), death, other])
    return frame, outcome(ends.argmin(axis=1), ends.min(axis=1)), ratio


def every_total(model):
    """A patient for each way to fall in the card's bands."""
    bands = {
        item.variable.name: [*item.variable.levels] or [-1e9, *item.cuts]
        for item in model.points_.items
    }
    return pd.DataFrame(product(*bands.values()), columns=list(bands))


@pytest.mark.parametrize("rival", [0.0, 0.1])
def test_risks_near_the_true_incidence_at_every_time(rival):
    frame, y, ratio = followed(6000, 0, rival)
    model, hazard = SurvivalScore().fit(frame, y), 0.06 * ratio[:, None]
    ended = 1 - np.exp(-(hazard + rival) * TIMES)
    assert {item.variable.name: item.cuts for item in model.points_.items} == {
        "marker": (25,),
        "flag": (),
    }
    error = model.predict_risk(frame, TIMES) - ended * hazard / (hazard + rival)
    assert np.abs(error).mean() < 0.015 and np.abs(error).max() < 0.05
    error = model.predict_risk(frame, TIMES, event=2) - ended * rival / (hazard + rival)
    assert np.abs(error).mean() < 0.025


def test_an_effect_that_fades_is_followed():
    frame, y, ratio = followed(8000, 0, fades_at=1)
    model = SurvivalScore().fit(frame, y)
    truth = 1 - np.exp(-0.06 * (TIMES + (ratio[:, None] - 1) * np.minimum(TIMES, 1)))
    assert np.abs(model.predict_risk(frame, TIMES) - truth).mean() < 0.015
    early, late = (model.at(time).card_.risk_map.scale for time in (1, 10))
    assert late < 0.6 * early


@pytest.mark.parametrize("seed", range(12))
def test_risks_never_fall_with_time_or_points_and_never_sum_past_1(seed):
    frame, y, _ = followed(60 + 40 * seed, seed, 0.3 * (seed % 2), (np.inf, 0.5, 2)[seed % 3])
    y.time[:] = np.ceil(y.time) if seed % 4 == 0 else y.time * (y.time > 0.1 * (seed % 5))
    model = SurvivalScore(required=["marker"]).fit(frame, y)
    anyone, times = every_total(model), np.linspace(0, min(model.last_time_, 30), 150)
    order = np.argsort(model.index(anyone))
    risk, rival = (model.predict_risk(anyone, times, event)[order] for event in (1, 2))
    assert min(np.diff(risk, axis=0).min(), np.diff(risk).min(), np.diff(rival).min()) > -1e-12
    assert risk.min() >= 0 and (risk + rival).max() <= 1 + 1e-12
    assert risk[-1, -1] > risk[0, -1] > 0


def test_the_mean_risk_is_the_observed_one_where_times_are_whole_years():
    frame, y, _ = followed(2000, 0)
    y.time[:] = np.minimum(np.ceil(y.time), 7)
    y.event[y.time == 7] *= np.arange((y.time == 7).sum()) % 2
    years = np.arange(1, 8)
    risk = SurvivalScore().fit(frame, y).predict_risk(frame, years).mean(axis=0)
    assert risk == pytest.approx(cumulative_incidence(y.time, y.event).at(years).estimate, abs=0.01)


def test_no_knot_is_the_time_of_one_patient_or_parts_off_a_few():
    frame, y, _ = followed(300, 0)
    knots = SurvivalScore().fit(frame, y).lines_.knots
    assert not np.isin(knots, y.time).any()
    assert np.histogram(y.time[y.event == 1], [0, *knots])[0].min() >= 5


def test_one_horizon_is_an_ordinary_card_that_leads_to_the_others():
    frame, y, _ = followed(400, 0)
    model = SurvivalScore().fit(frame, y)
    one, risks = model.at(3), model.predict_risk(frame, TIMES)
    own = one.predict_proba(frame)[:, 1]
    assert own == pytest.approx(risks[:, 2]) == one.training_risk_
    assert one.other_targets_.from_risk(own, TIMES) == pytest.approx(risks)


def test_the_order_of_rows_the_unit_of_time_and_the_form_of_y_make_no_difference():
    frame, y, _ = followed(300, 0)
    model = SurvivalScore().fit(frame, y)
    risks, order = model.predict_risk(frame, TIMES), np.random.default_rng(0).permutation(300)
    as_sksurv = np.rec.fromarrays([y.event == 1, y.time], names="Status,Survival_in_days")
    for other in (as_sksurv[order], pd.DataFrame({"time": y.time, "event": y.event}).iloc[order]):
        assert (
            clone(model).fit(frame.iloc[order], other).predict_risk(frame, TIMES) == risks
        ).all()
    scaled = clone(model).fit(frame, outcome(y.event, 365.25 * y.time))
    assert np.abs(scaled.predict_risk(frame, 365.25 * np.array(TIMES)) - risks).mean() < 0.03
    assert model.score(frame, y) > 0.62


def test_the_options_of_any_card_hold():
    frame, y, _ = followed(600, 0)
    one = SurvivalScore(max_variables=1, cut_points={"marker": [22]}).fit(frame, y)
    assert [item.cuts for item in one.points_.items] == [(22,)]
    started = SurvivalScore(start_from="marker").fit(frame, y)
    assert started.points_.start.variable.name == "marker"
    assert [variable.name for variable in started.points_.variables[1:]] == ["flag"]


def test_without_any_predictor_everyone_has_the_cohorts_own_curve():
    frame, y, _ = followed(1000, 0)
    risk = SurvivalScore().fit(frame[["flag"]] * 0, y).predict_risk(frame, TIMES)
    observed = cumulative_incidence(y.time, y.event).at(TIMES).estimate
    assert risk == pytest.approx(np.tile(observed, (1000, 1)), abs=0.012)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda y: outcome(y.event, y.time - 1), "Follow-up cannot be negative"),
        (lambda y: outcome(y.event, np.where(y.time > 9, np.nan, y.time)), "time is nan"),
        (lambda y: outcome(y.event / 2, y.time), "Code censoring as 0"),
        (lambda y: outcome(0 * y.event, y.time), "Only 0 rows have the event"),
        (lambda y: y.event, "y needs the two fields event and time"),
        (lambda y: y[:50], "X has 100 rows but y has 50"),
    ],
)
def test_a_bad_follow_up_is_named(spoil, message):
    frame, y, _ = followed(100, 0)
    with pytest.raises(InputError, match=message):
        SurvivalScore().fit(frame, spoil(y))


def test_a_time_that_nobody_reached_gets_no_risk():
    frame, y, _ = followed(200, 0)
    model = SurvivalScore().fit(frame, outcome(y.event * (y.time < 8), np.minimum(y.time, 8)))
    for times, message in (([1, 9], "Ask for times up to 8"), ([-1], "0 or more")):
        with pytest.raises(InputError, match=message):
            model.predict_risk(frame, times)
    with pytest.raises(InputError, match="Use predict_risk"):
        model.predict_proba(frame)


def graded(rows, seed, slopes=(1.0, 1.0, 1.0)):
    frame, ratio, rng = patients(rows, seed)
    worse = expit(np.outer(np.log(ratio), slopes) - 1.5 * np.arange(3))
    return frame, (rng.random((rows, 1)) < worse).sum(axis=1), worse


@pytest.mark.parametrize("slopes", [(1.0, 1.0, 1.0), (1.5, 1.0, 0.5)])
def test_each_grade_gets_its_true_probability(slopes):
    frame, grade, worse = graded(6000, 0, slopes)
    model = OrdinalScore().fit(frame, grade)
    exactly = model.predict_proba(frame)
    assert exactly.sum(axis=1) == pytest.approx(1)
    assert np.abs(exactly + np.diff(worse, prepend=1, append=0)).mean() < 0.012
    assert model.at(2).predict_proba(frame)[:, 1] == pytest.approx(exactly[:, 2:].sum(axis=1))


@pytest.mark.parametrize("seed", range(6))
def test_a_worse_grade_is_never_the_likelier_to_be_reached(seed):
    frame, grade, _ = graded(150 + 100 * seed, seed, (0.2, 1.0, 1.7))
    model = OrdinalScore(required=["marker"]).fit(frame, grade)
    anyone = every_total(model)
    risk = model.predict_risk(anyone)[np.argsort(model.index(anyone))]
    assert np.diff(logit(risk)).max() < 1e-9 and np.diff(risk, axis=0).min() > -1e-12


def test_grades_are_in_the_order_of_their_category_and_not_of_the_alphabet():
    frame, grade, _ = graded(400, 0)
    names = ["none", "mild", "severe", "fatal"]
    worded = pd.Categorical.from_codes(grade, names, ordered=True)
    for y in (worded, pd.Series(worded, index=frame.index + 7)):
        model = OrdinalScore().fit(frame, y)
        assert model.classes_.tolist() == names
        numbered = OrdinalScore().fit(frame, 10 * grade)
        assert (model.predict_proba(frame) == numbered.predict_proba(frame)).all()
        assert set(model.predict(frame)) <= set(names)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda grade: np.array(["a", "b", "c", "d"])[grade], "have no order"),
        (lambda grade: pd.Categorical(grade.astype(str)), "have no order"),
        (lambda grade: np.append(grade[2:], [9, 9]), 'Only 2 rows have the grade "9"'),
        (lambda grade: np.where(grade == 3, np.nan, grade), "y is blank"),
        (lambda grade: 0 * grade, "y has 1 different values"),
        (lambda grade: np.arange(len(grade)), "Put a measurement into bands"),
    ],
)
def test_bad_grades_are_named(spoil, message):
    frame, grade, _ = graded(200, 0)
    with pytest.raises(InputError, match=message):
        OrdinalScore().fit(frame, spoil(grade))
