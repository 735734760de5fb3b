"""The OMOP mapping, on Synthea's synthetic patients and on tables small enough to work by hand."""

import textwrap
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise.cohort import CohortFile, extract
from graftwise.cohort.definition.capture import definition_of
from graftwise.cohort.definition.run import Hospital, rebuild
from graftwise.cohort.draft import draft
from graftwise.cohort.mapping import shipped
from graftwise.errors import InputError
from graftwise.settings.study import merged

EXAMPLE = tomllib.loads((Path(__file__).parents[2] / "examples/omop-synthea.toml").read_text())
DAY = pd.Timedelta(days=1)
NEW_IN_5_4 = [
    "procedure_end_date", "procedure_end_datetime", "unit_source_concept_id",
    "measurement_event_id", "meas_event_field_concept_id",
]  # fmt: skip


@pytest.fixture(scope="module")
def synthea(shared):
    tables = {}
    for path in (shared / "data" / "omop_synthea").glob("*.csv.gz"):
        frame = pd.read_csv(path)
        dates = [name for name in frame if name.endswith(("_date", "_datetime"))]
        frame[dates] = frame[dates].apply(pd.to_datetime)
        tables[path.name.split(".")[0].lower()] = frame
    return tables


@pytest.fixture(scope="module")
def expected(synthea):
    """The example's cohort, a visit at a time."""
    names = synthea["concept"].set_index("concept_id").concept_name
    every = synthea["visit_occurrence"]
    visits = every[every.visit_concept_id.isin([9201, 9203])]
    rows = []
    for person, day in sorted(set(zip(visits.person_id, visits.visit_start_date, strict=True))):
        own = {name: t[t.person_id == person] for name, t in synthea.items() if name != "concept"}
        moment = day + DAY
        later = visits[(visits.person_id == person) & (visits.visit_start_date > day)]
        ends = [(time, 1, "outcome") for time in later.visit_start_date]
        ends += [(time, 2, "death") for time in own["death"].death_date]
        ends += [(own["observation_period"].observation_period_end_date.item(), 3, "censored")]
        end, _, status = min(ends)
        if end <= moment:
            continue
        days, born = (end - moment).days, own["person"].birth_datetime.item()
        answer = "yes" if status == "outcome" and days <= 365 else "no"
        row = {"patient": str(person), "origin": moment, "status": status, "days": days}
        row["outcome"] = None if status == "censored" and days < 365 else answer
        row["age"] = moment.year - born.year - (f"{moment:%m%d}" < f"{born:%m%d}")
        row["sex"] = {"M": "male", "F": "female"}[own["person"].gender_source_value.item()]

        results = own["measurement"].dropna(subset="value_as_number")
        results = results[results.measurement_date.between(moment - 730 * DAY, day)]
        results = results.sort_values(["measurement_date", "value_as_number"])
        codes = {"systolic": ["8480-6"], "weight": ["29463-7"]}
        for test, loinc in (codes | {"creatinine": ["38483-4", "2160-0"]}).items():
            values = results[results.measurement_source_value.isin(loinc)].value_as_number
            row[test] = values.iloc[-1] if len(values) else np.nan

        coded = own["condition_occurrence"].merge(every, on="visit_occurrence_id", how="left")
        coded = coded[(coded.condition_start_date <= day) & ~(coded.visit_end_date > day)]
        named = set(coded.condition_concept_id.map(names))
        drugs, done = own["drug_exposure"], own["procedure_occurrence"].procedure_date
        drugs = drugs[drugs.drug_exposure_start_date <= day]
        drugs = drugs[drugs.drug_exposure_end_date >= moment - 365 * DAY]
        had = {
            "hypertension": "Essential hypertension" in named,
            "anaemia": "Anemia" in named,
            "paracetamol": any("acetaminophen" in names[c] for c in drugs.drug_concept_id),
        }
        row |= {name: "yes" if found else "no" for name, found in had.items()}
        rows.append(row | {"procedures": done[done.between(moment - 365 * DAY, day)].nunique()})
    return pd.DataFrame(rows)


def as_parquet(tables, folder):
    for name, frame in tables.items():
        frame.to_parquet(folder / f"{name}.parquet")


def as_parts(tables, folder):
    for name, frame in tables.items():
        (folder / name).mkdir()
        (folder / name / "_SUCCESS").touch()
        for number, part in enumerate([frame[:0], frame[::2], frame[1::2]]):
            part.to_parquet(folder / name / f"part-{number}.snappy.parquet", index=False)


