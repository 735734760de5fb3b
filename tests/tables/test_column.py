import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graftwise.errors import InputError
from graftwise.tables import ColumnOptions, ReadOptions, numeric, read_column


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["Y", "no", "TRUE", "n", "1"], ["no", "yes"]),
        ([True, False], ["no", "yes"]),
        (["yes", "yes"], ["no", "yes"]),
        (["yes", "no", "None"], ["no", "yes"]),
        (["M", "f", "Male"], ["female", "male"]),
        (["M", "F", "M", "F", "Q"], ["female", "male", "Q"]),
        (list("FEDCBA"), list("ABCDEF")),
        (["N", "A", "N"], ["A", "N"]),
        (["None", "Mild", "mild ", "Mild", "Severe"], ["Mild", "None", "Severe"]),
        ([">50", "20-50", "<=20"], ["<=20", "20-50", ">50"]),
        (["<65", ">=65"], ["<65", ">=65"]),
        (["0", "1", ">1"] * 3, ["0", "1", ">1"]),
        (["10/10", "9/10"], ["9/10", "10/10"]),
        (["1", "2", "2.0"] * 20 + ["3a"], ["1", "2", "3a"]),
        (["0"] * 6 + ["A", "A", "B", "AB"], ["0", "A", "AB", "B"]),
        (["+", "-", "+"], ["+", "-"]),
        (["Na", "K", "Cl"], ["Cl", "K", "Na"]),
        (["1", "1,2", "1,2,3", "2,3,4"], ["1", "1,2", "1,2,3", "2,3,4"]),
        (["Negative"] * 3 + ["Positive (3.1)"], ["negative", "positive"]),
    ],
)
def test_categories_and_their_levels(cells, levels):
    for order in (cells, cells[::-1]):
        values, record = read_column(pd.Series(order))
        assert (list(values.cat.categories), record.unreadable) == (levels, ())


def test_serology_without_numbers_has_four_ordered_classes():
    values, _ = read_column(pd.Series(["Positive", "Negative Gray", "ND", "NEG"]))
    assert values.cat.ordered
    assert list(values.cat.categories) == ["negative", "gray negative", "gray positive", "positive"]
    assert list(values.cat.codes) == [3, 1, -1, 0]


@pytest.mark.parametrize(
    ("cells", "kind", "unreadable"),
    [
        (["0", "1"] * 20 + ["1q"], "number", 1),
        (["0", "1"] * 20 + ["1a"], "number", 1),
        (["1.2", "3.4"] + ["haemolysed"] * 8, "number", 8),
        (["<=.25", "<0,05", "> 500", "haemolysed"], "number", 1),
        (["1.5", "(2.5)", "(3.1)", "(0.2)"], "number", 3),
        ([f"note {i}" for i in range(30)], "text", 0),
        (["007", "008", "120"], "text", 0),
        (["1234567890123456789", "1234567890123456788"], "text", 0),
        (["", "NA"], "empty", 0),
        ([], "empty", 0),
    ],
)
def test_types(read, cells, kind, unreadable):
    record = read(cells)[1]
    assert (record.type, len(record.unreadable)) == (kind, unreadable)


def test_codes_with_a_blank_and_a_space_are_two_levels(read):
    values, record = read([1, "2", "", " ", 2.0], type="category")
    assert (values, record.missing) == (["1", "2", None, None, "2"], 2)


def test_declared_levels_keep_their_order_and_report_others():
    options = ColumnOptions(levels=("None", "Mild", "Unknown"))
    values, record = read_column(pd.Series(["mild", "unknown", "Gross", "NA"]), options)
    assert values.cat.ordered and list(values.cat.codes) == [1, 2, -1, -1]
    assert ([u.text for u in record.unreadable], record.missing) == (["Gross"], 1)
    assert read_column(values)[0].equals(values)


@pytest.mark.parametrize(
    ("cell", "options", "value"),
    [
        ("<5", {"type": "number"}, 4.9),
        ("007", {"type": "number"}, 7),
        (True, {"type": "number"}, 1),
        ("2", {"type": "category"}, "2"),
        ("None", {"type": "category"}, "None"),
        (1, {"levels": ("no", "yes")}, "yes"),
        ("-", {"levels": ("-", "+")}, "-"),
        (12, {"type": "text"}, "12"),
        ("", {"type": "date"}, None),
    ],
)
def test_a_forced_type_works_on_one_row(read, cell, options, value):
    assert read([cell], **options)[0] == [value]


def test_numeric_input_keeps_its_index_and_loses_infinities():
    given = pd.Series([1.0, np.inf, np.nan], index=[7, 7, 3], name="inr")
    values, record = read_column(given)
    assert values.equals(pd.Series([1.0, np.nan, np.nan], index=[7, 7, 3])) and values.name == "inr"
    assert ([u.position for u in record.unreadable], record.missing) == ([1], 1)
    assert given.iloc[1] == np.inf
    assert read_column(pd.Series([1, None], dtype="Int64"))[0].dtype == np.float64


def test_a_categorical_keeps_its_order_and_unused_levels():
    given = pd.Series(pd.Categorical([2, None, 1], categories=[3, 2, 1]))
    values, record = read_column(given)
    assert (list(values.cat.categories), list(values.cat.codes)) == (["3", "2", "1"], [1, -1, 2])
    assert record.missing == 1


def test_each_distinct_text_is_parsed_once(read, monkeypatch):
    seen, parse = [], numeric.parse_number
    monkeypatch.setattr(numeric, "parse_number", lambda t, u: seen.append(t) or parse(t, u))
    read(["<5", "7 H", "3"] * 100)
    assert sorted(seen) == ["7 H", "<5"]


PIECES = [
    *"0123456789.,-+<>=/ ()eHL%:",
    "mg/dL",
    "Positive",
    "neg",
    "NA",
    "yes",
    "F",
    "2020",
    "Jan",
]
CELLS = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join),
    st.text(max_size=8),
    st.floats(),
    st.integers(),
    st.booleans(),
    st.none(),
)


@settings(max_examples=300)
@given(st.lists(CELLS, max_size=8), st.sampled_from([None, "number", "category", "text", "date"]))
def test_no_cell_vanishes_and_row_order_has_no_say(cells, kind):
    options = ColumnOptions(type=kind, decimal=".", date_order="dmy")
    values, record = read_column(pd.Series(cells, dtype=object), options)
    assert values.isna().sum() == record.missing + len(record.unreadable)
    assert all(pd.isna(values[u.position]) for u in record.unreadable)
    assert record.type != "number" or not np.isinf(values).any()
    backwards, again = read_column(pd.Series(cells[::-1], dtype=object), options)
    assert (again.type, again.missing) == (record.type, record.missing)
    assert backwards[::-1].reset_index(drop=True).equals(values)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type": "numeric"}, "type cannot be 'numeric'. It should be 'number', "),
        ({"decimal": ";"}, "It should be '.' or ','"),
        ({"levels": ("a", "a")}, "repeats a level"),
        ({"levels": ("a",), "type": "number"}, "belong to a category"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        ReadOptions.given(columns={"grade": options})
