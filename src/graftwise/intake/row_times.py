"""The columns that say when each of a patient's rows was recorded, and when they came and left."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.errors import Setting, listing
from graftwise.intake.agreement import paired, sizes, within
from graftwise.intake.exclusions import inputs_of
from graftwise.intake.identifiers import WORDS
from graftwise.intake.patients import Patients
from graftwise.intake.reading import sources
from graftwise.intake.rows import StudyRows
from graftwise.intake.vocabulary import mentions
from graftwise.questions import Answer, Question
from graftwise.repeats.order import EVENT, FORM, row_times, typed
from graftwise.repeats.timeline import LEFT, order_unit
from graftwise.settings.repeated_rows import RowRule, TimeUnit

MOSTLY = 0.9
MOST_PATIENTS = 500  # by whom the column that orders rows is told
NEAR = pd.Timedelta(days=14)  # from a start to the usual first row; a birth is no start


def found_order(rows: StudyRows, codes: Ints, patients: Patients) -> tuple[str, ...]:
    """The columns that best say when each row was recorded. `codes` are these rows' patients."""
    if FORM in rows.table.records and rows.frame[FORM].notna().any():
        return _form_dates(rows) or ((EVENT,) if EVENT in rows.table.records else ())
    return tuple(filter(None, [_ordering_column(rows, codes, patients)]))


def unit_of_order(rows: StudyRows, order: tuple[str, ...]) -> TimeUnit | None:
    """If rows are timed by numbers, their unit: as the study says, or else as their heading."""
    if not order or typed(rows.table, name := order[0]).dtype.kind != "f":
        return None
    settings = rows.settings
    return settings.data.order_unit or order_unit(rows.table, name, settings.column(name).unit)


def _dates(rows: StudyRows) -> dict[str, pd.Series]:
    maybe = (name for name, own in rows.table.records.items() if own.type in ("date", "text"))
    columns = {name: typed(rows.table, name).iloc[rows.positions] for name in maybe}
    return {name: column for name, column in columns.items() if column.dtype.kind == "M"}


def _form_dates(rows: StudyRows) -> tuple[str, ...]:
    """Each of REDCap's repeating forms has a date of its own: the first that is usually filled."""
    forms = rows.frame[FORM].to_numpy(object)
    filled = pd.DataFrame(_dates(rows), rows.frame.index).notna().groupby(forms).mean() >= 0.5
    return tuple(dict.fromkeys(str(own.idxmax()) for _, own in filled.iterrows() if own.any()))


def start_and_ends(
    rows: StudyRows, codes: Ints, order: tuple[str, ...]
) -> tuple[str | None, list[str]]:
    """Of the dates that patients have once: one just before their rows, and any later."""
    times = row_times(rows.table, order)
    if times is None or times.dtype.kind != "M":
        return None, []
    first, starts, ends = times.iloc[rows.positions].groupby(codes).min(), {}, []
    for name, column in _dates(rows).items():
        own = column.groupby(codes)
        gaps = (first - own.min()).dropna()
        if name in order or not len(gaps) or (own.nunique() > 1).mean() > 1 - MOSTLY:
            continue
        if (gaps < pd.Timedelta(0)).mean() > 0.5:
            ends.append(name)
        elif len(gaps) >= MOSTLY * first.count() and gaps.median() <= NEAR:
            starts[name] = gaps.median()
    return min(starts, key=starts.__getitem__, default=None), ends


def left_question(rows: StudyRows, rule: RowRule, codes: Ints) -> Question | None:
    """With no follow-up time, only a date of leaving shows who was still there at the moment."""
    settings = rows.settings
    if rule.days is None or settings.outcome.time or "left" in settings.data.model_fields_set:
        return None
    if not (ends := [n for n in start_and_ends(rows, codes, rule.order)[1] if n != rule.start]):
        return None
    choices = [ends, *([name] for name in ends if len(ends) > 1)]
    answers = [Answer(listing(own, len(own)), (Setting(LEFT, own),)) for own in choices]
    return Question(
        "left",
        "Which dates say when a patient had the event, died or left?",
        f"Whoever had gone within {rule.until} could not have been scored, and must not count. "
        f"{listing(ends, len(ends))} usually {'come' if ends[1:] else 'comes'} after a patient's "
        "first row.",
        (*answers, Answer("None does", (Setting(LEFT, []),))),
    )


def _ordering_column(rows: StudyRows, codes: Ints, patients: Patients) -> str | None:
    """The column that best says when each of a patient's rows was recorded, if any does."""
    table, settings, found = rows.table, rows.settings, []
    apart = sources(inputs_of(settings.outcome, table), table, settings)
    judged = np.isin(codes, np.flatnonzero(sizes(codes) > 1)[:MOST_PATIENTS])
    some, own = replace(rows, positions=rows.positions[judged]), pd.factorize(codes[judged])[0]
    for name in table.records.keys() - apart - set(patients.identifiers):
        filled = some.frame[name].notna().mean()
        if filled >= 0.5 and (merit := _as_time(typed(table, name).iloc[some.positions], own)):
            found.append((filled >= 0.98, merit, filled, name))
    return max(found)[-1] if found else None


def _as_time(column: pd.Series, patients: Ints) -> int:
    """How surely a column is the time of each row: 4 for a date, down to 0 for not at all."""
    known, kind = column.notna().to_numpy(), column.dtype.kind
    (ranks, values), own = pd.factorize(column[known], sort=True), patients[known]
    first, second = paired(own)
    steps = ranks[second] - ranks[first]
    if len(set(own[first][steps != 0])) <= 0.5 * patients.max():
        return 0
    if kind == "M":
        return 4
    named = mentions(str(column.name), WORDS["visit"])
    if kind != "f":
        starts = ranks[np.unique(own, return_index=True)[1]]
        said = named or any(mentions(str(value), WORDS["visit"]) for value in values[:20])
        return 3 * bool(said and sizes(starts).max() > 0.5 * len(starts))
    starts = np.full(patients.max() + 1, len(values))
    np.minimum.at(starts, own, ranks)
    once = len(sizes(within(own, ranks))) >= MOSTLY * len(own)
    rises = (steps >= 0).mean() >= 0.98 and (steps > 0).sum() >= 20
    if named and once and (rises or sizes(starts).max() > 0.2 * len(starts)):
        return 3
    counts_up = once and values[0] in (0, 1) and (starts == 0).mean() >= MOSTLY
    return 2 if counts_up else int(rises)
