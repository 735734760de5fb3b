"""A fitted model with several horizons or grades: its file, its risks, its card and calculator."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, OrdinalScore, SurvivalScore, load_model
from graftwise.api.predict import predict_file
from graftwise.modelfile.lines import RiskLines
from graftwise.modelfile.model import Model
from graftwise.modelfile.targets import TargetName
from graftwise.report import phrases, risk_table
from graftwise.report.pages import card_page
from graftwise.stats.performance import StoredEstimate
from graftwise.study import run
from graftwise.tables import files

HORIZONS = [90, 365, 1096]
OVER_TIME = {"time": "days", "event": "status == 1", "competing": "status == 2"}
OVER_TIME |= {"horizon": HORIZONS, "label": "death", "competing_label": "transplant"}
NEW = pd.DataFrame(
    {"age": ["30", "85", None, "60", None], "meld": ["8", "39", "20", ">15", None], "site": "A"}
)


@pytest.fixture(scope="module")
def cohort(followed):
    return followed()


def study(quick, cohort, kind, outcome, drop, models=None):
    """Its model, and the estimator that was fitted to everyone."""
    fits, fit = [], kind.fit
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            kind, "fit", lambda *given, **more: fits.append(fit(*given, **more)) or fits[-1]
        )
        settings = {"outcome": outcome, "models": models or {}, "analyses": {"risk_groups": True}}
        results = quick(cohort.drop(columns=drop), None, settings=settings)
    return results.model, fits[0]


@pytest.fixture(scope="module")
def timed(quick, cohort):
    return study(quick, cohort, SurvivalScore, OVER_TIME, ["stage"])


@pytest.fixture(scope="module")
def graded(quick, cohort):
    outcome = {"column": "stage", "grades": [0, 1, 2, 3], "label": "kidney injury"}
    return study(quick, cohort, OrdinalScore, outcome, ["days", "status"])


@pytest.fixture
def model(timed):
    return timed[0]


def test_the_file_gives_the_estimator_s_risks(timed, graded, tmp_path, cohort):
    frame = cohort[["age", "meld"]]
    for (model, estimator), at in ((timed, HORIZONS), (graded, [1, 2, 3])):
        (tmp_path / "model.json").write_text(model.to_json())
        stored, theirs = load_model(tmp_path), estimator.predict_risk(frame, at)
        np.testing.assert_allclose(stored.predict_risk(frame), theirs, atol=1e-9)
        for own, risk in zip(at, theirs.T, strict=True):
            alone = Model.checked(json.loads(stored.at(own).to_json()), "alone")
            np.testing.assert_allclose(alone.predict(frame).risk, risk, atol=1e-9)
    np.testing.assert_allclose(stored.predict_proba(frame), estimator.predict_proba(frame))


def test_any_time_up_to_the_last_horizon(timed, cohort):
    (model, estimator), frame, times = timed, cohort[:50], np.linspace(0, 1096, 60)
    risks = model.predict_risk(frame, times)
    assert not risks[:, 0].any() and (np.diff(risks) >= 0).all()
    knots = model.targets.lines.knots
    np.testing.assert_allclose(
        model.predict_risk(frame, knots), estimator.predict_risk(frame, knots)
    )
    assert np.isnan(model.predict_risk(NEW, 200)[:, 0]).tolist() == [False] * 2 + [True] * 3
    assert list(model.predict(NEW, times=[200]))[1:4] == [
        "risk_200",
        "risk_200_low",
        "risk_200_high",
    ]
    for time in (1097, -1, np.nan, "a year"):
        with pytest.raises(InputError, match="from 0 to 1096"):
            model.predict_risk(frame, [time])
    with pytest.raises(InputError, match="one risk only"):
        model.at(365).predict_risk(frame, [90])


def test_no_knot_or_step_is_one_patient_s(model, cohort):
    frame, knots = cohort, model.targets.lines.knots
    steps = np.histogram(frame.days[frame.status == 1] - 0.5, [0, *knots])[0]
    assert len(knots) > 6 and steps.min() >= 5 and knots[-1] == 1096
    assert not (set(knots) - set(HORIZONS)) & set(frame.days)


def test_predict_has_a_range_for_each_horizon_even_from_a_long_file(model, tmp_path, monkeypatch):
    found = model.predict(NEW)
    risks = [f"risk_{time}{end}" for time in HORIZONS for end in ("", "_low", "_high")]
    assert list(found) == ["points", *risks, "note", "group"] and found.loc[4, risks].isna().all()
    ages = model.predict_risk(pd.DataFrame({"age": range(20, 90), "meld": 20}))
    np.testing.assert_allclose(found.filter(like="_low").loc[2], ages.min(axis=0))
    np.testing.assert_allclose(found.filter(like="_high").loc[2], ages.max(axis=0))
    NEW.to_csv(tmp_path / "new.csv", index=False)
    monkeypatch.setattr(files, "WHOLE", 0)
    predict_file(model, tmp_path / "new.csv", out := io.StringIO())
    np.testing.assert_allclose(
        pd.read_csv(io.StringIO(out.getvalue()))[risks], found[risks], atol=1e-5
    )


def test_one_target_has_its_own_figures_and_words(model, graded):
    early, main = model.at("90 days"), model.at(365)
    assert (early.threshold, early.groups, early.use.horizon) == (None, None, "90 days")
    assert early.performance.auc == model.performance.targets[0].auc != main.performance.auc
    assert early.performance.sensitivity.estimate is None and "90 days" in card_page(early)
    assert (main.threshold, main.origin.outcome.horizon) == (model.threshold, 365)
    assert graded[0].at(1).use.outcome == "kidney injury: grade 1 or worse"


def test_a_caution_names_its_horizon(model):
    first, main, last = model.performance.targets
    fine = {"slope": StoredEstimate(estimate=1, low=0.7, high=1.3)}
    low = {"slope": StoredEstimate(estimate=0.5, low=0.3, high=0.7)}
    figures = {"targets": (main.model_copy(update=fine), last.model_copy(update=low))}
    changed = model.model_copy(update={"performance": model.performance.model_copy(update=figures)})
    assert changed.shortcomings() == [
        f"Its risks within {first.name.label} were not tested in its latest validation.",
        "In validation, its risks within 3 years were too extreme.",
    ]
    alone = model.performance.model_copy(update=low | {"targets": ()})
    assert model.model_copy(update={"performance": alone}).shortcomings() == [
        "Its risks within 90 days and 3 years were not tested in its latest validation.",
        "In validation, its risks within 1 year were too extreme.",
    ]


def nudge(lines, part, time, value):
    lines[part][lines["knots"].index(time)] = value


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda own: own.update(main="730"), "main target"),
        (lambda own: own.update(main="90"), "the lines"),
        (lambda own: own["names"].reverse(), "horizons or grades"),
        (lambda own: own["names"].pop(), "the lines"),
        (lambda own: own.update(lines=None), "other targets"),
        (lambda own: own["lines"].update(link="cloglog"), "the lines"),
        (lambda own: nudge(own["lines"], "intercepts", 1096, -0.5), "fall with time"),
        (lambda own: nudge(own["lines"], "slopes", 90, 4), "fall with time"),
        (lambda own: nudge(own["lines"], "slopes", 90, -0.1), "the lines"),
    ],
)
def test_a_damaged_file_is_refused(model, damage, words, tmp_path):
    content = json.loads(model.to_json())
    damage(content["targets"])
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=words):
        load_model(tmp_path)


@pytest.mark.parametrize("models", [{"deliver": "forest"}, {"save": ["symbolic"]}])
def test_a_model_of_each_horizon_apart_is_refused_before_fitting(
    quick, models, monkeypatch, cohort
):
    monkeypatch.setattr(run, "fit_everyone", None)
    with pytest.raises(InputError, match="could contradict"):
        study(quick, cohort, SurvivalScore, OVER_TIME, ["stage"], models)


def test_a_model_that_strays_from_its_lines_is_not_saved(quick, monkeypatch, cohort):
    relative_to = RiskLines.relative_to

    def parallel(lines, at):
        own = relative_to(lines, at)
        rising = {"intercepts": tuple(np.log(np.divide(own.knots, at)))}
        return own.model_copy(update=rising | {"slopes": (1.0,) * len(own.knots)})

    monkeypatch.setattr(RiskLines, "relative_to", parallel)
    with pytest.raises(InputError, match="would not give the risks"):
        study(quick, cohort, SurvivalScore, OVER_TIME, ["stage"])


def test_the_card_prints_every_total_at_every_horizon(timed, open_page):
    (model, estimator), page = timed, open_page(card_page(timed[0]), width=360)
    totals = model.card.possible_totals()
    risks = estimator.lines_.risk(np.array(totals, float), HORIZONS)
    expected = [[str(t), *map(phrases.risk, own)] for t, own in zip(totals, risks, strict=True)]
    rows = page.locator(".by-target tbody tr").all_inner_texts()
    assert [row.split("\t") for row in rows] == expected == risk_table.table(model).rows
    assert re.split(r"\s+", str(model).splitlines()[-2].strip()) == " ".join(expected[-1]).split()
    assert page.inner_text(".positive th >> nth=0") == str(model.card.first_at(model.threshold))
    assert "before any transplant" in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.pdf(format="A4").count(b"/Type /Page\n") == 1


def test_the_calculator_s_risks_and_curve_are_the_library_s(model, agrees_at_targets):
    assert not agrees_at_targets(model, NEW).is_visible("#targets")
    page = agrees_at_targets(model, NEW[2:3])
    assert "death within 1 year, before any transplant" in page.text_content("#result")
    assert page.is_visible("#band") and page.locator("#curve polygon").count() == 1
    points = page.get_attribute("#curve polyline >> nth=1", "points")
    x, y = np.array([pair.split(",") for pair in points.split()], float).T
    top = float(page.get_attribute("#curve .rule >> nth=-1", "y1"))
    times = (1096 * (x - x[0]) / (x[-1] - x[0])).round(8)
    ours = model.predict(NEW[2:3], times=np.unique(times)).filter(like="_high").to_numpy()[0]
    drawn = (y[0] - y) / (y[0] - top)
    np.testing.assert_allclose(drawn[np.unique(times, return_index=True)[1]], ours, atol=1e-7)


def test_the_calculator_shows_exactly_each_grade(graded, agrees_at_targets):
    model = graded[0]
    assert agrees_at_targets(model, NEW[:4]).is_visible("#grades-high")
    page = agrees_at_targets(model, NEW[:1])
    shown = page.locator("#grades-low li b").all_inner_texts()
    assert shown == [phrases.risk(own) for own in model.predict_proba(NEW[:1])[0]]
    assert not page.is_visible("#grades-high") and "grade 2 or worse" in page.text_content(
        "#result"
    )


def test_a_typed_copy_has_its_parent_s_figures_only_if_every_risk_agrees(model, tmp_path):
    (tmp_path / "model.json").write_text(model.to_json())
    columns = "".join(
        f"{own.column} = {{ cut_points = {list(own.cuts)}, points = {list(own.points)} }}\n"
        for own in model.parameters.items
    )

    def typed(horizon, risks):
        lines = "".join(f"{total} = {own}\n" for total, *own in risks.round(3).itertuples())
        text = 'title = "Copy"\nderived_from = "model.json"\n[outcome]\nlabel = "death"\n'
        text += f"horizon = {horizon}\n[columns]\n{columns}[risks]\n{lines}"
        (tmp_path / "copy.toml").write_text(text)
        return load_model(tmp_path / "copy.toml")

    risks = model.risk_by_total()
    assert typed(HORIZONS, risks).performance == model.performance
    assert typed(HORIZONS, risks.assign(risk_90=risks.risk_90 / 2)).performance is None
    assert typed(90, risks[["risk_90"]]).performance == model.at(90).performance


def test_the_worst_grade_has_nothing_worse():
    grades = ["mild", "moderate", "severe"]
    assert [TargetName.grade(k, grades).label for k in (1, 2)] == ["moderate or worse", "severe"]


def test_a_cox_model_s_calculator_is_the_library_s(quick, agrees_at_targets, cohort):
    settings = {"outcome": OVER_TIME, "models": {"run": [], "deliver": "cox"}}
    model = quick(cohort.drop(columns="stage"), None, settings=settings).model
    assert model.targets.lines.link == "cloglog"
    agrees_at_targets(model, NEW)
    np.testing.assert_allclose(model.at(90).predict(NEW).risk_high, model.predict(NEW).risk_90_high)
