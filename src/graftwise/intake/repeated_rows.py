"""Which of a patient's rows count, where there are several over time and a single outcome.

A score is used at one moment. Rows from late in a stay tell the outcome far better than anything
known at that moment, so to count every row as a case flatters the score.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._types import Bools, Ints
from graftwise.errors import FileWords, Message, Setting, listing
from graftwise.intake.agreement import paired, sizes
from graftwise.intake.decisions import Kind
from graftwise.intake.exclusions import inputs_of
from graftwise.intake.first_row import from_the_first_row
from graftwise.intake.moved_cells import with_cells_from
from graftwise.intake.patients import Patients
from graftwise.intake.reading import sources
from graftwise.intake.row_times import MOSTLY, found_order, start_and_ends, unit_of_order
from graftwise.intake.rows import Reduction, StudyRows
from graftwise.outcomes.kinds import Outcome
from graftwise.questions import Answer, Question
from graftwise.repeats.order import EVENT, INSTANCE, in_order, is_time, row_times, visit_places
from graftwise.repeats.timeline import order_unit
from graftwise.settings.repeated_rows import RowRule
from graftwise.splits import row_keys
from graftwise.tables.durations import days_in

LATER_SHARE = 0.1  # with fewer rows after a patient's first, the choice changes little
SERIES = 3  # rows to a patient that are taken to be over time, though no column says so
MOST_VISITS = 4  # that are offered as moments of use
# A moment to offer, for rows that usually span up to so many days.
MOMENTS = {30: "24 hours", 180: "7 days", 730: "30 days", np.inf: "1 year"}


def choose_rows(
    rows: StudyRows, patients: Patients, outcome: Outcome, questions: list[Question]
) -> StudyRows:
    """Every row or each patient's first, as the study says; or else a question, if it matters."""
    data, codes = rows.settings.data, patients.codes[rows.positions]
    if data.rows == "all" or not len(paired(codes)[0]):
        return rows
    single = one_outcome_each(codes, outcome)
    if not data.rows and (not single or len(paired(codes)[0]) < LATER_SHARE * len(codes)):
        return rows
    patients.grouping(rows)  # refuses a row whose patient is not known
    order = data.order or found_order(rows, codes, patients)
    times = row_times(rows.table, order)
    ranked = in_order(rows.frame, None if times is None else times.iloc[rows.positions], codes)
    first = ranked[np.diff(codes[ranked], prepend=-1) != 0]
    if not data.rows:
        recorded = outcome.recorded()
        has_forms = INSTANCE in rows.table.records and rows.frame[INSTANCE].notna().any()
        only_first = recorded[first].sum() == recorded.sum()
        if not has_forms and (only_first or not (order or _is_series(rows, patients))):
            return rows
        questions.append(_question(rows, codes, order, first, recorded))
    if single:
        rows = _with_outcome_first(rows, codes, ranked, first, outcome.recorded())
    kept = np.zeros(len(codes), bool)
    kept[first] = True
    rule = RowRule(patient=patients.column, rows="first", order=order)
    rows = replace(rows, reduction=Reduction(rule, travels=single and bool(patients.column)))
    rows = rows.keep(kept, Kind.LATER_ROWS, setting=_setting("rows", "all"))
    return from_the_first_row(rows, patients) if single and data.rows else rows


def one_outcome_each(codes: Ints, outcome: Outcome) -> bool:
    """Whether an event is the patient's, on all their rows or on one, and not an episode's."""
    recorded = outcome.recorded() & (codes >= 0)
    known, own = outcome.subset(recorded), codes[recorded]
    said = pd.DataFrame({"all": row_keys(known.columns()), "y": known.targets()[0].y})
    each = said.groupby(own).agg(rows=("y", "size"), kinds=("all", "nunique"), rate=("y", "mean"))
    repeated = each[each["rows"] > 1]
    if len(repeated) < (1 - MOSTLY) * (sizes(codes) > 1).sum():
        return bool((repeated["kinds"] > 1).sum() <= 0.02 * len(each))
    # Most patients never have a rare event, so each side is judged apart.
    sides = repeated[repeated["rate"] > 0], repeated[repeated["rate"] < 1]
    return all((side["kinds"] == 1).sum() >= MOSTLY * len(side) for side in sides)


def _is_series(rows: StudyRows, patients: Patients) -> bool:
    """Whether patients have many different rows, and some more than others, as stays give."""
    keys = row_keys(own for name, own in rows.frame.items() if name not in patients.identifiers)
    counts = pd.Series(keys).groupby(patients.codes[rows.positions]).nunique()
    return bool(counts.mean() >= (SERIES if counts.std() > 1 else 2 * SERIES))


