"""Recipients of living-donor livers, mostly children, shaped like the cohort of Wakiya et al.
(2025). The values and the true risk are invented."""

import numpy as np
import pandas as pd
from scipy.special import expit

from graftwise._types import Floats
from graftwise.study.simulated.draw import DrawnTable, Sampler, Simulated

MASSIVE = 80  # mL/kg

# name: label, unit, median, spread of the logarithm, decimals, loadings on shared traits
_LABORATORY: dict[str, tuple[str, str | None, float, float, int, dict[str, float]]] = {
    "wbc": ("White cells", "10^9/L", 7.0, 0.5, 1, {"white": 0.85, "inflamed": 0.4}),
    "neutrophils": ("Neutrophils", "10^9/L", 2.9, 0.55, 1, {"white": 0.75, "inflamed": 0.55}),
    "lymphocytes": ("Lymphocytes", "10^9/L", 2.4, 0.55, 1, {"white": 0.8, "age": -0.35}),
    "red_cells": ("Red cells", "10^12/L", 3.6, 0.16, 2, {"red": 0.8, "failing": -0.35}),
    "haemoglobin": ("Haemoglobin", "g/dL", 10.2, 0.16, 1, {"red": 0.88, "failing": -0.4}),
    "haematocrit": ("Haematocrit", "%", 31, 0.15, 1, {"red": 0.88, "failing": -0.4}),
    "mcv": ("Mean cell volume", "fL", 87, 0.08, 0, {"failing": 0.3, "iron": 0.3}),
    "rdw": ("Red cell distribution width", "%", 16, 0.14, 1, {"failing": 0.3, "red": -0.3}),
    "platelets": ("Platelets", "10^9/L", 135, 0.5, 0, {"portal": -0.55, "failing": -0.2}),
    "protein": ("Total protein", "g/dL", 6.2, 0.13, 1, {"failing": -0.3, "fed": 0.45}),
    "albumin": ("Albumin", "g/dL", 3.2, 0.17, 1, {"failing": -0.45, "fed": 0.45}),
    "prealbumin": ("Prealbumin", "mg/dL", 9, 0.45, 1, {"failing": -0.55, "fed": 0.45}),
    "bilirubin": ("Bilirubin", "mg/dL", 6, 0.9, 1, {"jaundice": 0.8, "failing": 0.55}),
    "direct_bilirubin": (
        "Direct bilirubin", "mg/dL", 3.4, 0.95, 1, {"jaundice": 0.8, "failing": 0.55},
    ),
    "bile_acids": ("Total bile acids", "µmol/L", 130, 0.6, 0, {"jaundice": 0.4, "failing": 0.3}),
    "ast": ("AST", "U/L", 130, 0.75, 0, {"injury": 0.8, "jaundice": 0.35}),
    "alt": ("ALT", "U/L", 80, 0.8, 0, {"injury": 0.85, "jaundice": 0.2}),
    "ldh": ("Lactate dehydrogenase", "U/L", 280, 0.35, 0, {"injury": 0.5, "failing": 0.25}),
    "alp": ("Alkaline phosphatase", "U/L", 480, 0.6, 0, {"jaundice": 0.4, "age": -0.4}),
    "ggt": ("GGT", "U/L", 110, 0.9, 0, {"jaundice": 0.35, "injury": 0.3}),
    "cholinesterase": ("Cholinesterase", "U/L", 150, 0.45, 0, {"failing": -0.7, "fed": 0.3}),
    "ammonia": ("Ammonia", "µmol/L", 62, 0.42, 0, {"failing": 0.35, "portal": 0.3}),
    "amylase": ("Amylase", "U/L", 32, 0.7, 0, {"age": 0.6}),
    "creatine_kinase": ("Creatine kinase", "U/L", 70, 0.6, 0, {"fed": 0.25}),
    "bun": ("Urea nitrogen", "mg/dL", 9, 0.45, 1, {"kidney": 0.7, "age": 0.25}),
    "creatinine": ("Creatinine", "mg/dL", 0.25, 0.5, 2, {"kidney": 0.5, "age": 0.75}),
    "cystatin_c": ("Cystatin C", "mg/L", 1.05, 0.25, 2, {"kidney": 0.7, "failing": 0.25}),
    "uric_acid": ("Uric acid", "mg/dL", 3.2, 0.35, 1, {"kidney": 0.5, "age": 0.3}),
    "sodium": ("Sodium", "mmol/L", 137, 0.025, 0, {"salt": 0.75, "failing": -0.35}),
    "potassium": ("Potassium", "mmol/L", 4.2, 0.12, 1, {"kidney": 0.3}),
    "chloride": ("Chloride", "mmol/L", 105, 0.035, 0, {"salt": 0.8}),
    "calcium": ("Calcium", "mg/dL", 9.0, 0.07, 1, {"fed": 0.5, "failing": -0.35}),
    "phosphate": ("Phosphate", "mg/dL", 4.2, 0.22, 1, {"age": -0.4, "failing": -0.25}),
    "magnesium": ("Magnesium", "mg/dL", 2.0, 0.12, 1, {}),
    "glucose": ("Glucose", "mg/dL", 92, 0.2, 0, {}),
    "cholesterol": ("Cholesterol", "mg/dL", 160, 0.45, 0, {"failing": -0.4, "jaundice": 0.4}),
    "triglycerides": ("Triglycerides", "mg/dL", 105, 0.5, 0, {"jaundice": 0.4}),
    "crp": ("C-reactive protein", "mg/dL", 0.5, 1.0, 2, {"inflamed": 0.7, "failing": 0.3}),
    "procalcitonin": ("Procalcitonin", "ng/mL", 0.3, 0.8, 2, {"inflamed": 0.65}),
    "iron": ("Iron", "µg/dL", 65, 0.55, 0, {"iron": 0.7}),
    "ferritin": ("Ferritin", "ng/mL", 110, 0.8, 0, {"iron": 0.5, "inflamed": 0.3}),
    "zinc": ("Zinc", "µg/dL", 52, 0.3, 0, {"fed": 0.45, "failing": -0.4}),
    "hyaluronate": ("Hyaluronic acid", "ng/mL", 320, 0.9, 0, {"failing": 0.5, "portal": 0.4}),
    "collagen": ("Type IV collagen 7S", "ng/mL", 13, 0.45, 1, {"failing": 0.45, "portal": 0.4}),
    "inr": ("INR", None, 1.35, 0.22, 2, {"failing": 0.75, "clotting": -0.62}),
    "pt_activity": ("Prothrombin activity", "%", 60, 0.3, 0, {"failing": -0.75, "clotting": 0.62}),
    "aptt": ("APTT", "s", 41, 0.22, 1, {"failing": 0.55, "clotting": -0.45}),
    "fibrinogen": ("Fibrinogen", "mg/dL", 190, 0.38, 0, {"failing": -0.45, "inflamed": 0.25}),
    "antithrombin": ("Antithrombin III", "%", 62, 0.35, 0, {"failing": -0.72}),
    "protein_c": ("Protein C", "%", 45, 0.45, 0, {"failing": -0.8, "clotting": 0.2}),
    "protein_s": ("Protein S", "%", 68, 0.28, 0, {"failing": -0.5}),
    "plasminogen": ("Plasminogen", "%", 60, 0.33, 0, {"failing": -0.75, "lysis": -0.2}),
    "antiplasmin": ("Alpha-2 antiplasmin", "%", 74, 0.26, 0, {"failing": -0.75, "lysis": -0.3}),
    "d_dimer": ("D-dimer", "mg/L", 1.9, 0.7, 1, {"failing": 0.4, "lysis": 0.65}),
    "fdp": ("Fibrin degradation products", "mg/L", 5, 0.7, 1, {"failing": 0.35, "lysis": 0.65}),
}  # fmt: skip
_HISTORY = {
    "abo_incompatible": ("ABO-incompatible graft", 0.19, {}),
    "ascites": ("Ascites", 0.4, {"failing": 0.45, "portal": 0.4}),
    "varices": ("Oesophageal varices", 0.35, {"portal": 0.65}),
    "encephalopathy": ("Hepatic encephalopathy", 0.1, {"failing": 0.55}),
    "cholangitis": ("Cholangitis in the past year", 0.25, {"atresia": 0.5, "inflamed": 0.3}),
    "portal_thrombosis": ("Portal vein thrombosis", 0.025, {"portal": 0.4}),
    "peritonitis": ("Spontaneous peritonitis", 0.02, {"inflamed": 0.4}),
}
# An ordinary child's growth, of which these patients fall a little short.
_AGES = (0, 0.5, 1, 2, 6, 12, 18)
_HEIGHTS, _MASS_INDICES = (50, 64, 72, 84, 112, 146, 163), (13, 16, 16.5, 16, 15.5, 18, 21.5)


