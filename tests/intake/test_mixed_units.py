"""A column in two units is asked about, and each answer gives what the clean table would."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomlkit

from graftwise import InputError, Study, load_model
from graftwise.intake.decisions import Kind

N = np.arange(300)
THEIRS = N % 3 == 0  # the rows of the hospital that reports in SI units
RULE = {"above": 10, "unit": "µmol/L", "to": "mg/dL"}


def mixed(frame, rows=THEIRS):
    return frame.assign(creatinine=frame.creatinine * np.where(rows, 88.4, 1))


def study(frame, own=None, **settings):
    return Study(frame, "died", settings=settings | {"columns": {"creatinine": own or {}}})


def answered(asked, start):
    (question,) = asked.check().questions
    asked.answer(next(own for own in question.answers if start in own.label))
    check = asked.check()
    assert not check.questions
    return check


def values(check, name="creatinine"):
    return check.cohort.table.frame[name].to_numpy()


def test_it_is_asked_with_the_other_questions(patients):
    frame = mixed(patients()).assign(died=lambda own: own.died.map({"no": 1, "yes": 2}))
    with pytest.raises(InputError) as raised:
        study(frame).run(jobs=1)
    assert {own.topic for own in raised.value.questions} == {"mixed units", "event"}


@pytest.mark.parametrize("rows", [THEIRS, ~THEIRS, N < 5])
@pytest.mark.parametrize(("unit", "times"), [("mg/dL", 1), ("µmol/L", 88.4)])
def test_a_conversion_restores_the_clean_column(patients, rows, unit, times):
    check = answered(study(mixed(patients(), rows)), f"to {unit}")
    assert values(check) == pytest.approx(patients().creatinine * times)
    (made,) = (own for own in check.decisions if own.kind is Kind.CONVERTED)
    assert f"{(rows if times == 1 else ~rows).sum()} values were converted" in made.text
    assert check.cohort.unit("creatinine") == unit


def test_a_stated_unit_is_the_only_one_offered(patients):
    (question,) = study(mixed(patients(), ~THEIRS), {"unit": "mg/dl"}).check().questions
    offered = [own.label for own in question.answers if "convert" in own.label]
    assert len(offered) == 1 and offered[0].endswith("to mg/dL")


def test_real_values_stay_and_are_scored(patients, quick):
    frame = mixed(patients())
    check = answered(study(frame), "real")
    assert values(check) == pytest.approx(frame.creatinine)
    own = {"creatinine": {"mixed_units": False, "required": True}}
    assert quick(frame, settings={"columns": own}).model.predict(frame).risk.notna().all()


@pytest.mark.parametrize("data", [{}, {"predictors": ["age", "creatinine"]}])
def test_the_column_can_be_left_out(patients, data):
    check = answered(study(mixed(patients()), data=data), "Leave")
    assert "creatinine" not in check.cohort.sample.frame


def test_formulas_and_filters_see_the_converted_values(patients):
    settings = {"derived": {"twice": "2 * creatinine"}, "filters": {"Low": "creatinine < 2"}}
    asked = study(mixed(patients()), data={"drop": ["creatinine"]}, **settings)
    assert not any("Leave" in own.label for own in asked.check().questions[0].answers)
    check, clean = answered(asked, "to mg/dL"), patients().creatinine
    assert values(check, "twice") == pytest.approx(2 * clean)
    assert len(check.cohort.positions) == (clean < 2).sum()


def test_a_formula_that_joins_two_units_is_asked_about(patients):
    frame = mixed(patients())
    frame = frame.assign(a=frame.creatinine.where(THEIRS), b=frame.pop("creatinine").mask(THEIRS))
    asked = study(frame, derived={"creatinine": "coalesce(a, b)"}, data={"drop": ["a", "b"]})
    assert not any("convert" in own.label for own in asked.check().questions[0].answers)
    answered(asked, "real")


@pytest.mark.parametrize("own", [{}, {"plausible": [0.1, 15]}])
def test_a_code_for_missing_is_not_converted(patients, own):
    frame = mixed(patients())
    frame.loc[:7, "creatinine"] = 999  # or 11.3 mg/dL
    found = values(study(frame, own | {"mixed_units": RULE}).check())
    assert np.isnan(found[:8]).all()
    assert found[8:] == pytest.approx(patients().creatinine[8:])


@pytest.mark.parametrize("value", [99, 123])
def test_one_number_repeated_is_no_second_unit(patients, value):
    frame = patients()
    frame.loc[:29, "creatinine"] = value
    check = study(frame).check()
    assert not check.questions and np.isnan(values(check)[:30]).all()


def test_a_bound_is_converted(patients):
    frame = mixed(patients()).astype({"creatinine": object})
    frame.loc[0, "creatinine"] = ">442"
    span = answered(study(frame), "to mg/dL").cohort.table.records["creatinine"].span
    assert (span.low[0], span.high[0]) == (pytest.approx(5), np.inf)


def test_overlapping_units_are_not_converted(patients):
    frame = mixed(patients())
    frame.loc[:5, "creatinine"] = [8.1, 11, 14, 17, 21, 26]
    (question,) = study(frame).check().questions
    assert [bool(own.settings) for own in question.answers] == [False, True, True]


def test_a_wrong_boundary_is_asked_about_again(patients):
    asked = study(mixed(patients()), {"mixed_units": RULE | {"above": 200}})
    assert asked.check().questions


def test_a_test_without_a_second_peak_is_found_by_the_same_rows(patients):
    bilirubin = np.exp(np.random.default_rng(1).normal(0.5, 1.2, 300)).round(1) + 0.1
    frame = mixed(patients()).assign(bilirubin=bilirubin)
    for own in ({}, {"mixed_units": RULE}):
        for times in (1, 17.1):
            table = frame.assign(bilirubin=bilirubin * np.where(THEIRS, times, 1))
            asked = {question.column for question in study(table, own).check().questions}
            assert ("bilirubin" in asked) == (times > 1)


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ({"mixed_units": RULE | {"unit": "g/L"}}, '"g/L" is not a unit of it'),
        ({"mixed_units": RULE | {"unit": "mg/dL", "to": "µmol/L"}}, "no higher"),
        ({"mixed_units": RULE | {"below": 3}}, "either above or below"),
        ({"mixed_units": RULE, "unit": "µmol/L"}, "its unit is given as"),
        ({"mixed_units": RULE, "analyte": False}, "known test"),
    ],
)
def test_an_unsound_conversion_is_refused(patients, own, said):
    with pytest.raises(InputError, match=said):
        study(mixed(patients()), own).check()


@pytest.fixture(scope="module")
def converted(patients, quick):
    own = {"creatinine": {"mixed_units": RULE, "required": True}}
    return quick(mixed(patients()), settings={"columns": own})


def test_the_card_is_that_of_the_clean_table(patients, quick, converted, tmp_path):
    own = {"creatinine": {"unit": "mg/dL", "required": True}}
    assert (
        converted.model.parameters == quick(patients(), settings={"columns": own}).model.parameters
    )
    run = converted.save(tmp_path / "run")
    decisions = json.loads((run / "results.json").read_text("utf-8"))["decisions"]
    assert any("100 values were converted from µmol/L" in own["text"] for own in decisions)
    assert "mixed_units" not in (run / "model.json").read_text("utf-8")
    stored = tomlkit.parse((run / "study.toml").read_text("utf-8"))
    assert stored["columns"]["creatinine"]["mixed_units"] == RULE


@pytest.mark.parametrize("rows", [THEIRS, ~THEIRS])
@pytest.mark.parametrize("heading", ["creatinine", "Creatinine"])
def test_new_patients_are_asked_about_too(patients, converted, rows, heading):
    clean, model, mapping = patients(seed=1), converted.model, {}
    new = mixed(clean, rows).rename(columns={"creatinine": heading})
    with pytest.raises(InputError) as raised:
        model.predict(new)
    (question,) = raised.value.questions
    question.answers[0].write_to(mapping)
    expected = model.predict(clean).risk
    pd.testing.assert_series_equal(model.predict(new, mapping=mapping).risk, expected)
    theirs = {"columns": {heading: mapping["columns"]["creatinine"]}}
    pd.testing.assert_series_equal(model.predict(new, mapping=theirs).risk, expected)


def test_a_new_pile_is_not_hidden_by_the_conversion(patients, converted):
    new = mixed(patients(seed=1))
    new.loc[:19, "creatinine"] = 999
    with pytest.raises(InputError, match="Does 999"):
        converted.model.predict(new, mapping={"columns": {"creatinine": {"mixed_units": RULE}}})


def test_too_few_to_ask_about_are_each_flagged(patients, converted):
    new = patients(seed=1)[:4].assign(creatinine=[1.1, 0.9, 35, 120])
    found = converted.model.predict(new)
    assert "creatinine" in found.note[2] and np.isnan(found.risk[3])


def test_repeated_rows_are_converted_before_they_are_averaged(patients, quick):
    def visits(frame):
        both = pd.concat([frame.assign(day=0), frame.assign(day=1)], ignore_index=True)
        both.loc[300:, "creatinine"] *= 1.25
        return both.assign(patient=np.tile(N, 2))

    data = {"patient": "patient", "order": "day", "until": "2 days", "take": "mean"}
    settings = {"data": data, "columns": {"creatinine": {"mixed_units": RULE, "required": True}}}
    rows = np.arange(600) >= 400
    model = quick(mixed(visits(patients()), rows), settings=settings).model
    clean, mapping = visits(patients(seed=1)), {}
    with pytest.raises(InputError) as raised:
        model.predict(mixed(clean, rows))
    raised.value.questions[0].answers[0].write_to(mapping)
    found = model.predict(mixed(clean, rows), mapping=mapping)
    pd.testing.assert_series_equal(found.risk, model.predict(clean).risk)


def test_the_commands(cli, patients, converted):
    mixed(patients()).to_csv("t.csv", index=False)
    for command in ("check", "fit"):
        status, out, errors = cli(command, "t.csv", "--outcome", "died")
        assert status == 2 and "mixed_units = { above = " in out + errors
    assert cli("init", "t.csv", "--outcome", "died")[0] == 0
    assert 'Does "creatinine" mix two units?' in Path("study.toml").read_text("utf-8")
    drafted = Study("study.toml")
    drafted.answer(drafted.check().questions[0].answers[0], save=True)
    status, out, _ = cli("check", "study.toml")
    assert status == 0 and "100 values were converted" in out

    converted.save("run")
    clean = patients(seed=1)
    mixed(clean).to_csv("new.csv", index=False)
    clean.to_csv("clean.csv", index=False)
    filters = {"filters": {"Low": "creatinine < 2"}}
    Path("clean.toml").write_text(tomlkit.dumps(filters))
    mapping = filters | {"columns": {"creatinine": {"mixed_units": RULE}}}
    Path("new.toml").write_text(tomlkit.dumps(mapping), "utf-8")
    for command in ("predict", "validate"):
        status, _, errors = cli(command, "run", "new.csv")
        assert status == 2 and "mix two units" in errors
    assert "mix two units" in cli("validate", "run", "new.csv", "--map", "clean.toml")[2]
    assert cli("predict", "run", "new.csv", "--map", "new.toml", "--out", "risks.csv")[0] == 0
    expected = load_model("run").predict(clean).risk
    assert pd.read_csv("risks.csv").risk.to_numpy() == pytest.approx(expected, abs=1e-4)
    found = []
    for name in ("new", "clean"):
        assert cli("validate", "run", f"{name}.csv", "--map", f"{name}.toml", "--out", name)[0] == 0
        found.append(json.loads(Path(name, "results.json").read_text("utf-8")))
    assert [found[0][key] for key in ("rows", "models")] == [
        found[1][key] for key in ("rows", "models")
    ]
    assert "values were converted" in json.dumps(found[0])


def test_the_real_mixed_table(shared):
    check = Study(shared / "data/hcc/hcc.csv", "1_survives_0_dies", event="0").check()
    asked = {own.column: own for own in check.questions if own.topic == "mixed units"}
    assert set(asked) == {"Leukocytes(G/L)", "Platelets (G/L)", "Total Proteins (g/dL)"}
    platelets = values(check, "Platelets (G/L)")  # as the first answer has them
    assert np.nanmax(platelets) == 561 and np.isfinite(platelets).sum() == 162
