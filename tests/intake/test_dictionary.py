"""A data dictionary says what a table's columns mean. All the patients here are simulated."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study
from graftwise.api.validate import Validation
from graftwise.intake.decisions import Kind
from graftwise.intake.dictionary.logic import HIDDEN, hidden_rows
from graftwise.intake.dictionary.sheet import as_label, written_choices

ROWS = 300
HEADINGS = [
    "Variable / Field Name",
    "Form Name",
    "Field Type",
    "Field Label",
    "Choices, Calculations, OR Slider Labels",
    "Field Note",
    "Identifier?",
    "Branching Logic (Show field only if...)",
]
FIELDS = [
    ("rid", "base", "text", "Record"),
    ("bed", "base", "radio", "Bed", "1, Zqwindow | 2, Zqdoor", "", "y"),
    ("age", "base", "text", "<b>Age</b>", "", "years; 999 = unknown"),
    (
        "cause",
        "base",
        "dropdown",
        "Cause",
        "1, Viral, B or C | 2, Alcohol | 3, Other | 99, Unknown",
    ),
    ("ascites", "base", "radio", "Ascites:", "0, None | 1, Mild | 2, Severe"),
    ("dm", "base", "yesno", "Diabetes"),
    ("dm_type", "base", "radio", "Type", "1, Type 1 | 2, Type 2", "", "", "[dm] = '1'"),
    ("drug", "base", "checkbox", "Drugs", "1, Steroid | A, Statin"),
    ("ended", "end", "yesno", "Graft Failure"),
    ("why", "end", "radio", "Why", "1, Clot | 2, Other", "", "", "[end_arm_1][ended] = '1'"),
    ("vessel", "end", "yesno", "Artery", "", "", "", "[why] = '1'"),
    ("total", "end", "calc", "Total", "[ascites] + [ended]"),
]


@pytest.fixture
def export():
    rng = np.random.default_rng(0)
    columns = {
        "rid": [f"r{n}" for n in range(ROWS)],
        "redcap_data_access_group": rng.choice(["north", "south"], ROWS),
        "bed": rng.choice([1, 2], ROWS),
        "age": np.where(np.arange(ROWS) == 7, 999, rng.normal(55, 10, ROWS).round()),
        "cause": rng.choice([1, 2, 3, 99], ROWS),
        "ascites": rng.choice([0, 1, 2], ROWS),
        "dm": rng.choice([0, 1, np.nan], ROWS),
        "drug___1": rng.choice([0, 1], ROWS),
        "drug___a": rng.choice([0, 1], ROWS),
        "base_complete": rng.choice([0, 1, 2], ROWS),
        "ended": rng.choice([0, 0, 1], ROWS),
        "vessel": rng.choice([0, 1], ROWS),
    }
    frame = pd.DataFrame(columns)
    frame["dm_type"] = np.where(frame.dm == 1, rng.choice([1, 2, np.nan], ROWS), np.nan)
    frame["drug___unk"] = 1 * ((frame.drug___1 + frame.drug___a == 0) & (frame.index % 2 == 0))
    return frame.assign(total=frame.ascites + frame.ended)


@pytest.fixture
def study(export, tmp_path):
    rows = [dict(zip(HEADINGS, field, strict=False)) for field in FIELDS]
    pd.DataFrame(rows).to_csv(tmp_path / "Zqfields.csv", index=False)

    def make(data=export, outcome="ended", columns=None, **options):
        settings = {"data": {"dictionary": tmp_path / "Zqfields.csv"}, "columns": columns or {}}
        return Study(data, outcome, settings=settings, **options)

    return make


def counts(column):
    return column.astype(object).fillna("blank").value_counts().to_dict()


def test_redcap_fields_become_labelled_predictors(study, export):
    check = study().check()
    cohort, frame = check.cohort, check.table.frame
    assert not check.questions and cohort.outcome.label == "graft failure"
    assert {name: cohort.label(name) for name in cohort.sample.frame} == {
        "age": "Age",
        "ascites": "Ascites",
        "cause": "Cause",
        "dm": "Diabetes",
        "dm_type": "Type",
        "drug___1": "Steroid (Drugs)",
        "drug___a": "Statin (Drugs)",
    }
    assert cohort.unit("age") == "years" and frame.age.isna().sum() == 1
    names = {1: "Viral, B or C", 2: "Alcohol", 3: "Other"}
    assert counts(frame.cause) == counts(export.cause.map(names))
    assert frame.ascites.cat.ordered and not frame.cause.cat.ordered
    assert frame.drug___1.isna().tolist() == (export.drug___unk == 1).tolist()


def test_a_field_that_was_not_shown_does_not_apply_and_one_left_blank_is_unknown(study, export):
    found = study().check().table.frame.dm_type
    assert (found == "does not apply").tolist() == (export.dm == 0).tolist()
    assert found.isna().tolist() == ((export.dm != 0) & export.dm_type.isna()).tolist()


def test_what_is_no_predictor_is_left_out_until_the_study_takes_it_back(study):
    cohort = study().check().cohort
    assert {name: own.kind for name, own in cohort.left_out.items()} == {
        "rid": Kind.IDENTIFIER,
        "bed": Kind.IDENTIFIER,
        "redcap_data_access_group": Kind.CENTRE,
        "base_complete": Kind.BOOKKEEPING,
        "drug___unk": Kind.BOOKKEEPING,
        "ended": Kind.OUTCOME,
        "vessel": Kind.RECORDED_WITH_LATER,  # through a field that was not exported
        "total": Kind.RECORDED_WITH_LATER,
    }
    kept = ["bed", "vessel", "base_complete"]
    assert set(kept) < set(study(keep=kept).check().cohort.sample.frame)


def test_what_an_outcome_is_calculated_from_or_ticked_beside_is_no_predictor(study, export):
    left_out = study(export.assign(total=export.ended), "total").check().cohort.left_out
    assert left_out["ascites"].kind is left_out["ended"].kind is Kind.DEFINES_OUTCOME
    left_out = study(outcome="drug___1").check().cohort.left_out
    assert left_out["drug___a"].kind is Kind.RECORDED_WITH_LATER


def test_the_study_wins_over_the_dictionary(study):
    columns = {
        "ascites": {"type": "number", "label": "Fluid"},
        "dm": {"levels": {0: "without", 1: "with"}},
        "cause": {"levels": ["Other", "Alcohol", "Viral, B or C"]},
    }
    cohort = study(columns=columns).check().cohort
    frame = cohort.sample.frame
    assert cohort.label("ascites") == "Fluid" and set(frame.ascites) == {0, 1, 2}
    assert set(frame.dm.dropna()) == {"without", "with"}
    assert frame.cause.min() == "Other" and frame.cause.nunique() == 3


def test_a_run_repeats_without_the_original_and_names_no_path(quick, export, study, tmp_path):
    settings = {"data": {"dictionary": str(tmp_path / "Zqfields.csv")}}
    run = quick(export, "ended", settings=settings).save(tmp_path / "run")
    first = study().check().cohort
    (tmp_path / "Zqfields.csv").unlink()
    again = Study(run / "study.toml").check()
    assert not again.questions and again.cohort.sample.frame.equals(first.sample.frame)
    assert again.cohort.left_out == first.left_out
    for file in (own for own in run.iterdir() if own.is_file()):
        parts = [file.read_bytes()]
        if file.suffix == ".docx":  # compressed bytes can spell anything, and hide what is there
            with ZipFile(file) as archive:
                parts = [archive.read(name) for name in archive.namelist() if ".xml" in name]
        assert not any(b"Zq" in part or str(tmp_path).encode() in part for part in parts)


def test_a_hidden_field_gives_a_range_until_a_mapping_says_where_it_does_not_apply(
    quick, export, study
):
    export["ended"] |= (export.dm_type == 2).astype(int)
    settings = study(columns={"dm_type": {"required": True}}).settings.model_dump(
        exclude_unset=True
    )
    model = quick(export, "ended", predictors="dm_type", keep="dm_type", settings=settings).model
    assert model.predict(export).risk.notna().equals(export.dm_type.notna())
    recoded = {"from": "0 if dm == 0 else dm_type", "levels": {"0": "does not apply"}}
    risks = model.predict(export, mapping={"columns": {"dm_type": recoded}}).risk
    assert risks.equals(model.predict(study().check().table.frame).risk)
    assert risks[export.dm == 0].max() < risks[export.dm_type == 2].min()
    with pytest.raises(InputError, match="a mapping takes no dictionary"):
        Validation(model, export, mapping={"data": {"dictionary": "d.csv"}}).run()


def test_a_plain_sheet_is_found_beside_its_study_file(export, tmp_path):
    table = export[["age", "cause", "ascites", "ended"]].assign(pain=np.arange(ROWS) % 11)
    table.to_csv(tmp_path / "t.csv", index=False)
    rows = [
        ("AGE", "Age at listing", "years", "999 = not recorded"),
        ("cause", "Cause", "", "1 = viral"),
        ("", "", "", "2 = alcohol; 3 = other; 99 = unknown"),
        ("pain", "Pain", "", "0 = none, 10 = worst"),
    ]
    sheet = pd.DataFrame(rows, columns=["Name", "Label", "Unit", "Codes"])
    sheet.to_csv(tmp_path / "d.csv", index=False, sep=";")
    text = '[data]\nfile = "t.csv"\ndictionary = "d.csv"\n[outcome]\ncolumn = "ended"'
    (tmp_path / "study.toml").write_text(text)
    cohort = Study(tmp_path / "study.toml").check().cohort
    frame = cohort.sample.frame
    assert (cohort.label("age"), cohort.unit("age")) == ("Age at listing", "years")
    assert frame.age.max() < 999 and set(frame.pain) == set(range(11))
    assert counts(frame.cause) == counts(table.cause.map({1: "viral", 2: "alcohol", 3: "other"}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nx,y\n", "headings .* are not understood"),
        ("name,label\nx,Other\n", "describes none of the table's columns"),
        (None, "dictionary cannot be read. There is no file"),
    ],
)
def test_a_dictionary_that_will_not_do_is_refused(export, tmp_path, text, message):
    if text:
        (tmp_path / "d.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        Study(export, "ended", settings={"data": {"dictionary": tmp_path / "d.csv"}}).check()


@pytest.mark.parametrize(
    ("logic", "hidden"),
    [
        ("[a] = '1'", "x..x"),
        ('[a] <> "1"', ".x.."),
        ("[a] = 1 OR [b(2)] = '1'", "x..."),
        ("([a] = '1' and [n] >= 18)", "xx.x"),
        ("[event-name] = 'first' and [a] = '1'", "x..x"),
        ("[event-name] = 'first' or [a] = '1'", "...."),
        ("[first_arm_1][a] = '1'", "...."),
        ("[n] + [n] > 30", "...."),
        ("datediff([d], 'today', 'y') > 18", "...."),
        ("[a] = = (", "...."),
    ],
)
def test_logic_hides_a_field_only_where_it_is_surely_false(logic, hidden):
    cells = {"a": ["0", "1", None, HIDDEN], "b___2": list("0001"), "n": ["40", "9", "40", None]}
    found = hidden_rows(logic, {name: pd.Series(own) for name, own in cells.items()}, 4)
    assert "".join("x" if row else "." for row in found) == hidden


def test_labels_and_codes_are_read_as_people_write_them():
    assert (
        as_label('<div class="a"><p>Age &lt;18</p><p>or <i>frail</i></p></div>')
        == "Age <18 or frail"
    )
    assert as_label("Platelets <LLN and INR >2") == "Platelets <LLN and INR >2"
    for text in (
        "0=no, 1=yes, at 2",
        "0: no; 1: yes, at 2",
        "0, no | 1, yes, at 2",
        "0 - no\n1 - yes, at 2",
    ):
        assert written_choices(text) == {"0": "no", "1": "yes, at 2"}
    assert not written_choices("1-14691") and not written_choices("mg/dL")


def test_a_real_export_gets_a_labelled_table_one(shared, quick):
    folder = shared / "data/as_saved"
    settings = {"data": {"dictionary": folder / "covican_redcap_dictionary.csv"}}
    settings["analyses"] = {"table_one": True}
    results = quick(folder / "covican_redcap.csv", "copd", settings=settings)
    table = results.findings.analyses["table_one"].model_dump_json()
    assert results.findings.title == "Risk of chronic obstructive pulmonary disease"
    for words in ("Solid tumour (Type of underlying disease)", "No complications", "mmol/L"):
        assert words in table


def test_a_real_sheet_gives_labels_and_no_wrong_unit_stops_the_run(shared):
    folder = shared / "data/bacteremia"
    table = pd.read_csv(
        folder / "bacteremia.csv", usecols=["SEX", "CREA", "HS", "HGB", "BloodCulture"]
    )
    settings = {"data": {"dictionary": folder / "dictionary.csv"}}
    check = Study(table, "BloodCulture", settings=settings).check()
    assert not check.questions and check.cohort.unit("CREA") == "mg/dl"
    assert check.cohort.label("HS") == "Uric acid" and check.cohort.unit("HGB") != "G/L"
    assert (check.table.frame.SEX == "male").sum() == (table.SEX == 1).sum()
