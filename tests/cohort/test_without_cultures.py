"""Simulated transplants, creatinines and rejections, with no cultures, against plain pandas."""

import numpy as np
import pandas as pd
import pytest

from graftwise.cohort.feature_sections import FeatureSettings, MeasurementSection, Window
from graftwise.cohort.follow_up import IndexFile, first_times, time_to_event
from graftwise.cohort.histories import Histories
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.log import CohortLog
from graftwise.cohort.patients import Demographics, PatientRegister, read_demographics
from graftwise.cohort.sections import IndexSection, PatientSection
from graftwise.cohort.sources import Exports
from graftwise.cohort.times import as_datetimes
from graftwise.cohort.windows import open_database
from graftwise.tables.settings import FileSettings
from graftwise.tables.zones import NO_TIME

DAY, HORIZON = pd.Timedelta(days=1), 20
WEEK = Window(days=7, take=["last", "max", "change"])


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


def as_events(frame, register):
    patient = register.numbers(pd.Categorical(frame.id))
    return pd.DataFrame({"patient": patient, "time": frame["at"].dt.as_unit("us").astype("int64")})


@pytest.mark.parametrize("seed", [0, 1])
def test_transplants_are_followed_to_rejection(tmp_path, seed):
    people, grafts, labs, rejections = simulate(seed)
    for name, frame in {"people": people, "grafts": grafts, "labs": labs}.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    log = CohortLog()
    exports = Exports(tmp_path, FileSettings(), log)
    index_file = IndexFile(
        exports.open("index", IndexSection(file="grafts", patient="id", time="at"))
    )
    register = PatientRegister(index_file.patients.categories, log)
    section = PatientSection(
        file="people", patient="id", birth="born", death="died", last_seen="seen"
    )
    demographics = read_demographics(exports.open("patients", section), register)
    index = index_file.follow(register, demographics).aged_at_least(18)
    outcome = time_to_event(
        index, "rejection", first_times(index, as_events(rejections, register)), HORIZON
    )
    section = MeasurementSection(
        file="labs", patient="id", test="test", time="at", reported="told", value="value"
    )
    with open_database() as database:
        asked = FeatureSettings(labs=section, tests={"creatinine": "Crea"}, windows={"week": WEEK})
        _, found = Histories(asked, exports, register, database).columns(index)
        columns = {column.name: column.values for column in found}
    table = outcome.assign(
        id=register.identifiers[index.patient],
        at=as_datetimes(index.time),
        age=index.events.age,
        **columns,
    )

    expected = by_pandas(people, grafts, labs, rejections)
    pd.testing.assert_frame_equal(
        table.reset_index(drop=True)[list(expected)], expected, check_dtype=False
    )
    assert expected.status.nunique() == 4 and expected.rejection.isna().any()
    assert log.number("rows", "Under 18 years old") == len(grafts) - len(expected) > 0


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
