"""Liver-transplant recipients, shaped like the tables of "Intuitive Risk Equation for
Post-Transplant Bloodstream Infection Prediction". The true risk is invented."""

import numpy as np
from scipy.special import expit

from graftwise._types import Floats
from graftwise.study.simulated.draw import DrawnTable, Sampler, Simulated

_PART_OF = {"neutrophils": "wbc", "direct_bilirubin": "bilirubin"}
_MOMENTS = {"adm": "on admission", "preop": "before surgery"}


def transplant_cohort(n: int = 245, seed: int = 0) -> Simulated:
    """The table, each patient's true risk of infection, and the settings of a study on it."""
    draw, sheet = Sampler(n, seed), DrawnTable("transplant")
    sheet.add("patient_id", "Patient", np.array([f"SIM-{i + 1:04}" for i in range(n)]))
    _background(draw, sheet)
    _laboratory(draw, sheet)
    _serology(draw, sheet)
    _surgery(draw, sheet)
    risk = _true_risk(sheet.cells)
    luck = draw.rng.random(n)
    sheet.add("bsi", "Bloodstream infection", luck < risk)
    # Most infections come in the first weeks, and sooner for those at higher risk.
    days = np.where(luck < risk, np.ceil(365 * (np.log1p(-luck) / np.log1p(-risk)) ** 3), 365)
    sheet.add("days", "Days to infection or to the end of follow-up", days)
    gaps = {"weight": 0.17, "height": 0.12, "ammonia_adm": 0.1, "ammonia_preop": 0.06}
    for name, share in (gaps | {"crp_adm": 0.03, "crp_preop": 0.04, "alp_preop": 0.02}).items():
        sheet.cells[name] = draw.with_gaps(sheet.cells[name], share)
    organisms = draw.graded(sheet.facts.shares["organisms"])
    sheet.add("organisms", "Organism", np.where(luck < risk, organisms, ""))
    return sheet.finished(risk)


def _background(draw: Sampler, sheet: DrawnTable) -> None:
    sheet.add("age", "Age", draw.normal(54.5, 10.3, 0).clip(18, 78), unit="years")
    sheet.add("sex", "Sex", draw.graded({"female": 0.28, "male": 0.72}, build=0.8))
    sheet.add("weight", "Weight", draw.normal(66, 11.5, 1, build=0.6), unit="kg")
    sheet.add("height", "Height", draw.normal(166, 8, 0, build=0.85), unit="cm")
    causes = {"hepatitis C": 0.06, "autoimmune": 0.06, "other": 0.12, "alcohol": 0.44}
    sheet.add(
        "cause", "Cause of liver disease", draw.graded(causes | {"hepatitis B": 0.32}, hbv=0.95)
    )
    sheet.add_flags("history", draw)
    for at, when in _MOMENTS.items():
        late, levels = at == "preop", sheet.facts.shares[f"consciousness_{at}"]
        consciousness = draw.graded(levels, liver=0.55, critical=0.6)
        sheet.add(f"consciousness_{at}", f"Consciousness {when}", consciousness, levels=[*levels])
        ward = draw.graded({"general": 0.61, "ICU": 0.39}, liver=0.6, critical=0.6)
        sheet.add(f"ward_{at}", f"Ward {when}", ward)
        ventilated = draw.flag(0.16 if late else 0.03, liver=0.45, critical=0.75)
        sheet.add(f"ventilation_{at}", f"Ventilation {when}", ventilated)
        filtered = draw.flag(0.38 if late else 0.07, liver=0.5, kidney=0.55, critical=0.4)
        sheet.add(f"crrt_{at}", f"Renal replacement {when}", filtered)


def _laboratory(draw: Sampler, sheet: DrawnTable) -> None:
    for at, when in _MOMENTS.items():
        for name, test in sheet.facts.tests.items():
            trait = _PART_OF.get(name, name)  # its own, which ties the two samples
            loading = (0.7 * (1 - sum(w * w for w in test.traits.values()))) ** 0.5
            values = draw.test(test, **{trait: loading})
            if name in _PART_OF:
                values = np.minimum(values, sheet.cells[f"{trait}_{at}"])
            sheet.add(f"{name}_{at}", f"{test.label} {when}", values, unit=test.unit)


def _serology(draw: Sampler, sheet: DrawnTable) -> None:
    """Typed as that paper's laboratory reports it."""
    titres = {
        "cmv_igg": ("CMV IgG", 62, 0.6, 0.96),
        "cmv_pcr": ("CMV PCR", 150, 1.0, 0.06),
        "ebna_igg": ("EBV anti-EBNA IgG", 5, 0.7, 0.85),
        "ebna_igm": ("EBV anti-EBNA IgM", 9, 0.9, 0.25),
        "vca_igg": ("EBV VCA IgG", 3.5, 0.5, 0.95),
        "vca_igm": ("EBV VCA IgM", 2, 0.5, 0.08),
        "cmv_igm": ("CMV IgM", 1.5, 0.4, 0.05),
        "hbv_pcr": ("HBV DNA", 900, 1.6, 0.15),
        "anti_hbs": ("Anti-HBs", 90, 1.2, 0.5),
    }
    for name, (label, median, spread, positive) in titres.items():
        number, found = draw.skewed(median, spread, 1), draw.flag(positive)
        negative = draw.graded({"Negative (0.1)": 0.6, "Gray Negative (0.8)": 0.1, "ND": 0.3})
        text = np.where(found, [f"Positive ({value})" for value in number], negative)
        sheet.add(name, label, text, negative_as_zero=True)
    sheet.add("hbs_ag", "HBs antigen", draw.graded({"Negative": 0.68, "Positive": 0.32}, hbv=0.97))
    for name, label, positive in (("anti_hbe", "Anti-HBe", 0.23), ("anti_hbc", "Anti-HBc", 0.52)):
        classes = {"Negative": 0.96 - positive, "Negative Gray": 0.02, "Positive Gray": 0.02}
        sheet.add(name, label, draw.graded(classes | {"Positive": positive}, hbv=0.8))
    sheet.add("hcv_ab", "HCV antibody", draw.graded({"Positive": 0.05, "Negative": 0.95}, hbv=0.9))


def _surgery(draw: Sampler, sheet: DrawnTable) -> None:
    sheet.add("donor_type", "Donor", draw.graded({"living": 0.49, "deceased": 0.51}, liver=0.7))
    for name, label, median in (
        ("rbc", "Red cells", 8),
        ("ffp", "Plasma", 8),
        ("plt", "Platelets", 2),
    ):
        units = draw.skewed(median, 0.65, 0, liver=0.35, bleeding=0.85 if median > 2 else 0.5) - 1
        sheet.add(f"{name}_units", f"{label} transfused", units, unit="units")
    lowest = draw.normal(34.5, 0.9, 1, bleeding=-0.3)
    sheet.add("temperature_min", "Lowest temperature in theatre", lowest, unit="°C")
    highest = (lowest + draw.skewed(1.7, 0.3, 1)).round(1)
    sheet.add("temperature_max", "Highest temperature in theatre", highest, unit="°C")


def _true_risk(cells: dict[str, np.ndarray]) -> Floats:
    return expit(
        -1.35
        + 0.9 * (cells["crrt_preop"] == "yes")
        + 0.7 * (cells["consciousness_preop"] != "alert")
        - 1.0 * np.log(cells["lymphocytes_adm"] / 0.85)
        + 0.35 * np.log(cells["bilirubin_preop"] / 8.5)
        + 0.7 * np.log((cells["rbc_units"] + 1) / 8)
        - 0.06 * (cells["sodium_adm"] - 135)
    )
