import warnings

import numpy as np
import pytest

from graftwise import InputError, read_table
from graftwise.clinical import analyte, analytes, match_analyte

MOLAR_MASSES = {
    "bilirubin": 584.66,
    "direct_bilirubin": 584.66,
    "creatinine": 113.12,
    "urea": 60.06,
    "bun": 28.014,
    "uric_acid": 168.11,
    "glucose": 180.16,
    "cholesterol": 386.65,
    "triglycerides": 885.4,
    "lactate": 90.08,
    "calcium": 40.078,
    "magnesium": 24.305,
    "phosphate": 30.974,
    "ammonia": 17.031,
    "iron": 55.845,
    "haemoglobin": 16114,
    "ferritin": 445000,
}
GRAMS = {"g/dL": 10, "mg/dL": 1e-2, "µg/dL": 1e-5, "ng/mL": 1e-6}
MOLES = {"mmol/L": 1e-3, "µmol/L": 1e-6, "pmol/L": 1e-12}


@pytest.mark.parametrize("key", MOLAR_MASSES)
def test_factors_follow_from_molar_masses(key):
    known = analyte(key)
    pairs = [(a, b) for a in known.units for b in known.units if a in GRAMS and b in MOLES]
    assert pairs
    for mass, molar in pairs:
        expected = GRAMS[mass] / MOLAR_MASSES[key] / MOLES[molar]
        assert known.factor(mass, molar) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("known", analytes(), ids=lambda known: known.key)
def test_each_entry_is_consistent(known):
    for unit in known.units:
        assert known.unit_named(unit) == unit
        least, most = known.possible(unit)
        limits = [limit for limit in known.reference(unit) or () if limit is not None]
        assert [least, *limits, most] == sorted([least, *limits, most])
        assert bool(limits) == bool(known.source)
        usual = np.full(50, known.entry["medians"][1] * known.factor(known.unit, unit))
        assert 1 in [known.factor(unit, likely) for likely in known.likely_units(usual)]


def test_limits_are_rounded_as_printed():
    assert analyte("creatinine").reference("umol/l") == (53, 106)
    assert analyte("glucose").reference("mmol/L") == (3.9, 5.6)
    assert analyte("ast").reference("µkat/l") == (0.17, 0.67)
    assert analyte("platelets").reference("/mm3") == (150_000, 450_000)
    assert analyte("crp").reference("mg/dL") == (None, 0.8)
    assert analyte("age").reference("years") is None


def test_possible_values():
    outside = {"creatinine": 88, "age": 450, "potassium": 36.6, "haematocrit": 0}
    for key, value in (outside | {"bilirubin": 60, "ast": 20_000}).items():
        low, high = analyte(key).possible(analyte(key).unit)
        assert (low <= value <= high) == (key not in outside)


def test_unknown_names_are_errors():
    with pytest.raises(InputError, match='Did you mean "bilirubin"'):
        analyte("billirubin")
    with pytest.raises(InputError, match='Use one of "mg/dL", "µmol/L"'):
        analyte("bilirubin").factor("g/L", "mg/dL")


def test_columns_that_fit_no_unit():
    for values in ([], [np.nan], [0, 0], [0, 1, 1, 0], [-3, -4]):
        assert analyte("bilirubin").likely_units(values) == []
        assert analyte("bilirubin").mixed(values) is None


def test_one_patient_may_be_as_ill_as_is_possible():
    assert "mg/dL" in analyte("bilirubin").likely_units([60])
    assert analyte("creatinine").likely_units([88]) == ["µmol/L"]
    assert analyte("sodium").likely_units([140]) == ["mmol/L"]


@pytest.fixture(scope="module")
def real(shared):
    """Every numeric column of the public tables that is taken for an analyte, and the tables."""
    files = [f for f in (shared / "data").glob("*/*") if "mimic" not in f.parent.name]
    with warnings.catch_warnings(action="ignore"):
        tables = {f.stem: read_table(f) for f in files if f.suffix != ".txt"}
    columns = {
        (stem, name): (known, table[name].dropna().to_numpy(float))
        for stem, table in tables.items()
        for name in table.select_dtypes("number")
        if (known := match_analyte(name))
    }
    assert len(columns) > 150
    return columns, tables


@pytest.mark.parametrize(
    ("stem", "units"),
    [
        ("eldd", "BILI_S µmol/L CRE_S µmol/L ALAT_S µkat/L CHE_S µkat/L ALB_S g/L CRP_S mg/L"),
        ("bacteremia", "GBIL mg/dL CREA mg/dL HGB g/dL NEU 10⁹/L BASO 10⁹/L FIB mg/dL CHE kU/L"),
        ("cases", "age years height cm weight kg preop_alb g/dL preop_bun mg/dL"),
        ("pbc", "bili mg/dL alk.phos U/L protime s"),
        ("support2", "age years crea mg/dL bili mg/dL"),
    ],
)
def test_the_likeliest_unit_is_the_documented_one(real, stem, units):
    for name, unit in zip(units.split()[::2], units.split()[1::2], strict=True):
        known, values = real[0][stem, name]
        assert known.likely_units(values)[0] == unit, name


def test_the_sickest_patients_alone(real):
    known, values = real[0]["eldd", "BILI_S"]
    assert known.likely_units(values[values > 200]) == ["µmol/L"]


def test_percentages_are_not_counts(real):
    for key, name in {"neutrophils": "NEUR", "lymphocytes": "LYMR", "monocytes": "MONOR"}.items():
        assert analyte(key).likely_units(real[1]["bacteremia"][name]) == []


def test_only_the_mixed_real_columns_are_called_mixed(real):
    found = {key: m for key, (known, values) in real[0].items() if (m := known.mixed(values))}
    assert found == {
        ("hcc", "Leukocytes(G/L)"): ("10⁹/L", "/µL", 38),
        ("hcc", "Platelets (G/L)"): ("/µL", "10⁹/L", 47),
        # Five of these lie between 37 and 102, which only g/L can explain.
        ("hcc", "Total Proteins (g/dL)"): ("g/dL", "g/L", 5),
    }


def test_small_samples_of_clean_columns_are_not_called_mixed(real):
    rng, fired = np.random.default_rng(0), set()
    for (stem, name), (known, values) in real[0].items():
        for size in (15, 40, 150) * 4:
            if stem != "hcc" and known.mixed(rng.choice(values, min(size, len(values)), False)):
                fired.add((stem, name))
    assert not fired


@pytest.mark.parametrize("share", [0.05, 0.3, 0.5, 0.9])
@pytest.mark.parametrize(
    ("name", "other"),
    [("preop_cr", "µmol/L"), ("preop_alb", "g/L"), ("preop_gluc", "mmol/L"), ("height", "m")],
)
def test_a_planted_second_unit_is_found(real, name, other, share):
    known, values = real[0]["cases", name]
    values, count = values[:300].copy(), int(300 * share)
    values[:count] *= known.factor(known.unit, other)
    *units, found = known.mixed(values)
    assert set(units) == {known.unit, other}
    assert found == pytest.approx(min(count, 300 - count), abs=6)
