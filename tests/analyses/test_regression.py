import json

import numpy as np
import pandas as pd
import pytest

from graftwise.report.sections.associations import regression_section


def shown(found):
    return str(regression_section(found.findings, found.findings.analyses["regression"]))


def run(quick, frame, options=True, column="died", **settings):
    found = quick(frame, column, settings={"analyses": {"regression": options}, **settings})
    return found, found.findings.analyses.get("regression")


def test_odds_ratios_and_inflation_agree_with_r(quick, shared):
    r = json.loads((shared / "reference/r/expected.json").read_text())["logistic"]
    frame = pd.read_csv(shared / "reference/r/data/pbc5y.csv").drop(columns="id")
    names = list(r["terms"])[1:]
    _, result = run(quick, frame, {"terms": names}, "y", columns={"age": {"unit": "years"}})
    assert [term.name for term in result.terms] == names and result.level is None
    assert result.terms[0].contrast == "per 10 years"
    for term in result.terms:
        own = r["terms"][term.name]
        step = float(term.contrast.split()[1]) if term.contrast.startswith("per") else 1
        limits = [own[key] ** step for key in ("ratio", "ratio_lower", "ratio_upper")]
        assert list(dict(term.ratio).values()) == pytest.approx(limits, rel=1e-4)
        assert term.vif == pytest.approx(r["vif_ols"][term.name])


def test_the_default_terms_are_the_significant_ones_with_few_blanks(quick, patients):
    import statsmodels.formula.api as smf

    frame = patients(600)
    frame["seldom"] = (frame.age + frame.noise).where(frame.index % 2 == 0)
    found, result = run(quick, frame, {"level": 0.01, "per": {"age": 1, "creatinine": 1}})
    assert {term.name for term in result.terms} == {"age", "creatinine", "ward"}
    assert result.sparse == ["seldom"] and result.rows == 600
    base = frame.ward.mode()[0]
    formula = f"I(1 * (died == 'yes')) ~ age + creatinine + C(ward, Treatment('{base}'))"
    expected = np.exp(smf.logit(formula, frame).fit(disp=0).params[1:])
    assert sorted(t.ratio.estimate for t in result.terms) == pytest.approx(sorted(expected))
    assert "those with p < 0.01 on their own" in shown(found)


def test_separation_brings_in_firths_method(quick, patients, tmp_path):
    frame = patients()
    frame["sign"] = (frame.died == "yes") & (frame.noise > 1)
    vouched = {"sign": {"known_at_prediction": True}}
    found, result = run(quick, frame, {"terms": "sign"}, columns=vouched)
    # With one yes/no term, Firth's method adds a half to each cell.
    (a, b), (c, d) = pd.crosstab(frame.sign, frame.died).to_numpy() + 0.5
    exact = pd.read_csv(found.save(tmp_path / "run") / "private/regression.csv")
    assert exact.estimate[0] == pytest.approx(a * d / (b * c), rel=1e-4)
    # All who have the sign died, which its ratio would tell.
    assert result.terms[0].problem == "hidden" and not result.separating
    assert "There is quasi-complete separation, so" in shown(found)


def test_too_many_terms_are_named_and_far_too_many_get_no_ratio(quick, patients):
    frame = patients().assign(died=np.arange(300) % 25 == 0)
    for terms, given in (["age", "noise"], True), (["age", "noise", "sex", "ward"], False):
        found, result = run(quick, frame, {"terms": terms})
        assert all((term.ratio.estimate is not None) == given for term in result.terms)
        assert "where the rarer outcome would support 1." in shown(found)


def test_copies_of_a_patient_do_not_narrow_a_ratio(quick, patients):
    frame = patients().assign(patient=np.arange(300))
    once, thrice = (
        run(quick, pd.concat([frame] * n), {"terms": "age"}, data={"patient": "patient"})[1].terms[
            0
        ]
        for n in (1, 3)
    )
    assert thrice.ratio.low == pytest.approx(once.ratio.low, rel=0.03)


def test_nothing_significant_is_said(quick, patients):
    found, _ = run(quick, patients()[["noise", "died"]], {"level": 0.001})
    assert "Set terms or level" in found.findings.skipped["regression"]
