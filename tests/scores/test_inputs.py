"""What every score does with its inputs: shapes, blanks, faults and spellings."""

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, scores
from graftwise.scores import SCORES, abo, abo_compatible, meld, meld_3
from graftwise.scores.reading import BloodGroup, Choice

LABS = {"bilirubin_mg_dl": 3, "inr": 1.5, "creatinine_mg_dl": 1, "dialysis": False}  # MELD 15
THIRD = LABS | {"sodium_mmol_l": 135, "albumin_g_dl": 2.5}
SPANS = {
    "age": (8, 75),
    "age_at_listing": (8, 75),
    "bilirubin": (0.4, 8),
    "creatinine": (0.5, 3),
    "albumin": (1.5, 5),
    "inr": (0.9, 3),
    "prothrombin_time": (9, 25),
    "sodium": (120, 145),
    "bmi": (18, 45),
    "height": (150, 195),
    "weight": (45, 110),
    "ggt": (10, 300),
    "meld": (6, 40),
    "cold_ischaemia": (2, 16),
}


def draw(item, n, rng):
    """Simulated values under the input's first keyword."""
    if isinstance(item, BloodGroup):
        return rng.choice(["O", "A", "B", "AB"], n)
    if isinstance(item, Choice):
        return rng.choice(list(item.levels), n)
    if item.whole:
        return rng.integers(item.low, item.high + 1, n)
    values = rng.uniform(*SPANS[item.name.removeprefix("donor_").removeprefix("recipient_")], n)
    return values * {"umol_l": 17.1, "in_g_l": 10}.get(item.keywords[0][-6:], 1)


def simulated(score, n=200, seed=0):
    rng = np.random.default_rng(seed)
    return {item.keywords[0]: draw(item, n, rng) for item in score.inputs}


@pytest.mark.parametrize("key", SCORES)
def test_every_input_can_move_the_result(key):
    first, second = simulated(SCORES[key]), simulated(SCORES[key], seed=1)
    for keyword in first:
        # Either age serves alone, so each is tried without the other.
        other = {"age": "age_at_listing", "age_at_listing": "age"}.get(keyword)
        inputs = {k: pd.Series(v) for k, v in first.items() if k != other}
        before = SCORES[key](**inputs)
        after = SCORES[key](**inputs | {keyword: pd.Series(second[keyword])})
        if other and key in ("meld", "meld_raw", "meld_na"):
            assert (before.isna() != after.isna()).any(), keyword
        else:
            assert (before != after)[before.notna() & after.notna()].any(), keyword


@pytest.mark.parametrize("key", SCORES)
@pytest.mark.parametrize("cell", [None, np.nan, pd.NA, " ", "Q", -7, np.inf, 1e9])
def test_a_blank_or_bad_cell_costs_its_own_row_and_is_named(key, cell):
    score, inputs = SCORES[key], simulated(SCORES[key], 30)
    clean = pd.Series(score(**inputs))
    row, blank = clean.first_valid_index(), pd.isna(cell) or cell == " "
    for item, (keyword, column) in zip(score.inputs, inputs.items(), strict=True):
        if blank and item.optional:
            continue
        spoilt = [*column[:row], cell, *column[row + 1 :]]
        values, reasons = score.explain(**inputs | {keyword: spoilt})
        assert pd.isna(values[row]) and reasons[row].startswith(keyword)
        assert (pd.isna(values) == (reasons != "")).all()
        assert pd.Series(values).drop(row).equals(clean.drop(row))
        one = {k: v[row] for k, v in inputs.items()} | {keyword: cell}
        if blank:
            assert pd.isna(score(**one))
        else:
            with pytest.raises(InputError, match=keyword):
                score(**one)


@pytest.mark.parametrize("key", SCORES)
def test_no_rows_give_no_scores(key):
    assert len(SCORES[key](**simulated(SCORES[key], 0))) == 0
    assert SCORES[key] is getattr(scores, key)


@pytest.mark.parametrize(
    "change",
    [
        {"creatinine_mg_dl": 88},
        {"bilirubin_mg_dl": 0},
        {"inr": True},
        {"inr": "1,5"},
        {"dialysis": "maybe"},
        {"dialysis": 2},
        {"age": 450},
    ],
)
def test_a_bad_scalar_raises_even_beside_columns(change):
    with pytest.raises(InputError, match=next(iter(change))):
        meld(**LABS | change, age_at_listing=[40, 50])
    value, reason = meld.explain(**LABS | change)
    assert np.isnan(value) and reason.startswith(next(iter(change)))


def test_an_impossible_value_is_told_with_its_range_and_unit():
    assert meld.explain(**LABS | {"creatinine_mg_dl": 88, "inr": None})[1] == (
        "inr is missing; creatinine_mg_dl: 88 is not possible; use a number from 0.03 to 40 mg/dL"
    )


def test_series_keep_their_index_and_any_dtype():
    index = pd.Index(["c", "a", "a"])
    found = meld(
        bilirubin_mg_dl=pd.Series([3, 3, None], index, "Int64"),
        inr=pd.Series(["1.5"] * 3, index, "category"),
        creatinine_mg_dl=np.float32(1),
        dialysis=pd.Series(pd.Categorical(["no", "yes", "no"], ["yes", "no"]), index),
    )
    pd.testing.assert_series_equal(found, pd.Series([15, 28, np.nan], index, name="meld"))
    assert type(meld(**LABS)) is int


