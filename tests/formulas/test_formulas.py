import math
import operator
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graftwise import InputError
from graftwise.formulas import holds, numbers, parse, with_span
from graftwise.tables import ReadOptions, load_table

FRAME = load_table(
    pd.DataFrame(
        {
            "ebl": [4808, 100, None],
            "weight": [60.1, 0, 70],
            "d.time": [1, 2, 3],
            "Body mass (kg)": [50, 60, 70],
            "class": ["A", "b", None],
            "sex": ["M", "f", "male"],
            "dialysis": ["Y", "no", None],
            "grade": ["mild", "severe", "moderate"],
            "tx": ["2020-01-01", "2020-02-28", None],
            "seen": ["2020-01-31", "2020-03-01", "2021-01-01"],
        }
    ),
    ReadOptions(columns={"grade": {"levels": ["mild", "moderate", "severe"]}}),
).frame
_ = np.nan


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ebl / weight >= 80", [1, _, _]),
        ("ebl / weight ≥ 80 AND NOT dialysis", [0, _, _]),
        ("2 + 3 * d.time ^ 2", [5, 14, 29]),
        ("-d.time ** 2", [-1, -4, -9]),
        ("`Body mass (kg)` / 10", [5, 6, 7]),
        ("Body mass (kg)", [50, 60, 70]),
        ("1 < d.time <= 2", [0, 1, 0]),
        ("d.time in (1, 3) & weight > 0", [1, 0, 1]),
        ('class == "a"', [1, 0, _]),
        ("class not in ['B']", [1, 0, _]),
        ('sex == "M"', [1, 0, 1]),
        ('"female" != sex', [1, 0, 1]),
        ("dialysis == 1", [1, 0, _]),
        ("dialysis + 1", [2, 1, _]),
        ('grade >= "moderate"', [0, 1, 1]),
        ("seen - tx", [30, 2, _]),
        ('tx + 2 >= "2020-03-01"', [0, 1, _]),
        ("year(coalesce(tx, seen))", [2020, 2020, 2021]),
        ("ebl > 1000 or d.time == 3", [1, 0, _]),
        ("missing(ebl) or ebl > 1000", [1, 0, 1]),
        ("ebl if d.time < 3 else 0", [4808, 100, 0]),
        ("1 if dialysis else 2", [1, 2, _]),
        ("ebl ^ 0", [1, 1, _]),
        ("max(ebl, 200)", [4808, 200, _]),
        ("round(d.time / 2) + log(weight * 0 + 1)", [1, 1, 2]),
        ("log(weight) > 0", [1, _, 1]),
        ('contains(grade, "ER")', [0, 1, 1]),
        ("9 ** 9 ** 9 ** 9", [_, _, _]),
        (
            "meld(bilirubin_mg_dl=1, inr=d.time, creatinine_umol_l=88.4, dialysis=dialysis)",
            [20, 14, _],
        ),
    ],
)
def test_values(text, expected):
    np.testing.assert_array_equal(numbers(parse(text, "Here", FRAME), FRAME), expected)


def test_a_formula_can_make_a_category():
    made, _ = with_span(
        parse('"low" if d.time < 2 else "mid" if d.time < 3 else "high"', ""), FRAME
    )
    assert made.tolist() == ["low", "mid", "high"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wieght > 1", 'Did you mean "weight"'),
        ("sex == male", "Put text in quotes"),
        ('grade == "sever"', 'Did you mean "severe"'),
        ("d.time = 1", "Write =="),
        ("d.time", "not yes/no"),
        ("sex > 'male'", "no order"),
        ("class + 1", "holds words"),
        ("tx > 5", "not a date"),
        ("weight > 1,5", "decimals with a point"),
        ("sex == “male”", "straight quote"),
        ("lg(weight) > 1", "no function lg"),
        ("__import__('os').system('x')", "cannot stand"),
        ("(1).real", "cannot stand"),
        ("weight[0]", "only arithmetic"),
        ("[x for x in weight]", "cannot be read"),
        ("lambda: 1", "cannot stand"),
        ("abs(*weight)", "only arithmetic"),
        ("-" * 500 + "1", "nested"),
        ("(" * 900 + "1" + ")" * 900, "cannot be read"),
        ("1 + " * 900 + "1", "2000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_name_their_mend(text, message):
    with pytest.raises(InputError, match=message):
        holds(parse(text, "Here"), FRAME)


_PIECES = re.findall(
    r"\S+",
    "ebl weight sex grade tx dialysis 0 1 2.5 1e999 'mild' '2020-01-01' '' + - * / ^ < >= == != "
    "and or not in if else ( ) ( ) [ ] , = log( min( coalesce( missing( year( contains( meld( `",
)


@settings(max_examples=700)
@given(
    st.one_of(st.lists(st.sampled_from(_PIECES), max_size=7).map(" ".join), st.text(max_size=12))
)
def test_any_text_gives_a_column_or_an_input_error(text):
    try:
        column, _ = with_span(parse(text, "Here"), FRAME)
    except InputError as error:
        assert str(error).startswith("Here")
    else:
        assert len(column) == 3


_SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_SUMS = st.recursive(
    st.integers(0, 9).map(lambda n: (str(n), n)) | st.just(("d.time", 2)),
    lambda parts: st.tuples(parts, st.sampled_from(list(_SIGNS)), parts).map(
        lambda t: (f"({t[0][0]} {t[1]} {t[2][0]})", _SIGNS[t[1]](t[0][1], t[2][1]))
    ),
    max_leaves=10,
)


@given(_SUMS)
def test_arithmetic_is_pythons(case):
    assert math.isclose(numbers(parse(case[0], ""), FRAME)[1], case[1])
