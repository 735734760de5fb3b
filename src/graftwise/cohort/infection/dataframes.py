"""Episodes from a pandas frame of blood cultures, with no cohort file."""

import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.clinical.organisms import Organisms, shipped_organisms
from graftwise.cohort.infection.audit import audit_table
from graftwise.cohort.infection.isolates import UNPLACED, UNRESOLVED, BloodCultures, find_isolates
from graftwise.cohort.infection.rows import episode_rows
from graftwise.cohort.infection.rules import RuleSet
from graftwise.cohort.log import CohortLog
from graftwise.cohort.patients import Demographics, PatientRegister
from graftwise.cohort.times import WrittenTimes, as_datetimes, require_days
from graftwise.errors import CellWarning, InputError, suggestion
from graftwise.tables import ColumnOptions, ReadOptions, read_column
from graftwise.tables.cells import Cells
from graftwise.tables.zones import DAY, NO_TIME, NO_ZONE, LocalClock, offsets_of

RulesLike = str | RuleSet | Mapping[str, Any]


def episodes(
    cultures: pd.DataFrame,
    rules: RulesLike = "auto-cand",
    organisms: Mapping[str, Any] | None = None,
    time_zone: str | None = None,
) -> pd.DataFrame:
    """Group a frame of blood cultures into episodes of bloodstream infection.

    Names that are unknown or vague open no episode, and are listed in a warning. A positive culture
    without a patient or a time is refused. An episode whose age is blank or impossible stays in.

    Args:
        cultures: Blood cultures, with the columns `patient`, `time`, `organism` and `specimen`.
            It may also have `age`, for the age limit, and `admission`, for the NHSN timeframe.
        rules: The name of a rule set, a `RuleSet`, or a mapping with `name` and what to change.
        organisms: Further names and phrases, as the content of a file of organisms.
        time_zone: The hospital's zone, such as "Asia/Seoul". Times are given on its clock.

    Returns:
        A row for each episode, with `patient`, `origin`, `kind` and `organisms`. The kind is
        `bacteremia`, `candidemia` or `mixed`, or `fungemia` under `pusan` and `nhsn`.

    >>> cultures = pd.DataFrame({"patient": "A", "specimen": [1, 2],
    ...     "time": ["2024-03-01 08:00", "2024-03-02 09:00"], "organism": ["E. coli", "cgl"]})
    >>> episodes(cultures)[["kind", "organisms"]].to_numpy().tolist()
    [['mixed', 'Candida glabrata; Escherichia coli']]
    """
    blood, found, patients = _judge(cultures, rules, organisms, time_zone)
    if lost := [one for one in blood.isolates if one.verdict == UNPLACED]:
        raise InputError(
            f"Row {lost[0].row} is a positive culture. {lost[0].reason} Such rows: {len(lost):,}.",
            "Correct it, or drop the row.",
            row=lost[0].row,
        )
    unresolved = Counter(one.written for one in blood.isolates if one.verdict == UNRESOLVED)
    if unresolved:
        listed = ", ".join(f'"{text[:60]}" ({n})' for text, n in unresolved.most_common(20))
        message = f"These names are unknown or vague, and open no episode: {listed}."
        warnings.warn(f"{message} audit() lists their cultures.", CellWarning, stacklevel=2)
    origins = as_datetimes(blood.clock.local(found["time"].to_numpy()))
    found = found.assign(patient=patients[found["patient"]], origin=origins)
    return found[["patient", "origin", "kind", "organisms"]].reset_index(drop=True)


def audit(
    cultures: pd.DataFrame,
    rules: RulesLike = "auto-cand",
    organisms: Mapping[str, Any] | None = None,
    time_zone: str | None = None,
) -> pd.DataFrame:
    """Say what `episodes` made of each positive culture, and why.

    Args:
        cultures: Blood cultures, with the columns `patient`, `time`, `organism` and `specimen`.
            It may also have `age`, for the age limit, and `admission`, for the NHSN timeframe.
        rules: The name of a rule set, a `RuleSet`, or a mapping with `name` and what to change.
        organisms: Further names and phrases, as the content of a file of organisms.
        time_zone: The hospital's zone, such as "Asia/Seoul". Times are given on its clock.

    Returns:
        A row for each organism of each positive culture, with its `row` in the frame, its
        `verdict`, the `reason`, and the `origin` of any episode that it belongs to.
    """
    blood, _, patients = _judge(cultures, rules, organisms, time_zone)
    return audit_table(blood, patients)


def _judge(
    cultures: pd.DataFrame,
    given: RulesLike,
    organisms: Mapping[str, Any] | None,
    time_zone: str | None,
) -> tuple[BloodCultures, pd.DataFrame, np.ndarray]:
    """The cultures with their verdicts, the episodes as events, and each patient's identifier."""
    rules = RuleSet.checked(dict(given) if isinstance(given, Mapping) else given, "rules")
    for name in ("patient", "time", "organism"):
        if name not in cultures:
            cause = f'The cultures need a column "{name}".'
            raise InputError(cause, suggestion(name, cultures), column=name)
    if "specimen" not in cultures:
        message = "There is no specimen column, so cultures at different times count as two."
        warnings.warn(message, CellWarning, stacklevel=3)

    def texts(name: str) -> pd.Categorical:
        cells = Cells.from_values(cultures[name]).written() if name in cultures else None
        return pd.Categorical([""] * len(cultures) if cells is None else cells)

    def typed(name: str, kind: str) -> pd.Series:
        return read_column(cultures[name], ColumnOptions(type=kind))[0]

    patients, log = texts("patient"), CohortLog()
    time = typed("time", "date").to_numpy("datetime64[us]") if len(cultures) else as_datetimes([])
    times, clock = _placed(time.view(np.int64), offsets_of(cultures["time"]), time_zone)
    rows = pd.DataFrame(
        {
            "row": np.arange(1, len(cultures) + 1),
            "patient": PatientRegister(patients.categories, log).numbers(patients),
            "time": times,
            "date_only": False,
            "age": typed("age", "number").to_numpy() if "age" in cultures else np.nan,
            **{name: texts(name) for name in ("specimen", "organism", "admission")},
        }
    )
    known = Organisms(organisms) if organisms else shipped_organisms()
    blood = find_isolates(rows, rules, known, clock)
    events = episode_rows(blood, Demographics(), log).index.events
    # Identifiers go back as they came, so that the result joins to the user's other frames.
    numbers, first = np.unique(rows["patient"], return_index=True)
    return blood, events, cultures["patient"].to_numpy()[first[numbers >= 0]]


def _placed(times: Ints, offsets: Ints, zone: str | None) -> tuple[Ints, LocalClock]:
    """The instants, and the hospital's clock."""
    known = times != NO_TIME
    offsets = np.where(known, offsets, NO_ZONE)
    date_only = known & (offsets == NO_ZONE) & (times % DAY == 0)
    clock = LocalClock.of(ReadOptions.given(time_zone=zone).time_zone, times, offsets)
    if date_only.any():
        require_days(clock, "A date without a time needs it.")
    return WrittenTimes(times, offsets, date_only, ~known).placed(clock).time, clock
