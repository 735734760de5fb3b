"""Every command that reads a table stops for the file's own questions, and takes an answer."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise import Study, Validation, load_model
from graftwise.errors import InputError

MELD = {"bilirubin_mg_dl": 2.0, "creatinine_mg_dl": 1.0, "inr": 1.5, "dialysis": "no"}
OLD = Path(__file__).parents[1] / "fixtures" / "format-1"


def save(frame, name, hidden=(), struck=(), formats=()):
    with pd.ExcelWriter(name, engine="xlsxwriter") as file:
        frame.to_excel(file, sheet_name="S", index=False)
        sheet = file.sheets["S"]
        for column, shown in dict(formats).items():
            place = frame.columns.get_loc(column)
            sheet.set_column(place, place, None, file.book.add_format({"num_format": shown}))
        for row in hidden:
            sheet.set_row(row + 1, options={"hidden": True})
        for row in struck:
            sheet.set_row(row + 1, None, file.book.add_format({"font_strikeout": True}))
    return name


@pytest.fixture
def table():
    return pd.read_csv(OLD / "patients.csv").drop(columns="days")


@pytest.fixture
def garbled(table):
    wards = ["Médecine", "MÃ©decine", "ICU"] * len(table)
    return table.assign(unit=wards[: len(table)])


def test_the_check_gathers_them_and_each_answer_settles_one(tmp_path, garbled):
    path = save(garbled, tmp_path / "t.xlsx", hidden=[3, 4], struck=[7])
    study = Study(path, outcome="died")
    questions = study.check().questions
    assert [own.topic for own in questions] == ["struck rows", "hidden rows", "garbled text"]
    for question, choice in zip(questions, (1, 1, 0), strict=True):
        study.answer(question.answers[choice])
    check = study.check()
    assert not check.questions and len(check.table.frame) == len(garbled) - 2
    assert list(check.table.frame["unit"].cat.categories) == ["ICU", "Médecine"]


def test_a_frame_is_asked_about_unless_the_column_is_dropped(garbled):
    assert [own.column for own in Study(garbled, outcome="died").check().questions] == ["unit"]
    assert not Study(garbled, outcome="died", drop=["unit"]).check().questions


@pytest.mark.parametrize("command", [("predict", OLD / "model.json"), ("scores",)])
def test_commands_that_write_rows(cli, garbled, command):
    path = save(garbled.assign(**MELD), "t.xlsx", hidden=[0, 5])
    status, out, error = cli(*command, path)
    assert (status, out) == (2, "") and "--hidden-rows skip" in error and "--garbled mend" in error
    status, out, _ = cli(*command, path, "--hidden-rows", "skip", "--garbled", "mend")
    written = pd.read_csv(io.StringIO(out))
    assert (status, len(written), written["unit"].nunique()) == (0, len(garbled) - 2, 2)


def test_cohort(cli):
    cultures = pd.DataFrame({"patient": [1, 2], "time": "2024-03-15 08:30", "organism": "E. coli"})
    save(cultures, "cultures.xlsx", hidden=[1])
    settings = '[cultures]\nfile = "cultures.xlsx"\n' + "".join(f'{c} = "{c}"\n' for c in cultures)
    Path("cohort.toml").write_text(settings)
    status, _, error = cli("cohort", "cohort.toml")
    assert status == 2 and 'hidden_rows = "skip" under [cultures]' in error
    Path("cohort.toml").write_text(f'{settings}hidden_rows = "skip"')
    status, out, error = cli("cohort", "cohort.toml")
    assert status == 0 and "hidden or filtered out was left out" in out + error


def test_validate(cli, table, garbled):
    status, _, error = cli("validate", OLD / "model.json", save(table, "t.xlsx", hidden=[2]))
    assert status == 2 and "--hidden-rows read" in error
    with pytest.raises(InputError, match="garbled"):
        Validation(OLD / "model.json", garbled.assign(days=400)).run()


@pytest.mark.parametrize("unit", [None, "%"])
@pytest.mark.parametrize("rows", [1, 40])
def test_a_model_of_fractions_never_scores_percentages_as_they_are(tmp_path, table, unit, rows):
    """Release 0.1.1 read a workbook's 30% as 0.3, even where its study gave the unit."""
    column = {"analyte": None, "unit": unit, "other_units": [], "plausible": [0, 100]}
    column |= {"usual": [0.1, 0.8], "seen": [0, 1]}
    content = json.loads(
        (OLD / "model.json").read_text("utf-8"),
        object_hook=lambda own: own | column if own.get("analyte") == "creatinine" else own,
    )
    (tmp_path / "model.json").write_text(json.dumps(content))
    model = load_model(tmp_path)
    fractions = table[:rows].assign(creatinine=[0.01 + 0.02 * row for row in range(rows)])
    path = save(fractions, tmp_path / "t.xlsx", formats={"creatinine": "0%"})
    with pytest.raises(InputError, match="built on fractions") as caught:
        model.predict(path)
    caught.value.questions[0].answers[0].write_to(mapping := {})
    converted = model.predict(path, mapping=mapping)
    expected = model.predict(fractions, units={"creatinine": "same"})
    pd.testing.assert_frame_equal(converted.drop(columns="note"), expected.drop(columns="note"))


def test_an_old_study_that_took_percentages_as_fractions_stops(cli, patients):
    frame = patients().assign(fat=np.arange(300) % 60 / 100)
    with pd.ExcelWriter("t.xlsx", engine="xlsxwriter") as writer:
        frame.to_excel(writer, sheet_name="s", index=False)
        percent = writer.book.add_format({"num_format": "0%"})
        for row, value in enumerate(frame.fat, 1):
            writer.sheets["s"].write_number(row, frame.shape[1] - 1, value, percent)
    study = '[data]\nfile = "t.xlsx"\n[outcome]\ncolumn = "died"\n[filters]\nFatty = "fat >= {}"\n'
    Path("study.toml").write_text("format = 1\n" + study.format(0.3))
    status, _, error = cli("check", "study.toml")
    assert status == 2 and "in percent" in error
    Path("study.toml").write_text("format = 2\n" + study.format(30))
    assert "150 rows" in cli("check", "study.toml")[1]
