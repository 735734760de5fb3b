"""The calculator and `predict` accept the same entries, and make the same of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, load_model
from graftwise.modelfile.possible import possible
from graftwise.report import phrases
from graftwise.report.pages import calculator_page
from graftwise.tables.words import WORDS

FILL = Path(__file__).with_name("fill.js").read_text()
TYPED = 'title = "Invented"\nthreshold = 0.3\n{}\n[outcome]\nlabel = "death"\n{}'
CARD = """
[columns.bilirubin]
unit = "mg/dL"
cut_points = [1, 2, 20]
points = [0, 1, 3, 2]
missing = ["999", "lost sample"]
blank = 2
[columns.asa]
cut_points = [3, 4]
points = [0, 2, 5]
[columns.titre]
cut_points = [1, 100, 1500]
points = [0, 1, 4, 6]
[columns.blood_loss]
unit = "mL"
cut_points = [2, 1000]
points = [0, 1, 7]
[columns.platelets]
unit = "10^9/L"
cut_points = [2, 150]
points = [9, 3, 0]
"""
EQUATION = """
[columns.sex]
levels = ["female", "male"]
[columns.creatinine]
unit = "mg/dL"
[terms]
"ln(creatinine)" = 0.8
"(x - 2)^2" = 0.01
"1 / x" = -0.3
"abs(x) * creatinine" = 0.002
"x >= 2 and not creatinine > 1" = 0.5
"sqrt(max(creatinine, 1)) if x < 1 else round(creatinine)" = 0.1
"asa in [3, 4]" = 0.7
"sex == 'male'" = 0.2
"""
SIGNS = ["<", "< ", ">", "<=", ">=", "≤", "≥ ", "less than ", "Over "]
BLANKS = ["", " ", "NA", "n/a", "Not done", "?", "none", "#DIV/0!"]
NONSENSE = ["1.2.3", "haemolysed", "III", "not detected", "<", "1-2", "1e999", "-3", "2.5"]


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    def model(head, body):
        file = tmp_path_factory.mktemp("typed") / "model.toml"
        file.write_text(TYPED.format(head, body), "utf-8")
        return load_model(file)

    card = model("intercept = -3\nscale = 0.2", CARD)
    zeroed = [c.model_copy(update={"negative_as_zero": c.name == "titre"}) for c in card.columns]
    return {
        "card": card.model_copy(update={"columns": zeroed}),
        "equation": model("intercept = -2", EQUATION),
    }


def edges(model, n):
    """Where the n-th column's risk steps or bends, or its values stop being possible."""
    own, column = model.parameters, model.columns[n]
    found = [*(column.seen or (0, 1, 2, 3, 4)), *filter(np.isfinite, possible(column)[:2])]
    if model.kind == "score":
        return [*own.items[n].cuts * 4, *found]
    features = dict(enumerate(getattr(own, "features", ())))
    numbers = {j for j, f in features.items() if f.column == column.name and f.kind == "number"}
    trees = own.trees if model.kind == "trees" else ()
    nodes = (n for t in trees for n in zip(t.feature, t.value, strict=True))
    limits = [limit for j in numbers for limit in features[j].limits or ()]
    return [*sorted({cut for j, cut in nodes if j in numbers}), *limits, *found]


def entry(rng, column, places):
    """A number on or near an edge, in one of the ways in which people write it."""
    kind = rng.random()
    if kind < 0.1:
        return str(rng.choice(BLANKS if kind < 0.06 else NONSENSE))
    if kind < 0.5:
        near = rng.choice(places) + rng.choice([-1e-9, 0, 0, 0, 1e-9])
        text = repr(float(near)).removesuffix(".0")
    else:
        value = rng.uniform(*(column.seen or (1, 6)))
        text = f"{value:.0f}" if column.whole else f"{value:.2f}"
        text = text.replace(".", ",") if rng.random() < 0.2 else text
    text += "0" * (len(text.partition(".")[2]) == 3)  # 1.234 depends on the rest of a file
    text = str(rng.choice(SIGNS)) + text if rng.random() < 0.2 else text
    forms = ["{}"] * 8 + [" {} ", "{} high", "{}↑", "Positive ({})", f"{{}} {column.unit or ''}"]
    return str(rng.choice(forms)).format(text)