def as_5_3(tables, folder):
    """With names in capitals, and no times of day or of birth."""
    for name, frame in tables.items():
        frame = frame.drop(columns=NEW_IN_5_4, errors="ignore")
        frame = frame.assign(**{own: None for own in frame if own.endswith("_datetime")})
        frame.columns = [
            own.replace("admitted_from", "admitting_source").replace("discharged", "discharge")
            for own in frame
        ]
        frame.rename(columns=str.upper).to_csv(folder / f"{name.upper()}.csv", index=False)


@pytest.mark.parametrize("convert", [None, as_parquet, as_parts, as_5_3])
def test_the_example_agrees_with_pandas(shared, synthea, expected, tmp_path, convert):
    folder = shared / "data" / "omop_synthea"
    if convert:
        convert(synthea, folder := tmp_path)
        assert 'mapping = "omop"' in (text := draft(folder).to_toml("."))
        assert "9203 is Emergency Room Visit: 56 rows" in text and "weight = [3025315]" in text
    table = extract(CohortFile.load(EXAMPLE | {"folder": "."}), folder).table
    assert set(table.data) == {"simulated"}
    assert len(expected) > 60 and (expected.nunique() > 1).all()
    found, wanted = (own[list(expected)].astype(object).fillna(np.nan) for own in (table, expected))
    pd.testing.assert_frame_equal(found, wanted, check_dtype=False)


def test_the_mapping_does_not_undo_the_choices_of_a_model_built_on_it(shared):
    folder = shared / "data" / "omop_synthea"
    found = extract(CohortFile.load(EXAMPLE | {"folder": "."}), folder)
    columns = [column.name for column in found.features]
    hospital = Hospital(folder, {"mapping": "omop"}, "map.toml", folder, {})
    again = rebuild(definition_of(found, folder, None, lambda _: False), hospital, columns)
    assert again.extract.table[[*columns, "days"]].equals(found.table[[*columns, "days"]])


def test_the_usual_tests_are_the_concepts_that_they_claim(synthea):
    names = synthea["concept"].set_index("concept_id").concept_name.str.lower()
    words = {"white_cells": "leukocytes [#", "red_cells": "erythrocytes [#", "bun": "urea nitrogen"}
    words |= {"hba1c": "a1c", "ldh": "dehydrogenase", "alp": "alkaline", "alt": "alanine"}
    words |= {"ast": "aspartate", "crp": "c reactive", "haemoglobin": "hemoglobin [mass"}
    for key, test in shipped("omop")["usual_tests"].items():
        for concept in test["names"] if isinstance(test, dict) else test:
            assert words.get(key, key.split("_")[0].replace("ae", "e")) in names[concept]
            assert "urine" not in names[concept] and "/100" not in names[concept]


def test_a_draft_runs_once_it_has_a_moment_and_an_outcome(shared, cli):
    status, said = cli("cohort", "--draft", shared / "data" / "omop_synthea")[:2]
    assert status == 0 and "state the moment and the outcome" in said
    file = Path("cohort.toml")
    status, *said = cli("cohort", file)
    assert status == 2 and "when the score will be used" in str(said) and "predicted" in str(said)
    text = file.read_text("utf-8").replace("CHOOSE", "0 hours")
    file.write_text(text.replace("# events = [{ death", "events = [{ death"), "utf-8")
    file.write_text(file.read_text("utf-8").replace("days = 2 ", "days = 365 "), "utf-8")
    assert cli("cohort", file)[0] == 0
    table = pd.read_csv("cohort.csv")
    assert (len(table), (table.outcome == "yes").sum()) == (13, 4)  # one patient's four stays


def columns_of(kind):
    times = f"{kind}_start_date,{kind}_start_datetime,{kind}_end_date,{kind}_end_datetime"
    return f"person_id,{times},"


