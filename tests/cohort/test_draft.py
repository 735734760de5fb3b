import shutil
import tomllib

import pytest

from graftwise.cohort import CohortFile, extract
from graftwise.cohort.draft import draft
from graftwise.errors import InputError


def test_the_guesses_are_data_and_the_file_says_the_same(tmp_path):
    for name, text in {
        "a.csv": "MRN,Specimen,Organism\n1,Blood,eco\n2,Urine,\n3,Blood culture PCR,\n",
        "b.csv": "MRN,Organism,Collected\n1,eco,2024-01-01\n",
        "c.csv": "MRN,Test,Result,Collected\n1,CRP,3,2024-01-01\n1,Zz,4,2024-01-01\n",
        "d.csv": "p,q\n1,2\n",
    }.items():
        (tmp_path / name).write_text(text)
    found = draft(tmp_path)
    cultures, labs = found.tables["cultures"], found.tables["labs"]
    columns = {"patient": "MRN", "organism": "Organism", "time": None, "type": "Specimen"}
    assert cultures.columns == columns
    assert (cultures.names["blood"], cultures.unused) == (["Blood"], {"Blood culture PCR": 1})
    assert (labs.names, labs.unused) == ({"crp": ["CRP"]}, {"Zz": 1})
    assert list(found.skipped) == ["b.csv", "d.csv"]

    content = tomllib.loads(found.to_toml("exports"))
    assert content["cultures"] == {"file": "a.csv", **columns, "time": "", **cultures.names}
    assert (content["folder"], content["tests"]) == ("exports", labs.names)


def folder_of(path, tables):
    for name, rows in tables.items():
        (path / name).write_text("\n".join(rows) + "\n", "utf-8")
    return path


def stated(found, folder, outcome, moment="24 hours"):
    """The draft's table, once its owner has typed a moment and taken the # from an outcome."""
    text = found.to_toml(".")
    with pytest.raises(InputError, match="when the score will be used") as refusal:
        CohortFile.load(tomllib.loads(text))
    assert "predicted" in str(refusal.value.others[0])
    assert f"# {outcome}" in text
    text = text.replace("CHOOSE", moment).replace(f"# {outcome}", outcome)
    return extract(CohortFile.load(tomllib.loads(text)), folder).table


def test_a_ward_export_with_untimed_codes(tmp_path):
    people = range(1, 9)
    tables = {
        "Spells.csv": ["Hospital No,Spell No,Admitted,Discharged,Died in hospital"]
        + [f"H{n},{n}1,2023-01-0{n} 08:00,2023-01-20 10:00,N" for n in people]
        + [f"H{n},{n}2,2024-01-0{n} 08:00,2024-01-20 10:00,{'NY'[n % 2]}" for n in people],
        "Demographics.csv": ["Hospital No,Gender,DOB"] + [f"H{n},F,1950-06-0{n}" for n in people],
        "Obs.csv": ["Hospital No,Date,Time,Pulse,Discharge score,Outcome,Row ID"]
        + [
            f"H{n},2024-01-0{n},{hour}:00,{60 + hour + n},{n},{hour},{n}{hour}"
            for n in people
            for hour in (9, 15)
        ],
        "Pathology.csv": ["Hospital No,Sample date,Analyte,Result,Units"]
        + [f"H{n},2024-01-0{n} 09:30,{t},{n}0,mg/L" for n in people for t in ("CRP", "Zz")],
        "Coding.csv": ["Hospital No,Spell No,ICD10", "H1,11,E11.9", "H2,22,E11.9"],
        "notes.txt": ["a,b", "1,2"],
    }
    found = draft(folder_of(tmp_path, tables))
    assert list(found.skipped) == ["notes.txt"]
    text = found.to_toml(".")
    assert '# Not used: "Discharge score", "Outcome", "Row ID".' in text and '"Zz", in 8' in text
    found.body = [line.removeprefix("# ") if "days = 365" in line else line for line in found.body]
    table = stated(found, tmp_path, 'column = "Died in hospital"')
    later = table[table.origin.dt.year == 2024]
    assert later.Pulse.tolist() == [75 + n for n in people]
    assert later.crp.tolist() == [10 * n for n in people] and set(later.age) == {73}
    assert later.outcome.tolist() == ["yes", "no"] * 4
    assert later.e11_9.tolist() == ["yes"] + ["no"] * 7  # the second is coded after the moment


