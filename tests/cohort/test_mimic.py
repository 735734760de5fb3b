"""The two public MIMIC demos, whose counts are known."""

import tomllib
from pathlib import Path

import pandas as pd
import pytest

from graftwise.cohort import CohortFile, extract
from graftwise.cohort.draft import draft


def test_mimic_iv(shared):
    folder = shared / "data" / "mimic4_demo"
    assert draft(folder).mapping == "mimic-iv"
    found = extract(CohortFile.load({"mapping": "mimic-iv", "rows": "draws"}), folder)
    table, audit = found.table, found.audit
    assert len(table) == 497 and (table.positive == "yes").sum() == 23
    assert (audit.specimen.nunique(), audit.patient.nunique()) == (23, 13)
    assert all(audit.verdict) and (table.result == "no result").sum() == 9

    labs = pd.read_csv(folder / "labevents.csv.gz", parse_dates=["charttime", "storetime"])
    labs = labs[labs.itemid == 50912].dropna(subset="valuenum")
    pairs = table.assign(subject_id=table.patient.astype(int)).merge(labs, on="subject_id")
    recent = pairs.charttime.between(pairs.origin - pd.Timedelta(days=2), pairs.origin)
    pairs = pairs[recent & (pairs.storetime <= pairs.origin)].sort_values(
        ["charttime", "storetime"]
    )
    expected = pairs.groupby("specimen").valuenum.last()
    assert table.set_index("specimen").creatinine.dropna().to_dict() == expected.to_dict()
    assert len(expected) > 200


def test_mimic_iii(shared):
    folder = shared / "data" / "mimic3_demo"
    assert 'mapping = "mimic-iii"' in draft(folder).to_toml(".")
    settings = {"mapping": "mimic-iii", "rows": "draws", "rules": {"min_age": 0}}
    found = extract(CohortFile.load(settings | {"features": {"days": 3650}}), folder)
    table = found.table
    assert (len(table), (table.positive == "yes").sum(), found.audit.patient.nunique()) == (
        400,
        30,
        19,
    )
    assert table.age.between(17, 90).all()
    (crp,) = (test for test in found.tests if test.key == "crp")
    assert (crp.unit, crp.converted) == ("mg/L", 1)
    assert pytest.approx(89.2) in table.crp.tolist() and 8.92 not in table.crp.tolist()


def admissions(folder):
    stays = pd.read_csv(folder / "admissions.csv.gz", parse_dates=["admittime", "dischtime"])
    return stays.sort_values(["subject_id", "admittime"], ignore_index=True)


def test_the_example_of_admissions_at_24_hours(shared):
    folder = shared / "data" / "mimic4_demo"
    example = Path(__file__).resolve().parents[2] / "examples" / "mimic-admissions.toml"
    settings = tomllib.loads(example.read_text("utf-8")) | {"folder": "."}
    table = extract(CohortFile.load(settings), folder).table

    stays = admissions(folder)
    stays["moment"] = stays.admittime + pd.Timedelta(hours=24)
    there = stays[stays.dischtime > stays.moment]
    labs = pd.read_csv(folder / "labevents.csv.gz", parse_dates=["charttime", "storetime"])
    labs = labs[labs.itemid == 50912].dropna(subset="valuenum").drop(columns="hadm_id")
    pairs = there.merge(labs, on="subject_id").sort_values(["charttime", "storetime"])
    pairs = pairs.query("admittime <= charttime <= moment and storetime <= moment")
    creatinine = there.hadm_id.map(pairs.groupby("hadm_id").valuenum.last())
    assert (len(stays), len(there), there.hospital_expire_flag.sum()) == (275, 245, 14)
    assert creatinine.count() == 219
    assert table.patient.astype(int).tolist() == there.subject_id.tolist()
    assert table.origin.tolist() == there.moment.tolist()
    assert (table.outcome == "yes").tolist() == (there.hospital_expire_flag == 1).tolist()
    assert table.creatinine.fillna(-1).tolist() == creatinine.fillna(-1).tolist()


@pytest.mark.parametrize("end", ["last_seen", "left"])
def test_no_admission_is_followed_past_its_discharge(shared, end):
    folder = shared / "data" / "mimic4_demo"
    index = {"file": "admissions", "patient": "subject_id", "time": "admittime", end: "dischtime"}
    settings = {"mapping": "mimic-iv", "labs": False, "tests": False, "index": index}
    table, stays = extract(CohortFile.load(settings), folder).table, admissions(folder)
    length = (stays.dischtime - stays.admittime) / pd.Timedelta(days=1)
    assert not (table.days > length + 1e-4).any() and table.days.count() > 265
    uninfected = table.status.notna() & (table.status != "infection")
    assert ((table.status == "death") == (stays.hospital_expire_flag == 1))[uninfected].all()
