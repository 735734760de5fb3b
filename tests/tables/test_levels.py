import numpy as np
import pytest

from graftwise.tables import level_key, match_level
from graftwise.tables.levels import CodedLevels

GROUPS = [
    [1, 1.0, "1", " 1.0", "01", np.int64(1), np.float32(1)],
    [10, "10.0"],
    [0, -0.0, "0.00"],
    ["yes", "Y", "TRUE", True, np.True_, "Yes."],
    ["no", "n", False],
    ["M", "male"],
    ["f", " Female"],
    ["Gray Positive", "positive grey"],
    ["<= 20", "≤20"],
    ["Ko\u0308ln", "KÖLN"],
    ["1234567890123456789"],
    ["1234567890123456788"],
    ["A+"],
    ["A-"],
]


def test_keys_join_spellings_and_nothing_else():
    keys = [{level_key(value) for value in group} for group in GROUPS]
    assert [len(key) for key in keys] == [1] * len(GROUPS)
    assert len(set.union(*keys)) == len(GROUPS)


@pytest.mark.parametrize(
    ("value", "levels", "level"),
    [
        ("aa", ["AA", "Aa", "aa"], "aa"),
        ("aA", ["AA", "Aa", "aa"], None),
        ("MILD ", ["None", "Mild"], "Mild"),
        (1.0, ["no", "yes"], "yes"),
        ("N", ["0", "1"], "0"),
        ("yes", ["1", "2"], None),
        (2, ["no", "yes"], None),
        ("F", ["female", "male"], "female"),
        ("f", list("ABCDEF"), "F"),
        ("female", list("ABCDEF"), None),
        (0, ["A", "N"], None),
        ("Q", ["female", "male"], None),
        (None, ["None", "Mild"], None),
        (np.nan, ["nan"], None),
    ],
)
def test_match_level(value, levels, level):
    assert match_level(value, levels) == level


def test_a_fractional_code_is_found_with_a_decimal_comma():
    grades = CodedLevels(["none", "controlled", "resistant"], ["0", "0.5", "1"])
    found = [grades.match(cell) for cell in ("0,5", "0,50", "1,0", "1,5")]
    assert found == ["controlled", "controlled", "resistant", None]
