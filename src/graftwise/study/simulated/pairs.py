"""Liver donors and recipients, shaped like Table 1 of Briceño et al. (2014).

What the six published scores need beyond that table is invented, and so is the true risk.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from graftwise._types import Floats
from graftwise.study.simulated.draw import DrawnTable, Sampler, Simulated

CENTRES, HORIZON, LONGEST = 11, 90, 1826  # the horizon is also that of the study in pairs.toml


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
    draw, sheet = Sampler(n, seed), DrawnTable("pairs")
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
    return sheet.finished(risk)


def simulated_donors(n: int = 3, seed: int = 2) -> pd.DataFrame:
    draw, sheet = Sampler(n, seed), DrawnTable("pairs")
    sheet.add("donor", "Donor", np.array([f"SIM-D{i + 1}" for i in range(n)]))
    _donors(draw, sheet)
    return pd.DataFrame(sheet.cells).drop(columns="cold_ischaemia_h")


def simulated_waiting_list(n: int = 120, seed: int = 3) -> pd.DataFrame:
    """With inactive candidates, exception points, limits on donors and a few blanks."""
    draw, sheet = Sampler(n, seed), DrawnTable("pairs")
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
    group = draw.graded(sheet.facts.shares["blood_group"])
    sheet.add(f"{whose}blood_group", f"{label}blood group", group)
    sheet.add(f"{whose}height_cm", f"{label}height", height, unit="cm")
    sheet.add(f"{whose}weight_kg", f"{label}weight", (index * height**2 / 1e4).round(), unit="kg")
    sheet.add(f"{whose}bmi", f"{label}BMI", index, unit="kg/m²")


def _recipients(draw: Sampler, sheet: DrawnTable) -> None:
    sheet.add("age", "Recipient age", draw.normal(53.2, 10, 0).clip(18, 73), unit="years")
    _body(draw, sheet, "", 0.722, 26.4, 0.165)
    urgency = {"elective": 0.868, "preferential": 0.042, "urgent": 0.09}
    sheet.add("indication", "Indication", draw.graded(urgency, sick=0.6))
    sheet.add("diagnosis", "Main diagnosis", draw.graded(sheet.facts.shares["diagnosis"]))
    sheet.add_flags("recipient", draw)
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
    sheet.add_flags("donor", draw)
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
