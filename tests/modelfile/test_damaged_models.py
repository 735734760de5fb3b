"""A damaged model file is refused with a clear message, and a sound one never is."""

import copy
import json
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Validation, load_model
from graftwise.report.pages import calculator_page, card_page

RUN = Path(__file__).parents[1] / "fixtures/format-1"
FILES = {"score": RUN / "model.json"} | {file.stem: file for file in (RUN / "models").glob("*")}
TYPED = 'title = "Invented"\n{}\n[outcome]\nlabel = "death"\ncolumn = "died"\n{}'
AGE = "[columns.age]\ncut_points = [50, 70]\npoints = [0, 1, 3]\n"
PUBLISHED = {
    "equation": TYPED.format("intercept = -4", '[terms]\nage = 0.04\n"ln(creatinine)" = 1'),
    "table": TYPED.format("", AGE + '[risks]\n0 = 0.1\n"1 to 3" = 0.4'),
    "protective": TYPED.format("intercept = 1\nscale = -0.5", AGE),
}
ODD = [
    0,
    -1,
    1e-300,
    0.5,
    1.5,
    400,
    -400,
    1e9,
    1e24,
    -1e24,
    1e30,
    10**30,
    1e308,
    np.nan,
    np.inf,
    None,
]


def stored(kind, folder):
    if kind in FILES:
        return json.loads(FILES[kind].read_text("utf-8"))
    (folder / "typed.toml").write_text(PUBLISHED[kind])
    return json.loads(load_model(folder / "typed.toml").to_json())


def reopened(content, folder, path, value):
    content = copy.deepcopy(content)
    reduce(getitem, path[:-1], content)[path[-1]] = value
    (folder / "model.json").write_text(json.dumps(content))
    return load_model(folder / "model.json")


@pytest.mark.parametrize(
    ("kind", "path", "value"),
    [
        *[("score", "parameters.scale", value) for value in (-0.23, 1e6, 25, np.nan, None)],
        *[("score", "parameters.intercept", value) for value in (-60, 1e20, np.inf)],
        *[("score", "parameters.items.0.points.1", value) for value in (1e30, 900, -7, 1.5)],
        *[("score", "parameters.items.0.cuts", value) for value in ([50, 40, 70], [40, 50, 1e30])],
        ("score", "parameters.items.0.points", []),
        ("score", "parameters.items.2.blank", 10**9),
        ("score", "parameters.items.0.typical", 50),
        *[("score", "threshold", value) for value in (-0.1, 30)],
        ("score", "performance.auc.estimate", 7),
        *[("score", "columns.4.other_units.0.factor", value) for value in (0, -88.4, 8.84)],
        *[("score", f"columns.0.{key}", [90, 20]) for key in ("seen", "usual", "plausible")],
        ("score", "columns.3.levels", ["ICU", "ICU", "surgical"]),
        ("score", "columns.0.type", "date"),
        ("score", "columns.1.formula", "creatinine * height"),
        ("logistic", "parameters.coefficients.0", 1e12),
        ("logistic", "parameters.intercept", 500),
        ("logistic", "parameters.features.0.limits", [80, 20]),
        ("logistic", "parameters.recalibration", {"intercept": 0, "slope": -1}),
        ("boosting", "parameters.trees.0.left.0", 0),
        ("boosting", "parameters.trees.0.feature.0", 10**30),
        ("boosting", "parameters.trees.0.value.-1", 1e9),
        ("pareto", "parameters.output_weights.0", 1e20),
        ("pareto", "parameters.output_bias", -1e6),
        ("equation", "parameters.coefficients.0", 1e30),
        ("equation", "parameters.coefficients.0", 1e12),
        ("equation", "parameters.terms.0", "height"),
        ("table", "parameters.by_total.0.1", 1.2),
    ],
)
def test_damage_is_refused(kind, path, value, tmp_path):
    steps = [int(step) if step.lstrip("-").isdigit() else step for step in path.split(".")]
    with pytest.raises(InputError, match=r"(?s)^model\.json: .*The file is damaged"):
        reopened(stored(kind, tmp_path), tmp_path, steps, value)


def test_totals_that_explode_in_number_are_refused_before_they_are_listed(tmp_path):
    content = stored("table", tmp_path)
    column, item = content["columns"][0], content["parameters"]["items"][0]
    content["columns"] = [column | {"name": f"x{n}"} for n in range(500)]
    items = [item | {"column": f"x{n}", "points": [0, n, 4000 + n]} for n in range(500)]
    with pytest.raises(InputError, match="totals run over more than"):
        reopened(content, tmp_path, ["parameters", "items"], items)


def places(content, path=()):
    """The path to each number, with only the first few of any list."""
    if isinstance(content, dict | list):
        parts = content.items() if isinstance(content, dict) else enumerate(content[:4])
        return [found for key, part in parts for found in places(part, (*path, key))]
    return [path] if type(content) in (int, float) else []


@pytest.mark.parametrize("kind", [*FILES, "equation", "table"])
def test_any_changed_number_is_refused_or_gives_risks(kind, tmp_path):
    content, rng = stored(kind, tmp_path), np.random.default_rng(0)
    if kind == "boosting":
        del content["parameters"]["trees"][4:]
    patients = pd.read_csv(RUN / "patients.csv", dtype=str).iloc[2:10].fillna({"age": "60"})
    patients.loc[5, "creatinine"] = "<1"
    paths, refused = places({k: content[k] for k in ("columns", "parameters", "threshold")}), 0
    for _ in range(50):
        path, value = paths[rng.integers(len(paths))], ODD[rng.integers(len(ODD))]
        try:
            model = reopened(content, tmp_path, path, value)
            risks = model.predict(patients)
        except InputError:
            refused += 1
            continue
        assert (risks.risk_low >= 0).all() and (risks.risk_high <= 1).all(), (path, value)
        assert (risks.risk_low <= risks.risk_high).all(), (path, value)
        assert calculator_page(model) and card_page(model)
    assert 15 < refused < 50


def test_a_published_score_may_protect(tmp_path):
    model = reopened(stored("protective", tmp_path), tmp_path, ["title"], "Kept")
    young, old = model.predict(pd.DataFrame({"age": [30, 80]})).risk
    assert young > old


@pytest.mark.parametrize("key", ["score", "logistic"])
@pytest.mark.parametrize("truth", ["separated", "noise", "reversed"])
def test_what_extreme_data_gives_is_written_and_opens(key, truth, quick, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=150) * 1e-9, "y": rng.lognormal(25, 2, 150)})
    frame["died"] = rng.random(150) < 0.3 if truth == "noise" else frame.x > 0
    columns = {"x": {"required": True, "direction": "down" if truth == "reversed" else "up"}}
    columns["x"]["known_at_prediction"] = True
    settings = {"models": {"run": [key], "deliver": key}, "columns": columns}
    model = quick(frame, settings=settings).model
    if truth == "separated":
        other = frame.assign(died=frame.died ^ (frame.index < 2), y=frame.y * 1.1)
        model = Validation(model, other, update="slope").run().model
    (tmp_path / "model.json").write_text(model.to_json())
    assert load_model(tmp_path) == model
