"""A table with a row for each moment at which a patient is scored: a landmark study.

Each row has what was known at its moment, and an outcome that runs from then. One model is fitted
to all the rows, with the moment as one more predictor (van Houwelingen, 2007), so it can be scored
again whenever the values change.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise._words import time_words
from graftwise.errors import FileWords, InputError, Message, Setting
from graftwise.formulas import numbers
from graftwise.intake.decisions import PATIENT, Decision, Kind, TableEvidence
from graftwise.intake.patients import Patients
from graftwise.intake.reading import require
from graftwise.intake.rows import StudyRows
from graftwise.intake.time_units import judge_time_unit, unit_in_heading
from graftwise.modelfile.targets import listed_times
from graftwise.privacy import Disclosure

MOMENT, TIME_FROM = ("data", "moment"), ("outcome", "time_from")
MOST_FIXED = 12  # moments; more are taken for visits, which fall at any time
MOSTLY = 0.9
FEWEST_PAIRS = 5  # of rows, to show where the follow-up time starts


def moments_of(rows: StudyRows) -> Floats:
    """Each row's time since the index."""
    name = rows.settings.data.moment or ""
    require(rows.table, name, "the moment", MOMENT)
    cells = rows.frame[name]
    if cells.dtype == "category":  # as a model reads it, if it had only two moments
        numbers = pd.to_numeric(cells.astype(object), errors="coerce")
        cells = numbers.astype(float) if numbers.count() == cells.count() else cells
    if cells.dtype.kind != "f":
        raise InputError(
            f'The moment must be a number, the time since the start, and "{name}" is not one.',
            FileWords(
                'Make one under [derived], such as day = "visit_date - transplant_date", and name '
                "it.",
                "Derive a column of the days between two dates, and choose that.",
            ),
            column=name,
            setting=Setting(MOMENT),
        )
    rows.refuse_unreadable([name], "a moment")
    return cells.to_numpy(float)


def unit_of(rows: StudyRows) -> str:
    """The moment's unit: as its heading says, or else that of the follow-up time."""
    return unit_in_heading(rows, rows.settings.data.moment or "") or rows.settings.outcome.time_unit


def at_moments(rows: StudyRows, patients: Patients) -> tuple[StudyRows, list[Decision]]:
    """The rows at whose moment the patient was still at risk, and what the table settled.

    If it shows that the follow-up time starts at the index, the rows' settings now say so.
    """
    rows = rows.keep(~np.isnan(moments_of(rows)), Kind.NO_MOMENT)
    settings, moment = rows.settings, moments_of(rows)
    if not patients.column and len(np.unique(moment)) > 1:
        raise InputError(
            "With a row for each moment, a column must say whose each row is.",
            Message("Name it with ", Setting(PATIENT), "."),
            setting=Setting(PATIENT),
        )
    if not (text := settings.outcome.time):
        return rows, []
    time, decided = rows.compute(numbers, text, "The follow-up time"), []
    shown = _start_of(time, moment, series(rows, patients.codes[rows.positions]))
    if (stated := settings.outcome.time_from) and shown not in (None, stated):
        raise InputError(
            f'The time "{text}" is said to run from the {stated}, but it '
            f"{'stays the same' if shown == 'index' else 'falls'} from one of a patient's moments "
            "to the next.",
            Message("Check it, or set ", Setting(TIME_FROM, shown), "."),
            setting=Setting(TIME_FROM, shown),
        )
    if shown == "index" and not stated:
        evidence = TableEvidence(text, (settings.data.moment or "",))
        decided.append(Decision(Kind.TIME_FROM_INDEX, None, evidence))
        rows = replace(rows, settings=settings.updated({"outcome": {"time_from": shown}}))
    if rows.settings.outcome.time_from == "index":
        _check_units(rows, text)
        rows = rows.keep(~(np.round(time - moment, 9) <= 0), Kind.ENDED_BY_MOMENT)
    return rows, decided


def from_each_moment(rows: StudyRows, time: Floats) -> Floats:
    """A time since the index as one since each row's moment. NaN if follow-up had ended by then."""
    left = np.round(time - moments_of(rows), 9)
    return np.where(left > 0, left, np.nan)


