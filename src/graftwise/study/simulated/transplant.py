"""Liver-transplant recipients, shaped like the tables of "Intuitive Risk Equation for
Post-Transplant Bloodstream Infection Prediction". The true risk is invented."""

import numpy as np
import pandas as pd
from scipy.special import expit

from graftwise._types import Floats
from graftwise.study.simulated.draw import DrawnTable, Sampler, Simulated

# name: label, unit, median, spread of the logarithm, decimals, loadings on shared traits
_LABORATORY: dict[str, tuple[str, str | None, float, float, int, dict[str, float]]] = {
    "wbc": ("White cells", "10^9/L", 6.5, 0.65, 1, {"inflamed": 0.6, "liver": 0.3}),
    "neutrophils": ("Neutrophils", "10^9/L", 4.6, 0.75, 1, {"inflamed": 0.6, "liver": 0.35}),
    "lymphocytes": ("Lymphocytes", "10^9/L", 0.85, 0.55, 2, {"inflamed": -0.2, "liver": -0.2}),
    "platelets": ("Platelets", "10^9/L", 70, 0.6, 0, {"liver": -0.35}),
    "crp": ("C-reactive protein", "mg/dL", 1.8, 0.85, 2, {"inflamed": 0.65}),
    "bilirubin": ("Bilirubin", "mg/dL", 8.5, 0.9, 1, {"liver": 0.8}),
    "direct_bilirubin": ("Direct bilirubin", "mg/dL", 3.6, 0.9, 1, {"liver": 0.8}),
    "ast": ("AST", "U/L", 75, 0.95, 0, {"liver": 0.3, "injury": 0.7}),
    "alt": ("ALT", "U/L", 40, 1.1, 0, {"liver": 0.15, "injury": 0.75}),
    "alp": ("Alkaline phosphatase", "U/L", 125, 0.6, 0, {}),
    "bun": ("Urea nitrogen", "mg/dL", 21, 0.7, 1, {"liver": 0.3, "kidney": 0.7}),
    "creatinine": ("Creatinine", "mg/dL", 1.15, 0.7, 2, {"liver": 0.3, "kidney": 0.75}),
    "inr": ("INR", None, 1.95, 0.38, 2, {"liver": 0.75}),
    "ammonia": ("Ammonia", "µg/dL", 85, 0.5, 0, {"liver": 0.45}),
}
_NORMAL: dict[str, tuple[str, str | None, float, float, int, dict[str, float]]] = {
    "sodium": ("Sodium", "mmol/L", 135, 5.5, 0, {"liver": -0.4, "kidney": -0.2}),
    "potassium": ("Potassium", "mmol/L", 4.0, 0.6, 1, {"kidney": 0.35}),
    "albumin": ("Albumin", "g/dL", 3.1, 0.5, 1, {"liver": -0.4}),
    "haemoglobin": ("Haemoglobin", "g/dL", 9.8, 1.7, 1, {"liver": -0.45}),
}
_PART_OF = {"neutrophils": "wbc", "direct_bilirubin": "bilirubin"}
_MOMENTS = {"adm": "on admission", "preop": "before surgery"}
_HISTORY = {
    "hypertension": ("Hypertension", 0.13, {}),
    "diabetes": ("Diabetes", 0.25, {}),
    "heart_disease": ("Cardiovascular disease", 0.05, {}),
    "stroke": ("Cerebrovascular disease", 0.02, {}),
    "lung_disease": ("Chronic lung disease", 0.005, {}),
    "kidney_disease": ("Chronic kidney disease", 0.035, {"kidney": 0.6}),
    "hcc": ("Hepatocellular carcinoma", 0.29, {"liver": -0.6}),
    "encephalopathy": ("Hepatic encephalopathy", 0.28, {"liver": 0.6}),
    "ascites": ("Ascites", 0.6, {"liver": 0.5}),
    "portal_thrombosis": ("Portal vein thrombosis", 0.1, {}),
    "abdominal_surgery": ("Earlier abdominal surgery", 0.17, {}),
    "retransplant": ("Retransplantation", 0.035, {}),
}
_ORGANISMS = {
    "Enterococcus faecium": 0.23,
    "Staphylococcus aureus": 0.16,
    "Klebsiella pneumoniae": 0.14,
    "Escherichia coli": 0.11,
    "Enterococcus faecalis": 0.09,
    "Acinetobacter baumannii": 0.09,
    "Candida glabrata": 0.07,
    "Staphylococcus epidermidis": 0.05,
    "Pseudomonas aeruginosa": 0.03,
    "Candida albicans": 0.03,
}
_CONSCIOUSNESS = {
    "adm": {"alert": 0.87, "drowsy": 0.1, "stupor": 0.03},
    "preop": {"alert": 0.71, "drowsy": 0.12, "stupor": 0.03, "sedation": 0.14},
}


