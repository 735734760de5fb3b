"""Episodes of bloodstream infection, shaped like Table 1 of Giacobbe et al. (2023).

The true risk of candidaemia is invented.
"""

import numpy as np
from scipy.special import expit

from graftwise.study.simulated.draw import DrawnTable, Sampler, Simulated

EPISODES = 1.25  # for each patient, on average


def candidemia_cohort(n: int = 12_483, seed: int = 0) -> Simulated:
    """The table, each episode's true risk without the markers, and the settings of a study."""
    draw, sheet = Sampler(n, seed), DrawnTable("candidemia")
    who = np.sort(draw.rng.integers(2 * n, size=n) * round(n / EPISODES) // n)
    _, first, same = np.unique(who, return_index=True, return_inverse=True)
    sheet.add("patient", "Patient", np.array([f"SIM-{i + 1:05}" for i in same]))
    sheet.add("age", "Age", draw.normal(69, 14, 0).clip(18, 99)[first][same], unit="years")
    sheet.add("sex", "Sex", draw.graded({"female": 0.41, "male": 0.59})[first][same])
    colonised = draw.flag(0.22, frail=0.4)
    cultured = np.where(draw.rng.random(n) < 0.57, np.where(colonised, "yes", "no"), "")
    sheet.add("colonisation", "Candida colonisation", cultured)
    true = {}
    for name, test in sheet.facts.tests.items():
        values = draw.test(test)
        true[name] = np.log(values / test.centre) / test.spread
        sheet.add(name, test.label, draw.with_gaps(values, test.blank), unit=test.unit)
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
    return sheet.finished(risk)
