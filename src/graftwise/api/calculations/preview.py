"""What a formula comes to in a table, before it is kept. Only its user sees this."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from graftwise.errors import InputError, Message, Setting
from graftwise.formulas import Formula, parse
from graftwise.intake.blanking import blank_codes
from graftwise.intake.exclusions import check_scores_to_beat, future
from graftwise.intake.reading import derive, plausible_values, sources
from graftwise.intake.scores_to_beat import score_values
from graftwise.settings.study import Settings
from graftwise.tables import Table
from graftwise.tables.levels import as_text

BARS, MOST_LEVELS = 24, 12


@dataclass(frozen=True)
class Preview:
    rows: int
    known: int
    spread: tuple[float, ...] = ()  # of a number: the least, the three quartiles and the most
    bars: tuple[int, ...] = ()  # its rows in equal steps from the least to the most
    levels: dict[str, int] = field(default_factory=dict)  # of a category: the rows of each
    blank_inputs: dict[str, int] = field(default_factory=dict)  # among the rows with no result
    refused: int = 0  # rows with no result though no input is blank
    cautions: tuple[str, ...] = ()


def preview_score(text: str, table: Table, settings: Settings) -> Preview:
    """Of a score to beat. A fault in the formula raises `InputError`."""
    formula = parse(text, "The score", table.records)
    table = _as_the_study_reads(formula, table, settings)
    values = pd.Series(score_values(formula, table, settings), table.frame.index)
    if formula.tree.operation == "USub" and formula.tree.parts[0].operation == "Column":
        shown = table.frame[formula.columns[0]].where(values.notna())  # as the user knows it
    else:
        shown = _column(formula, table, settings)
    return _preview(shown, formula, table, settings)


def check_score(label: str, text: str, table: Table, settings: Settings) -> None:
    """Refuse a score to beat that uses the study's outcome."""
    try:
        unknown = future(table, settings)
    except InputError:  # the fault is the outcome's, and is reported there
        return
    check_scores_to_beat(table, settings.model_copy(update={"beat": {label: text}}), unknown)


def preview_column(text: str, table: Table, settings: Settings) -> Preview:
    """Of a derived column. A fault in the formula raises `InputError`."""
    formula = parse(text, "The column", table.records)
    table = _as_the_study_reads(formula, table, settings)
    found = _preview(_column(formula, table, settings), formula, table, settings)
    cautions = [
        f'"{name}" is left out of the predictors. If that is because it is known only later, '
        "leave this column out too."
        for name in formula.columns
        if name in settings.data.drop and table.records[name].type != "date"
    ]
    is_interval = all(table.records[name].type == "date" for name in formula.columns)
    if is_interval and found.spread and found.spread[0] < 0:
        some = "Most" if found.spread[2] < 0 else "Some"
        cautions.append(f"{some} values are below 0. Check which date is the earlier.")
    return replace(found, cautions=tuple(cautions))


def _as_the_study_reads(formula: Formula, table: Table, settings: Settings) -> Table:
    formula.check_columns(table.records)
    if not formula.columns:
        raise formula.fault("it names no column, so it is the same for everyone.")
    for name in formula.columns:
        # Dates that could be read both ways are blank until the study uses them.
        if table.records[name].type == "date" and table.frame[name].isna().all():
            order = Setting(("data", "date_order"), choices=("dmy", "mdy"))
            cause = f'The dates in "{name}" do not show whether the day or the month comes first.'
            raise InputError(cause, Message("Set ", order, "."), column=name)
    return blank_codes(table, settings, [], sorted(sources(formula.columns, table, settings)))[0]


def _column(formula: Formula, table: Table, settings: Settings) -> pd.Series:
    name = "_" * (1 + max(map(len, table.records)))  # which no column has
    return derive(table, name, settings, formula).frame[name]


def _preview(column: pd.Series, formula: Formula, table: Table, settings: Settings) -> Preview:
    known = column.dropna()
    if known.empty:
        raise InputError("It is blank in every row.", "Check its columns and their units.")
    blank = plausible_values(table, settings).loc[column.isna(), list(formula.columns)].isna()
    counts = blank.sum().sort_values(ascending=False, kind="stable")
    found = Preview(
        len(column),
        len(known),
        blank_inputs={str(name): int(count) for name, count in counts.items() if count},
        refused=int((~blank.any(axis=1)).sum()),
    )
    if known.dtype.kind == "f" and known.nunique() > 3:
        spread = tuple(np.quantile(known, [0, 0.25, 0.5, 0.75, 1]).tolist())
        is_whole = (known % 1 == 0).all() and spread[-1] - spread[0] < 2 * BARS
        bars = np.histogram(known, int(spread[-1] - spread[0]) + 1 if is_whole else BARS)[0]
        return replace(found, spread=spread, bars=tuple(bars.tolist()))
    levels = known.value_counts(sort=False).sort_index()
    if len(levels) > MOST_LEVELS:
        return found
    return replace(found, levels={as_text(level): int(n) for level, n in levels.items() if n})
