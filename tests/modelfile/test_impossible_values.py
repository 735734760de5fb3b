"""No risk for a value that nobody can have, and no refusal of a patient who is merely sicker."""

import json

import numpy as np
import pandas as pd
import pytest

from graftwise import load_model
from graftwise.clinical.scales import match_scale
from graftwise.intake.model_columns import from_training

USUAL = {
    "ASA class": 2,
    "lab_meld": 20,
    "GCS": 14,
    "donor_age": 50,
    "fibrosis": 2,
    "necrosis_pct": 20,
    "fev1_pct_predicted": 80,
    "il6": 50,
    "bilirubin": 1,
}
IMPOSSIBLE = [
    *[("ASA class", 15), ("ASA class", 0), ("lab_meld", 220), ("GCS", 40), ("GCS", 2)],
    *[("ASA class", 2.5), ("donor_age", -4), ("fibrosis", 15), ("necrosis_pct", 150), ("il6", -1)],
]
SICKER = [
    *[("ASA class", 5), ("ASA class", "V"), ("lab_meld", 52), ("GCS", 3), ("donor_age", 97)],
    *[("fibrosis", 6), ("necrosis_pct", 100), ("fev1_pct_predicted", 130), ("lab_meld", 21.4)],
]


def cohort(n=300):
    rng = np.random.default_rng(0)
    columns = [
        *[rng.integers(1, 5, n), rng.integers(6, 41, n), rng.integers(9, 16, n)],
        *[rng.integers(18, 75, n), rng.integers(1, 5, n), rng.uniform(0, 70, n).round(1)],
        *[rng.integers(40, 100, n), rng.lognormal(4, 1.5, n).round(1), rng.uniform(0.3, 2, n)],
    ]
    frame = pd.DataFrame(dict(zip(USUAL, columns, strict=True)))
    return frame.assign(died=rng.random(n) < frame.lab_meld / 60)


def fitted(quick, frame):
    return quick(frame, settings={"models": {"run": [], "deliver": "logistic"}}).model


@pytest.fixture(scope="module")
def model(quick):
    return fitted(quick, cohort())


@pytest.fixture(scope="module")
def first_format(model, tmp_path_factory):
    """The same model with the ranges that format 1 gave to all but analytes."""
    content = json.loads(model.to_json()) | {"format": 1}
    for column in content["columns"]:
        del column["whole"]
        if not column["analyte"]:
            low, high = column["seen"]
            column["plausible"] = [0, high + 4 * (high - low)]
    file = tmp_path_factory.mktemp("first") / "model.json"
    file.write_text(json.dumps(content))
    return load_model(file)


def risks(model, changes):
    return model.predict(
        pd.DataFrame([USUAL | {name: value} for name, value in changes] + [USUAL] * 30)
    )[: len(changes)]


@pytest.mark.parametrize("which", ["model", "first_format"])
def test_impossible_values_get_no_risk_and_sicker_patients_do(which, request):
    model = request.getfixturevalue(which)
    refused = risks(model, IMPOSSIBLE)
    assert refused.risk.isna().all(), refused.note[refused.risk.notna()]
    assert refused.note.str.contains("not plausible|not a whole number").all()
    assert risks(model, SICKER).risk.notna().all()


def test_what_only_the_training_values_show(model):
    assert "whole number" in risks(model, [("fibrosis", 2.5)]).note[0]
    assert risks(model, [("il6", 50_000), ("bilirubin", 35)]).risk.notna().all()
    roman, digit = risks(model, [("fibrosis", "iii"), ("fibrosis", 3)]).risk
    assert roman == digit
    below, bands = risks(model, [("ASA class", "<2"), ("ASA class", 1)]).risk
    assert below == bands


def test_a_treatment_that_almost_nobody_had_sets_no_limit():
    plasma = np.r_[np.zeros(197), 1, 2, 2]
    assert from_training("ffp", "ffp", None, plasma, (0, 0)).high > 50


@pytest.mark.parametrize(
    ("name", "values", "sickest"),
    [
        ("PRBC (units)", [0, 0, 1, 2, 4], 30),
        ("ICU days", [1, 1, 2, 3, 6], 45.5),
        ("hs-TnT", [5, 10, 14, 20, 50], 4000),
        ("blood_loss_ml", [200, 500, 600, 800, 1500], 20_000),
    ],
)
def test_stays_transfusions_and_markers_have_room_for_the_sickest(name, values, sickest):
    training = np.array(values * 20, float), (values[0], values[-1])
    scale = from_training(name, name, None, *training)
    assert sickest < scale.high < 50 * sickest and not scale.whole
    assert from_training(f"{name} grade", "", None, *training).high < sickest


def test_the_plausible_range_says_nothing_of_the_most_extreme_patient(model, quick):
    frame = cohort()
    frame.loc[frame.il6.idxmax(), "il6"] *= 700
    ours, theirs = ({c.name: c.plausible for c in m.columns} for m in (model, fitted(quick, frame)))
    assert ours == theirs


def test_a_grade_read_as_a_category_keeps_to_its_scale(model, quick):
    frame = cohort()[["ASA class", "lab_meld", "died"]]
    frame["ASA class"] = frame["ASA class"].map({1: "I", 2: "II", 3: "III", 4: "IV"})
    model = fitted(quick, frame)
    pooled = [c.model_copy(update={"other": bool(c.levels)}) for c in model.columns]
    new = pd.DataFrame({"ASA class": ["III", "3", "15", "V"], "lab_meld": 20})
    roman, digit, wrong, rare = model.predict(new).risk
    assert roman == digit and np.isnan([wrong, rare]).all()
    wrong, rare = model.model_copy(update={"columns": pooled}).predict(new).risk[2:]
    assert np.isnan(wrong) and rare > 0
    assert (
        model.predict(new.assign(**{"ASA class": ["3E", "IIIE", "iii e", "3"]})).risk.tolist()
        == [roman] * 4
    )


@pytest.mark.parametrize(
    ("name", "usual", "expected"),
    [
        ("preop_asa", (1, 4), (1, 6, True)),
        ("asa", (75, 325), None),  # aspirin
        ("Glasgow Coma Scale", (6, 15), (3, 15, True)),
        ("gcs_mean", (6, 15), (3, 15, False)),
        ("MELD-Na at listing", (8, 35), (1, 75, False)),
        ("delta_meld", (1, 12), None),
        ("d_meld", (200, 2000), None),
        ("child_pugh", (1, 3), (1, 3, True)),
        ("FiO2", (0.21, 0.8), (0.2, 1, False)),
    ],
)
def test_a_scale_is_known_by_its_name_and_its_values(name, usual, expected):
    assert match_scale(name, None, usual) == expected
