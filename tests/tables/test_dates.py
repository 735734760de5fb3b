import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graftwise.errors import InputError
from graftwise.tables import ColumnOptions, read_column

T = pd.Timestamp


@pytest.mark.parametrize(
    "text",
    [
        "2020-01-31", "2020/1/31", "2020. 1. 31.", "31/01/2020", "1/31/2020", "31.01.2020",
        "31 Jan 2020", "31-JAN-20", "31JAN2020", "January 31st, 2020", "Fri, 31 Jan 2020",
        "2020년 1월 31일", "31. Januar 2020", "1/31/2020 12:00 AM", "2020-01-31T00:00:00+09:00",
        "31JAN2020:00:00:00",
    ],
)  # fmt: skip
def test_usual_spellings(read, text):
    assert read([text])[0] == [T("2020-01-31")]


def test_times(read):
    values = read(["1/31/2020 1:05 pm", "2020-01-31 13:05:00.25"])[0]
    assert values == [T("2020-01-31 13:05"), T("2020-01-31 13:05:00.25")]


def test_digits_are_dates_only_when_something_says_so(read):
    assert read(["20200131"], type="date")[0] == [T("2020-01-31")]
    assert read(["43861"], name="transplant_date")[0] == [T("2020-01-31")]
    assert read(["43861"], name="platelets")[0] == [43861]


def test_one_day_past_the_12th_settles_the_column(read):
    assert read(["03/04/2020", "13/04/2020"])[0][0] == T("2020-04-03")
    assert read(["03/04/2020", "04/13/2020"])[0][0] == T("2020-03-04")


def test_an_open_order_is_refused_until_it_is_set(read):
    with pytest.raises(InputError) as error:
        read(["01/01/2020", "03/04/2020"], name="admitted")
    assert str(error.value) == (
        "admitted, row 2: the column does not show the order of day, month and year in "
        '"03/04/2020". Set date_order = "dmy" or "mdy" under [data]. A study file can set it for '
        "one column, under [columns.admitted]."
    )
    assert (error.value.column, error.value.row) == ("admitted", 2)
    assert error.value.setting.choices == ("dmy", "mdy")
    assert read(["03/04/2020"], date_order="mdy")[0] == [T("2020-03-04")]


@pytest.mark.parametrize("cells", [["13/04/2020", "04/13/2020"], ["20-03-15", "21-04-18"]])
def test_conflicting_or_short_dates_are_refused(read, cells):
    with pytest.raises(InputError, match="date_order"):
        read(cells)


@pytest.mark.parametrize("pattern", ["%d/%m/%y", "%y-%m-%d", "%m/%d/%y"])
def test_enough_short_dates_show_which_end_is_the_year(read, pattern):
    days = pd.date_range("2018-01-01", periods=60, freq="17D")
    assert read(list(days.strftime(pattern)))[0] == list(days)


def test_another_column_settles_the_order(load):
    assert load("a,b\n03/04/2020,25/04/2020\n").frame["a"][0] == T("2020-04-03")


def test_dates_that_a_spreadsheet_half_converted_are_refused(read):
    swapped = [T(2020, month, 3) for month in range(1, 8)]
    with pytest.raises(InputError, match="probably swapped"):
        read([*swapped, "25/03/2020", "14/03/2020"])


def test_an_impossible_date_is_unreadable(read):
    record = read(["2020-01-31", "2020-02-30", "2020-03-01", "soon", "2020-03-02"])[1]
    assert (record.type, [u.row for u in record.unreadable]) == ("date", [2, 4])


@given(
    st.dates(T("1900-01-01").date(), T("2200-01-01").date()),
    st.sampled_from([("%d.%m.%Y", "dmy"), ("%m/%d/%Y", "mdy"), ("%Y-%m-%d", "dmy")]),
)
def test_any_date_survives(day, spelling):
    text = pd.Series([day.strftime(spelling[0])])
    assert read_column(text, ColumnOptions(date_order=spelling[1]))[0][0] == T(day)
