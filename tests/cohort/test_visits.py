"""A row for each visit, from files whose times are numbers."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study
from graftwise.cohort import CohortFile, extract

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/pbc-visits.toml"
SETTINGS = """
[index]
time = "at"
moment = "6 hours"
counted_in = "hours"
[outcome]
column = "died"
[tests]
crp = "CRP"
[labs]
test = "test"
time = "time"
value = "value"
"""
TABLES = {
    "index": "patient,at,died\nA,-1,yes\nB,0,no\n",
    "labs": "patient,test,time,value\nA,CRP,300,1\nA,CRP,301,2\nB,CRP,-30.5,3\n",
}


def test_the_pbc_visits_equal_pandas(shared, cli):
    assert cli("cohort", EXAMPLE, "--out", "visits/cohort.csv")[0] == 0
    ours = pd.read_csv("visits/cohort.csv").sort_values(["patient", "moment"], ignore_index=True)
    visits = pd.read_csv(shared / "data/waiting_list/pbcseq.csv")
    theirs = visits[["id", "day"]].assign(days=visits.futime - visits.day)
    theirs["age"] = np.floor(visits.age + visits.day / 365.25)
    for name in ("bili", "albumin", "protime", "ast", "platelet", "edema", "ascites"):
        measured = visits.day.where(visits[name].notna()).groupby(visits.id).ffill()
        theirs[name] = visits.groupby("id")[name].ffill().where(visits.day - measured <= 730)
    for name in ("bili", "albumin"):
        change = visits[name] - visits.groupby("id")[name].transform("first")
        theirs[f"{name}_trend_change"] = change.where(visits.day > 0)
    ours = ours.rename(columns={"patient": "id", "moment": "day"})
    pd.testing.assert_frame_equal(ours[list(theirs)], theirs, check_dtype=False)

    cohort = Study("visits/study.toml").check().cohort
    status = visits.status.map({0: 0, 1: 2, 2: 1})
    written = pd.read_csv("visits/cohort.csv").iloc[cohort.positions]
    expected = status.set_axis(pd.MultiIndex.from_frame(visits[["id", "day"]]))
    assert len(written) == 1945 and "moment" in cohort.sample.frame
    keys = list(zip(written.patient, written.moment.astype(int), strict=True))
    assert (cohort.sample.follow_up.status == expected[keys]).all()


@pytest.fixture
def build(tmp_path):
    def run(settings, **tables):
        content = tomllib.loads(settings)
        for name, text in tables.items():
            (tmp_path / f"{name}.csv").write_text(text)
            content[name] |= {"file": f"{name}.csv", "patient": "patient"}
        return extract(CohortFile.load(content), tmp_path)

    return run


def test_each_file_counts_in_its_own_unit(build):
    assert build(SETTINGS + 'counted_in = "minutes"', **TABLES).table.crp.tolist() == [1, 3]


def test_numbers_and_dates_do_not_mix(build):
    with pytest.raises(InputError, match="Some files have dates and others numbers"):
        build(SETTINGS, **TABLES)


def test_a_time_that_is_no_number_is_refused(build):
    labs = "patient,test,time,value\nA,CRP,2024-01-01 10:00,1\nB,CRP,<3,2\n"
    with pytest.raises(InputError, match=r"as a number of days \(\d of 2"):
        build(SETTINGS + 'counted_in = "days"', index=TABLES["index"], labs=labs)
