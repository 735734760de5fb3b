import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study
from graftwise.api.calculations.catalogue import Pick, calculations
from graftwise.api.calculations.matching import cautions, faults, pick_of, suggest
from graftwise.api.calculations.preview import preview_column, preview_score
from graftwise.api.calculations.spelling import formula_of, picks_of
from graftwise.api.calculations.uses import remove_column, uses_of
from graftwise.intake.reading import read_data
from graftwise.scores import SCORES, child_pugh, child_pugh_class, meld_3
from graftwise.settings.study import Settings

KNOWN = calculations()


@pytest.fixture(scope="module")
def frame():
    rng, n = np.random.default_rng(4), 200
    born = pd.Timestamp("1960-01-01") + pd.to_timedelta(rng.integers(0, 9000, n), "D")
    made = pd.DataFrame(
        {
            "died": rng.integers(0, 2, n),
            "Bilirubin": rng.lognormal(4.2, 0.7, n).round(),  # µmol/L
            "Serum creatinine": rng.lognormal(0.1, 0.3, n).round(2),  # mg/dL
            "INR": rng.uniform(1, 3, n).round(2),
            "Sodium": rng.integers(122, 143, n),
            "Albumin": rng.integers(20, 45, n),
            "sex": rng.integers(1, 3, n),
            "ascites": rng.integers(1, 4, n),
            "encephalopathy_grade": rng.integers(1, 4, n),
            "Dialysis": rng.choice(["Ja", 'Nein "0"'], n),
            "weight": rng.integers(130, 260, n),
            "height": rng.integers(150, 195, n),
            "born": born,
            "op`date": born + pd.to_timedelta(rng.integers(9000, 12000, n), "D"),
        }
    )
    made.loc[:9, "INR"] = np.nan
    return made


def read(frame, **more):
    settings = Settings.checked({"outcome": {"column": "died"}, **more}, "")
    return read_data(frame, settings), settings


def kept(key, picks, frame, **more):
    """The formula, which must be sound and read back as the picks that made it."""
    context = read(frame, **more)
    assert not faults(KNOWN[key], picks, *context)
    text = formula_of(KNOWN[key], picks, *context)
    assert picks_of(text, *context) == (KNOWN[key], picks)
    return text


def test_every_published_score_is_offered():
    assert {key for key, own in KNOWN.items() if own.score} == set(SCORES)


def test_codes_that_could_mean_two_things_are_asked_about(frame):
    picks = suggest(KNOWN["meld_3"], *read(frame))
    assert [picks[name].unit for name in ("bilirubin", "creatinine", "albumin")] == [
        *("µmol/L", "mg/dL", "g/L")
    ]
    assert set(faults(KNOWN["meld_3"], picks, *read(frame))) == {"female", "dialysis"}
    picks = suggest(KNOWN["child_pugh"], *read(frame))
    assert set(faults(KNOWN["child_pugh"], picks, *read(frame))) == {
        *("ascites", "encephalopathy_grade")
    }


def test_matched_codes_give_the_published_score(frame):
    picks = suggest(KNOWN["meld_3"], *read(frame))
    picks["female"] = Pick("sex", levels={"1": "male", "2": "female"})
    picks["dialysis"] = Pick("Dialysis", levels={"Ja": "yes", 'Nein "0"': "no"})
    text = kept("meld_3", picks, frame)
    expected = meld_3(
        bilirubin_umol_l=frame["Bilirubin"],
        creatinine_mg_dl=frame["Serum creatinine"],
        inr=frame["INR"],
        sodium_mmol_l=frame["Sodium"],
        albumin_g_l=frame["Albumin"],
        female=frame["sex"] == 2,
        dialysis=frame["Dialysis"] == "Ja",
    )
    np.testing.assert_array_equal(read(frame, derived={"m": text})[0].frame["m"], expected)
    shown = preview_score(text, *read(frame))
    assert (shown.known, shown.blank_inputs, shown.refused) == (190, {"INR": 10}, 0)
    assert shown.spread[::2] == (expected.min(), expected.median(), expected.max())


def test_a_published_class_is_a_score_to_beat(frame):
    picks = suggest(KNOWN["child_pugh_class"], *read(frame))
    picks["ascites"] = Pick("ascites", levels={"1": "none", "2": "slight", "3": ""})
    picks["encephalopathy_grade"] = Pick(constant="0")
    text = kept("child_pugh_class", picks, frame)
    points = child_pugh(
        bilirubin_umol_l=frame["Bilirubin"],
        albumin_g_l=frame["Albumin"],
        inr=frame["INR"],
        ascites=frame["ascites"].map({1: "none", 2: "slight"}),
        encephalopathy_grade=0,
    )
    expected = child_pugh_class(points).map({"A": 0, "B": 1, "C": 2}).to_numpy(float)
    settings = {"beat": {"Class": text}, "data": {"predictors": ["Sodium"]}}
    cohort = Study(frame, "died", settings=settings).check().cohort
    np.testing.assert_array_equal(cohort.existing["Class"], expected[cohort.positions])


