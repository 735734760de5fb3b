"""The joins, against loops."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graftwise.cohort import windows
from graftwise.cohort.coding import NEVER

SUMMARIES = ["nearest", "first", "last", "min", "max", "change"]
TIME, WHO = st.integers(-12, 12), st.integers(0, 2)


@pytest.fixture(scope="module")
def connection(tmp_path_factory):
    with windows.database(tmp_path_factory.mktemp("scratch")) as opened:
        yield opened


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
def test_windows_agree_with_loops(connection, seed, before, after, at_once):
    rng = np.random.default_rng(seed)
    who, test, time, delay, value = rng.integers([0, 0, -15, 0, 0], [3, 2, 15, 4, 9], (150, 5)).T
    origins = windows.Origins(rng.integers(0, 4, 12), rng.integers(-15, 15, 12))
    anchor = np.where(rng.random(12) < 0.1, NEVER, origins.time - rng.integers(0, 6, 12))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "ORIGINS_AT_ONCE", at_once)
        results = windows.Results(connection, origins, 2)
    for part in (slice(70), slice(70, None)):
        results.add(who[part], test[part], time[part], (time + delay)[part], value[part] * 1.0)
    found = results.summarise(anchor, before, after, SUMMARIES)
    for place, (patient, origin, centre) in enumerate(zip(*origins, anchor.tolist(), strict=True)):
        for wanted in (0, 1):
            rows = [
                (t, t + d, v)
                for p, k, t, d, v in zip(who, test, time.tolist(), delay, value, strict=True)
                if (p, k) == (patient, wanted)
                and centre - before <= t <= centre + after
                and t + d <= origin
            ]
            np.testing.assert_equal(
                [found[s][wanted, place] for s in SUMMARIES], slow(rows, centre)
            )


@settings(max_examples=25)
@given(
    st.lists(st.tuples(WHO, TIME, st.none() | TIME), max_size=10),
    st.lists(st.tuples(WHO, TIME), max_size=8),
)
def test_stays_agree_with_loops(connection, stays, asked):
    stays = [(who, start, NEVER if end is None else end) for who, start, end in stays]
    origins = windows.Origins(*np.array(asked, np.int64).reshape(-1, 2).T)
    found = windows.current_stay(connection, origins, *np.array(stays, np.int64).reshape(-1, 3).T)
    for place, (patient, origin) in zip(found, asked, strict=True):
        running = [
            (start, number)
            for number, (who, start, end) in enumerate(stays)
            if who == patient and start <= origin and (end == NEVER or origin <= end)
        ]
        assert place == max(running, default=(0, -1))[1]


def test_no_extension_is_fetched(connection):
    query = "SELECT current_setting('autoinstall_known_extensions')"
    assert connection.execute(query).fetchone() == (False,)
