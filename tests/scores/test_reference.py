"""The scores against the reference cases, one at a time and as columns."""

import csv
import json
import math
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from graftwise import scores
from graftwise.scores import SCORES, score_frame

# Written out here, so that the conversions are not checked against themselves.
OTHER_UNITS = {
    "bilirubin_mg_dl": ("bilirubin_umol_l", 17.1),
    "bilirubin_umol_l": ("bilirubin_mg_dl", 1 / 17.1),
    "creatinine_mg_dl": ("creatinine_umol_l", 88.4),
    "donor_creatinine_mg_dl": ("donor_creatinine_umol_l", 88.4),
    "albumin_g_dl": ("albumin_g_l", 10),
    "albumin_g_l": ("albumin_g_dl", 0.1),
    "sodium_mmol_l": ("sodium_meq_l", 1),
    "ggt_u_l": ("donor_ggt_ukat_l", 1 / 60),
    "cold_ischaemia_h": ("cold_ischaemia_min", 60),
    "height_cm": ("height_in", 1 / 2.54),
    "donor_height_cm": ("donor_height_m", 0.01),
    "weight_kg": ("weight_lb", 1 / 0.45359237),
}


@pytest.fixture(scope="module")
def cases(shared):
    with (shared / "reference/liver-scores.csv").open(encoding="utf-8") as file:
        rows = [(r["score"], json.loads(r["inputs"]), r["expected"]) for r in csv.DictReader(file)]
    assert len(rows) == 164
    return rows


def agrees(value, expected):
    if expected == "" or pd.isna(value):
        return expected == "" and pd.isna(value)
    if isinstance(value, bool | np.bool_):
        return str(value).lower() == expected
    return value == expected if isinstance(value, str) else abs(value - float(expected)) <= 1e-4


def test_every_case(cases):
    assert [c for c in cases if not agrees(getattr(scores, c[0])(**c[1]), c[2])] == []


def test_every_case_in_the_other_units(cases):
    for key, inputs, expected in cases:
        other = {}
        for keyword, value in inputs.items():
            name, factor = OTHER_UNITS.get(keyword, (keyword, 1))
            other[name] = value * factor if keyword in OTHER_UNITS else value
        assert agrees(SCORES[key](**other), expected), (key, other)


def test_every_case_as_a_row_of_a_table(cases):
    grouped = defaultdict(list)
    for key, inputs, expected in cases:
        grouped[key].append((inputs, expected))
    for key, rows in grouped.items():
        table = pd.DataFrame([inputs for inputs, _ in rows])
        result = score_frame(table, [key], {"points": "points"} if "points" in table else None)
        assert all(map(agrees, result[key], [expected for _, expected in rows])), key


def test_meld_of_the_leipzig_cohort_matches_the_policy_worked_row_by_row(shared):
    table = pd.read_csv(shared / "data/leipzig_liver/eldd.csv")
    found = scores.meld(
        bilirubin_umol_l=table.BILI_S,
        creatinine_umol_l=table.CRE_S,
        inr=table.INR_C,
        dialysis=table.Dialysis,
    ).dropna()
    assert len(found) == 651
    for row, value in zip(table.loc[found.index].itertuples(), found, strict=True):
        creatinine = 4 if row.Dialysis else min(max(row.CRE_S / 88.4, 1), 4)
        terms = {0.957: creatinine, 0.378: max(row.BILI_S / 17.1, 1), 1.12: max(row.INR_C, 1)}
        tenth = round(sum(w * math.log(x) for w, x in terms.items()) + 0.643, 1)
        assert value == min(round(tenth * 10), 40)


def test_the_mayo_score_is_the_cox_model_of_all_the_pbc_patients(shared):
    table = pd.read_csv(shared / "data/pbc/pbc.csv")
    found = scores.mayo_pbc(
        age=table.age,
        bilirubin_mg_dl=table.bili,
        albumin_g_dl=table.albumin,
        prothrombin_time_s=table.protime,
        edema=table.edema,
    )
    assert found.isna().equals(table.protime.isna())
    table, found = table[found.notna()], found.dropna()
    x = np.column_stack([table.age, table.edema, np.log(table[["bili", "albumin", "protime"]])])
    time, died = table.time.to_numpy(), (table.status == 2).to_numpy()
    at_risk, z = time >= time[died, None], (x - x.mean(axis=0)) / x.std(axis=0)
    fit = minimize(lambda b: (np.log(at_risk @ np.exp(z @ b)) - z[died] @ b).sum(), np.zeros(5))
    ours = np.linalg.lstsq(x, found, rcond=None)[0]
    assert x @ ours == pytest.approx(found) and ours == pytest.approx(fit.x / x.std(axis=0), 0.06)


def test_the_mayo_score_of_one_patient_and_its_grades_of_oedema():
    # 2.028 - 0.604 - 3.805 + 5.750, by hand
    patient = {"age": 52, "bilirubin_umol_l": 8.55, "albumin_g_l": 45, "prothrombin_time_s": 11.2}
    grades = scores.mayo_pbc(**patient, oedema=["none", 0.5, "diuretic-resistant", "yes"])
    assert grades == pytest.approx([3.369, 3.798, 4.228, np.nan], abs=0.001, nan_ok=True)
    assert np.isnan(scores.mayo_pbc(**patient, oedema=[0, 1, 2])).tolist() == [False, True, True]