def bleeding_cohort(n: int = 290, seed: int = 0) -> Simulated:
    """The table, each patient's true risk of massive bleeding, and the settings of a study."""
    draw, sheet = Sampler(n, seed), DrawnTable()
    sheet.add("patient_id", "Patient", np.array([f"SIM-{i + 1:04}" for i in range(n)]))
    _background(draw, sheet)
    for name, (label, unit, median, spread, digits, shared) in _LABORATORY.items():
        sheet.add(name, label, draw.skewed(median, spread, digits, **shared), unit=unit)
    cells = sheet.cells
    cells["direct_bilirubin"] = np.minimum(cells["direct_bilirubin"], cells["bilirubin"])
    cells["lymphocytes"] = np.minimum(cells["lymphocytes"], (0.7 * cells["wbc"]).round(1))
    cells["neutrophils"] = np.minimum(cells["neutrophils"], cells["wbc"] - cells["lymphocytes"])
    cells["neutrophils"] = cells["neutrophils"].round(1)
    log_odds = _true_log_odds(cells)
    _course(draw, sheet, log_odds)
    settings = {
        "title": "Massive bleeding during living-donor liver transplant",
        "data": {"simulated": True, "patient": "patient_id"},
        "outcome": {
            "expression": f"blood_loss / weight >= {MASSIVE}",
            "label": f"blood loss of {MASSIVE} mL/kg or more",
        },
        "follow_up": {
            "time": "graft_years",
            "event": 'graft_lost == "yes"',
            "time_unit": "years",
            "label": "graft loss",
        },
        "use": {
            "population": "Simulated recipients of a living donor's liver, mostly children",
            "moment": "Just before surgery",
            "horizon": "The operation",
        },
        "columns": sheet.columns,
    }
    return pd.DataFrame(cells), expit(log_odds), settings


