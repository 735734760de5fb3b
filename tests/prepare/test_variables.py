import numpy as np
import pandas as pd
import pytest

from graftwise.errors import CellWarning
from graftwise.prepare.variables import Variable, encode, learn_variable


def column(counts):
    return pd.Series([value for value, count in counts.items() for _ in range(count)])


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({1.5: 30, 2.5: 30}, Variable("x")),
        ({1: 20, 2: 20, 3: 20}, Variable("x")),
        ({"1.2": 20, "<0.5": 20, "3": 20}, Variable("x")),
        ({0: 30, 1: 30}, Variable("x", ("0", "1"))),
        ({1.5: 30, 2.5: 30, None: 19}, Variable("x")),
        ({1.5: 30, 2.5: 30, None: 20}, Variable("x", blanks=True)),
        ({1.5: 1000, 2.5: 1000, None: 30}, Variable("x")),
        ({True: 30, False: 30}, Variable("x", ("no", "yes"), False)),
        ({"B": 30, "A": 5, "AB": 4}, Variable("x", ("A", "B"), False)),
        ({"A": 40} | {f"rare {k}": 4 for k in "pqrst"}, Variable("x", ("A",), False, other=True)),
        ({7.5: 60}, None),
        ({"A": 60}, None),
        ({0: 60, 1: 4}, None),
        ({np.nan: 60}, None),
        ({f"seen on ward {k} today, well": 1 for k in range(60)}, None),
        ({pd.Timestamp(2020, 1, day): 6 for day in range(1, 11)}, None),
    ],
)
def test_what_a_column_is(counts, expected):
    assert learn_variable("x", column(counts), score_blank=True) == expected


@pytest.mark.parametrize("only", ["yes", 1, 7.5])
def test_being_blank_is_nothing_to_learn_from_unless_that_is_asked(only):
    assert learn_variable("x", column({only: 30, None: 30})) is None
    assert learn_variable("x", column({only: 30, None: 30}), score_blank=True).blanks
    assert learn_variable("x", column({1.5: 30, 2.5: 30, None: 30})) == Variable("x")


def test_a_level_is_common_by_its_patients_not_its_rows():
    values = column({"A": 10, "B": 10, "C": 10})
    assert learn_variable("x", values, np.minimum(np.arange(30), 21)).levels == ("A", "B")


def test_declared_order_is_kept():
    grades = pd.Categorical(["mild", "severe", "absent"] * 9, ["absent", "mild", "severe"], True)
    assert learn_variable("x", pd.Series(grades)) == Variable("x", ("absent", "mild", "severe"))


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "Int64", "Float64", object, str])
@pytest.mark.parametrize("values", [[3, 5, 9], [0, 1, 1]])
def test_storage_makes_no_difference(values, dtype):
    stored = pd.Series(values * 10).astype(dtype)
    variable = learn_variable("x", stored)
    assert variable == learn_variable("x", pd.Series(values * 10))
    assert variable.encode(stored)[0].tolist() == values * 10


def test_other_spellings_of_a_level_are_understood():
    frame = pd.DataFrame({"x": ["Y", " no", "TRUE", "", None]})
    values = encode([Variable("x", ("no", "yes"), False)], frame)
    np.testing.assert_array_equal(values[:, 0], [1, 0, 1, np.nan, np.nan])


@pytest.mark.parametrize(
    ("variable", "cells", "values", "message"),
    [
        (Variable("x", ("A", "B"), False), ["B", "O", "O"], [1, np.nan, np.nan], r'blank: "O" \(2'),
        (Variable("x", ("A", "B"), False, True), ["B", "O"], [1, 2], r'pooled level: "O" \(1'),
        (Variable("x", ("0", "1")), [1, 9], [1, np.nan], r'blank: "9" \(1'),
        (Variable("x"), ["1.5", "1.2.3"], [1.5, np.nan], r'not numbers.*"1.2.3" \(1'),
        (Variable("x"), [1.5, np.inf], [1.5, np.nan], r'not numbers.*"inf" \(1'),
    ],
)
def test_a_strange_cell_is_reported_with_column_value_and_count(variable, cells, values, message):
    with pytest.warns(CellWarning, match=f"^x: .*{message}"):
        encoded = encode([variable], pd.DataFrame({"x": cells}))
    np.testing.assert_array_equal(encoded[:, 0], values)