def compare(model, open_page, rows=400):
    rng, chosen, written = np.random.default_rng(0), {}, {}
    for n, column in enumerate(model.columns):
        if column.levels:  # the calculator lists them; a file may spell them in any way
            chosen[column.name] = cells = rng.choice([*column.levels * 8, ""], rows).tolist()
            written[column.name] = [rng.choice([c, c.upper(), f" {c.title()}"]) for c in cells]
        else:
            places = edges(model, n)
            cells = [entry(rng, column, places) for _ in range(rows)]
            chosen[column.name] = written[column.name] = cells
    patients = [*pd.DataFrame(chosen).to_numpy().tolist(), [""] * len(chosen)]
    shown = pd.DataFrame(open_page(calculator_page(model)).evaluate(FILL, patients))
    table = pd.DataFrame({name: [*cells, ""] for name, cells in written.items()})
    numbers = [column.name for column in model.columns if not column.levels]
    expected = model.predict(table, units=dict.fromkeys(numbers, "same"))

    assert 0.1 * rows < expected.risk.count() < 0.9 * rows
    assert expected.note.str.contains("is a bound").sum() > 10
    for ours, theirs in (("risk", "risk"), ("low", "risk_low"), ("high", "risk_high")):
        np.testing.assert_allclose(pd.to_numeric(shown[ours]), expected[theirs], rtol=1e-9)
    known = expected.risk.notna()
    assert shown.shown[known].tolist() == expected.risk[known].map(phrases.risk).tolist()
    refused = expected.note.str.contains("cannot be read|not plausible|not a whole")
    assert shown.wrong.tolist() == refused.tolist()
    ranges = [
        own[~refused].str.extract(r"could be (.+? to .+?%)")
        for own in (shown.reason, expected.note)
    ]
    assert ranges[0].fillna("").to_numpy().tolist() == ranges[1].fillna("").to_numpy().tolist()
    straddles = (expected.risk_low < model.threshold) & (model.threshold <= expected.risk_high)
    assert straddles.any() and not shown.reason[straddles].str.contains("(?i)below|above").any()


def test_a_fitted_card(results, open_page):
    compare(results.model, open_page)


def test_every_other_fitted_kind(any_kind, open_page):
    compare(any_kind.model, open_page)


@pytest.mark.parametrize("kind", ["card", "equation"])
def test_a_typed_model(kind, typed, open_page):
    compare(typed[kind], open_page)


@pytest.mark.parametrize("name", ["model.json", "models/logistic.json"])
def test_a_model_of_format_1(name, open_page, request):
    compare(load_model(request.config.rootpath / "tests/fixtures/format-1" / name), open_page, 200)


DIGITS = ["2", "3", "1,5", "0,50", "1,234", "1.234", "1 500", "1'500", "1,500.5", "1.500,5", "２"]
DIGITS += ["+2", "−2", ".5", "2.", "1e1", "999", "999.0", "150", "2.5", "15"]
AFTER = ["L", "H", "(HH)", "low", "*", "mg/dL", "MG/DL H", "mg%", "umol/l", "µmol/L", "mg/L", "cc"]
AFTER += ["ml", "x10⁹/L", "K/uL", "G/L", "/mm3", "kg", "%", "c", "apples", "pos", "(negative)", "."]
AFTER += ["+", "+ mg/dL", "++", "E"]
WHOLE = [
    *WORDS["missing"][::6],
    "nil",
    "Lost  Sample",
    "iv",
    "III",
    "X",
    "true",
    "Negative",
    "neg.",
]
WHOLE += ["not detected", "Non-reactive", "Positive", '="3"', "'3", "constructor", ".a", "$3"]


@pytest.mark.parametrize(("name", "unit"), [(None, None), ("bilirubin", "µmol/L")])
def test_one_odd_cell_at_a_time(name, unit, typed, open_page):
    """A lone cell, as `predict` may then refuse the whole file for its unit or its comma."""
    model, rng, patients = typed["card"], np.random.default_rng(1), []
    usual = dict(zip([c.name for c in model.columns], ["4", "2", "50", "500", "90"], strict=True))
    for n in range(40 if name else 160):
        text = rng.choice(["", "", "", *SIGNS[:4]]) + rng.choice(DIGITS)
        text += rng.choice([" ", ""]) + rng.choice(AFTER) if rng.random() < 0.7 else ""
        text = rng.choice(["{}"] * 6 + ["Negative ({})", "grey-pos: {}"]).format(text)
        cell = str(rng.choice(WHOLE) if n % 4 == 0 else text)
        patients.append(usual | {name or str(rng.choice(list(usual))): cell})
    page = open_page(calculator_page(model))
    if name:
        page.get_by_label(f"Unit of {name}").select_option(label=unit)
    outcomes = set()
    for patient, shown in zip(
        patients, page.evaluate(FILL, [[*p.values()] for p in patients]), strict=True
    ):
        try:
            row = model.predict(pd.DataFrame([patient]), units={name: unit} if name else {}).iloc[0]
        except InputError:
            outcomes.add("stop")
            assert shown["wrong"] and not shown["risk"], patient
            continue
        outcomes.add("range" if np.isnan(row.risk) else "risk")
        ours = [float(shown[key] or "nan") for key in ("risk", "low", "high")]
        assert ours == pytest.approx([row.risk, row.risk_low, row.risk_high], nan_ok=True), patient
    assert outcomes == {"stop", "range", "risk"}


def test_the_words_that_laboratories_use_are_scored(typed, open_page):
    pairs = [("not detected", "0", "III", "3"), ("Positive (120)", "120", "iv", "4")]
    patients = [["4", own[n + 2], own[n], "500", "90"] for own in pairs for n in (0, 1)]
    risks = [
        own["risk"] for own in open_page(calculator_page(typed["card"])).evaluate(FILL, patients)
    ]
    assert "" != risks[0] == risks[1] != risks[2] == risks[3] != ""