def _with_outcome_first(
    rows: StudyRows, codes: Ints, ranked: Ints, first: Ints, recorded: Bools
) -> StudyRows:
    """Put each patient's outcome on their first row."""
    table, settings = rows.table, rows.settings

    def earliest(known: Bools) -> Ints:
        having = ranked[known[ranked]]
        own = having[np.diff(codes[having], prepend=-1) != 0]
        source, head = np.arange(len(table.frame)), first[np.isin(codes[first], codes[own])]
        source[rows.positions[head]] = rows.positions[own]
        return source

    moves: dict[str, Ints] = {}
    if settings.follow_up:
        names = sorted(sources(inputs_of(settings.follow_up, table), table, settings))
        moves |= dict.fromkeys(names, earliest(rows.frame[names].notna().all(axis=1).to_numpy()))
    names = sorted(sources(inputs_of(settings.outcome, table), table, settings))
    moves |= dict.fromkeys(names, earliest(recorded))
    return replace(rows, table=with_cells_from(table, moves))


def _setting(key: str, value: object) -> Setting:
    return Setting(("data", key), value)


def _question(
    rows: StudyRows, codes: Ints, order: tuple[str, ...], first: Ints, recorded: Bools
) -> Question:
    by = f"by {listing(order)}" if order else "in the order of the file"
    if (times := row_times(rows.table, order)) is not None and not is_time(times):
        by += f', which is usually "{times.iloc[rows.positions[first]].mode().iloc[0]}"'
    evidence = (
        f"The {len(codes):,} rows are of {len(sizes(codes)):,} patients, who each have one "
        "outcome. Later rows are closer to it, so they make a score look better than it would be "
        "at the start."
    )
    ordered = (_setting("order", list(order) if order[1:] else order[0]),) if order else ()
    every = "every row" if recorded.all() else "every row that has the outcome"
    answers = (
        Answer(
            f"At the start. Use each patient's first row, {by}",
            (_setting("rows", "first"), *ordered),
        ),
        *(
            Answer(label, (*settings, *ordered))
            for label, settings in _summaries(rows, codes, order)
        ),
        *_at_each_row(rows, order),
        Answer(
            f"At any time, up to the last row. Use {every}, and hold a patient's out together",
            (_setting("rows", "all"),),
        ),
    )
    column = order[0] if order else None
    return Question("rows", "When will the score be used?", evidence, answers, column)


def _at_each_row(rows: StudyRows, order: tuple[str, ...]) -> Iterator[Answer]:
    """A landmark study, if there is a follow-up time that the rows' own times can be taken from."""
    name, table, settings = next(iter(order), ""), rows.table, rows.settings
    is_number = len(order) == 1 and table.records[name].type == "number"
    is_timed = settings.outcome.time and not settings.follow_up
    if is_number and is_timed and order_unit(table, name, settings.column(name).unit):
        text = f'Again and again. Score each row, with follow-up counted from its own "{name}"'
        yield Answer(text, (_setting("moment", name),))


def _summaries(
    rows: StudyRows, codes: Ints, order: tuple[str, ...]
) -> Iterator[tuple[str, tuple[Setting, ...]]]:
    """The answers that make one row of what was known by some moment, as far as the table can."""
    table, timed = rows.table, bool(rows.settings.outcome.time)
    times = row_times(table, order)
    kind = "" if times is None else times.dtype.kind
    unit = unit_of_order(rows, order)
    start = rows.settings.data.start or start_and_ends(rows, codes, order)[0]
    start = start or (order[0] if timed and kind == "M" else None)
    since = (_setting("start", start),) if start else ()
    origin = (
        f'"{start}"' if start not in (None, *order) else "the start" if unit else "the first row"
    )
    followed = f", with follow-up counted from {origin}" * timed
    if kind == "M" or unit or not timed:
        yield (
            "Once the first results are in. Use each patient's first known value of each column, "
            f"however late it came{followed}",
            (_setting("take", "first"), *(since if timed else ())),
        )
    latest = Message(
        "Use those who are still there, and their last values",
        FileWords("; take can name other summaries"),
    )
    named = table.frame[EVENT] if EVENT in table.records else times
    if named is not None and not is_time(named) and not (timed and kind != "M"):
        own = named.iloc[rows.positions]
        places = visit_places(own, codes).groupby(own.to_numpy(object)).first()
        for visit in places.sort_values().index[:MOST_VISITS]:
            yield (
                Message(f'At "{visit}". ', latest),
                (_setting("until", visit), *(since if timed else ())),
            )
    if times is not None and (kind == "M" or unit):
        each = times.iloc[rows.positions].groupby(codes)
        span = (each.max() - each.min()).median()
        days = span * days_in(unit) if unit and kind == "f" else span / pd.Timedelta(days=1)
        until = next((words for most, words in MOMENTS.items() if days <= most), "24 hours")
        if (
            until == "24 hours"
            and kind == "M"
            and (times.dropna().dt.normalize() == times.dropna()).all()
        ):
            until = "1 day"
        yield (
            Message(f"At a set time, such as {until} after {origin}. ", latest),
            (_setting("until", until), *since),
        )
