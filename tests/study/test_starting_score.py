"""A study whose card starts from an existing score, from its settings to its pages."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graftwise import InputError, Study, Validation, load_model
from graftwise.report import verdict
from graftwise.report.pages import calculator_page, card_page
from graftwise.report.sections.gain import gain
from graftwise.study.external.refit import refit

ROOT = Path(__file__).parents[2]
simulate = runpy.run_path(ROOT / "benchmarks/existing_score.py")["simulate"]
MELD = "meld(bilirubin_mg_dl = bilirubin, inr = inr, creatinine_mg_dl = creatinine, dialysis = 0)"


def table(n=1500, truth="three rules", seed=0):
    frame, died = simulate(n, truth, seed)
    return frame.drop(columns=[f"x{k}" for k in range(2, 20)]).assign(died=1 * died)


@pytest.fixture(scope="module")
def plus(quick):
    frame = table(2500).drop(columns="meld")
    frame.loc[:1, "inr"] = np.nan
    settings = {"beat": {"MELD": MELD}, "models": {"score": {"max_terms": 3}}}
    return quick(frame, start_from="MELD", settings=settings)


def test_the_verdict_leads_with_the_gain(plus):
    said = verdict.judge(plus.findings)
    assert said.headline.startswith("MELD plus 3 items ranks patients better than MELD alone.")
    assert said.paragraphs()[0][0] == "Gain" and "Rivals" not in dict(said.paragraphs())
    gap = plus.findings.models["MELD"].difference.auc
    assert gap.low < 0.025 < gap.high  # about what these rules gain in new patients
    assert f"+{gap.estimate:.3f}" in gain(plus.findings).blocks[-1].rows[0][-1]
    assert "at least 6 and at most 40" in card_page(plus.model)


def test_the_net_benefit_gained_is_the_gap_between_the_decision_curves(plus):
    card, alone = (plus.findings.models[key].decision for key in ("score", "MELD"))
    assert card.treat_all == alone.treat_all  # or the two patients without MELD would show
    for at in plus.findings.gain.net_benefit:
        k = card.thresholds.index(at.threshold)
        assert at.gain.estimate == pytest.approx(
            card.net_benefit[k] - alone.net_benefit[k], abs=2e-5
        )


@pytest.mark.parametrize("seed", range(3))
def test_no_gain_is_claimed_where_there_is_none(quick, seed):
    findings = quick(table(800, "nothing", seed), start_from="meld").findings
    assert findings.models["meld"].difference.auc.estimate == pytest.approx(0, abs=0.01)
    said = verdict.judge(findings)
    assert all(claim.status != "better" for claim in said.claims if claim.topic == "Gain")
    assert "ranks patients better" not in said.headline
    assert said.headline.startswith("Nothing was found to add") == (findings.gain.added == 0)


def test_new_patients_give_the_score_or_its_inputs(plus, tmp_path):
    (tmp_path / "model.json").write_text(plus.model.to_json(), "utf-8")
    model = load_model(tmp_path / "model.json")
    new = table(60, seed=5)
    worked_out = model.predict(new.drop(columns="meld"))
    typed = model.predict(new[["sodium", "sepsis", "age"]].assign(MELD=new.meld))
    np.testing.assert_array_equal(worked_out.risk, typed.risk)
    well = (new.sodium >= 135) & (new.sepsis == "no") & (new.age < 50)
    assert well.any() and typed.points[well].tolist() == new.meld[well].tolist()
    lacking = model.predict(new.drop(columns="meld").assign(inr=new.inr.mask(well)))[well]
    assert lacking.risk.isna().all()
    limits = lacking[["risk_low", "risk_high"]].iloc[0]
    np.testing.assert_allclose(limits, model.card.risk(np.array([6.0, 40])))


def test_the_calculator_gives_the_librarys_risks(plus, open_page):
    cells = ["5", "6", "17", "22.5", "40", "52", ">30", "<10", "", "900"]
    typed = pd.DataFrame({"MELD": cells, "sodium": "128", "sepsis": "no", "age": "61"})
    typed = typed[[column.name for column in plus.model.columns]]
    fill = (ROOT / "tests/report/fill.js").read_text()
    page = open_page(calculator_page(plus.model))
    shown = pd.DataFrame(page.evaluate(fill, typed.to_numpy().tolist()))
    expected = plus.model.predict(typed)
    np.testing.assert_allclose(shown.low.astype(float), expected.risk_low, rtol=1e-12)
    np.testing.assert_allclose(shown.high.astype(float), expected.risk_high, rtol=1e-12)
    assert (shown.risk == "").tolist() == expected.risk.isna().tolist()


def test_the_calculator_names_a_published_score_and_not_its_formula(plus, open_page):
    page = open_page(calculator_page(plus.model))
    place = [column.name for column in plus.model.columns].index("MELD")
    hint = page.inner_text(f"#hint-{place}")
    assert "Enter MELD (UNOS). Source: OPTN" in hint and "bilirubin_mg_dl" not in hint


def test_a_validation_that_has_only_the_score_still_compares_with_it(plus, tmp_path):
    (tmp_path / "model.json").write_text(plus.model.to_json(), "utf-8")
    new = table(600, seed=7).rename(columns={"meld": "MELD"})
    found = Validation(
        tmp_path / "model.json", new[["MELD", "sodium", "sepsis", "age", "died"]]
    ).run()
    area = found.findings.models["MELD"].auc.estimate
    assert area == pytest.approx(roc_auc_score(new.died, new.MELD))


def test_a_refit_elsewhere_keeps_the_scores_own_points(plus):
    model, new = plus.model, table(3000, "nothing", 3)
    found = model.assess(new.drop(columns="meld"))
    died, weight = 1.0 * new.died.to_numpy(), np.ones(3000)
    again, _ = refit(model.parameters, model.columns, found.values, found.unknown, died, weight)
    card = again.card(model.columns)
    assert card.start.rule == model.card.start.rule
    assert max(item.most for item in card.items[1:]) <= 2  # here the rules add nothing
    assert card.risk_map.scale == pytest.approx(0.17, abs=0.03)


@pytest.mark.parametrize(
    ("asked", "options", "label", "column"),
    [
        ("meld", {"drop": ["meld"]}, "meld", "meld"),
        ("meld", {"settings": {"beat": {"Lab MELD": "meld"}}}, "Lab MELD", "meld"),
        (MELD, {"predictors": ["age"]}, "MELD", "MELD"),
        ("meld + age / 10", {}, "Existing score", "Existing score"),
        ("-sodium", {}, "sodium", "sodium"),
        ("age", {"settings": {"beat": {"age": "meld * 2"}}}, "age", "age (calculated)"),
    ],
)
def test_a_label_a_column_and_a_formula_all_become_a_predictor_and_a_rival(
    asked, options, label, column
):
    cohort = Study(table(), "died", start_from=asked, **options).check().cohort
    assert (cohort.start.label, cohort.start.column) == (label, column)
    sign = -1 if asked.startswith("-") else 1
    np.testing.assert_allclose(cohort.existing[label], sign * cohort.sample.frame[column])


def test_a_published_class_and_a_falling_score_are_delivered(quick):
    frame = table(800).assign(points=lambda own: 5 + (own.meld - 6) * 10 // 34)
    start = quick(
        frame, start_from="child_pugh_class(points = points)", predictors=["age"]
    ).model.card.start
    assert [band.label for band in start.bands()] == ["A", "B", "C"] and start.points[0] == 0
    found = quick(frame, start_from="-sodium", predictors=["age"])
    assert "subtract it from" in found.model.card.start.rule
    assert found.findings.models["sodium"].signal


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ("mled", 'neither a column nor a label.*"meld"'),
        ("sodium", 'wrong way.*start from "-sodium"'),
        ("died", "outcome"),
        ("3 + 4", "names no column"),
        ("mayo.toml", "as a formula"),
        ("one", "cannot start from"),
        ("ward", "no order"),
    ],
)
def test_a_score_that_cannot_serve_is_refused_before_any_fitting(asked, words):
    frame = table().assign(one=1, ward=np.resize(["east", "west", "north"], 1500))
    with pytest.raises(InputError, match=words):
        Study(frame, "died", start_from=asked).check()
