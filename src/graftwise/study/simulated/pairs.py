"""Liver donors and recipients, shaped like Table 1 of Briceño et al. (2014).

What the six published scores need beyond that table is invented, and so is the true risk.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from graftwise._types import Floats
from graftwise.study.simulated.draw import DrawnTable, Sampler, Simulated

CENTRES, HORIZON, LONGEST = 11, 90, 1826
_GROUPS = {"O": 0.43, "A": 0.44, "B": 0.09, "AB": 0.04}
_DIAGNOSES = {"HCV": 0.328, "alcohol": 0.297, "HBV": 0.098, "PBC": 0.015, "PSC": 0.045}
_DIAGNOSES |= {"other": 0.152, "fulminant": 0.065}
# name: label, share, loading on how sick the recipient is
_RECIPIENT_FLAGS = {
    "diabetes": ("Diabetes", 0.198, 0.0),
    "hypertension": ("Hypertension", 0.134, 0.0),
    "dialysis": ("Dialysis", 0.025, 0.6),
    "hcc": ("Hepatocellular carcinoma", 0.363, -0.4),
    "tips": ("TIPS", 0.047, 0.1),
    "hepatorenal": ("Hepatorenal syndrome", 0.078, 0.6),
    "abdominal_surgery": ("Upper abdominal surgery", 0.185, 0.0),
    "life_support": ("Life support", 0.03, 0.6),
    "encephalopathy": ("Encephalopathy", 0.35, 0.5),
    "ascites": ("Ascites", 0.55, 0.5),
    "portal_bleed_48h": ("Portal bleed within 48 hours", 0.02, 0.3),
    "retransplant": ("Retransplant", 0.04, 0.2),
}
_DONOR_FLAGS = {
    "diabetes": ("Donor diabetes", 0.113, 0.4),
    "hypertension": ("Donor hypertension", 0.371, 0.5),
    "hypotension": ("Donor hypotension", 0.222, 0.0),
    "inotropes": ("Donor on inotropes", 0.841, 0.0),
    "anti_hbc": ("Donor anti-HBc", 0.124, 0.1),
    "hcv": ("Donor hepatitis C", 0.016, 0.0),
    "dcd": ("Donation after circulatory death", 0.02, -0.2),
    "multiorgan": ("Multi-organ retrieval", 0.732, -0.3),
    "split": ("Split graft", 0.01, -0.5),
}
_P_SOFT = (
    "age = age, bmi = bmi, previous_transplants = previous_transplants, dialysis = dialysis, "
    "abdominal_surgery = abdominal_surgery, albumin_g_dl = albumin_g_dl, location = location, "
    "meld = meld, life_support = life_support, encephalopathy = encephalopathy, "
    "portal_vein_thrombosis = portal_vein_thrombosis, ascites = ascites"
)
_GRAFT = "donor_age = donor_age, cold_ischaemia_h = cold_ischaemia_h"
_BEAT = {
    "MELD": "meld",
    "D-MELD": "d_meld(donor_age = donor_age, meld = meld)",
    "DRI": f"dri({_GRAFT}, cause_of_death = donor_cause_of_death, dcd = donor_dcd, "
    "split = donor_split, share = share, race = donor_race, height_cm = donor_height_cm)",
    "P-SOFT": f"p_soft({_P_SOFT})",
    "SOFT": f"soft({_P_SOFT}, {_GRAFT}, portal_bleed_48h = portal_bleed_48h, "
    "donor_cva = donor_cva, donor_creatinine_mg_dl = donor_creatinine_mg_dl, "
    "national_allocation = national_allocation)",
    "BAR": f"bar({_GRAFT}, age = age, meld = meld, retransplant = retransplant, "
    "life_support = life_support)",
}
# name: label, formula
_OF_THE_PAIR = {
    "d_meld": ("D-MELD", _BEAT["D-MELD"]),
    "size_ratio": (
        "Size ratio",
        "bsa_ratio(donor_height_cm = donor_height_cm, donor_weight_kg = donor_weight_kg, "
        "recipient_height_cm = height_cm, recipient_weight_kg = weight_kg)",
    ),
    "abo_identical": ("Identical blood groups", "donor_blood_group == blood_group"),
}
_FOR_FORMULAS = (
    *("height_cm", "weight_kg", "blood_group", "portal_vein_thrombosis", "previous_transplants"),
    *("donor_height_cm", "donor_weight_kg", "donor_blood_group", "donor_cva", "donor_race"),
    *("share", "national_allocation"),
)


def true_risk(pairs: pd.DataFrame) -> Floats:
    """Of graft loss by 90 days. An old liver does badly in a recipient with hepatitis C."""
    old = expit((pairs.donor_age - 58) / 4)
    return expit(
        -3.4
        + 0.4 * old
        + (0.5 + 2.2 * old) * (pairs.diagnosis == "HCV")
        + 0.07 * (pairs.meld - 17)
        + 0.16 * (pairs.cold_ischaemia_h - 7)
        + 1.0 * (pairs.retransplant == "yes")
        + 0.6 * (pairs.donor_hypotension == "yes")
    ).to_numpy()


def pairs_cohort(
    n: int = 1003, seed: int = 0, truth: Callable[[pd.DataFrame], Floats] = true_risk
) -> Simulated:
    """The table, each pair's true risk, and the settings of a study."""
    draw, sheet = Sampler(n, seed), DrawnTable()
    sheet.add("patient", "Patient", np.array([f"SIM-{i + 1:05}" for i in range(n)]))
    sheet.add("centre", "Centre", np.array(list("ABCDEFGHIJK"))[draw.rng.integers(CENTRES, size=n)])
    _recipients(draw, sheet)
    _donors(draw, sheet)
    same = draw.rng.random(n) < 0.93
    sheet.cells["donor_blood_group"] = np.where(same, sheet.cells["blood_group"], "O")
    risk = truth(pd.DataFrame(sheet.cells))
    early = np.ceil(HORIZON * draw.rng.random(n) ** 2)
    late = HORIZON + np.ceil(draw.rng.exponential(1 / (0.00008 + 0.0004 * risk)))
    lost = np.where(draw.rng.random(n) < risk, early, late)
    followed = np.minimum(draw.rng.integers(365, 2600, n), np.ceil(draw.rng.exponential(2e4, n)))
    followed = followed.clip(1, LONGEST)
    sheet.add("days", "Follow-up", np.minimum(lost, followed), unit="days")
    sheet.add("graft_lost", "Graft loss", lost <= followed)
    settings = {
        "title": "Graft loss within 3 months of liver transplant",
        "data": {
            "simulated": True,
            "patient": "patient",
            "centre": "centre",
            "drop": list(_FOR_FORMULAS),
        },
        "outcome": {
            "column": "graft_lost",
            "time": "days",
            "horizon": HORIZON,
            "label": "graft loss",
        },
        "use": {
            "population": "Simulated adults who receive a deceased donor's liver",
            "moment": "When the liver is offered",
        },
        "derived": {name: formula for name, (_, formula) in _OF_THE_PAIR.items()},
        "beat": dict(_BEAT),
        "columns": sheet.columns | {name: {"label": own[0]} for name, own in _OF_THE_PAIR.items()},
    }
    return pd.DataFrame(sheet.cells), risk, settings