HEADERS = {
    "person": "person_id,gender_concept_id,year_of_birth,month_of_birth,day_of_birth,"
    "birth_datetime",
    "visit_occurrence": columns_of("visit") + "visit_concept_id,visit_occurrence_id",
    "observation_period": "person_id,observation_period_start_date,observation_period_end_date",
    "death": "person_id,death_date,death_datetime",
    "measurement": "person_id,measurement_concept_id,measurement_date,measurement_datetime,"
    "operator_concept_id,value_as_number,unit_concept_id,unit_source_value",
    "condition_occurrence": columns_of("condition")
    + "condition_concept_id,condition_source_value,visit_occurrence_id",
    "device_exposure": columns_of("device_exposure") + "device_concept_id,device_source_value",
    "concept": "concept_id,concept_name,vocabulary_id,concept_code",
    "concept_ancestor": "ancestor_concept_id,descendant_concept_id",
}
PEOPLE = (1, 2, 3)
TABLES = {
    "person": "1,8507,1960,3,11,\n2,8532,1970,,,\n3,0,1980,1,1,1980-12-01 00:00:00",
    "visit_occurrence": "\n".join(
        f"{n},2024-03-10,2024-03-10 10:00:00,2024-03-20,2024-03-20 12:00:00,9201,{n}0"
        for n in PEOPLE
    ),
    "observation_period": "\n".join(f"{n},2020-01-01,2024-12-31" for n in PEOPLE),
    "death": "1,2024-03-25,",
}
SETTINGS = {
    "mapping": "omop",
    "index": {"moment": "24 hours"},
    "outcome": {"events": [{"death": True}], "horizon": 30},
}


@pytest.fixture
def omop(tmp_path):
    """Extract from three admissions, with these tables beside or in place of theirs."""

    def run(settings="", **tables):
        for path in tmp_path.iterdir():
            path.unlink()
        for name, rows in (TABLES | tables).items():
            if rows is not None:
                rows = textwrap.dedent(rows).strip()
                (tmp_path / f"{name}.csv").write_text(f"{HEADERS[name]}\n{rows}\n")
        return extract(CohortFile.load(merged(SETTINGS, tomllib.loads(settings))), tmp_path)

    return run


def test_a_person_is_read_from_concepts_and_parts_of_a_date(omop):
    table = omop().table
    assert table.sex.fillna("").tolist() == ["male", "female", ""]
    assert table.age.tolist() == [64, 54, 43]
    assert table.outcome.tolist() == ["yes", "no", "no"]


def test_midnight_is_a_date_even_among_real_times(omop):
    results = """
        1,3016723,2024-03-11,2024-03-11 09:00:00,,1.1,,mg/dL
        1,3016723,2024-03-11,2024-03-11 11:00:00,,9,,mg/dL
        2,3016723,2024-03-10,2024-03-10 00:00:00,,1.2,,mg/dL
        2,3016723,2024-03-11,2024-03-11 00:00:00,,9,,mg/dL
        3,3016723,2024-03-11,,,9,,mg/dL
    """
    assert omop(measurement=results).table.creatinine.fillna(0).tolist() == [1.1, 1.2, 0]


def test_operators_make_bounds_and_a_unit_concept_stands_first(omop):
    results = """
        1,3020460,2024-03-10,,4171756,5,8751,wrong
        2,3020460,2024-03-10,,4172703,2,0,mg/dL
        3,3020460,2024-03-10,,4171755,300,8751,
    """
    concept = "0,No matching concept,None,No matching concept\n8751,milligram per liter,UCUM,mg/L"
    written = omop(measurement=results, concept=concept).written
    assert [str(cell).replace("≥", ">=") for cell in written.crp] == ["<5", "20", ">=300"]


CONDITIONS = """
    1,2023-01-01,,,,4283893,E11.9,
    2,2023-01-01,,,,319835,428.0,77
    3,2024-03-10,,,,319835,428.0,30
"""


def test_a_source_prefix_never_matches_a_concept_and_a_stay_is_coded_at_its_end(omop):
    codes = '[codes]\nfailure = { in = "conditions", codes = ["428*"] }'
    assert omop(codes, condition_occurrence=CONDITIONS).table.failure.tolist() == [
        "no",
        "yes",
        "no",
    ]


def test_a_concept_takes_its_descendants_where_they_are_listed(omop):
    codes = '[codes]\nsick = { in = "conditions", concepts = [316139, 4283893]%s }'
    tables = {"condition_occurrence": CONDITIONS, "concept_ancestor": "316139,319835\n319835,5"}
    assert omop(codes % "", **tables).table.sick.tolist() == ["yes", "yes", "no"]
    assert omop(codes % ", descendants = false", **tables).table.sick.tolist() == [
        "yes",
        "no",
        "no",
    ]
    alone = omop(codes % "", condition_occurrence=CONDITIONS)
    assert alone.table.sick.tolist() == ["yes", "no", "no"]
    assert any("takes its concepts alone" in warning for warning in alone.log.warnings)
    with pytest.raises(InputError, match="asks for descendants"):
        omop(codes % ", descendants = true", condition_occurrence=CONDITIONS)


