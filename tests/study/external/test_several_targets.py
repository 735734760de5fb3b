"""Validating and updating a model with several horizons or grades, where the truth is known."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from graftwise import InputError, load_model
from graftwise.modelfile.model import Model
from graftwise.report.sections import external

HORIZONS = [365, 1096, 1826]
OUTCOME = {"time": "days", "event": "died == 1", "horizon": HORIZONS, "label": "death"}


def hospital(rows, seed, hazard=1.0, effect=1.0, dialysis=0.9, longest=4000):
    """Simulated patients, and their true risks at the horizons."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.choice([40, 75], rows),
            "dialysis": rng.choice([0, 1], rows, p=[0.7, 0.3]),
            "stage": rng.choice([1, 2, 3], rows),
        }
    )
    index = 0.9 * (frame.age > 60) + dialysis * frame.dialysis + 0.45 * frame.stage - 1.6
    rate = (hazard * np.exp(effect * index) / 3500).to_numpy()
    death, loss = rng.exponential(1 / rate), rng.uniform(200, longest, rows)
    frame = frame.assign(days=np.ceil(np.minimum(death, loss)), died=1 * (death < loss))
    return frame, -np.expm1(-np.outer(rate, HORIZONS))


def graded(rows, seed, shift=0.0):
    frame, truth = hospital(rows, seed)
    index = 1.5 * np.log(-np.log1p(-truth[:, 2])) + shift
    grade = np.digitize(index + np.random.default_rng([seed, 1]).logistic(size=rows), [-2, 0, 1.5])
    frame = frame.drop(columns=["days", "died"]).assign(grade=grade)
    return frame, expit(index[:, None] - [-2, 0, 1.5])


@pytest.fixture(scope="module")
def fitted(quick):
    @cache
    def run(key="score"):
        frame, outcome = hospital(2500, 0)[0], OUTCOME
        if key == "grades":
            frame, outcome = graded(1500, 0)[0], {"column": "grade", "grades": [0, 1, 2, 3]}
        settings = {"outcome": outcome, "beat": {"Stage": "stage"}}
        settings["models"] = {"run": [], "deliver": "cox" if key == "cox" else "score"}
        settings["analyses"] = {"risk_groups": True}
        return quick(frame, None, settings=settings)

    return run


@pytest.fixture(scope="module")
def judge(validate):
    def run(model, frame, update=None, **outcome):
        mapping = {"outcome": outcome, "analyses": {"survival": False}}
        found = validate(model, frame, mapping=mapping, update=update, new_patients=True)
        assert Model.model_validate_json(found.model.to_json()).targets == found.model.targets
        return found

    return run


def error(model, frame, truth):
    return np.abs(model.predict_risk(frame) - truth).mean(axis=0)


def labels(found):
    return [own.name.label for own in found.findings.targets]


@pytest.mark.parametrize(("key", "how"), [("score", "slope"), ("cox", "intercept")])
def test_twice_the_hazard_is_found_at_every_horizon_and_mended(fitted, judge, key, how):
    model, (frame, truth) = fitted(key).model, hospital(3000, 1, hazard=2)
    found = judge(model, frame, how)
    ratios = truth.mean(axis=0) / model.predict_risk(frame).mean(axis=0)
    for target, ratio in zip(found.findings.targets, ratios, strict=True):
        given, updated = target.models[key], target.models["updated"]
        assert 1.2 < given.observed_expected.low < ratio < given.observed_expected.high
        assert updated.observed_expected.estimate == pytest.approx(1, abs=0.03)
        assert updated.difference.brier.low > 0
        assert target.models["Stage"].in_the_large.low > 0.3  # its curves came with the model
    assert error(found.model, frame, truth).max() < 0.025 < 0.08 < error(model, frame, truth).min()
    assert set(found.findings.overall) == {key, "updated", "Stage"}
    assert found.model.targets.lines.knots == model.targets.lines.knots
    assert found.model.use.horizon == model.use.horizon
    table = found.findings.external.risks
    assert [own.there for own in table] == pytest.approx(
        [own.rate for own in fitted(key).findings.targets], abs=1e-4
    )
    assert [own.here.estimate for own in table] == pytest.approx(truth.mean(axis=0), abs=0.02)
    for at, risks in zip(found.model.groups.by_target, truth.T, strict=True):
        mean = sum(own.share * own.predicted for own in at.figures)
        assert mean == pytest.approx(risks.mean(), abs=0.02)