def test_a_plus_is_a_bound_and_an_emergency_keeps_its_grade(typed, open_page):
    model = typed["card"]
    usual = dict(zip([c.name for c in model.columns], ["4", "2", "50", "500", "90"], strict=True))
    alike = [
        ("bilirubin", "20+", "≥20"),
        ("titre", "40 +", "≥40"),
        ("blood_loss", "1000+ mL", "≥1000"),
    ]
    alike += [("asa", "3E", "3"), ("asa", "IIIE", "3"), ("asa", "iv-e", "4"), ("asa", "2 (E)", "2")]
    wrong = [("bilirubin", "2+"), ("titre", "3E"), ("titre", "<40+"), ("asa", "9E"), ("asa", "3A")]
    changes = [(name, cell) for name, *cells in alike for cell in cells] + wrong
    patients = pd.DataFrame([usual | {name: cell} for name, cell in changes])
    expected = model.predict(patients)
    risks, n = expected[["risk", "risk_low", "risk_high"]].to_numpy(), 2 * len(alike)
    np.testing.assert_array_equal(risks[:n:2], risks[1:n:2])
    page = open_page(calculator_page(model))
    shown = pd.DataFrame(page.evaluate(FILL, patients.to_numpy().tolist()))
    np.testing.assert_allclose(shown[["risk", "low", "high"]].apply(pd.to_numeric), risks)
    refused = expected.note.str.contains("cannot be read|not plausible")
    assert shown.wrong.tolist() == refused.tolist() == [False] * n + [True] * len(wrong)


def test_a_scored_blank_is_named_and_takes_no_side_that_its_value_could_change(typed, open_page):
    page = open_page(calculator_page(typed["card"]))
    (near,) = page.evaluate(FILL, [["", "3", "50", "500", "90"]])
    assert near["shown"] == phrases.risk(1 / (1 + np.exp(3 - 0.2 * 9)))
    assert "bilirubin is blank, and scored as such (2 points)" in near["reason"]
    assert "could be 17% to 27%" in near["reason"] and "Below" in near["reason"]
    lower = typed["card"].model_copy(update={"threshold": 0.25})
    (close,) = open_page(calculator_page(lower)).evaluate(FILL, [["", "3", "50", "500", "90"]])
    assert "either side of the threshold" in close["reason"] and "elow" not in close["reason"]


def test_chosen_units_outlast_clearing_reloading_and_going_back(typed, open_page):
    page = open_page(calculator_page(typed["card"]))
    page.get_by_label("Unit of bilirubin").select_option(label="µmol/L")
    patient = [["10", "2", "50", "500", "90"]]
    (first,) = page.evaluate(FILL, patient)
    assert float(first["risk"]) == pytest.approx(1 / (1 + np.exp(3 - 0.2 * 5)))

    def leave_and_return():
        page.goto("about:blank")
        page.go_back()

    for act in (page.get_by_text("Clear for a new patient").click, page.reload, leave_and_return):
        act()
        assert page.input_value("#value-0") == "" or act is leave_and_return
        assert page.inner_text("#units") == "Units chosen: bilirubin in µmol/L."
        assert page.evaluate(FILL, patient) == [first]


@pytest.mark.parametrize("label", ["Bili (mg/dL)", "Bili_mg_dl", "Bili [mg/dl]", "Bili, mg/dL"])
def test_a_label_does_not_contradict_the_chosen_unit(typed, open_page, label):
    first, *rest = typed["card"].columns
    columns = [first.model_copy(update={"label": label}), *rest]
    page = open_page(calculator_page(typed["card"].model_copy(update={"columns": columns})))
    page.select_option("#unit-0", label="µmol/L")
    assert page.inner_text("label[for=value-0]") == "Bili"
    assert page.inner_text("#units") == "Units chosen: Bili in µmol/L."


def test_a_duration_may_be_typed_as_on_a_clock(tmp_path, open_page):
    body = '[columns.cold]\nunit = "hours"\n[columns.warm]\nunit = "min"\n'
    body += "[terms]\ncold = 0.1\nwarm = 0.01"
    (file := tmp_path / "model.toml").write_text(TYPED.format("intercept = -2", body), "utf-8")
    model, patients = load_model(file), [["8:30", "0:45:00"], ["1 day, 2:30:00", "45"]]
    patients.append(["8", "12:30"])  # of hours, or of minutes?
    expected = 1 / (1 + np.exp([2 - 0.85 - 0.45, 2 - 2.65 - 0.45, np.nan]))
    shown = pd.DataFrame(open_page(calculator_page(model)).evaluate(FILL, patients))
    np.testing.assert_allclose(pd.to_numeric(shown.risk), expected)
    table = pd.DataFrame(patients, columns=["cold", "warm"])
    np.testing.assert_allclose(model.predict(table).risk, expected)
