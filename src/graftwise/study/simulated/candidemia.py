"""Episodes of bloodstream infection, shaped like Table 1 of Giacobbe et al. (2023).

The true risk of candidaemia is invented.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from graftwise.study.simulated.draw import DrawnTable, Sampler, Simulated

# name: label, unit, median, spread of the logarithm, decimals, share blank, loadings on traits
_TESTS: dict[str, tuple[str, str | None, float, float, int, float, dict[str, float]]] = {
    "wbc": ("White cells", "10^9/L", 9.3, 0.65, 2, 0.01, {"white": 0.95}),
    "neutrophils": ("Neutrophils", "10^9/L", 7.0, 0.7, 2, 0.08, {"white": 0.95}),
    "lymphocytes": ("Lymphocytes", "10^9/L", 0.76, 0.75, 2, 0.08, {"white": 0.4}),
    "monocytes": ("Monocytes", "10^9/L", 0.44, 0.8, 2, 0.08, {"white": 0.55}),
    "eosinophils": ("Eosinophils", "10^9/L", 0.04, 1.2, 2, 0.08, {"acute": -0.5}),
    "basophils": ("Basophils", "10^9/L", 0.02, 0.9, 2, 0.08, {"white": 0.35}),
    "haemoglobin": ("Haemoglobin", "g/L", 99, 0.2, 0, 0.01, {"red": 0.97}),
    "haematocrit": ("Haematocrit", "%", 30.2, 0.19, 1, 0.01, {"red": 0.97}),
    "red_cells": ("Red cells", "10^12/L", 3.4, 0.2, 1, 0.01, {"red": 0.9}),
    "platelets": ("Platelets", "10^9/L", 172, 0.7, 0, 0.01, {"white": 0.4, "acute": -0.3}),
    "aptt": ("aPTT", "s", 34, 0.22, 1, 0.2, {"clotting": 0.55}),
    "inr": ("INR", None, 1.18, 0.17, 2, 0.18, {"clotting": 0.95}),
    "prothrombin": ("Prothrombin activity", "%", 78, 0.22, 0, 0.18, {"clotting": -0.95}),
    "uric_acid": ("Uric acid", "mg/dL", 4.1, 0.55, 2, 0.42, {"kidney": 0.55}),
    "urea": ("Urea", "mg/dL", 52, 0.68, 0, 0.25, {"kidney": 0.8, "frail": 0.2}),
    "creatinine": ("Creatinine", "mg/dL", 1.05, 0.6, 1, 0.03, {"kidney": 0.85}),
    "alp": ("Alkaline phosphatase", "U/L", 102, 0.62, 0, 0.35, {"bile": 0.8}),
    "ggt": ("GGT", "U/L", 66, 1.15, 0, 0.3, {"bile": 0.8}),
    "alt": ("ALT", "U/L", 27, 0.88, 0, 0.12, {"liver": 0.85, "bile": 0.25}),
    "ast": ("AST", "U/L", 25, 0.8, 0, 0.2, {"liver": 0.85, "bile": 0.25}),
    "bilirubin": ("Bilirubin", "mg/dL", 0.7, 0.78, 2, 0.14, {"liver": 0.3, "bile": 0.4}),
    "ldh": ("LDH", "U/L", 233, 0.42, 0, 0.4, {"liver": 0.45}),
    "glucose": ("Glucose", "mg/dL", 120, 0.32, 0, 0.3, {"acute": 0.2}),
    "albumin": ("Albumin", "g/L", 27, 0.26, 1, 0.44, {"frail": -0.7, "red": 0.3}),
    "protein": ("Total protein", "g/L", 62, 0.15, 1, 0.4, {"frail": -0.6}),
    "crp": ("C-reactive protein", "mg/L", 92, 0.8, 1, 0.15, {"acute": 0.6}),
    "lactate": ("Lactate", "mmol/L", 1.6, 0.55, 1, 0.85, {"acute": 0.5}),
    "triglycerides": ("Triglycerides", "mg/dL", 130, 0.5, 0, 0.7, {}),
}
EPISODES = 1.25  # for each patient, on average


def candidemia_cohort(n: int = 12_483, seed: int = 0) -> Simulated:
    """The table, each episode's true risk without the markers, and the settings of a study."""
    draw, sheet = Sampler(n, seed), DrawnTable()
    who = np.sort(draw.rng.integers(2 * n, size=n) * round(n / EPISODES) // n)
    _, first, same = np.unique(who, return_index=True, return_inverse=True)
    sheet.add("patient", "Patient", np.array([f"SIM-{i + 1:05}" for i in same]))
    sheet.add("age", "Age", draw.normal(69, 14, 0).clip(18, 99)[first][same], unit="years")
    sheet.add("sex", "Sex", draw.graded({"female": 0.41, "male": 0.59})[first][same])
    colonised = draw.flag(0.22, frail=0.4)
    cultured = np.where(draw.rng.random(n) < 0.57, np.where(colonised, "yes", "no"), "")
    sheet.add("colonisation", "Candida colonisation", cultured)
    true = {}
    for name, (label, unit, median, spread, digits, blank, loadings) in _TESTS.items():
        values = draw.skewed(median, spread, digits, **loadings)
        true[name] = np.log(values / median) / spread
        sheet.add(name, label, draw.with_gaps(values, blank), unit=unit)
    risk = expit(
        -2.47
        + 0.95 * colonised
        + 0.45 * true["eosinophils"]
        + 0.3 * true["platelets"]
        - 0.3 * np.abs(true["neutrophils"])
        - 0.3 * np.maximum(true["haemoglobin"], -0.5)
        + 0.25 * (true["urea"] - true["uric_acid"])
        + 0.2 * (true["alp"] - true["albumin"] + true["inr"])
    )
    candida = draw.rng.random(n) < risk
    suspected = draw.rng.random(n) < 0.06 + 0.4 * risk
    glucan = draw.skewed(30, 1.0, 0) * np.where(candida, 4, 1)
    procalcitonin = draw.skewed(2, 1.5, 2, acute=0.4) / np.where(candida, 2, 1)
    for name, label, unit, values, share in (
        ("bdg", "β-D-glucan", "pg/mL", glucan, 0.01),
        ("pct", "Procalcitonin", "ng/mL", procalcitonin, 0.19),
    ):
        ordered = suspected | (draw.rng.random(n) < share)
        sheet.add(name, label, np.where(ordered, values.round(2), np.nan), unit=unit)
    sheet.add("candidemia", "Candidaemia", candida)
    settings = {
        "title": "Candidaemia or bacteraemia",
        "data": {"simulated": True, "patient": "patient", "markers": ["bdg", "pct"]},
        "outcome": {"column": "candidemia", "label": "candidaemia"},
        "use": {
            "population": "Simulated adults with a bloodstream infection",
            "moment": "When the blood culture is taken",
            "horizon": "That culture's result",
        },
        "columns": sheet.columns,
    }
    return pd.DataFrame(sheet.cells), risk, settings