@pytest.mark.parametrize("key", ["score", "cox"])
def test_a_slope_and_a_refit_follow_other_effects(fitted, judge, key):
    model, (frame, truth) = fitted(key).model, hospital(2500, 2, effect=0.4)
    assert error(judge(model, frame, "slope").model, frame, truth).max() < 0.025
    assert error(model, frame, truth).min() > 0.03
    frame, truth = hospital(1500, 2, dialysis=0.0)
    refit, slope = (judge(model, frame, how).model for how in ("refit", "slope"))
    assert error(refit, frame, truth)[2] < 0.7 * error(slope, frame, truth)[2]


def test_a_horizon_beyond_follow_up_is_left_out_and_carried(fitted, judge):
    model, (frame, truth) = fitted().model, hospital(2000, 3, hazard=2, longest=1400)
    found = judge(model, frame, "intercept")
    assert labels(found) == ["1 year", "3 years"]
    ((name, reason),) = ((own.name, own.reason) for own in found.findings.external.left_out)
    assert name.at == 1826 and "followed for so long" in reason
    assert found.findings.external.update.uninformed == [name]
    assert any("could not check the risks within 5 years" in w for w in found.model.cautions())
    assert error(found.model, frame, truth)[2] < 0.04 < 0.15 < error(model, frame, truth)[2]


@pytest.mark.parametrize("key", ["score", "cox"])
def test_without_its_main_horizon_the_same_patients_are_called_and_grouped(fitted, judge, key):
    model, frame = fitted(key).model, hospital(600, 4, longest=900)[0]
    found = judge(model, frame)
    own, new = found.findings.external, found.model
    assert own.main.label == found.findings.use.horizon == "1 year" and len(own.left_out) == 2
    np.testing.assert_allclose(new.predict_risk(frame), model.predict_risk(frame))
    assert new.predict(frame).group.equals(model.predict(frame).group)
    called = model.predict_risk(frame)[:, 1] >= model.threshold
    assert np.array_equal(new.predict_risk(frame)[:, 0] >= new.threshold, called)
    died = (frame.died == 1) & (frame.days <= 365)
    sensitivity = found.models[key].at_threshold.sensitivity.estimate
    assert sensitivity == pytest.approx(called[died].mean(), abs=0.02)
    first = fitted(key).findings.targets[0]
    assert own.earlier.auc == first.models[key].auc
    assert own.rate_there == pytest.approx(first.rate, abs=1e-4) and own.events_there is None
    assert new.performance.figures(own.main).auc == found.models[key].auc


def test_another_unit_any_time_and_a_yes_or_no(fitted, judge):
    model, frame = fitted().model, hospital(500, 5)[0]
    frame["months"] = frame.days / 30.4375
    days = judge(model, frame)
    months = judge(model, frame, "intercept", time="months", time_unit="months")
    assert labels(months) == labels(days) == ["1 year", "3 years", "5 years"]
    for ours, theirs in zip(months.findings.targets, days.findings.targets, strict=True):
        assert ours.models["score"].brier.estimate == pytest.approx(
            theirs.models["score"].brier.estimate, abs=0.002
        )
    assert [own.name for own in months.model.performance.targets] == [*model.targets.names]
    assert labels(judge(months.model, frame)) == labels(days)

    two = judge(model, frame, horizon=730)
    assert two.findings.external.predicted == pytest.approx(model.predict_risk(frame, 730).mean())
    assert not two.findings.external.scores["Stage"].fitted_here
    assert two.findings.external.earlier is None
    with pytest.raises(InputError, match="its curve ends at 5 years"):
        judge(model, frame, horizon=[365, 3000])

    frame = frame[(frame.died == 1) | (frame.days >= 365)]
    frame = frame.assign(dead=1 * ((frame.died == 1) & (frame.days <= 365)))
    frame = frame.drop(columns=["days", "months", "died"])
    with pytest.raises(InputError, match="Say which time it is for"):
        judge(model, frame, column="dead", event=1)
    once = judge(model, frame, "intercept", column="dead", event=1, horizon=365)
    area = roc_auc_score(frame.dead, model.predict_risk(frame)[:, 0])
    assert once.models["score"].auc.estimate == pytest.approx(area)
    assert once.model.predict_risk(frame)[:, 0].mean() == pytest.approx(frame.dead.mean())
    assert judge(once.model, frame).findings.external.main.at == 365