def _start_of(time: Floats, moment: Floats, series: Ints) -> str | None:
    """A time from the moment falls as the moment advances, and one from the index stays.

    Follow-up may have been cut off at one length for everybody, which shows neither.
    """
    order = np.lexsort((moment, series))
    time, passed = time[order], np.diff(moment[order])
    telling = (np.diff(series[order]) == 0) & (passed > 0)
    telling &= time[1:] + time[:-1] < 2 * np.nanmax(time, initial=0)
    if len(steps := np.diff(time)[telling]) < FEWEST_PAIRS:
        return None
    return (
        "index" if np.mean(steps == 0) > MOSTLY else "moment" if np.mean(steps < 0) > 0.5 else None
    )


def _check_units(rows: StudyRows, time: str) -> None:
    """The moment is taken from the time, so the two must be in one unit."""
    own, name = rows.settings.outcome, rows.settings.data.moment or ""
    unit: str | None = own.time_unit
    if "time_unit" not in own.model_fields_set and (
        found := judge_time_unit(rows, "outcome", time, own.main_horizon)
    ):
        unit = found.evidence.value if isinstance(found, Decision) else None  # it will be asked
    if unit and (other := unit_in_heading(rows, name)) not in (None, unit):
        raise InputError(
            f'The moment "{name}" is in {other}, and the time "{time}" in {unit}.',
            FileWords(
                f"Make a column of the moment in {unit} under [derived], and name that.",
                f"Derive a column of the moment in {unit}, and choose that.",
            ),
            column=name,
            setting=Setting(MOMENT),
        )


def series(rows: StudyRows, patients: Ints) -> Ints:
    """For each row, the index event that it follows, such as one of a patient's admissions.

    That is the patient, unless they have a moment twice. Then it is told by the date or identifier
    that parts such rows into the fewest series, if the table has one.
    """
    frame = pd.DataFrame({"patient": patients, "moment": moments_of(rows), "event": 0})
    if not (again := np.isin(patients, patients[frame.duplicated().to_numpy()])).any():
        return patients
    found = [(len(frame), patients)]  # a column that differs in every row tells nothing
    for name, record in rows.table.records.items():
        column = rows.frame[name]
        is_numbered = record.type == "number" and column.nunique() > len(np.unique(patients))
        if record.type in ("text", "date") or is_numbered:
            own = frame.assign(event=np.where(again, pd.factorize(column)[0], 0))
            if not own.duplicated().any():
                codes = own.groupby(["patient", "event"]).ngroup().to_numpy()
                if len(np.unique(codes[again])) < MOSTLY * again.sum():
                    found.append((codes.max() + 1, codes))
    return min(found, key=lambda pair: pair[0])[1]


def for_censoring(rows: StudyRows) -> pd.DataFrame:
    """Later moments have less follow-up left, so censoring may depend on them, scored or not."""
    name = rows.settings.data.moment
    return pd.DataFrame({name: moments_of(rows)} if name else {})


def fixed_moments(moment: Floats, disclosure: Disclosure) -> list[float]:
    """The moments that enough patients share, if rows follow a schedule and are not visits."""
    if len(times := np.unique(moment)) > MOST_FIXED:
        return []
    return [float(time) for time in times if disclosure.enough(moment == time)]


def moment_words(time: float, unit: str) -> str:
    """
    >>> [moment_words(days, "days") for days in (0.25, 1, 1.5, 365)]
    ['6 hours', '1 day', '36 hours', '1 year']
    """
    if unit == "days" and time % 1 and abs(time) < 7:
        time, unit = 24 * time, "hours"
    return time_words(round(time, 2), unit)


def when_scored(rows: StudyRows, disclosure: Disclosure) -> str:
    """When the model may be used, for its card. A label "Days since X" names the index."""
    moment, unit, given = moments_of(rows), unit_of(rows), rows.settings.use.moment
    label = rows.settings.column(rows.settings.data.moment or "").label or ""
    index = named[1] if (named := re.search(r"\b(?:since|after) ([^(]*\w)", label)) else "the start"
    if times := fixed_moments(moment, disclosure):
        later = listed_times([moment_words(time, unit) for time in times if time])
        each = [f"at {index}"] * (0 in times) + [f"at {later} after {index}"] * bool(later)
        when = ", and ".join(each)
    else:
        low, high = disclosure.range(moment, tail=0.025) or (0, 0)
        if unit == "days" and high > 730:
            low, high, unit = round(low / 365.25), round(high / 365.25), "years"
        since = f"from {moment_words(low, unit)} to" if low else "up to"
        when = "at any visit" + f" {since} {moment_words(high, unit)} after {index}" * bool(high)
    when = f"{given.rstrip('.')}. It may be scored {when}" if given else f"A{when[1:]}"
    return f"{when}, each time with the latest values. Each risk runs from the time of scoring."
