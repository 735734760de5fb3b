"""The two public MIMIC demos, whose counts are known."""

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
