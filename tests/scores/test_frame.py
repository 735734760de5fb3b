import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, read_table
from graftwise.scores import dri, score_frame


@pytest.fixture
def table():
    columns = {
        "Bilirubin (µmol/L)": [51.3, 51.3, 51.3],
        "INR": [1.5, None, 1.5],
        "creatinine mg/dL": [1, 1, 1],
        "Dialysis": ["no", "no", "no"],
        "Recipient age": [50, 50, 7],
        "donor_age": [60, 60, 60],
    }
    return pd.DataFrame(columns, index=["x", "y", "x"])


def test_every_score_that_can_be_is_computed_with_its_reasons(table):
    before, result = table.copy(), score_frame(table)
    assert list(result)[::2] == ["meld", "d_meld", "d_meld_high"]
    assert result.index.equals(table.index) and table.equals(before)
    np.testing.assert_array_equal(result.d_meld, [900, np.nan, np.nan])
    assert result.meld_note.tolist() == ["", "inr is missing", "MELD is not used under age 12"]
    assert result.d_meld_note.iloc[1] == "meld is missing (inr is missing)"
    assert result.attrs["skipped"]["meld_na"] == "needs sodium_mmol_l or sodium_meq_l"
    assert result.attrs["skipped"]["soft_band"] == "needs soft"
    assert result.attrs["used"]["d_meld"]["meld"] == "MELD (UNOS), computed"


def test_a_supplied_meld_is_preferred(table):
    assert score_frame(table.assign(MELD=20), "d_meld").d_meld.tolist() == [1200] * 3


@pytest.mark.parametrize("name", ["bilirubin", "preop_bili"])
@pytest.mark.parametrize("keys", [None, ["meld"]])
def test_a_unit_is_never_assumed(table, name, keys):
    bare = table.rename(columns={"Bilirubin (µmol/L)": name})
    with pytest.raises(InputError, match=f'bilirubin_mg_dl or bilirubin_umol_l.*"{name}".*unit'):
        score_frame(bare, keys)
    assert score_frame(bare, keys, {"bilirubin_umol_l": name}).meld.iloc[0] == 15


def test_dialysis_can_be_stated_for_everyone(table):
    without = table.drop(columns="Dialysis")
    with pytest.raises(InputError, match="meld needs dialysis"):
        score_frame(without)
    assert score_frame(without, constants={"dialysis": "yes"}).meld.iloc[0] == 28


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keys": ["meldna"]}, 'Did you mean "meld_na"'),
        ({"keys": ["meld", "albi"]}, "albi needs albumin_g_l"),
        ({"columns": {"bilirubin": "INR"}}, "Name its unit"),
        ({"columns": {"inr": "INRR"}}, 'Did you mean "INR"'),
        ({"columns": {"bilirubin_mg_dl": "Bilirubin (µmol/L)"}}, "says that it is in µmol/L"),
        ({"columns": {"inr": "INR"}, "constants": {"inr": 1}}, "twice"),
        ({"constants": {"dialysis": "never"}}, 'cannot read "never"'),
    ],
)
def test_wrong_options(table, options, message):
    with pytest.raises(InputError, match=message):
        score_frame(table, **options)


def test_two_columns_for_one_keyword_must_be_chosen_between(table):
    both = table.assign(inr=3.0)
    with pytest.raises(InputError, match='one column for inr, not "INR", "inr"'):
        score_frame(both, ["meld"])
    assert score_frame(both, ["meld"], {"inr": "INR"}).meld.iloc[0] == 15


def test_the_donors_column_is_preferred_for_a_donor_index():
    donor = {"donor_age": 30, "cause_of_death": "trauma", "dcd": 0, "split": 0, "share": "local"}
    donor |= {"cold_ischaemia_h": 8, "race": "white"}
    pair = pd.DataFrame([donor | {"height_cm": 190, "donor_height_cm": 150}])
    assert score_frame(pair, ["dri"]).dri[0] == dri(**donor, height_cm=150)


def test_a_column_called_points_is_not_taken_for_a_score(table):
    assert "soft_band" not in score_frame(table.assign(points=7))


def test_no_rows(table):
    assert score_frame(table[:0]).shape == (0, 6)


def test_real_blood_groups(shared):
    table = read_table(shared / "data/marrow_children/bone_marrow.csv")
    found = score_frame(table, ["abo"]).abo
    donor, recipient = table.donor_ABO.astype(object), table.recipient_ABO.astype(object)
    assert (found.isna() == recipient.isna()).all()
    assert ((found == "identical") == (donor == recipient)).all()