def test_a_masked_cell_is_missing():
    assert np.isnan(meld(**LABS | {"inr": np.ma.array([1.5, 2], mask=[0, 1])})[1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inr": [1, 2], "dialysis": [True]}, "same number of rows"),
        ({"inr": pd.Series([1, 2]), "dialysis": pd.Series([0, 1], [1, 0])}, "different indexes"),
        ({"inr": [[1, 2]]}, "one column"),
        ({"inr": np.ones((2, 2))}, "one column"),
        ({"bilirubin_umol_l": 50}, "only one of"),
        ({"bilirubin": 3}, "Name its unit: bilirubin_mg_dl or bilirubin_umol_l"),
        ({"dialisis": 1}, 'Did you mean "dialysis"'),
    ],
)
def test_a_wrong_call_says_how_to_mend_it(change, message):
    with pytest.raises(InputError, match=message):
        meld(**LABS | change)


def test_neither_dialysis_nor_the_order_of_units_is_assumed():
    with pytest.raises(InputError, match="also needs dialysis"):
        meld(bilirubin_mg_dl=3, inr=1.5, creatinine_mg_dl=1)
    with pytest.raises(InputError, match="by its keyword"):
        meld(3, 1.5, 1, False)


def test_a_column_in_the_other_unit_is_refused_whole(shared):
    si = pd.read_csv(shared / "data/leipzig_liver/eldd.csv").BILI_S
    usual = pd.read_csv(shared / "data/pbc/pbc.csv").bili
    rest = {"inr": 1.5, "creatinine_mg_dl": 1, "dialysis": False}
    with pytest.raises(InputError, match="Give them as bilirubin_umol_l"):
        meld(bilirubin_mg_dl=si, **rest)
    with pytest.raises(InputError, match="Give them as bilirubin_mg_dl"):
        meld(bilirubin_umol_l=usual, **rest)
    assert meld(bilirubin_mg_dl=usual[usual > 10], **rest).notna().all()


def test_codes_that_could_mean_the_opposite_are_not_scored():
    assert np.isnan(meld(**LABS | {"dialysis": [1, 2, 1]})).all()
    assert np.isnan(meld_3(**THIRD, sex=[0, 1])).all()
    assert np.isnan(meld_3(**THIRD, sex=["H", "M"])).all()
    assert not abo_compatible([0, 1, 2, 3], "AB").any()
    ascites = {"bilirubin_mg_dl": 1, "albumin_g_dl": 4, "inr": 1, "encephalopathy_grade": "II"}
    found = scores.child_pugh(**ascites, ascites=["yes", 1, "Mild"])
    np.testing.assert_array_equal(found, [np.nan, np.nan, 7])


def test_sex_in_its_usual_spellings():
    woman, man = meld_3(**THIRD, female=True), meld_3(**THIRD, female=False)
    assert woman > man
    assert meld_3(**THIRD, female=["female", "M", "yes", 0]).tolist() == [woman, man] * 2
    assert meld_3(**THIRD, sex=pd.Categorical([" F", "Male"])).tolist() == [woman, man]


def test_meld_is_not_computed_under_age_twelve():
    values, reasons = meld.explain(**LABS, age=[0, 11.9, 12, None])
    np.testing.assert_array_equal(values, [np.nan, np.nan, 15, 15])
    assert reasons[1] == "MELD is not used under age 12"
    assert np.isnan(meld(**LABS, age_months=60))
    assert np.isnan(meld_3(**THIRD, female=False, age_at_listing=10))


@pytest.mark.parametrize(
    "ages", [{"age": 15}, {"age": 19, "age_at_listing": 17}, {"age": 13, "age_at_listing": 10}]
)
def test_a_boy_listed_under_eighteen_scores_as_a_woman_does(ages):
    assert meld_3(**THIRD, female=False, **ages) == meld_3(**THIRD, female=True)


def test_halves_round_up():
    inr = np.exp((12.5 - 6.43) / 11.2) + 1e-9
    assert meld(bilirubin_mg_dl=1, inr=inr, creatinine_mg_dl=1, dialysis=False) == 13
    rest = {"age": 30, "retransplant": 0, "life_support": 0, "cold_ischaemia_h": 5, "donor_age": 30}
    assert scores.bar(meld=[15.4, 15.5, 1, 57], **rest).tolist() == [0, 5, 0, 14]


@pytest.mark.parametrize(
    ("group", "spellings"),
    [
        ("O", [0, 0.0, "0", "0+", "o neg", "O Rh(D) positive", "O−", "0 Rh-"]),
        ("A", ["A+", "a pos", "A2", "A (+)", "A+ve"]),
        ("B", ["B-", " b ", "B Rh negative"]),
        ("AB", ["AB+", "A1B", "ab_neg"]),
    ],
)
def test_blood_groups_in_their_usual_spellings(group, spellings):
    assert abo(spellings, group).tolist() == ["identical"] * len(spellings)


@pytest.mark.parametrize("cell", [None, "", "?", "NA", "A/B", "A-B", "A or O", "+", False, "ABO"])
def test_an_unreadable_blood_group_is_never_compatible(cell):
    assert abo_compatible(cell, "AB") is False
    assert abo_compatible("O", pd.Series([cell, "B"])).tolist() == [False, True]
    assert abo("O", [cell]).tolist() == [None]


def test_identical_only():
    assert abo_compatible("A", ["A", "AB", "O"], identical_only=True).tolist() == [1, 0, 0]


def test_size_limits_and_swapped_measurements():
    same = {"donor_height_cm": 170, "recipient_height_cm": 170, "recipient_weight_kg": 70}
    weights = 70 * np.array([0.779, 0.78, 1.24, 1.241]) ** 2
    found = scores.size_match(donor_weight_kg=weights, **same)
    assert found.tolist() == ["small", "matched", "matched", "large"]
    with pytest.raises(InputError, match="swap"):
        scores.bsa_mosteller(height_cm=70, weight_kg=170)


def test_more_positive_sites_than_cultured_is_a_fault():
    with pytest.raises(InputError, match="cannot exceed"):
        scores.colonisation_index(sites_positive=3, sites_cultured=2)
