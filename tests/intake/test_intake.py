import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study
from graftwise.intake.cohort import assemble
from graftwise.intake.decisions import Kind
from graftwise.intake.estimand import notes
from graftwise.intake.reading import read_data


def cohort(frame, outcome="died", **options):
    study = Study(frame, outcome, **options)
    return assemble(read_data(study.data, study.settings), study.settings)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"outcome": "deid"}, 'no column "deid".*Did you mean "died"'),
        ({}, {"drop": "agee"}, 'no column "agee".*Did you mean "age"'),
        ({}, {"id": "died"}, "cannot also be the identifier"),
        ({"died": "no"}, {}, "only one value"),
        ({"died": np.nan}, {}, "blank in every row"),
        ({}, {"outcome": "ward"}, 'Which value of "ward" is the event'),
        ({"died": np.arange(300) < 6}, {}, "Too few events: only 6"),
        ({"died": np.arange(300) % 2 + 1}, {}, '(?s)event = "1".*event = "2"'),
        ({}, {"event": "dead"}, 'has no value "dead"'),
        ({}, {"models": "score,forrest"}, 'Did you mean "forest"'),
        ({}, {"drop": ["age", "creatinine", "crp", "sex", "ward", "noise"]}, "No column is left"),
    ],
)
def test_bad_input_names_its_cause(patients, change, options, message):
    with pytest.raises(InputError, match=message):
        cohort(patients().assign(**change), **options)


@pytest.mark.parametrize(
    ("no", "yes", "event"),
    [
        (0, 1, None),
        ("N", "y", None),
        ("alive", "Dead", None),
        (False, True, None),
        (2, 1, 1),
        (1, 0, "0"),
    ],
)
def test_the_event_is_told_and_said(patients, no, yes, event):
    frame = patients()
    died = frame.died == "yes"
    found = cohort(frame.assign(died=np.where(died, yes, no)), event=event)
    assert (found.sample.y == died.to_numpy()[found.positions]).all()
    assert notes(found)[-1].startswith('The event is "') and '"died"' in notes(found)[-1]


def test_a_blank_outcome_is_left_out_and_counted(patients):
    frame = patients()
    frame.loc[:6, "died"] = None
    found = cohort(frame)
    assert (found.rows.flow[-1].removed, len(found.sample.y)) == (7, 293)


def test_identifiers_text_and_constants_are_left_out_and_listed(patients):
    n = np.arange(300)
    extra = {
        "MRN": 7_000_003 + 37 * n,
        "code": [f"P{i:04}" for i in n],
        "no": n + 1,
        "surname": [f"Name{chr(97 + i % 26)}" for i in n],
        "comment": [f"seen by the team on day {i}, stable" for i in n],
        "admitted": pd.date_range("2020-01-01", periods=300),
        "site": "A",
    }
    found = cohort(patients().assign(**extra))
    assert set(found.left_out) == {*extra, "died"}
    assert found.grouping.patients is None


@pytest.mark.parametrize("options", [{}, {"drop": "patient_id"}, {"id": "patient_id"}])
def test_a_repeated_identifier_keeps_rows_together(patients, options):
    frame = patients().assign(patient_id=[f"P{i // 3:04}" for i in range(300)])
    found = cohort(frame, **options)
    pairs = set(zip(frame.patient_id[found.positions], found.sample.patients, strict=True))
    assert len(pairs) == len(set(found.sample.patients)) == 100
    assert "grouped by it" in notes(found)[-1]


def test_a_blank_identifier_is_refused(patients):
    frame = patients().assign(who=[f"P{i // 3}" if i else None for i in range(300)])
    with pytest.raises(InputError, match="1 row was left blank"):
        cohort(frame, id="who")


def test_copied_rows_are_held_out_together(patients):
    found = cohort(pd.concat([patients(150)] * 2, ignore_index=True))
    assert found.sample.patients.max() + 1 == 150


@pytest.mark.parametrize("kind", ["copy", "number", "blank"])
def test_a_leak_is_named_and_left_out(patients, kind):
    frame = patients()
    died = frame.died == "yes"
    leak = {"copy": died, "number": died * 50 + frame.noise, "blank": frame.age.where(died)}[kind]
    found = cohort(frame.assign(later=leak))
    assert found.left_out["later"].kind is Kind.LEAK
    assert '"later" is a likely leak' in found.warnings[0]
    assert "later" in cohort(frame.assign(later=leak), keep="later").sample.frame


def test_a_category_of_one_two_empty_and_space(tmp_path, patients, quick):
    cells = np.resize(["1", "2", "1", "2", "", " "], 300)
    patients().assign(grade=cells).to_csv(tmp_path / "t.csv", index=False)
    fate = next(c for c in quick(tmp_path / "t.csv").findings.columns if c.name == "grade")
    assert (fate.type, fate.missing, fate.notes[0]) == ("category", 100, "2 levels.")


def test_an_ambiguous_date_that_is_not_used_does_not_stop_a_study(tmp_path, patients):
    dates = [f"{i % 12 + 1:02}/{i % 11 + 1:02}/2020" for i in range(300)]
    patients().assign(admitted=dates).to_csv(tmp_path / "t.csv", index=False)
    assert cohort(tmp_path / "t.csv").left_out["admitted"].kind is Kind.DATES


def test_what_grew_is_no_predictor_in_a_table_built_from_cultures(patients):
    grown = np.resize(["Escherichia coli", "Candida albicans", "Staphylococcus aureus"], 300)
    frame = patients().assign(origin=pd.Timestamp("2020-01-01"), organisms=grown, rules="auto-cand")
    assert cohort(frame).left_out["organisms"].kind is Kind.KNOWN_LATER
