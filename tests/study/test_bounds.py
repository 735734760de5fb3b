"""A bound such as <20 lies on its own side of the limit, in training and in use."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from graftwise import PointScore, Validation, load_model
from graftwise.formulas import ends, holds, numbers, parse
from graftwise.tables import load_table
from graftwise.tables.bounds import Span, stand_in
from graftwise.validation.sample import Sample

CARD = """
title = "Invented"
intercept = -3
scale = 0.5
[outcome]
label = "death"
column = "died"
[columns.creatinine]
unit = "mg/dL"
cut_points = [1, 2, 4]
points = [0, 1, 5, 3]
"""


@pytest.fixture
def card(tmp_path):
    (tmp_path / "card.toml").write_text(CARD)
    return load_model(tmp_path / "card.toml")


def risk(points):
    return 1 / (1 + np.exp(3 - 0.5 * points))


@pytest.mark.parametrize(
    ("cell", "unit", "least", "most"),
    [
        *[("<1", None, 0, 0), ("less than 0.3", None, 0, 0), ("≤1", None, 0, 1)],
        *[("<2", None, 0, 1), (">4", None, 3, 3), ("≥4", None, 3, 3), (">1", None, 1, 5)],
        *[("<4", None, 0, 5), ("<88.4", "µmol/L", 0, 0), (">=353.6", "µmol/L", 3, 3)],
        ("<=88.4", "µmol/L", 0, 1),
    ],
)
def test_a_bound_gives_the_risks_of_the_bands_that_it_touches(card, cell, unit, least, most):
    units = {"creatinine": unit} if unit else None
    row = card.predict(pd.DataFrame({"creatinine": [cell]}), units).iloc[0]
    assert (row.risk_low, row.risk_high) == pytest.approx((risk(least), risk(most)))
    assert np.isnan(row.risk) == (least < most) == (f'"{cell}" is a bound' in row.note)


@pytest.mark.parametrize("cell", ["<0", ">500"])
def test_a_bound_that_nobody_could_meet_gives_no_risk(card, cell):
    row = card.predict(pd.DataFrame({"creatinine": [cell]})).iloc[0]
    assert np.isnan(row.risk) and "not plausible" in row.note


@pytest.mark.parametrize("name", ["model", "models/logistic", "models/boosting", "models/pareto"])
@pytest.mark.parametrize("bound", ["<1.2", ">=1.2"])
def test_the_range_holds_every_value_that_a_bound_allows(name, bound, request):
    model = load_model(request.config.rootpath / f"tests/fixtures/format-1/{name}.json")
    tried = np.geomspace(0.03, 1.19999, 200) if "<" in bound else np.geomspace(1.2, 5.5, 200)
    patient = {"age": 45, "crp": 30, "sex": "male", "ward": "ICU"}
    table = pd.DataFrame(patient | {"creatinine": [bound, *tried.round(8)]})
    risks = model.predict(table, {"creatinine": "same", "load": "same"} if name == "model" else {})
    low, high, every = risks.risk_low[0], risks.risk_high[0], risks.risk[1:]
    assert low - 1e-12 <= every.min() < every.max() <= high + 1e-12 and "bound" in risks.note[0]
    if model.kind in ("score", "linear"):
        assert (low, high) == pytest.approx((every.min(), every.max()), rel=1e-3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x < 20", [1, 0, None, 0, 0]),
        ("x <= 20", [1, 0, 1, None, 1]),
        ("x > 20", [0, 1, 0, None, 0]),
        ("x == 19", [None, 0, None, 0, 0]),
        ("x < 10", [None, 0, None, 0, 0]),
        ("x < 10 or y > 0", [1, 1, 1, 1, 1]),
        ("x / 4 * y < 10", [1, 0, None, 0, 0]),
        ("not missing(x < 10)", [1, 1, 1, 1, 1]),
        ("coalesce(x, y) >= 20", [0, 1, None, 1, 1]),
        ("max(x, 25) == 25", [1, None, 1, None, 1]),
    ],
)
def test_a_condition_is_decided_as_far_as_the_bound_decides_it(text, expected):
    table = load_table(pd.DataFrame({"x": ["<20", ">20", "≤20", "≥20", "20"], "y": 2.0}))
    found = holds(parse(text, ""), table.frame, spans=table.spans)
    np.testing.assert_array_equal(found, np.array(expected, float))


@pytest.mark.parametrize(
    "text",
    [
        *["x * y - y", "y / x", "1 / (x - 3)", "(x - 2)^2", "(y - x)^3", "x^y", "ln(x) * y"],
        *["abs(y - x)", "sqrt(x) + exp(-x)", "x if x > 2 else -y", "round(x) + (x in [1, 2])"],
        "meld(bilirubin_mg_dl=x, creatinine_mg_dl=1.2, inr=1.5, dialysis=0)",
    ],
)
def test_a_formulas_span_holds_all_that_it_could_be(text):
    formula = parse(text, "")
    for cell, low, high in [("<1", 0.1, 0.999), ("<4", 0.1, 3.999), (">2.5", 2.501, 30)]:
        for y in (-2.0, 0.0, 3.0):
            table = load_table(pd.DataFrame({"x": [cell], "y": y}))
            span = ends(formula, table.frame, table.spans)
            every = numbers(formula, pd.DataFrame({"x": np.linspace(low, high, 50), "y": y}))
            assert span.low[0] <= every.min() and every.max() <= span.high[0], (cell, y)
            if "meld" in text and cell == "<1":  # the score counts any such bilirubin as 1
                assert span.low[0] == span.high[0]


def test_a_stand_in_is_a_round_number_inside_its_bound():
    bounds = [("<", 20), ("<=", 20), (">", 20), (">=", 20), ("<", 0.5), ("<", 1), (">", 1000)]
    assert [stand_in(*bound) for bound in bounds] == [19, 19, 21, 20, 0.49, 0.9, 1001]


def assay(n=600, step=20, censored=1.0):
    """Simulated patients at high risk below `step`. A share of results under 20 read <20."""
    rng = np.random.default_rng(0)
    level = np.where(rng.random(n) < 0.45, rng.uniform(1, 19.9, n), rng.integers(20, 26, n))
    died = rng.random(n) < np.where(level < step, 0.7, 0.08)
    hidden = (level < 20) & (rng.random(n) < censored)
    cells = np.where(hidden, "<20", level.round(1).astype(str))
    return pd.DataFrame({"marker": cells, "noise": rng.normal(size=n).round(2), "died": died})


def test_training_puts_a_bound_below_a_cut_at_its_limit(quick, tmp_path):
    results = quick(assay(), settings={"analyses": {"table_one": True}})
    (item,) = (item for item in results.model.parameters.items if item.column == "marker")
    assert item.cuts[0] == 20 and item.points[0] > item.points[1]
    new = pd.DataFrame({"marker": ["<20", "20"], "noise": 0.0})
    below, at = results.model.predict(new).risk
    assert below > 0.55 and at < 0.2
    assert results.model.predict_proba(new)[:, 1] == pytest.approx([below, at])
    results.save(tmp_path / "run")
    for name in ("report.html", "card.html", "results.json", "model.json"):
        assert not re.search(r"\b19\.99", (tmp_path / "run" / name).read_text("utf-8")), name


def test_no_cut_falls_inside_a_common_bound(quick):
    frame = assay(step=10, censored=0.5)
    results = quick(frame)
    estimator = PointScore(random_state=0).fit(frame[["marker"]], frame.died)
    for card in (results.model.card, estimator.card_):
        assert (
            min(cut for item in card.items for cut in item.cuts if item.variable.name == "marker")
            == 20
        )
    low, bound, high = estimator.predict_proba(pd.DataFrame({"marker": [5, "<20", 20]}))[:, 1]
    assert low == bound > high
    assert "were pooled with it" in json.dumps(results.findings.model_dump(mode="json"))


def test_a_stray_bound_erases_nothing_and_is_counted(quick):
    results = quick(assay(step=10, censored=0.04))
    (item,) = (item for item in results.model.parameters.items if item.column == "marker")
    assert 10 in item.cuts
    assert "could belong among" in json.dumps(results.findings.model_dump(mode="json"))


def test_filters_outcomes_and_derived_columns_follow_a_bound(quick):
    frame = assay().assign(crp=lambda f: np.where(f.died, ">100", 100 - f.index % 50))
    settings = {
        "outcome": {"expression": "crp > 100"},
        "derived": {"low": "marker / 10 < 2"},
        "filters": {"settled": "marker >= 10 or noise > 0"},
        "data": {"drop": ["marker", "died"]},
    }
    results = quick(frame, None, settings=settings)
    kept = frame[(frame.marker != "<20") | (frame.noise > 0)]
    assert (results.rows, results.events) == (len(kept), kept.died.sum())
    risks = results.model.predict(pd.DataFrame({"marker": ["<20", "20", "<30"], "noise": 0.0}))
    assert risks.risk[0] == risks.risk_high[2] > risks.risk[1] == risks.risk_low[2]
    assert 'does not settle "low"' in risks.note[2]


def test_validation_scores_a_bound_in_its_band_and_counts_those_that_span_bands(card):
    rng = np.random.default_rng(0)
    cells = rng.choice(["<1", "1.5", "3", ">4", "<2"], 300)
    frame = pd.DataFrame({"creatinine": cells, "died": rng.random(300) < 0.3})
    found = Validation(card, frame).run().findings
    points = pd.Series(cells).map({"<1": 0, "1.5": 1, "3": 5, ">4": 3}).dropna()
    assert (found.rows, found.external.ranged) == (len(points), (cells == "<2").sum())
    assert found.external.predicted == pytest.approx(risk(points).mean(), abs=1e-4)
    assert "bound" in " ".join([*found.notes, *found.warnings])


def test_held_out_bounds_do_not_decide_what_is_pooled_in_training():
    values = np.array([19.0] * 6 + [7.0, 12.0, 30.0, 40.0])
    bound = np.arange(10) < 6
    span = Span(np.where(bound, -np.inf, values), np.where(bound, 20 - 1e-9, values))
    sample = Sample(pd.DataFrame({"x": values}), np.zeros(10), np.arange(10), spans={"x": span})
    assert sample.training_frame(np.arange(1, 10)).x.tolist() == [19] * 7 + [30, 40]
    assert sample.training_frame(np.arange(4, 10)).x.tolist() == [19, 19, 7, 12, 30, 40]
    assert sample.frame.x.tolist() == values.tolist()


def test_an_update_does_not_undercount_the_ranges_that_bounds_give(quick):
    model, theirs = quick(assay()).model, assay().astype({"marker": object})
    theirs.loc[theirs.index[:40], "marker"] = "<500"
    found = Validation(model, theirs, update="intercept").run().models
    assert found["score"].blanks.straddling >= 5
    assert found["updated"].blanks.rows == found["score"].blanks.rows
    assert found["updated"].blanks.straddling is None