def transplant_cohort(n: int = 245, seed: int = 0) -> Simulated:
    """The table, each patient's true risk of infection, and the settings of a study on it."""
    draw, sheet = Sampler(n, seed), DrawnTable()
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
    sheet.add("organisms", "Organism", np.where(luck < risk, draw.graded(_ORGANISMS), ""))
    settings = {
        "title": "Bloodstream infection after liver transplant",
        "data": {"simulated": True, "patient": "patient_id", "drop": ["organisms"]},
        "outcome": {
            "column": "bsi",
            "time": "days",
            "horizon": 365,
            "label": "bloodstream infection",
        },
        "use": {
            "population": "Simulated adult liver-transplant recipients",
            "moment": "At the end of the transplant operation",
            "horizon": "One year after transplant",
        },
        "columns": sheet.columns,
    }
    return pd.DataFrame(sheet.cells), risk, settings


def brief_cohort(n: int = 245, seed: int = 0) -> Simulated:
    """The same patients for a quick first look, with little of the admission or the serology."""
    frame, risk, settings = transplant_cohort(n, seed)
    names = list(frame)
    spare = {name for name in names if name.endswith("_adm")}
    spare |= set(names[names.index("cmv_igg") : names.index("donor_type")])
    spare -= {"lymphocytes_adm", "sodium_adm", "cmv_igg", "anti_hbc"}
    columns = {name: own for name, own in settings["columns"].items() if name not in spare}
    return frame.drop(columns=list(spare)), risk, settings | {"columns": columns}


def _background(draw: Sampler, sheet: DrawnTable) -> None:
    sheet.add("age", "Age", draw.normal(54.5, 10.3, 0).clip(18, 78), unit="years")
    sheet.add("sex", "Sex", draw.graded({"female": 0.28, "male": 0.72}, build=0.8))
    sheet.add("weight", "Weight", draw.normal(66, 11.5, 1, build=0.6), unit="kg")
    sheet.add("height", "Height", draw.normal(166, 8, 0, build=0.85), unit="cm")
    causes = {"hepatitis C": 0.06, "autoimmune": 0.06, "other": 0.12, "alcohol": 0.44}
    sheet.add(
        "cause", "Cause of liver disease", draw.graded(causes | {"hepatitis B": 0.32}, hbv=0.95)
    )
    for name, (label, share, loadings) in _HISTORY.items():
        sheet.add(name, label, draw.flag(share, **loadings))
    for at, when in _MOMENTS.items():
        late, levels = at == "preop", _CONSCIOUSNESS[at]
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
        for table, sample in ((_LABORATORY, draw.skewed), (_NORMAL, draw.normal)):
            for name, (label, unit, centre, spread, digits, shared) in table.items():
                trait = _PART_OF.get(name, name)  # its own, which ties the two samples
                own = {trait: (0.7 * (1 - sum(w * w for w in shared.values()))) ** 0.5}
                values = sample(centre, spread, digits, **shared, **own)
                if name in _PART_OF:
                    values = np.minimum(values, sheet.cells[f"{trait}_{at}"])
                sheet.add(f"{name}_{at}", f"{label} {when}", values, unit=unit)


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
