"""A given model against existing scores, and Table 1 by cohort. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from graftwise import InputError
from graftwise.modelfile.model import Model
from graftwise.report.sections.comparison import comparison
from graftwise.report.sections.external import case_mix

FORMULA = "log(urea) + age / 30"


def hospital(patients, seed, n=400):
    frame, rng = patients(n, seed), np.random.default_rng(seed)
    frame["urea"] = (6 * frame.creatinine * np.exp(rng.normal(0, 0.2, n))).round(1)
    grade = np.digitize(frame.creatinine + rng.normal(0, 0.3, n), [0.9, 1.5])
    return frame.assign(grade=np.array(["A", "B", "C"])[grade])


def score(frame):
    return np.log(frame.urea) + frame.age / 30


def line(x, frame):
    return LogisticRegression(C=1e9, tol=1e-9).fit(np.c_[x], frame.died == "yes")


@pytest.fixture(scope="module")
def home(patients):
    return hospital(patients, 11)


@pytest.fixture(scope="module")
def away(patients):
    return hospital(patients, 12, 300)


@pytest.fixture(scope="module")
def model(quick, home):
    settings = {
        "data": {"predictors": ["creatinine", "ward", "sex"]},
        "beat": {"Renal": FORMULA, "Class": "grade", "Backwards": "-urea"},
        "columns": {"urea": {"unit": "mmol/L"}, "grade": {"levels": ["A", "B", "C"]}},
    }
    return Model.model_validate_json(quick(home, settings=settings).model.to_json())


def test_the_studys_scores_are_carried_with_the_curves_fitted_there(validate, model, home, away):
    found, y = validate(model, away), away.died == "yes"
    assert found.findings.existing == ["Renal", "Class"]
    rival, risk = found.models["Renal"], model.predict_proba(away)[:, 1]
    assert rival.auc.estimate == pytest.approx(roc_auc_score(y, score(away)))
    gap = roc_auc_score(y, risk) - rival.auc.estimate
    assert rival.difference.auc.estimate == pytest.approx(gap)
    fixed = line(score(home), home).predict_proba(np.c_[score(away)])[:, 1]
    assert rival.brier.estimate == pytest.approx(brier_score_loss(y, fixed), abs=1e-4)
    places = away.grade.map({"A": 0, "B": 1, "C": 2})
    assert found.models["Class"].auc.estimate == pytest.approx(roc_auc_score(y, places))
    assert "Renal" in repr(found) and "fixed before this comparison" in repr(found)
    assert rival.decision.thresholds and rival.roc.true_positive_rate


def test_a_carried_score_is_mapped_and_converted(validate, model, away):
    theirs = away.drop(columns=["urea", "grade"]).assign(BUN=away.urea * 1000)
    mapping = {"columns": {"urea": {"from": "BUN", "multiply": 0.001}}}
    found = validate(model, theirs, mapping=mapping)
    assert found.models["Renal"].brier == validate(model, away).models["Renal"].brier
    assert found.findings.existing == ["Renal"]
    assert any("compared it with Class" in note for note in found.findings.notes)


def test_one_in_another_unit_is_passed_over_unless_it_is_asked_for(validate, model, away):
    theirs = away.assign(urea=away.urea * 1000)
    assert not validate(model, theirs, beat={"Class": ""}).findings.existing
    with pytest.raises(InputError, match='"Renal" cannot be worked out'):
        validate(model, theirs, beat={"Renal": FORMULA})


def test_a_new_score_is_not_flattered_by_being_fitted_here(validate, model, away):
    """The model's risks are made far too low, which the other's fitted risks cannot be."""
    sicker = away.assign(died=away.died.mask(away.index % 2 == 0, "yes"))
    found = validate(model, sicker, beat={"Renal": "", "Class": "", "Weak": "creatinine + noise"})
    y, odds = sicker.died == "yes", logit(model.predict_proba(sicker)[:, 1])
    ours, theirs = (
        brier_score_loss(y, line(x, sicker).predict_proba(np.c_[x])[:, 1])
        for x in (odds, sicker.creatinine + sicker.noise)
    )
    assert found.models["Weak"].difference.brier.low > 0
    assert found.findings.rivals()[0].difference.brier.estimate == pytest.approx(
        ours - theirs, abs=1e-4
    )
    assert "Weak gives more accurate" not in repr(found) and "fitted to these patients" in repr(
        found
    )
    assert (
        len(
            next(
                b
                for b in comparison(found.findings).blocks
                if getattr(b, "name", "") == "differences"
            ).rows
        )
        == 2
    )


def test_a_better_score_is_named_in_the_headline_and_on_the_card(validate, model, away):
    better = away.assign(oracle=(away.died == "yes") + away.noise / 4)
    found = validate(
        model, better, beat={"Oracle": "oracle", "Turned": "-creatinine"}, update="slope"
    )
    assert "does so better" in found.summary()[0] and found.models["Turned"].difference is None
    assert any("went with lower risk" in line for line in found.findings.warnings)
    assert any(line.startswith("In a later validation, Oracle") for line in found.model.cautions())
    refitted = line(score(away), away)
    assert found.model.origin.scores["Renal"].curve[1] == pytest.approx(refitted.coef_[0, 0], 0.01)


@pytest.mark.parametrize(
    "beat, message",
    [({"X": "ureaa"}, "urea"), ({"updated": "urea"}, "name of a model"), ({"X": "died"}, "uses")],
)
def test_a_bad_score_is_refused(validate, model, away, beat, message):
    with pytest.raises(InputError, match=message):
        validate(model, away, beat=beat)


def test_the_flag_takes_a_formula_with_equals_signs(cli, model, away, tmp_path):
    (tmp_path / "model.json").write_text(model.to_json(), "utf-8")
    away.head(120).to_csv(tmp_path / "away.csv", index=False)
    status, out, _ = cli("validate", "model.json", "away.csv", "--beat", 'ICU=ward == "ICU"')
    assert (
        status == 0
        and "ICU" in out
        and "--new-patients" in out
        and "--new-patients True" not in out
    )
    exact = pd.read_csv(tmp_path / "validation/private/net-benefit.csv").set_index("thresholds")
    table = away.head(120)
    ward = line(table.ward == "ICU", table).predict_proba(np.c_[table.ward == "ICU"])[:, 1]
    benefit = ((ward >= 0.3) * np.where(table.died == "yes", 1, -0.3 / 0.7)).mean()
    assert exact["net_benefit: ICU"][0.3] == pytest.approx(benefit, abs=1e-4)
    assert "Renal" in (tmp_path / "validation/private/decision-curves.svg").read_text("utf-8")


def test_table_one_has_both_cohorts_with_outcome_and_follow_up(validate, quick, patients):
    def followed(seed):
        frame, rng = patients(300, seed), np.random.default_rng(seed)
        status = np.where(frame.died == "yes", 1, rng.choice([0, 2], 300, p=[0.8, 0.2]))
        return frame.drop(columns="died").assign(status=status, days=rng.integers(1, 700, 300))

    outcome = {"time": "days", "event": "status == 1", "competing": "status == 2", "horizon": 365}
    frames = followed(1), followed(2)
    settings = {"outcome": outcome, "data": {"predictors": ["creatinine", "ward", "sex", "age"]}}
    findings = validate(quick(frames[0], None, settings=settings).model, frames[1]).findings
    lines = {
        row[0].strip(): row[1:3] for row in case_mix(findings, findings.external).blocks[1].rows
    }
    for place, frame in enumerate(frames):
        early = frame.status[frame.days <= 365]
        assert lines["Patients"][place] == "300"
        assert lines["With the event"][place].startswith(f"{(early == 1).sum()} (")
        assert lines["With a competing event"][place].startswith(f"{(early == 2).sum()} (")
        median, *_, unit = lines["Time to an event or the last visit, median [IQR]"][place].split()
        assert unit == "months"
        assert float(median) == pytest.approx(frame.days.median() / 365.25 * 12, abs=0.07)
        assert float(lines["male"][place][:-1]) == pytest.approx(
            100 * (frame.sex == "male").mean(), abs=0.6
        )
