from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise.report import phrases
from graftwise.report.pages import calculator_page, card_page

FILL = Path(__file__).with_name("fill.js").read_text()


def test_it_works_by_keyboard_and_starts_with_no_risk(results, open_page):
    page = open_page(calculator_page(results.model), width=360)
    assert page.inner_text("#risk") == ""
    typed = {"age": "99", "creatinine": "1,5", "crp": "20", "ward": "ICU"}
    for column in results.model.columns:
        page.keyboard.press("Tab")
        while page.evaluate("document.activeElement.id").startswith("unit"):
            page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.labels[0].textContent").startswith(
            column.label
        )
        page.keyboard.type(typed.get(column.name, "f" if column.levels else "0"))
    patient = pd.DataFrame([{"sex": "female", "noise": 0} | typed | {"creatinine": 1.5}])
    assert page.inner_text("#risk") == phrases.risk(results.model.predict(patient).risk[0])
    assert "Outside the training range" in page.inner_text("form")
    assert "age" in page.inner_text("#parts")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.click("button[type=reset]")
    page.wait_for_selector("#risk", state="hidden")


@pytest.mark.parametrize(
    ("typed", "words"), [("450", "not plausible"), ("1,234", "could mean either")]
)
def test_a_wrong_entry_gives_no_bare_risk(results, open_page, typed, words):
    page = open_page(calculator_page(results.model))
    page.get_by_label("age", exact=True).fill(typed)
    assert words in page.inner_text("form") and " to " in page.inner_text("#risk")


@pytest.mark.parametrize(
    ("outcome", "horizon", "words"),
    [
        ("sepsis", "One year after transplant", "sepsis within one year after transplant"),
        ("death, before any transplant", "1 year", "death within 1 year, before any transplant"),
        ("death within 30 days", "Within 30 days", "death within 30 days"),
        ("death within the ICU", "7 days", "death within the ICU (within 7 days)"),
        ("death", "Not stated: as long as that cohort was followed", "death"),
        ("candidaemia", None, "candidaemia"),
    ],
)
def test_a_risk_says_what_it_is_of_and_by_when(results, outcome, horizon, words):
    use = results.model.use.model_copy(update={"outcome": outcome, "horizon": horizon})
    model = results.model.model_copy(update={"use": use})
    assert f">Risk of {words}</p>" in calculator_page(model)
    assert f"read off the risk of {words}</h3>" in card_page(model)


def test_both_unit_systems_put_a_cut_point_in_one_band(results, usual, open_page):
    model = results.model
    n = [column.name for column in model.columns].index("creatinine")
    values = [
        round(c * 88.4 + step, 6)
        for c in model.parameters.items[n].cuts
        for step in (-1e-4, 0, 1e-4)
    ]
    typed = pd.DataFrame([usual] * len(values)).assign(creatinine=values).astype(str)
    typed = typed[[column.name for column in model.columns]]
    page = open_page(calculator_page(model))
    page.get_by_label("Unit of creatinine").select_option(label="µmol/L")
    shown = pd.DataFrame(page.evaluate(FILL, typed.to_numpy().tolist())).low.astype(float)
    expected = model.predict(typed, units={"creatinine": "µmol/L", "age": "same", "crp": "same"})
    np.testing.assert_allclose(shown, expected.risk_low, rtol=1e-12)
    assert shown[0] != shown[1] == shown[2]


@pytest.mark.parametrize("key", ["ridge", "boosting"])
def test_a_contribution_is_the_odds_against_a_typical_value(key, delivered, usual, open_page):
    model = delivered(key).model
    typical = next(f.fill for f in model.parameters.features if f.column == "age")
    pair = pd.DataFrame([usual | {"age": 80}, usual | {"age": typical}])
    page = open_page(calculator_page(model), width=360)
    assert page.inner_text("#risk") == "" and not page.is_visible("#method")
    page.evaluate(FILL, [[str(pair[column.name][0]) for column in model.columns]])
    no, yes = model.predict_proba(pair).T
    assert f"odds × {yes[0] / no[0] / (yes[1] / no[1]):.2f}" in page.inner_text("#parts")
    assert "nearer end" not in page.inner_text("form")
    page.get_by_label("age", exact=True).fill("99")
    assert "nearer end" in page.inner_text("form")
    assert page.is_visible("#method") and page.inner_text("#total") == ""
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_blank_among_the_words_for_missing_does_not_make_zero_one(results, open_page):
    model = results.model
    n = next(n for n, column in enumerate(model.columns) if column.name == "age")
    columns = list(model.columns)
    columns[n] = columns[n].model_copy(update={"missing": ("", "999"), "plausible": (0, 120)})
    model = model.model_copy(update={"columns": columns})
    usual = [column.levels[0] if column.levels else str(column.usual[1]) for column in columns]
    typed = [[*usual[:n], age, *usual[n + 1 :]] for age in ("0", "999")]
    zero, coded = open_page(calculator_page(model)).evaluate(FILL, typed)
    expected = model.predict(pd.DataFrame(typed, columns=[column.name for column in columns]))
    assert float(zero["risk"]) == pytest.approx(expected.risk[0])
    assert coded["risk"] == ""
