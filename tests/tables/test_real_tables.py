"""Public tables as people saved them, against the counts that their sources give."""

import numpy as np
import pandas as pd
import pytest

from graftwise.tables import ReadOptions, load_table


@pytest.fixture
def table(shared):
    return lambda name, **options: load_table(shared / "data" / name, ReadOptions(**options))


@pytest.mark.parametrize(
    ("name", "shape", "outcome", "event", "count"),
    [
        ("as_saved/ktas_triage.csv", (1267, 24), "KTAS_expert", [1, 2, 3], 733),
        ("as_saved/cardiotocography.xls", (2126, 42), "NSP", [3], 176),
        ("as_saved/indomethacin_ercp.dta", (602, 35), "outcome", ["yes"], 79),
        ("as_saved/meningitis.dta", (581, 43), "abm", [1], 217),
        ("as_saved/meningitis.dta", (581, 43), "abm", [np.nan], 80),
        ("as_saved/electric.sav", (240, 13), "CHD", [1], 120),
        ("hcc/hcc.csv", (165, 50), "1_survives_0_dies", [0], 63),
        ("ilpd/ilpd.csv", (583, 11), "Selector", [1], 416),
        ("support2/support2.csv", (9105, 47), "hospdead", [1], 2360),
        ("vitaldb/cases.csv", (6388, 74), "death_inhosp", [1], 57),
        ("bacteremia/bacteremia.csv", (14691, 53), "BloodCulture", ["yes"], 1180),
        ("marrow_children/bone_marrow.csv", (187, 37), "survival_status", [1], 85),
    ],
)
def test_counts(table, name, shape, outcome, event, count):
    found = table(name)
    assert (found.frame.shape, found.frame[outcome].isin(event).sum()) == (shape, count)
    assert not any(record.unreadable for record in found.records.values())


@pytest.mark.parametrize(
    ("name", "shape", "patients", "deaths"),
    [("375", (6120, 81), 375, 174), ("test_110", (757, 8), 110, 13)],
)
def test_tongji_has_a_patient_in_every_row(table, name, shape, patients, deaths):
    frame = table(f"as_saved/tongji_covid_{name}.xlsx").frame
    died = frame.groupby("PATIENT_ID")["outcome"].max()
    assert (frame.shape, len(died), died.sum()) == (shape, patients, deaths)
    assert frame["PATIENT_ID"].notna().all() and frame["RE_DATE"].dtype.kind == "M"


def test_the_other_cardiotocography_sheet(table):
    frame = table("as_saved/cardiotocography.xls", sheet="Raw Data").frame
    assert (frame.shape, (frame["NSP"] == 3).sum()) == ((2126, 40), 176)


def test_ktas_has_both_decimal_marks_and_turkish_errors(table):
    found = table("as_saved/ktas_triage.csv")
    assert (found.frame["KTAS duration_min"][1], found.frame["BT"][1]) == (3.95, 36.5)
    assert found.records["NRS_pain"].missing == 556


def test_redcap(table):
    frame = table("as_saved/covican_redcap.csv").frame
    assert (frame.shape, frame["record_id"].nunique()) == ((342, 32), 190)
    assert table("as_saved/covican_redcap_dictionary.csv").frame.shape == (21, 18)


def test_spss_declared_missing_is_no_level(table):
    found = table("as_saved/electric.sav")
    assert len(found.frame["DAYOFWK"].cat.categories) == 7 and found.records["DAYOFWK"].missing


def test_vitaldb_liver_transplants(table):
    found = table("vitaldb/cases.csv")
    liver = found.frame[found.frame["opname"] == "Liver transplantation"]
    loss = liver["intraop_ebl"] / liver["weight"]
    assert (len(liver), loss.count(), (loss >= 80).sum()) == (108, 106, 24)
    assert found.records["age"].notes == (
        "8 values given as a bound were placed just beyond the limit",
    )


@pytest.mark.parametrize("name", ["support2/support2.csv", "hcc/hcc.csv", "ilpd/ilpd.csv"])
def test_every_number_agrees_with_pandas(table, shared, name):
    theirs = pd.read_csv(shared / "data" / name, na_values="?")
    ours = table(name).frame.select_dtypes("number")
    np.testing.assert_allclose(ours, theirs.select_dtypes("number"), rtol=1e-14)
