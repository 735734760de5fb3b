"""Other designs and reviewers' analyses, against R and simulations with known truth."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from graftwise import InputError, PointScore, stats
from graftwise.errors import TooRare
from graftwise.validation.bootstrap import optimism
from graftwise.validation.sample import Sample
from graftwise.validation.workers import Workers


def hospitals(n=1200, seed=0):
    """Simulated: x predicts everywhere but in D, risks are higher in C, and E is tiny."""
    rng = np.random.default_rng(seed)
    x, site = rng.normal(size=n).round(2), rng.choice(list("ABCD"), n)
    site[:12], site[12:15] = "E", "Secret"
    died = rng.random(n) < expit(1.5 * x * (site != "D") + 2 * (site == "C") - 1)
    return pd.DataFrame({"x": x, "site": site, "died": died})


def analysed(quick, frame, key, options=True, **settings):
    found = quick(frame, settings={"analyses": {key: options}, **settings})
    assert f'id="{key.replace("_", "-")}"' in found.to_html()
    return found, found.findings.analyses[key]


def test_optimism_matches_r(shared):
    folder = shared / "reference/r"
    expected = json.loads((folder / "expected.json").read_text())["optimism"]["fixed"]["loop"]
    frame, draws = (
        pd.read_csv(folder / f"data/{name}.csv") for name in ("pbc5y", "pbc5y_resamples")
    )
    sample = Sample(frame[expected["kept"]], frame.y.to_numpy(float), np.arange(len(frame)))
    model = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10)
    *found, refits = optimism(model, sample, list(draws.to_numpy().T - 1), 0, Workers())
    for ours, key in zip(found, ("apparent", "corrected_first_20"), strict=True):
        assert ours == pytest.approx(list(expected[key].values()), abs=1e-5)
    assert refits == 20


def test_a_required_variable_that_some_refits_lack_stops_no_study(patients, quick):
    frame = patients(200).assign(year=np.repeat([2018, 2019], 100))
    frame["dialysis"] = np.where(np.arange(200) >= 188, "yes", "no")  # in the later year alone
    settings = {
        "models": {"run": ["stable"], "deliver": "stable", "stable": {"splits": 3}},
        "validation": {"folds": 10},
        "columns": {"dialysis": {"required": True}},
        "analyses": {"temporal": {"date": "year", "start": 2019}, "optimism": {"resamples": 20}},
    }
    found = quick(frame, settings=settings).findings
    assert '"dialysis" is required' in found.skipped["temporal"]
    assert "optimism" in found.analyses

    frame["dialysis"] = np.where(np.arange(200) >= 193, "yes", "no")
    sample = Sample(
        frame[["age", "dialysis"]], 1.0 * (frame.died == "yes").to_numpy(), np.arange(200)
    )
    model = PointScore(required=["dialysis"])
    enough, lacking = np.arange(200), np.arange(196)
    assert optimism(model, sample, [enough, lacking, enough], 0, Workers())[2] == 2
    with pytest.raises(TooRare, match="most bootstrap samples"):
        optimism(model, sample, [lacking] * 3, 0, Workers())


def test_the_refits_for_importance_follow_the_studys_directions(patients, quick):
    def lost(**columns):
        asked = {"importance": {"model": "score", "folds": 3, "shuffles": 1}}
        found = quick(patients(400), settings={"analyses": asked, "columns": columns}).findings
        return next(v.lost for v in found.analyses["importance"].variables if v.name == "age")

    assert lost() > 0.03
    assert lost(age={"direction": "down"}) == pytest.approx(0, abs=0.01)


def test_optimism_is_for_regressions_only(patients, quick):
    assert (
        "regressions only"
        in quick(patients(), settings={"analyses": {"optimism": True}}).findings.skipped["optimism"]
    )
    found, result = analysed(
        quick, patients(), "optimism", {"resamples": 20}, models={"run": ["multiple"]}
    )
    own = result.models["multiple"]
    assert list(result.models) == ["multiple"] and own.corrected["auc"] < own.apparent["auc"]
    assert own.corrected["auc"] == pytest.approx(found.models["multiple"].auc.estimate, abs=0.03)


def test_leaving_out_centres_shows_where_the_model_fails(quick):
    found, result = analysed(quick, hospitals(), "centres", data={"centre": "site"})
    parts = {part.label: part for part in result.centres}
    assert set(parts) == set("ABCDE") and parts["E"].figures is None
    assert parts["D"].figures.auc.high < parts["A"].figures.auc.low
    rows = hospitals().query("site == 'D'")
    assert parts["D"].figures.auc.estimate == pytest.approx(
        roc_auc_score(rows.died, rows.x), abs=0.02
    )
    assert parts["C"].figures.in_the_large.low > 1
    area = result.summaries["auc"]
    assert result.held_out == 6 and area.centres is None  # it would tell of the two small ones
    assert area.i2 > 0.8 and area.prediction.low < area.mean.low
    assert "Secret" not in found.to_html()


def test_homogeneity_names_the_odd_centre(quick):
    _, result = analysed(quick, hospitals(), "homogeneity", data={"centre": "site"})
    test = result.tests["Observed minus predicted risk"]
    assert test.friedman < 0.01 and test.differing and all("C" in pair for pair in test.differing)
    alike = hospitals().assign(site=np.resize(list("ABCD"), 1200))
    assert (
        not analysed(quick, alike, "homogeneity", data={"centre": "site"})[1]
        .tests["Accuracy (CCR)"]
        .differing
    )


def test_subgroups_use_the_held_out_risks_and_suppress_small_cells(quick):
    frame, options = hospitals(), {"by": ["site"], "bands": {"x": [0]}}
    found, result = analysed(
        quick, frame, "subgroups", options, data={"drop": ["site"]}, suppress_below=20
    )
    parts, held = {part.label: part for part in result.groups}, found.held_out
    sizes = frame.site.value_counts().sort_index()
    largest, rare = sizes.idxmax(), sizes.index[sizes < 20]
    pooled = (f"site: {largest} or rarer levels", frame.site.isin([largest, *rare]))
    for label, rows in (pooled, ("x: ≥ 0", frame.x >= 0)):
        assert parts[label].figures.auc.estimate == pytest.approx(
            roc_auc_score(frame.died[rows], held.score[rows])
        )
    assert parts[pooled[0]].rows == pooled[1].sum() and "site: E" not in parts


@pytest.mark.parametrize("dates", [True, False])
def test_a_split_by_date_sees_a_drift(quick, dates):
    frame = hospitals().query("site in ['A', 'D']").sort_values("site").reset_index(drop=True)
    year = np.where(frame.site == "A", 2015, 2020)
    when = pd.to_datetime(year.astype(str)) if dates else year
    options = {"date": "when", "start": "2018-01-01" if dates else 2018}
    _, result = analysed(quick, frame.drop(columns="site").assign(when=when), "temporal", options)
    assert result.earlier == (year == 2015).sum() and result.models[0].figures.auc.low < 0.5
    with pytest.raises(InputError, match="write start like"):
        quick(
            frame.drop(columns="site").assign(when=when),
            settings={
                "analyses": {"temporal": options | {"start": 2018 if dates else "2018-01-01"}}
            },
        )


def test_end_points_follow_the_true_risk_at_each_horizon(quick):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000).round(2)
    death, lost = rng.exponential(900 * np.exp(-x)), rng.uniform(0, 1500, 2000)
    frame = pd.DataFrame({"x": x, "days": np.minimum(death, lost), "died": death < lost})
    _, result = analysed(quick, frame, "end_points", outcome={"time": "days", "horizon": 90})
    for end, horizon in zip(result.end_points, (90, 365, 730), strict=True):
        own = end.models[0].figures
        assert own.observed.estimate == pytest.approx((death <= horizon).mean(), abs=0.025)
        assert own.auc.estimate == pytest.approx(roc_auc_score(death <= horizon, x), abs=0.035)
    assert "5 years" in result.refused[0]
    assert re.findall(r"\d+", result.refused[0]) == ["5", "20"]  # and no patient's own time


def test_sample_size_counts_parameters_and_the_curve_rises(patients, quick):
    found, result = analysed(quick, patients(600), "sample_size", {"learning_curve": True})
    expected = stats.sample_size(7, found.events / 600, auc=found.models["score"].auc.estimate)
    assert (result.parameters, result.needed) == (7, expected.n)
    first, *_, last = result.learning_curve
    assert first.rows < last.rows == 400 and first.auc.estimate < last.auc.estimate


def test_sample_size_on_its_own(cli):
    status, out, _ = cli("sample-size", "--parameters", 24, "--prevalence", 0.174, "--r2", 0.288)
    assert status == 0 and out.startswith("662 patients")
    assert cli("sample-size", "--parameters", 24, "--prevalence", 17.4)[0] == 2


def test_a_true_rule_returns_and_noise_does_not(quick):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 100, (500, 6))).add_prefix("x").astype(float)
    frame["died"] = rng.random(500) < np.where(frame.x0 >= 50, 0.85, 0.1)
    _, result = analysed(quick, frame, "stability", {"refits": 30})
    first, *rest = result.variables
    assert (first.name, first.share, first.cuts[0].at) == ("x0", 1, 50) and first.cuts[
        0
    ].share > 0.8
    assert (
        all(v.share < 0.6 for v in rest)
        and 0 < result.mean_error < 0.06
        and result.changed_side < 0.1
    )
    weak = analysed(
        quick,
        frame.assign(died=rng.random(500) < expit(frame.x0 / 100)),
        "stability",
        {"refits": 30},
    )[1]
    assert weak.changed_side > 2 * result.changed_side


def test_a_required_variable_from_one_centre_skips_the_centres_and_not_the_study(quick):
    frame = hospitals(400)
    frame["own"] = np.where(frame.site == "A", np.arange(400) % 9, np.nan)
    settings = {"data": {"centre": "site"}, "columns": {"own": {"required": True}}}
    found = quick(frame, settings=settings | {"analyses": {"centres": True}})
    assert '"own"' in found.findings.skipped["centres"]


def test_the_year_may_be_a_predictor_with_settings_of_its_own(quick):
    frame = hospitals(300).assign(year=np.resize(np.arange(2010, 2020), 300)).drop(columns="site")
    settings = {
        "columns": {"year": {"required": True, "direction": "down"}},
        "analyses": {"temporal": {"date": "year", "start": 2016}},
    }
    assert quick(frame, settings=settings).findings.analyses["temporal"].earlier == 180


def test_stability_takes_the_largest_seed(patients, quick):
    settings = {"seed": 2**32 - 1, "analyses": {"stability": {"refits": 20}}}
    assert quick(patients(100), settings=settings).findings.analyses["stability"].refits == 20


def test_a_learning_curve_starts_where_a_required_variable_can_be_fitted(quick):
    frame = hospitals(480).drop(columns="site").assign(rare=np.arange(480) < 24)
    settings = {
        "columns": {"rare": {"required": True}},
        "analyses": {"sample_size": {"learning_curve": True}},
    }
    curve = quick(frame, settings=settings).findings.analyses["sample_size"].learning_curve
    assert curve[0].rows > 60 and curve[-1].rows == 320 and len(curve) > 1


def test_a_rare_required_variable_does_not_cost_the_markers_analysis(patients, quick):
    frame = patients(400).assign(dialysis=np.where(np.arange(400) % 32 == 0, "yes", "no"))
    settings = {
        "data": {"markers": ["crp"]},
        "columns": {"dialysis": {"required": True}},
        "analyses": {"markers": {"model": "score", "folds": 5, "shuffles": 1, "top": 1}},
    }
    assert "markers" in quick(frame, settings=settings).findings.analyses
