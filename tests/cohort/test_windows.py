"""The joins, against loops."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graftwise.cohort import windows
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.log import CohortLog
from graftwise.tables.summaries import SIDES
from graftwise.tables.zones import NO_TIME

SUMMARIES = ["nearest", "first", "last", "min", "max", "change"]
TIME, WHO = st.integers(-12, 12), st.integers(0, 2)


@pytest.fixture(scope="module")
def database():
    with windows.open_database() as opened:
        yield opened


def index_times(patient, time):
    return IndexTimes(pd.DataFrame({"patient": patient, "time": time}), CohortLog())


def slow(rows, anchor):
    """A row is (time, known, value)."""
    if not rows:
        return [np.nan] * 6
    times = [time for time, _, _ in rows]

    def at(time):
        return max(row for row in rows if row[0] == time)[2]

    least = min(abs(time - anchor) for time in times)
    first, last, values = at(min(times)), at(max(times)), [value for _, _, value in rows]
    nearest = at(anchor + least if anchor + least in times else anchor - least)
    return [
        nearest,
        first,
        last,
        min(values),
        max(values),
        last - first if len(set(times)) > 1 else np.nan,
    ]


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(0, 9), st.integers(0, 5), st.sampled_from([7, 1000]))
def test_windows_agree_with_loops(database, seed, before, after, at_once):
    rng = np.random.default_rng(seed)
    who, test, time, delay, value = rng.integers([0, 0, -15, 0, 0], [3, 2, 15, 4, 9], (150, 5)).T
    index = index_times(rng.integers(0, 4, 12), rng.integers(-15, 15, 12))
    anchor = np.where(rng.random(12) < 0.1, NO_TIME, index.time - rng.integers(0, 6, 12))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "ROWS_AT_ONCE", at_once)
        results = windows.TimedValues(database, index, 2)
    for part in (slice(70), slice(70, None)):
        columns = (who, test, time, time + delay, value * 1.0, np.zeros_like(value))
        results.add(*(column[part] for column in columns))
    found = results.summarise(windows.Spans.around(index, anchor, before, after), SUMMARIES)
    for place, (patient, origin, centre) in enumerate(
        zip(index.patient, index.time, anchor.tolist(), strict=True)
    ):
        for wanted in (0, 1):
            rows = [
                (t, t + d, v)
                for p, k, t, d, v in zip(who, test, time.tolist(), delay, value, strict=True)
                if (p, k) == (patient, wanted)
                and centre - before <= t <= centre + after
                and t + d <= origin
            ]
            np.testing.assert_equal(
                [found[s].values[wanted, place] for s in SUMMARIES], slow(rows, centre)
            )


@settings(max_examples=25)
@given(
    st.lists(st.tuples(WHO, TIME, st.none() | TIME), max_size=10),
    st.lists(st.tuples(WHO, TIME), max_size=8),
)
def test_stays_agree_with_loops(database, stays, asked):
    stays = [(who, start, NO_TIME if end is None else end) for who, start, end in stays]
    index = index_times(*np.array(asked, np.int64).reshape(-1, 2).T)
    found = windows.current_stay(database, index, *np.array(stays, np.int64).reshape(-1, 3).T)
    for place, (patient, origin) in zip(found, asked, strict=True):
        running = [
            (start, number)
            for number, (who, start, end) in enumerate(stays)
            if who == patient and start <= origin and (end == NO_TIME or origin <= end)
        ]
        assert place == max(running, default=(0, -1))[1]


@pytest.mark.parametrize(
    ("first", "last", "change"),
    [("<", "", ">"), ("", "<=", "<="), ("<=", ">", ">"), (">", "<=", "<"), ("<", "<=", None)],
)
def test_a_change_between_bounds_is_a_bound_or_unknown(database, first, last, change):
    index = index_times([0], [9])
    results = windows.TimedValues(database, index, 1)
    zeros, times = np.zeros(2, int), np.array([1, 2])
    sides = np.array([SIDES[first], SIDES[last]])
    results.add(zeros, zeros, times, times, np.array([5.0, 20.0]), sides)
    found = results.summarise(windows.Spans.around(index, index.time, 9), ["change"])["change"]
    expected = (15, SIDES[change]) if change else (np.nan, 0)
    np.testing.assert_equal((found.values.item(), found.sides.item()), expected)


def test_no_extension_is_fetched(database):
    query = "SELECT current_setting('autoinstall_known_extensions')"
    assert database.connection.execute(query).fetchone() == (False,)