def test_a_device_is_found_by_name_and_can_be_the_outcome(omop):
    settings = '[outcome]\nevents = [{ in = "devices", names = ["*catheter*"] }]'
    tables = {"device_exposure": "2,2024-03-15,,,,44,\n3,2024-03-15,,,,45,"}
    found = omop(settings, **tables, concept="44,Urinary catheter,SNOMED,1\n45,Cane,SNOMED,2")
    assert found.table.status.tolist() == ["death", "outcome", "censored"]
    with pytest.raises(InputError, match="asks for names"):
        omop(settings, **tables)


def test_follow_up_ends_with_the_period_that_holds_the_index(omop):
    periods = """
        1,2024-01-01,2024-03-21
        1,2024-03-23,2024-12-31
        2,2024-01-01,2024-03-21
        2,2024-03-22,2024-06-01
        2,2024-04-01,2024-04-02
        3,2020-01-01,2024-03-09
    """
    found = omop(observation_period=periods)
    assert found.table.status.tolist() == ["censored", "censored"]
    assert np.ceil(found.table.days).tolist() == [10, 82]
    assert found.log.number("rows", "In no period of observation") == 1


def test_doubled_visits_and_visits_after_death_are_counted_out(omop):
    visits = TABLES["visit_occurrence"] + "\n2,2024-03-10,2024-03-10 10:00:00,2024-03-10,,262,21"
    visits += "\n1,2024-05-01,,2024-05-09,,9201,11\n3,2024-05-01,,2024-05-09,,9202,31"
    found = omop(visit_occurrence=visits, death="1,2024-03-27,\n1,2024-03-25,\n9,2020-01-01,")
    assert found.table.patient.tolist() == ["1", "2", "3"] and found.table.days[0] < 14
    assert found.log.number("rows", "Listed as dead before the index event") == 1


def test_another_table_can_hold_the_index_events(omop):
    index = """[index]
        file = "condition_occurrence"
        time = "condition_start_date"
        only = { condition_source_value = "428*" }"""
    assert omop(index, condition_occurrence=CONDITIONS).table.patient.tolist() == ["2", "3"]


def test_the_vocabulary_is_read_as_athena_writes_it(omop, tmp_path, monkeypatch):
    monkeypatch.setitem(HEADERS, "concept", HEADERS["concept"].replace(",", "\t"))
    concept = '43\t"Unclosed\tSNOMED\t0\n44\t12" catheter\tSNOMED\t1\n45\tCane"\tSNOMED\t2'
    codes = '[codes]\ntube = { in = "devices", names = ["*catheter"] }'
    devices = "2,2024-03-01,,,,44,\n3,2024-03-01,,,,43,"
    found = omop(codes, concept=concept, device_exposure=devices)
    assert found.table.tube.tolist() == ["no", "yes", "no"]
    with pytest.raises(InputError, match=r"concept\.csv: The vocabulary cannot be read"):
        omop(codes, concept=concept + "\n46\tShort", device_exposure=devices)


@pytest.mark.parametrize("gone", [None, ""])
def test_a_table_may_be_absent_or_empty_unless_it_is_asked_for(omop, gone):
    found = omop(
        "[outcome]\nevents = [{ next = true }]", death=gone, measurement=gone, concept=gone
    )
    assert found.table.outcome.tolist() == ["no"] * 3
    for settings, table, words in [
        ("", "death", "nothing says who died"),
        ("", "observation_period", "nothing says when follow-up ends"),
        ("[tests]\ncrp = 3020460", "measurement", "measurement"),
        ('[codes]\nx = { in = "devices" }', "device_exposure", "device_exposure"),
    ]:
        with pytest.raises(InputError, match=words):
            omop(settings, **{table: gone})


def test_a_kind_of_visit_that_nobody_has_is_named(omop):
    with pytest.raises(InputError, match=r"No row has visit_concept_id .*9203"):
        omop("[index]\nonly = { visit_concept_id = [9203] }")
