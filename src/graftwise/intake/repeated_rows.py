"""Which of a patient's rows count, where there are several over time and a single outcome.

A score is used at one moment. Rows from late in a stay tell the outcome far better than anything
known at that moment, so to count every row as a case flatters the score.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._types import Bools, Ints
from graftwise.errors import InputError, Message, Setting
from graftwise.intake.agreement import paired, sizes, within
from graftwise.intake.decisions import Kind
from graftwise.intake.exclusions import inputs_of
from graftwise.intake.identifiers import WORDS
from graftwise.intake.moved_cells import with_cells_from
from graftwise.intake.patients import Patients, as_numbers
from graftwise.intake.reading import plausible_values, require, sources
from graftwise.intake.rows import StudyRows
from graftwise.intake.vocabulary import mentions
from graftwise.outcomes.kinds import Outcome
from graftwise.questions import Answer, Question
from graftwise.splits import row_keys
from graftwise.tables import read_column

ROWS, ORDER = ("data", "rows"), ("data", "order")
LATER_SHARE = 0.1  # with fewer rows after a patient's first, the choice changes little
SERIES = 3  # rows to a patient that are taken to be over time, though no column says so
MOSTLY = 0.9
MOST_PATIENTS = 500  # by whom the column that orders rows is told


def choose_rows(
    rows: StudyRows, patients: Patients, outcome: Outcome, questions: list[Question]
) -> StudyRows:
    """The rows that count, as the study says; or else a question, if it matters."""
    data, codes = rows.settings.data, patients.codes[rows.positions]
    require(rows.table, data.order, "the order of a patient's rows", ORDER)
    if data.rows == "all" or not len(paired(codes)[0]):
        return rows
    choice, order, single = data.rows, data.order, _one_outcome_each(codes, outcome)
    if choice is None and (not single or len(paired(codes)[0]) < LATER_SHARE * len(codes)):
        return rows
    patients.grouping(rows)  # refuses a row whose patient is not known
    order = order or _ordering_column(rows, codes, patients)
    ranked = _in_order(rows, codes, order)
    first = ranked[np.diff(codes[ranked], prepend=-1) != 0]
    if choice is None:
        recorded = outcome.recorded()
        if recorded[first].sum() == recorded.sum() or not (order or _is_series(rows, patients)):
            return rows
        questions.append(_question(rows, codes, order, first, recorded))
        choice = "first"
    if choice == "first-known" and not single:
        raise InputError(
            "A patient's rows differ in their outcomes, so a value from a later row may come after "
            "the outcome that it would predict.",
            Message("Use ", Setting(ROWS, choices=("first", "all")), "."),
            setting=Setting(ROWS),
        )
    if single:
        rows = _gathered(rows, codes, ranked, first, outcome.recorded(), choice == "first-known")
    kept = np.zeros(len(codes), bool)
    kept[first] = True
    why = Kind.LATER_ROWS if choice == "first" else Kind.GATHERED_ROWS
    return rows.keep(kept, why, order or "", Setting(ROWS, "all"))


def _one_outcome_each(codes: Ints, outcome: Outcome) -> bool:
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


def _typed(rows: StudyRows, name: str) -> pd.Series:
    """A column that the study drops is left as text, though it may hold numbers or dates."""
    column = as_numbers(rows.frame[name])
    if column.dtype.kind == "f" or rows.table.records[name].type != "text":
        return column
    try:
        return read_column(column)[0]
    except InputError:  # such as dates that could be read either way round
        return column


def _ordering_column(rows: StudyRows, codes: Ints, patients: Patients) -> str | None:
    """The column that best says when each of a patient's rows was recorded, if any does."""
    table, settings, found = rows.table, rows.settings, []
    apart = sources(inputs_of(settings.outcome, table), table, settings)
    judged = np.isin(codes, np.flatnonzero(sizes(codes) > 1)[:MOST_PATIENTS])
    some, own = replace(rows, positions=rows.positions[judged]), pd.factorize(codes[judged])[0]
    for name in table.records.keys() - apart - set(patients.identifiers):
        filled = some.frame[name].notna().mean()
        if filled >= 0.5 and (merit := _as_time(_typed(some, name), own)):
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


def _in_order(rows: StudyRows, codes: Ints, order: str | None) -> Ints:
    """The rows by patient, and then by time. Those with no time come last."""
    if order is None:
        return np.argsort(codes, kind="stable")
    column = _typed(rows, order)
    if column.dtype.kind in "fM":
        # Of rows at one time the fullest comes first, whatever the order of the file.
        keys = row_keys(own for _, own in rows.frame.items())
        blanks = rows.frame.isna().sum(axis=1)
        return np.lexsort((keys, blanks, column.rank(na_option="bottom"), codes))
    if rows.settings.column(order).levels:
        return np.lexsort((column.cat.codes.where(column.notna(), np.inf), codes))
    # Words such as "baseline" are put in the order in which patients' rows usually have them.
    place = column.groupby(codes).cumcount().groupby(column, observed=True).transform("mean")
    return np.lexsort((place.fillna(np.inf), codes))


def _gathered(
    rows: StudyRows, codes: Ints, ranked: Ints, first: Ints, recorded: Bools, everything: bool
) -> StudyRows:
    """Put each patient's outcome on their first row, and perhaps their first of every value."""
    table, settings = rows.table, rows.settings

    def earliest(known: Bools) -> Ints:
        having = ranked[known[ranked]]
        own = having[np.diff(codes[having], prepend=-1) != 0]
        source, head = np.arange(len(table.frame)), first[np.isin(codes[first], codes[own])]
        source[rows.positions[head]] = rows.positions[own]
        return source

    moves = {}
    if everything:
        known = plausible_values(table, settings).iloc[rows.positions].notna()
        moves = {str(name): earliest(own.to_numpy()) for name, own in known.items()}
    if settings.follow_up:
        names = sorted(sources(inputs_of(settings.follow_up, table), table, settings))
        moves |= dict.fromkeys(names, earliest(rows.frame[names].notna().all(axis=1).to_numpy()))
    names = sorted(sources(inputs_of(settings.outcome, table), table, settings))
    moves |= dict.fromkeys(names, earliest(recorded))
    return replace(rows, table=with_cells_from(table, moves))


def _question(
    rows: StudyRows, codes: Ints, order: str | None, first: Ints, recorded: Bools
) -> Question:
    by = f'by "{order}"' if order else "in the order of the file"
    if order and (column := _typed(rows, order)).dtype.kind not in "fM":
        by += f', which is usually "{column.iloc[first].mode().iloc[0]}"'
    evidence = (
        f"The {len(codes):,} rows are of {len(sizes(codes)):,} patients, who each have one "
        "outcome. Later rows are closer to it, so they make a score look better than it would be "
        "at the start."
    )
    ordered = (Setting(ORDER, order),) if order else ()
    every = "every row" if recorded.all() else "every row that has the outcome"
    answers = (
        Answer(
            f"At the start. Use each patient's first row, {by}",
            (Setting(ROWS, "first"), *ordered),
        ),
        Answer(
            "Once the first results are in. Use each patient's first known value of each column, "
            "however late it came",
            (Setting(ROWS, "first-known"), *ordered),
        ),
        Answer(
            f"At any time, up to the last row. Use {every}, and hold a patient's out together",
            (Setting(ROWS, "all"),),
        ),
    )
    return Question("rows", "When will the score be used?", evidence, answers, order)
