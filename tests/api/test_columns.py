import numpy as np
import pandas as pd
import pytest

from graftwise.api.columns import changes
from graftwise.api.columns.standing import standings
from graftwise.api.columns.values import codes_to_label, describe_values
from graftwise.errors import Cancelled, InputError
from graftwise.intake.check import check_table
from graftwise.intake.choices import Level
from graftwise.intake.decisions import Kind
from graftwise.intake.reading import read_data
from graftwise.settings.study import Settings

RNG = np.random.default_rng(3)
DIED = (RNG.random(400) < 0.3).astype(int)
FRAME = pd.DataFrame(
    {
        "bili": np.exp(RNG.normal(3.6, 0.7, 400)).round(),
        "weight": RNG.normal(75, 12, 400).round(1),
        "grade": RNG.choice([0, 1, 2], 400),
        "ward": RNG.choice(["ICU", "HDU", "medical", None], 400),
        "cause": np.where(DIED, RNG.choice(["sepsis", "bleed"], 400), "none"),
        "died": DIED,
    }
)


def settings(**more):
    return Settings.checked({"outcome": {"column": "died"}, **more}, "The study")


def judged(own):
    check = check_table(FRAME, own)
    return standings(check.table, own, check)


@pytest.mark.parametrize("seed", range(20))
def test_bars_and_blanks_count_every_row_once(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(1, 500))
    values = pd.Series(rng.lognormal(seed % 6, 1, rows).round(seed % 3))
    values[1:] = values[1:].mask(rng.random(rows - 1) < 0.2)
    seen = describe_values(read_data(pd.DataFrame({"x": values}), settings()), "x")
    assert (sum(seen.bars), seen.blanks) == (values.count(), values.isna().sum())
    if not seen.is_histogram:
        assert list(seen.bars) == values.value_counts().sort_index().tolist()


def test_evenly_spread_whole_numbers_draw_no_comb():
    table = read_data(pd.DataFrame({"age": np.arange(18, 68), "x": 0.5}), settings())
    seen = describe_values(table, "age")
    assert set(seen.bars[:-1]) == {3}
    assert (seen.text, seen.median) == ("18 to 67", "42.5")


def test_levels_keep_their_codes_and_stray_cells_come_last():
    table = read_data(FRAME, settings(columns={"grade": {"levels": {2: "bad", 1: "mild"}}}))
    count = FRAME.grade.value_counts()
    expected = [Level("2", "bad", count[2]), Level("1", "mild", count[1]), Level("0", "", count[0])]
    assert codes_to_label(table, "grade") == expected
    assert codes_to_label(table, "weight") == []


def test_offering_a_column_never_vouches_for_it():
    own = settings(
        data={"drop": ["cause", "ward"], "predictors": ["bili", "ward"]},
        columns={"cause": {"known_at_prediction": False}, "bili": {"known_at_prediction": True}},
    )
    assert changes.offered(["cause", "bili"], own) == {
        ("columns", "cause", "known_at_prediction"): None,
        ("data", "drop"): ["ward"],
        ("data", "predictors"): ["bili", "ward", "cause"],
    }


def test_a_leak_is_known_only_from_the_check_and_the_outcome_without_it():
    own = settings()
    unchecked = standings(read_data(FRAME, own), own, None)
    assert [name for name, seen in unchecked.items() if seen.left_out] == ["died"]
    assert judged(own)["cause"].left_out.kind is Kind.LEAK


def test_only_what_is_not_yet_stated_is_suggested():
    suggestion = judged(settings())["bili"].suggestion
    assert suggestion.units[0] == "µmol/L"
    assert "ilirubin" in suggestion.label
    stated = settings(columns={"bili": {"label": "Bili", "unit": "µmol/L"}})
    assert judged(stated)["bili"].suggestion is None


@pytest.mark.parametrize(("name", "is_labelled"), [("BILI_S", True), ("donor_bili", False)])
def test_a_suggested_label_drops_only_the_specimen(name, is_labelled):
    frame = pd.DataFrame({name: RNG.integers(10, 210, 200), "died": [0, 1] * 100})
    stated = Settings.checked({"outcome": {"column": "died"}}, "")
    check = check_table(frame, stated)
    assert bool(standings(check.table, stated, check)[name].suggestion.label) == is_labelled


def test_labels_need_an_answer_for_every_code_and_for_their_order():
    levels = [("0", "none"), ("1", "mild"), ("2", "bad"), ("9", "")]
    with pytest.raises(InputError, match='no label for "9"'):
        changes.labelled("grade", levels, True, [])
    with pytest.raises(InputError, match="have an order"):
        changes.labelled("grade", levels, None, ["9"])
    made = changes.labelled("grade", levels, False, ["9.0"])
    assert made["columns", "grade", "levels"] == {"0": "none", "1": "mild", "2": "bad"}
    assert made["columns", "grade", "ordered"] is False


@pytest.mark.parametrize(
    ("name", "own", "key"),
    [
        ("ward", {"type": "number"}, "type"),
        ("ward", {"direction": "up"}, "direction"),
        ("ward", {"cut_points": [1]}, "cut_points"),
        ("weight", {"plausible": [0, 3]}, "plausible"),
        ("weight", {"cut_points": list(range(51))}, "cut_points"),
        ("weight", {"unit": "g"}, "unit"),
    ],
)
def test_settings_that_cannot_work_are_laid_to_their_key(name, own, key):
    changed = settings(columns={name: own})
    with pytest.raises(InputError) as caught:
        changes.check_column(read_data(FRAME, settings()), read_data(FRAME, changed), changed, name)
    assert caught.value.setting.path == ("columns", name, key)


def test_a_check_can_be_ended_between_its_steps():
    def stop():
        raise Cancelled

    with pytest.raises(Cancelled):
        check_table(FRAME, settings(), stop)


def test_a_stated_level_that_no_row_has_is_still_offered_a_label():
    levels = {0: "none", 1: "mild", 2: "bad", 3: "worst"}
    table = read_data(FRAME, settings(columns={"grade": {"levels": levels}}))
    assert codes_to_label(table, "grade")[-1] == Level("3", "worst", 0)