@pytest.mark.parametrize(
    ("slot", "pick", "words"),
    [
        ("bilirubin", Pick("Bilirubin", "mg/dL"), "look like µmol/L, not mg/dL"),
        ("albumin", Pick("Albumin", "g/dL"), "look like g/L, not g/dL"),
        ("creatinine", Pick("Serum creatinine", "µmol/L"), "look like mg/dL"),
        ("sodium", Pick("Albumin", "mmol/L"), "not possible"),
        ("inr", Pick("born"), "cannot be used"),
    ],
)
def test_a_wrong_unit_or_column_is_refused(frame, slot, pick, words):
    assert words in faults(KNOWN["meld_3"], {slot: pick}, *read(frame))[slot]


def test_a_unit_that_the_values_leave_open_is_not_guessed(frame):
    either = frame.assign(Bilirubin=np.linspace(6, 18, len(frame)).round(1))
    slot = KNOWN["meld"].slots[0]
    assert pick_of(slot, "Bilirubin", *read(either)).unit is None
    stated = read(either, columns={"Bilirubin": {"unit": "umol/l"}})
    assert pick_of(slot, "Bilirubin", *stated).unit == "µmol/L"
    wrong = {"bilirubin": Pick("Bilirubin", "mg/dL")}
    assert "is given in µmol/L" in faults(KNOWN["meld"], wrong, *stated)["bilirubin"]


def test_a_column_named_for_another_test_is_remarked_on(frame):
    [said] = cautions(KNOWN["meld"], {"inr": Pick("Serum creatinine", "ratio")}, read(frame)[0])
    assert "its name says" in said


def test_one_score_supplies_another(frame):
    picks = suggest(KNOWN["meld"], *read(frame)) | {"dialysis": Pick(constant="no")}
    beat = {"MELD": kept("meld", picks, frame)}
    older = frame.assign(**{"Donor age": np.arange(200) % 50 + 20})
    picks = suggest(KNOWN["d_meld"], *read(older, beat=beat))
    text = kept("d_meld", picks, older, beat=beat)
    made = read(older, derived={"d": text, "m": beat["MELD"]})[0].frame
    np.testing.assert_allclose(made["d"], made["m"] * older["Donor age"])


def test_the_usual_columns(frame):
    pair = {"a": Pick("Sodium"), "b": Pick("Serum creatinine")}
    dates = {"a": Pick("born"), "b": Pick("op`date")}
    limit = {"a": Pick("Sodium"), "relation": Pick(constant="<"), "limit": Pick(constant="130")}
    body = {"weight": Pick("weight", "lb"), "height": Pick("height", "cm")}
    a, b, days = frame["Sodium"], frame["Serum creatinine"], (frame["op`date"] - frame.born).dt.days
    for key, picks, expected in [
        ("ratio", pair, a / b),
        ("difference", pair, a - b),
        ("product", pair, a * b),
        ("sum", pair | {"c": Pick("INR")}, a + b + frame["INR"]),
        ("days", dates, days),
        ("years", dates, days / 365.25),
        ("bmi", body, frame["weight"] * 0.45359237 / (frame["height"] / 100) ** 2),
        ("limit", limit, a < 130),
    ]:
        made = read(frame, derived={"new": kept(key, picks, frame)})[0].frame["new"]
        np.testing.assert_allclose(made == "yes" if key == "limit" else made, expected, 1e-7)


@pytest.mark.parametrize(
    "text", ["Sodium / INR + 1", "meld(inr = INR)", "albi(bilirubin_mg_dl = 2 * Bilirubin)", "(("]
)
def test_any_other_formula_is_not_taken_for_one(frame, text):
    assert picks_of(text, *read(frame)) is None


def test_a_preview_names_what_is_wrong(frame):
    assert (
        "Most values are below 0" in preview_column("born - `op``date`", *read(frame)).cautions[0]
    )
    with pytest.raises(InputError, match="blank in every row"):
        preview_column("Sodium / 0", *read(frame))
    assert preview_score("-Sodium", *read(frame)).spread[0] == frame["Sodium"].min()


def test_what_rests_on_a_derived_column():
    content = {
        "derived": {"my bmi": "w / h", "obese": "`my bmi` > 30"},
        "outcome": {"time": "my bmi", "label": "obese"},
        "data": {"drop": ["obese", "x"]},
        "columns": {"obese": {"label": "Obese"}},
    }
    assert [own.key for own in uses_of("my bmi", content)] == ["derived.obese", "outcome.time"]
    assert not uses_of("obese", content)
    remove_column("obese", content)
    assert (list(content["derived"]), content["data"], content["columns"]) == (
        (["my bmi"], {"drop": ["x"]}, {})
    )
    assert uses_of("a", {"data": {"predictors": ["a"]}})


def test_dates_that_read_both_ways_ask_for_their_order():
    dates = pd.DataFrame({"a": ["01/02/2020", "03/04/2020"], "b": ["02/02/2020", "05/04/2020"]})
    with pytest.raises(InputError) as caught:
        preview_column("b - a", *read(dates))
    assert caught.value.setting.key == "data.date_order"
    told = read(dates, data={"date_order": "dmy"})
    assert preview_column("b - a", *told).levels == {"1": 1, "2": 1}
