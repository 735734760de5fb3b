"""Simulated transplants, creatinines and rejections, with no cultures, against plain pandas."""

import numpy as np
import pandas as pd
import pytest

from graftwise.cohort import CohortFile, extract
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.log import CohortLog
from graftwise.cohort.patients import Demographics
from graftwise.tables.zones import NO_TIME

DAY, HORIZON = pd.Timedelta(days=1), 20


def simulate(seed):
    """Times fall on a coarse grid, so that many meet the ends of windows and of follow-up."""
    rng = np.random.default_rng(seed)
    who = np.array([f"P{n:03}" for n in range(120)])

    def times(first, last, count):
        return pd.Timestamp("2024-01-01 08:00") + DAY * pd.Series(rng.integers(first, last, count))

    ends = times(40, 70, 120)
    people = pd.DataFrame({"id": who, "born": times(-15_000, -4_000, 120), "seen": ends})
    people["died"] = ends.where(rng.random(120) < 0.4)
    grafts = pd.DataFrame({"id": rng.choice(who, 150), "at": times(10, 40, 150)}).drop_duplicates()
    labs = pd.DataFrame({"id": rng.choice(who, 3000), "at": times(0, 45, 3000)}).drop_duplicates()
    labs["told"] = labs["at"] + DAY * rng.integers(0, 3, len(labs))
    labs = labs.assign(test="Crea", value=rng.integers(40, 400, len(labs)))
    rejections = pd.DataFrame({"id": rng.choice(who, 200), "at": times(5, 80, 200)})
    return people, grafts, labs, rejections


def by_pandas(people, grafts, labs, rejections):
    rows = []
    for graft in grafts.merge(people).sort_values(["id", "at"]).itertuples():
        birthday = (graft.at.month, graft.at.day) >= (graft.born.month, graft.born.day)
        age = graft.at.year - graft.born.year - (not birthday)
        own = labs[(labs.id == graft.id) & (labs.told <= graft.at)]
        values = own[own["at"] >= graft.at - 7 * DAY].sort_values("at").value.tolist()
        if ((rejections.id == graft.id) & (rejections["at"] == graft.at)).any() and age >= 18:
            continue
        after = "id == @graft.id and at > @graft.at"
        ends = {
            "rejection": rejections.query(after)["at"].min(),
            "death": graft.died,
            "next index event": grafts.query(after)["at"].min(),
            "censored": graft.seen,
        }
        status = min((name for name in ends if pd.notna(ends[name])), key=ends.get)
        days = (ends[status] - graft.at) / DAY
        answer = "yes" if status == "rejection" and days <= HORIZON else "no"
        rows.append(
            {
                "id": graft.id,
                "at": graft.at,
                "age": age,
                "rejection": np.nan if status == "censored" and days < HORIZON else answer,
                "status": status,
                "days": days,
                "creatinine_week_last": values[-1] if values else np.nan,
                "creatinine_week_max": max(values, default=np.nan),
                "creatinine_week_change": values[-1] - values[0] if len(values) > 1 else np.nan,
            }
        )
    return pd.DataFrame(rows).query("age >= 18").reset_index(drop=True)


@pytest.mark.parametrize("seed", [0, 1])
def test_transplants_are_followed_to_rejection(tmp_path, seed):
    people, grafts, labs, rejections = simulate(seed)
    tables = {"people": people, "grafts": grafts, "labs": labs, "rejections": rejections}
    for name, frame in tables.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    settings = {
        "index": {"file": "grafts", "patient": "id", "time": "at", "min_age": 18},
        "patients": {"file": "people", "patient": "id", "birth": "born", "death": "died"}
        | {"last_seen": "seen"},
        "labs": {"file": "labs", "patient": "id", "test": "test", "time": "at", "value": "value"}
        | {"reported": "told"},
        "tests": {"creatinine": "Crea"},
        "windows": {"week": {"days": 7, "take": ["last", "max", "change"]}},
        "events": {"rejections": {"file": "rejections", "patient": "id", "start": "at"}},
        "outcome": {"events": {"in": "rejections"}, "competing": {"next": True}}
        | {"horizon": HORIZON},
    }
    found = extract(CohortFile.load(settings), tmp_path)
    table = found.table.rename(columns={"patient": "id", "origin": "at", "outcome": "rejection"})
    table["status"] = table.status.replace("outcome", "rejection")

    expected = by_pandas(people, grafts, labs, rejections)
    pd.testing.assert_frame_equal(
        table.reset_index(drop=True)[list(expected)], expected, check_dtype=False
    )
    assert expected.status.nunique() == 4 and expected.rejection.isna().any()
    reasons = ("Under 18 years old", "Had the outcome by the moment")
    counts = [found.log.number("rows", reason) for reason in reasons]
    assert sum(counts) == len(grafts) - len(expected) and counts[0] > 0


def test_any_events_can_be_the_rows():
    events = pd.DataFrame(
        [(1, 50, 40, "c"), (0, 70, np.nan, "b"), (0, 60, 30, "a"), (-2, 10, 40, "nobody's"),
         (1, NO_TIME, 40, "untimed"), (2, 10, 17, "a child's")],
        columns=["patient", "time", "age", "biopsy"],
    )  # fmt: skip
    log = CohortLog()
    index = IndexTimes.from_events(events, "Biopsies", Demographics(), log).aged_at_least(18)
    assert index.events.biopsy.tolist() == ["a", "b", "c"]
    assert [count[1:] for count in log.counts] == [
        ("Biopsies", 6),
        ("Without a patient or a time", 2),
        ("Under 18 years old", 1),
    ]
