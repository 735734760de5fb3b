import pytest

from graftwise.clinical import analyte, analytes, match_analyte, same_unit, unit_in_name

MATCHES = {
    "creatinine": "preop_cr|CREA|CRE_S|Cr_adm|donorCreatinine|creatinine_pod1|Cr (mg/dL)",
    "bilirubin": "bilirubin_adm|BILI_S|Total Bilirubin (mg/dL)|TB_preop|T-Bil|bili_umol_l_preop",
    "direct_bilirubin": "BILID_S|Bilirubin, direct|DB_adm",
    "platelets": "B_PLT_E|Platelet count|PLT (×10³/µL)|plt_10e9_l",
    "age": "donor_age|Age at diagnosis|age_months",
    "sodium": "Na|NA_S|preop_na|serum sodium",
    "albumin": "Albumin (mg/dL)|pre-op albumin|alb_g_l",
    "inr": "PT-INR|INR_C|International Normalised Ratio",
    "prothrombin_activity": "PT (%)|pt%|Prothrombin time (%)",
    "prothrombin_time": "PT (sec)|protime",
    "alt": "Alanine aminotransferase (ALT)|ALAT_S",
    "bun": "Blood urea nitrogen|BUN_adm",
    "hba1c": "HbA1c|Haemoglobin A1c (%)",
    "procalcitonin": "PCT (ng/mL)",
    "beta_d_glucan": "BDG|β-D-glucan",
    "antithrombin": "AT-III|Antithrombin III (%)",
    "temperature": "Max OR Temp|temp_c",
    "haematocrit": "hct_pct",
}
LOOKALIKES = """age_group|age>65|age_65|age_below_35|stage|gestational_age|SBP|pt|pt_id
|preop_pt|na|NA|meld_na|ca|cr|TB|PCT
|rbc_units|intraop_rbc|postop_rbc|intraop_plt|PLT transfusion|urine_na|U_CREA
|AST/ALT|ast_alt|ast_alt_ratio|NEUR|neutrophils(%)|(%)lymphocyte|lymph_pct|lymph_nodes|FIB4|ALBI
|albumin_low|bilirubin_score|log_bili|graft_weight|weight_loss|PLT_recovery|creatinine clearance
|indirect bilirubin|pre-albumin|mean cell haemoglobin|HBsAg|protein_s|Albumin (g)|rbc (mL)
|Unnamed: 0|"""


@pytest.mark.parametrize("key", MATCHES)
def test_usual_names(key):
    assert [n for n in MATCHES[key].split("|") if match_analyte(n) != analyte(key)] == []


def test_lookalikes_match_nothing():
    assert [name for name in LOOKALIKES.split("|") if match_analyte(name.strip())] == []
    assert match_analyte("age " * 10_000) is None


def test_every_analyte_is_found_by_its_own_key_and_label():
    assert [a.key for a in analytes() if match_analyte(a.key, a.label) != a] == []


@pytest.mark.parametrize(
    ("name", "label", "key"),
    [
        ("HS", "Uric acid", "uric_acid"),
        ("CREA", "Kreatinin im Serum", "creatinine"),
        ("wbc", "CSF white cells", None),
        ("urine_na", "Sodium", None),
        ("NEU", "Neutrophils, %", None),
        ("ALB", "Alanine transaminase", None),
    ],
)
def test_a_label_can_supply_or_overrule_a_match(name, label, key):
    assert match_analyte(name, label) == (analyte(key) if key else None)


@pytest.mark.parametrize(
    ("name", "key", "unit"),
    [
        ("bilirubin_umol_l", "bilirubin", "µmol/L"),
        ("bili_mgdl", "bilirubin", "mg/dL"),
        ("bilirubin_mg_dl_preop", "bilirubin", "mg/dL"),
        ("BILI_S", "bilirubin", None),
        ("Albumin (g/L)", "albumin", "g/L"),
        ("Albumin (mg/dL)", "albumin", None),
        ("wbc_g_l", "white_cells", "10⁹/L"),
        ("wbc_10_3_ul", "white_cells", "10⁹/L"),
        ("wbc_per_ul", "white_cells", "/µL"),
        ("wbc_10^2_per_ul", "white_cells", None),
        ("height_m", "height", "m"),
        ("Age in months", "age", "months"),
    ],
)
def test_a_unit_stated_in_a_name(name, key, unit):
    assert unit_in_name(name, analyte(key)) == unit


@pytest.mark.parametrize(
    "spellings",
    [
        "umol/L|µmol/l|μmol/L|mcmol/L|µM|nmol/mL",
        "10^9/L|x10³/µL|K/uL|G/L|×1000/mcL|exp 9 /l|10*9/L|10E9/L|/nL|10⁹/L|10^3/mm3",
        "mg/dL|MG/DL|mg%|mg/100 mL",
        "U/L|IU/L|units/L|mU/mL",
        "ng/mL|ug/L",
        "/µL|#/uL|cells/mm3|per uL",
        "furlongs|Furlongs ",
    ],
)
def test_spellings_of_one_unit(spellings):
    first, *others = spellings.split("|")
    assert [other for other in others if not same_unit(first, other)] == []


@pytest.mark.parametrize(
    "pair",
    ["mg/dL|mg/L", "g/L|10^9/L", "mmol/L|mEq/L", "mM|mm", "/uL|U/L", "mg/L FEU|mg/L DDU", "a|b"],
)
def test_different_units(pair):
    assert not same_unit(*pair.split("|"))
