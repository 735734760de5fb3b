"""Recipients of living-donor livers, mostly children, shaped like the cohort of Wakiya et al.
(2025). The values and the true risk are invented."""

import numpy as np
from scipy.special import expit

from graftwise._types import Floats
from graftwise.study.simulated.draw import DrawnTable, Sampler, Simulated

MASSIVE = 80  # mL/kg, as in the outcome of bleeding.toml
# An ordinary child's growth, of which these patients fall a little short.
_AGES = (0, 0.5, 1, 2, 6, 12, 18)
_HEIGHTS, _MASS_INDICES = (50, 64, 72, 84, 112, 146, 163), (13, 16, 16.5, 16, 15.5, 18, 21.5)


def bleeding_cohort(n: int = 290, seed: int = 0) -> Simulated:
    """The table, each patient's true risk of massive bleeding, and the settings of a study."""
    draw, sheet = Sampler(n, seed), DrawnTable("bleeding")
    sheet.add("patient_id", "Patient", np.array([f"SIM-{i + 1:04}" for i in range(n)]))
    _background(draw, sheet)
    for name, test in sheet.facts.tests.items():
        sheet.add(name, test.label, draw.test(test), unit=test.unit)
    cells = sheet.cells
    cells["direct_bilirubin"] = np.minimum(cells["direct_bilirubin"], cells["bilirubin"])
    cells["lymphocytes"] = np.minimum(cells["lymphocytes"], (0.7 * cells["wbc"]).round(1))
    cells["neutrophils"] = np.minimum(cells["neutrophils"], cells["wbc"] - cells["lymphocytes"])
    cells["neutrophils"] = cells["neutrophils"].round(1)
    log_odds = _true_log_odds(sheet)
    _course(draw, sheet, log_odds)
    return sheet.finished(expit(log_odds))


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
    sheet.add_flags("history", draw)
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


def _true_log_odds(sheet: DrawnTable) -> Floats:
    def against_median(name: str) -> Floats:
        """In standard deviations of the logarithm."""
        test = sheet.facts.tests[name]
        return np.log(sheet.cells[name] / test.centre) / test.spread

    return (
        0.51
        + 0.7 * against_median("d_dimer")
        - 0.65 * against_median("antithrombin")
        + 0.55 * against_median("ferritin")
        + 0.5 * against_median("bile_acids")
        - 0.45 * against_median("platelets")
        - 0.2 * against_median("albumin")
        - 0.9 * (sheet.cells["graft_type"] == "left lateral")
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