def simulated_donors(n: int = 3, seed: int = 2) -> pd.DataFrame:
    draw, sheet = Sampler(n, seed), DrawnTable()
    sheet.add("donor", "Donor", np.array([f"SIM-D{i + 1}" for i in range(n)]))
    _donors(draw, sheet)
    return pd.DataFrame(sheet.cells).drop(columns="cold_ischaemia_h")


def simulated_waiting_list(n: int = 120, seed: int = 3) -> pd.DataFrame:
    """With inactive candidates, exception points, limits on donors and a few blanks."""
    draw, sheet = Sampler(n, seed), DrawnTable()
    sheet.add("candidate", "Candidate", np.array([f"SIM-C{i + 1:03}" for i in range(n)]))
    _recipients(draw, sheet)
    cells, rng = sheet.cells, draw.rng
    # The urgent are transplanted within days, so few are waiting at any time.
    cells["indication"][(cells["indication"] == "urgent") & (rng.random(n) < 0.9)] = "preferential"
    cells["status"] = np.where(rng.random(n) < 0.08, "inactive", "active")
    cells["exception_points"] = np.where((cells["hcc"] == "yes") & draw.flag(0.3), 22, np.nan)
    cells["max_donor_age"] = np.where(draw.flag(0.1), 65, np.nan)
    cells["accepts_dcd"] = np.where(draw.flag(0.8), "yes", "no")
    cells["cold_ischaemia_h"] = draw.skewed(5.5, 0.2, 1)
    cells["meld"] = draw.with_gaps(cells["meld"], 0.01)
    return pd.DataFrame(cells)


