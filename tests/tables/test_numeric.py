import pytest
from hypothesis import given
from hypothesis import strategies as st

from graftwise.errors import InputError


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "<5": 4.9, "> 500": 501, ">89": 90, "<=.25": 0.24, "<0,05": 0.049, "≥ 60": 60, "<1.": 0.9,
        "LESS THAN 10": 9, "GREATER THAN 20 NG/ML": 21, ">182*.": 183, "12.3 H": 12.3,
        "3.1L": 3.1, "7 (H)": 7, "7↑": 7, "1.2 mg/dL": 1.2, "1.2mg/dL H": 1.2, "9 H mmol/L": 9,
        "45%": 45, "5 x10^9/L": 5, "5 ×10⁹/L": 5, "70kg": 70, "250 mL": 250, "−3.5": -3.5,
        "１２．５": 12.5, "+2": 2, "2.5e-01": 0.25, " 7 ": 7, "'42": 42, '="42"': 42,
        "1,234.5": 1234.5, "1.234,5": 1234.5, "1\xa0234,5": 1234.5, "1'234.5": 1234.5,
        "1,234,567": 1234567, "1,50,000": 150000, "0,123": 0.123, "1234,567": 1234.567,
        "Positive (12.3)": 12.3, "Gray Positive (1.1)": 1.1, "Negative (0.2)": 0.2,
        "POSITIVE(>1000)": 1001, "0.9 (Negative Gray)": 0.9, "37.5 ℃": 37.5,
    }.items(),
)  # fmt: skip
def test_a_clinical_cell_gives_its_number(read, text, value):
    assert read([text], type="number")[0] == [value]


@pytest.mark.parametrize(
    "text",
    [
        "1.2.3", "haemolysed", "0-2", "120/80", "1+", "3a", "12:30", "inf", "1e999", "1_000",
        "0x10", "10³", "½", "5 apples", "1,2,3", "12 34", "(3.5)", "3.5-", "2020-01-05", "5k",
        "1.2x10^3", "Positive", "--5", "5..2", "1 2/3", "yes",
    ],
)  # fmt: skip
def test_anything_else_is_unreadable_and_does_not_retype_the_column(read, text):
    values, record = read(["1.5", text, "20", ""])
    assert values == [1.5, None, 20, None]
    assert [(u.position, u.row, u.text) for u in record.unreadable] == [(1, 2, text)]
    assert (record.type, record.missing) == ("number", 1)


@pytest.mark.parametrize(
    "text", [" ", "NA", "n/a", "?", "??", ".", "-", "___", "ND", "#DIV/0!", "#BOŞ!", "#N/A", "None"]
)
def test_words_for_missing(read, text):
    values, record = read(["1.5", text])
    assert (values, record.missing, record.unreadable) == ([1.5, None], 1, ())


def test_declared_missing_matches_any_spelling_of_the_code(read):
    values, record = read(["999", "999.0", "3", "Lost", 999], missing=(999, "lost"))
    assert (values, record.missing) == ([None, None, 3, None, None], 4)


def test_notes_count_cells_and_quote_none(read):
    record = read(["<5", "<5", ">500", "7 H", "haemolysed"])[1]
    assert record.notes == (
        "3 values given as a bound were placed just beyond the limit",
        "1 value with a high or low flag was read without it",
    )


SEROLOGY = ["Positive (12.3)", "Gray Positive (1.1)", "Gray Negative (0.9)", "Negative (0.2)"]


def test_serology_keeps_its_numbers_and_nd_is_missing(read):
    assert read([*SEROLOGY, "ND", None, ">500"])[0] == [12.3, 1.1, 0.9, 0.2, None, None, 501]