def test_grades_in_other_words_are_judged_and_updated(fitted, judge):
    model, (frame, truth) = fitted("grades").model, graded(2000, 1, shift=1.0)
    words = ["none", "mild", "moderate", "severe"]
    theirs = frame.assign(grade=np.take(words, frame.grade))
    found = judge(model, theirs, "slope", grades=words)
    for place, target in enumerate(found.findings.targets):
        area = roc_auc_score(frame.grade > place, model.predict_risk(frame)[:, place])
        assert target.models["score"].auc.estimate == pytest.approx(area)
        assert target.models["score"].observed_expected.low > 1.1
    assert error(found.model, frame, truth).max() < 0.035 < 0.09 < error(model, frame, truth).min()
    assert found.model.targets.names == model.targets.names
    with pytest.raises(InputError, match="has 4 grades"):
        judge(model, theirs, grades=["none", "mild", ["moderate", "severe"]])


def test_a_rare_grade_is_left_out_and_a_yes_or_no_must_say_its_grade(fitted, judge):
    model, frame = fitted("grades").model, graded(250, 2, shift=-2.0)[0]
    assert 0 < (frame.grade == 3).sum() < 10
    found = judge(model, frame, "intercept")
    assert labels(found) == ["grade 1 or worse", "grade 2 or worse"]
    assert np.diff(found.model.risk_by_total(), axis=1).max() < 0
    frame["grade"] = 1 * (frame.grade >= 2)
    with pytest.raises(InputError, match="two values here"):
        judge(model, frame)
    with pytest.raises(InputError, match="Say which grade"):
        judge(model, frame, event=1)
    once = judge(model, frame, event=1, main=2)
    assert once.models["score"].auc.estimate == pytest.approx(found.models["score"].auc.estimate)


def test_a_typed_table_stays_a_table_in_order(tmp_path, judge):
    file, (frame, _) = tmp_path / "table.toml", hospital(1500, 6, hazard=2)
    file.write_text(
        'title = "Typed"\n[outcome]\nlabel = "death"\ntime = "days"\nevent = "died == 1"\n'
        "horizon = [365, 1826]\n[columns.stage]\ncut_points = [2, 3]\npoints = [0, 1, 2]\n"
        "[risks]\n0 = [0.05, 0.3]\n1 = [0.1, 0.4]\n2 = [0.2, 0.5]\n"
    )
    model = load_model(file)
    for how in ("intercept", "refit"):
        found = judge(model, frame, how)
        rates = [own.rate for own in found.findings.targets]
        assert found.model.predict_risk(frame).mean(axis=0) == pytest.approx(rates, abs=0.01)
        if how == "intercept":
            moves = logit(found.model.risk_by_total()) - logit(model.risk_by_total())
            assert found.model.targets.by_total and np.ptp(moves.to_numpy(), axis=0).max() < 1e-9
    assert judge(model, frame, horizon=1000).model.targets.places == [365, 1000, 1826]


@pytest.mark.parametrize(("how", "seed"), [("intercept", 10), ("slope", 11), ("refit", 10)])
def test_an_update_on_few_patients_keeps_every_guarantee(fitted, judge, how, seed):
    model, frame = fitted().model, hospital(70, seed, hazard=3, effect=1.5)[0]
    found = judge(model, frame, how)
    new, totals = found.model, np.array(found.model.card.possible_totals())
    risks = new.targets.lines.from_risk(new.card.risk(totals), np.linspace(10, 1826, 99))
    assert np.diff(risks, axis=0).min() >= 0 and np.diff(risks, axis=1).min() >= -1e-9
    assert new.targets.lines.knots == model.targets.lines.knots
    assert found.findings.external.update.knots <= frame.died.sum() / 5


def test_table_one_has_each_horizon_of_both_cohorts(fitted, judge):
    findings = judge(fitted().model, hospital(400, 7)[0]).findings
    rows = external.case_mix(findings, findings.external).blocks[1].rows
    risks = [row for row in rows if row[0].startswith("Risk")]
    assert len(risks) == 3 and "1 year" in risks[0][0] and all("%" in row[1] for row in risks)