def test_a_registry_whose_identifier_has_an_unknown_name(tmp_path):
    people = range(1, 7)
    tables = {
        "grafts.csv": ["lfd,Date of transplant,Recipient sex,Age,Last follow-up"]
        + [f"{n},2{n}/01/2020,M,5{n},31/12/2020" for n in people],
        "post_transplant_labs.csv": ["lfd,when,Tacrolimus,Creatinine (mg/dL)"]
        + [f"{n},2{n}/0{m}/2020,{m + n},1.{m}" for n in people for m in (2, 3)],
        "complications.csv": ["lfd,onset,Complication", "1,15/04/2020,Leak", "2,15/02/2020,Leak"],
        "registry.csv": ["lfd,Date of death", "3,13/08/2020"],
    }
    found = draft(folder_of(tmp_path, tables))
    assert not found.skipped and found.tables["index"].file == "grafts.csv"
    assert found.tables["events.complications"].columns["code"] == "Complication"
    table = stated(found, tmp_path, "events = [{ death = true }]", "32 days")
    assert table.Tacrolimus.tolist() == [2 + n for n in people]
    assert table.outcome.tolist() == ["no", "no", "yes", "no", "no", "no"]
    assert table.age.tolist() == [50 + n for n in people]


def test_the_shape_of_synthea_csv_files(tmp_path):
    times = "2020-01-01T08:00:00,2020-01-05T08:00:00"
    tables = {
        "patients.csv": [
            "Id,BIRTHDATE,DEATHDATE,GENDER",
            "a,1950-01-01,2020-01-04,F",
            "b,1960-01-01,,M",
        ],
        "encounters.csv": ["Id,START,STOP,PATIENT,CODE", f"e1,{times},a,185", f"e2,{times},b,185"],
        "observations.csv": ["DATE,PATIENT,ENCOUNTER,CODE,DESCRIPTION,VALUE,UNITS"]
        + [f"2020-01-01T09:00:00,{p},e1,29463-7,Body Weight,{kg},kg" for p, kg in ("a7", "b8")],
        "medications.csv": [
            "START,STOP,PATIENT,CODE,DESCRIPTION",
            f"{times},a,313782,Acetaminophen",
        ],
    }
    found = draft(folder_of(tmp_path, tables))
    assert found.tables["events.medications"].columns == {
        "patient": "PATIENT", "start": "START", "end": "STOP", "code": "CODE",
    }  # fmt: skip
    table = stated(found, tmp_path, "events = [{ death = true }]")
    assert (table.outcome.tolist(), table.weight.tolist()) == (["yes", "no"], [7, 8])


@pytest.mark.parametrize("disguised", [False, True])
def test_mimic_without_its_cultures(shared, tmp_path, disguised):
    for name in ("admissions", "patients", "labevents", "d_labitems"):
        (source,) = (shared / "data" / "mimic4_demo").glob(f"{name}.*")
        shutil.copy(source, tmp_path / (("x_" if disguised else "") + source.name))
    found = draft(tmp_path)
    assert found.mapping == (None if disguised else "mimic-iv")
    if disguised:
        names = found.tables["measurements.x_labevents"].names
        assert (names["creatinine"], names["glucose"]) == (["50912"], ["50931"])
        assert "51094" not in names.get("ph", [])  # of another fluid
    table = stated(found, tmp_path, 'column = "hospital_expire_flag"')
    assert (len(table), (table.outcome == "yes").sum()) == (245, 14)


def test_a_folder_with_no_index_events_says_so(tmp_path):
    with pytest.raises(InputError, match="holds no tables"):
        draft(tmp_path)
    text = draft(folder_of(tmp_path, {"a.csv": ["p,q", "1,2"]})).to_toml(".")
    assert tomllib.loads(text)["index"] == {
        "file": "",
        "patient": "",
        "time": "",
        "moment": "CHOOSE",
    }


def test_a_date_that_is_copied_onto_later_rows_is_not_their_time(tmp_path):
    rows = [(n, day) for n in range(1, 7) for day in (2, 9)]
    tables = {
        "a.csv": ["id,Admission time,when,LDH"]
        + [f"{n},2024-01-01,2024-01-0{day},{n * day}" for n, day in rows],
        "b.csv": ["id,d_birth,seen,CRP"] + [f"{n},1950-01-01,2024-01-01,{day}" for n, day in rows],
        "c.csv": ["id,Admitted,ICD10"] + [f"{n},2024-01-01,E1{day}" for n, day in rows],
    }
    found = draft(folder_of(tmp_path, tables))
    assert found.tables["measurements.a"].columns["time"] == "when"
    assert sorted(found.skipped) == ["b.csv", "c.csv"]