def test_the_pusan_coding(read):
    values, record = read([*SEROLOGY, "ND", None, "Negative", "Positive"], negative_as_zero=True)
    assert values == [12.3, 1.1, 0, 0, 0, 0, 0, None]
    assert (record.missing, [u.text for u in record.unreadable]) == (0, ["Positive"])
    assert read(["Negative"] * 5 + ["Positive (3)"], negative_as_zero=True)[0] == [0] * 5 + [3]


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1.2 mg/dL", "88 µmol/L", "0.9"], {"unit": "mg/dl"}, [1.2, None, 0.9]),
        (["88 umol/l", "90 μmol/L"], {"unit": "µmol/L"}, [88, 90]),
        (["1.2 mg/dL", "1.4 MG/DL", "88 µmol/L"], {}, [1.2, 1.4, None]),
        (["1.2 mg/dL", "88 µmol/L"], {}, [None, None]),
        (["1.2", "0.9", "1.4 mg/dL"], {}, [1.2, 0.9, 1.4]),
        (["1.2", "0.9", "88 µmol/L"], {}, [1.2, 0.9, None]),
        (["4", "12", "6 months"], {"name": "age"}, [4, 12, None]),
        (["4", "12", "6 days"], {"name": "stay_days"}, [4, 12, 6]),
        (["2 L"], {"unit": "mL", "type": "number"}, [None]),
        (["500", "1200", "2 L"], {}, [500, 1200, None]),
        (["3 widgets"], {"unit": "widgets"}, [3]),
    ],
)
def test_units_are_never_pooled(read, cells, options, values):
    found, record = read(cells, **options)
    assert (found, len(record.unreadable)) == (values, values.count(None))


def test_the_unit_is_recorded(read):
    assert read(["1.2 mg/dL", "3 MG/DL"])[1].unit == "mg/dL"


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["1,234", "2,5"], None, [1.234, 2.5]),
        (["1,234", "2,345.5"], None, [1234, 2345.5]),
        (["1,234", "850.5"], None, [1234, 850.5]),
        (["1.234", "2.345,5"], None, [1234, 2345.5]),
        (["1.234", "950"], None, [1.234, 950]),
        (["1,234", "1,5"], ",", [1.234, 1.5]),
        (["1,234", "1.234"], ".", [1234, 1.234]),
        (["1.234", "36.6", 2.345], ",", [1234, 36.6, 2.345]),
    ],
)
def test_decimal_marks(read, cells, decimal, values):
    assert read(cells, decimal=decimal)[0] == values


@pytest.mark.parametrize("cells", [["950", "1,234"], ["0.012", "1,234"], ["12,5", "1.234"]])
def test_an_open_decimal_mark_is_refused(read, cells):
    with pytest.raises(InputError) as error:
        read(cells, name="white cells")
    mark, other = (",", ".") if "," in cells[1] else (".", ",")
    assert str(error.value) == (
        f'white cells, row 2: "{cells[1]}" could be 1.234 or 1234. Set decimal = "{mark}" under '
        f'[data] for the first, or decimal = "{other}" under [data] for the second. A study file '
        'can set it for one column, under [columns."white cells"].'
    )
    assert (error.value.column, error.value.row) == ("white cells", 2)
    assert error.value.setting.key == "data.decimal"


def test_the_rest_of_the_file_settles_a_decimal_mark(load):
    assert load("a;b\n1,020;2,5\n").frame["a"][0] == 1.02
    assert load('a,b\n"1,020",2.5\n').frame["a"][0] == 1020
    for text in ("a;b\n1.020;2,5\n", "a;b\n1.020;2\n", "a;b;c\n1,020;2,5;3.5\n"):
        with pytest.raises(InputError, match="a, row 2"):
            load(text)


@pytest.fixture(scope="module")
def read_one():
    import pandas as pd

    from graftwise.tables import ColumnOptions, read_column

    return lambda text, mark: read_column(
        pd.Series([text]), ColumnOptions(type="number", decimal=mark)
    )


@given(
    st.decimals(-(10**8), 10**8, places=3),
    st.integers(0, 3),
    st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ","), ("", ","), ("'", ".")]),
    st.sampled_from(["{}", "<{}", ">= {}", "{} H", "{} mmol/L", "Positive ({})", " {} "]),
)
def test_any_number_survives_any_way_of_writing_it(read_one, number, places, marks, frame):
    number = round(number, places)
    text = f"{number:,f}".translate({ord(","): marks[0], ord("."): marks[1]})
    (value,), record = read_one(frame.format(text), marks[1])
    if "<" in frame:
        assert value < record.span.high[0] < float(number)
        assert record.span.high[0] == pytest.approx(float(number), rel=1e-9, abs=1e-9)
    else:
        assert value == float(number)


def test_a_plus_is_a_bound_among_numbers_and_a_level_among_bands(read):
    meld, record = read(["12", "25", "31", "18", "40+"])
    assert meld[4] == 40 and (record.span.low[4], record.span.high[4]) == (40, float("inf"))
    assert read(["65+", "65+", "65+", "18-64"])[1].type == "category"