def _background(draw: Sampler, sheet: DrawnTable) -> None:
    scores, years = (-3, -1.5, 0, 0.6, 1.3, 3), (0.1, 0.5, 1.4, 6, 18, 62)
    age = np.exp(np.interp(draw.score(age=0.98), scores, np.log(years))).round(1)
    sheet.add("age", "Age", age, unit="years")
    groups = ["under 6", "6 to 17", "18 or over"]
    sheet.add("age_group", "Age group", np.array(groups)[np.digitize(age, [6, 18])], levels=groups)
    sheet.add("sex", "Sex", draw.graded({"female": 0.58, "male": 0.42}))
    height = (np.interp(age, _AGES, _HEIGHTS) * draw.skewed(1, 0.045, 3, fed=0.3)).round(1)
    index = np.interp(age, _AGES, _MASS_INDICES) * draw.skewed(1, 0.1, 3, fed=0.4)
    weight = (index * (height / 100) ** 2).round(1)
    # Infants beside adults would be taken for inches beside centimetres.
    sheet.add("height", "Height", height, unit="cm")
    sheet.add("weight", "Weight", weight, unit="kg", known_at_prediction=True)
    causes = {"other": 0.2, "acute liver failure": 0.07, "graft failure": 0.06}
    cause = draw.graded(causes | {"biliary atresia": 0.67}, atresia=0.85, age=-0.35)
    sheet.add("aetiology", "Aetiology", cause)
    operated = np.isin(cause, ["biliary atresia", "graft failure"]) | draw.flag(0.15)
    sheet.add("abdominal_surgery", "Earlier abdominal surgery", operated)
    for name, (label, share, loadings) in _HISTORY.items():
        sheet.add(name, label, draw.flag(share, **loadings))
    desensitised = (sheet.cells["abo_incompatible"] == "yes") & (age >= 1)
    sheet.add("rituximab", "Rituximab desensitisation", desensitised)
    grafts = ["monosegment", "reduced left lateral", "left lateral", "left liver"]
    grafts += ["right posterior", "right liver"]
    size = np.digitize(weight * draw.skewed(1, 0.15, 3), [4.8, 6, 21, 54, 58])
    sheet.add("graft_type", "Graft", np.array(grafts)[size])
    grams = np.array([125, 170, 235, 370, 470, 640])[size] * draw.skewed(1, 0.14, 3)
    sheet.add(
        "graft_ratio", "Expected graft-to-body weight", (grams / weight / 10).round(2), unit="%"
    )
    donor = draw.normal(36, 7, 0, age=0.5).clip(20, 65)
    sheet.add("donor_age", "Donor's age", donor, unit="years")


def _true_log_odds(cells: dict[str, np.ndarray]) -> Floats:
    def against_median(name: str) -> Floats:
        """In standard deviations of the logarithm."""
        _, _, median, spread, *_ = _LABORATORY[name]
        return np.log(cells[name] / median) / spread

    return (
        0.51
        + 0.7 * against_median("d_dimer")
        - 0.65 * against_median("antithrombin")
        + 0.55 * against_median("ferritin")
        + 0.5 * against_median("bile_acids")
        - 0.45 * against_median("platelets")
        - 0.2 * against_median("albumin")
        - 0.9 * (cells["graft_type"] == "left lateral")
    )


def _course(draw: Sampler, sheet: DrawnTable, log_odds: Floats) -> None:
    """With logistic noise, the loss passes the limit with just the true risk."""
    excess = (log_odds + draw.rng.logistic(size=draw.n)).clip(-7, 6)
    loss = MASSIVE * sheet.cells["weight"] * np.exp(0.36 * excess)
    whole = np.where(excess > 0, np.ceil(loss), np.floor(loss))  # on the same side of the limit
    sheet.add("blood_loss", "Blood loss", whole, unit="mL")
    # Grafts are mostly lost early, and more often after heavy bleeding.
    lost = (draw.rng.exponential(size=draw.n) / (0.045 * np.exp(0.25 * excess))) ** 2.5
    watched = draw.rng.uniform(0.3, 16, draw.n)
    years = np.maximum(np.minimum(lost, watched).round(2), 0.01)
    sheet.add("graft_years", "Time to graft loss or last contact", years, unit="years")
    sheet.add("graft_lost", "Graft lost", lost <= watched)