def _body(
    draw: Sampler, sheet: DrawnTable, whose: str, male: float, bmi: float, spread: float
) -> None:
    men, label = draw.flag(male), whose.replace("donor_", "Donor ") or "Recipient "
    height = draw.normal(161, 7, 0) + 12 * men
    index = draw.skewed(bmi, spread, 1)
    sheet.add(f"{whose}sex", f"{label}sex", np.where(men, "male", "female"))
    sheet.add(f"{whose}blood_group", f"{label}blood group", draw.graded(_GROUPS))
    sheet.add(f"{whose}height_cm", f"{label}height", height, unit="cm")
    sheet.add(f"{whose}weight_kg", f"{label}weight", (index * height**2 / 1e4).round(), unit="kg")
    sheet.add(f"{whose}bmi", f"{label}BMI", index, unit="kg/m²")


def _recipients(draw: Sampler, sheet: DrawnTable) -> None:
    sheet.add("age", "Recipient age", draw.normal(53.2, 10, 0).clip(18, 73), unit="years")
    _body(draw, sheet, "", 0.722, 26.4, 0.165)
    urgency = {"elective": 0.868, "preferential": 0.042, "urgent": 0.09}
    sheet.add("indication", "Indication", draw.graded(urgency, sick=0.6))
    sheet.add("diagnosis", "Main diagnosis", draw.graded(_DIAGNOSES))
    for name, (label, share, loading) in _RECIPIENT_FLAGS.items():
        sheet.add(name, label, draw.flag(share, sick=loading))
    again = (sheet.cells["retransplant"] == "yes").astype(float)
    sheet.add("previous_transplants", "Previous transplants", again)
    clot = {"no": 0.869, "partial": 0.102, "complete": 0.029}
    thrombosis = draw.graded(clot)
    sheet.add("portal_thrombosis", "Portal thrombosis", thrombosis, levels=list(clot))
    sheet.add("portal_vein_thrombosis", "Any portal thrombosis", thrombosis != "no")
    waited = draw.rng.gamma(0.85, 216, draw.n).round().clip(0, 1978)
    sheet.add("waiting_days", "Time on the list", waited, unit="days")
    sheet.add("meld_at_listing", "MELD at listing", draw.skewed(15.4, 0.39, 0, sick=0.85).clip(6))
    sheet.add("meld", "MELD", draw.skewed(16.2, 0.4, 0, sick=0.95).clip(6))
    sheet.add("albumin_g_dl", "Albumin", draw.normal(3.1, 0.55, 1, sick=-0.4), unit="g/dL")
    places = {"home": 0.8, "hospital": 0.13, "icu": 0.07}
    sheet.add("location", "Location", draw.graded(places, sick=0.7), levels=list(places))


def _donors(draw: Sampler, sheet: DrawnTable) -> None:
    age = draw.normal(54.3, 18, 0, old=0.95).clip(14, 86)
    sheet.add("donor_age", "Donor age", age, unit="years")
    _body(draw, sheet, "donor_", 0.583, 26.1, 0.15)
    sheet.add("donor_race", "Donor race", draw.graded({"white": 0.95, "other": 0.05}))
    cause = draw.graded({"trauma": 0.227, "anoxia": 0.006, "other": 0.092, "cva": 0.675}, old=0.5)
    sheet.add("donor_cause_of_death", "Donor's cause of death", cause)
    sheet.add("donor_cva", "Donor died of stroke", cause == "cva")
    for name, (label, share, loading) in _DONOR_FLAGS.items():
        sheet.add(f"donor_{name}", label, draw.flag(share, old=loading))
    for name, label, unit, values in (
        ("icu_days", "stay in intensive care", "days", draw.skewed(2.1, 1.0, 0)),
        ("creatinine_mg_dl", "creatinine", "mg/dL", draw.skewed(0.84, 0.5, 1)),
        ("sodium_mmol_l", "sodium", "mmol/L", draw.normal(148.2, 9.8, 0)),
        ("ast_u_l", "AST", "U/L", draw.skewed(33, 1.05, 0, injury=0.9)),
        ("alt_u_l", "ALT", "U/L", draw.skewed(28, 1.15, 0, injury=0.9)),
        ("bilirubin_mg_dl", "bilirubin", "mg/dL", draw.skewed(0.65, 0.57, 1)),
    ):
        sheet.add(f"donor_{name}", f"Donor {label}", values, unit=unit)
    solution = draw.graded({"Celsior": 0.29, "Wisconsin": 0.71})
    sheet.add("donor_solution", "Preservation solution", solution)
    reach = draw.graded({"local": 0.5, "regional": 0.3, "national": 0.2}, far=0.9)
    sheet.add("share", "Share", reach)
    sheet.add("national_allocation", "National allocation", reach == "national")
    sheet.add("cold_ischaemia_h", "Cold ischaemia", draw.skewed(5.5, 0.35, 1, far=0.5), unit="h")
