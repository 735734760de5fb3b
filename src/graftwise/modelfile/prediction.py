"""Risks for new patients, in which a blank never reads as low risk."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise._words import risk_words
from graftwise.modelfile.columns import Column
from graftwise.modelfile.groups import RiskGroups
from graftwise.modelfile.inputs import FlaggedCells, InputColumn
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.risks import Risks
from graftwise.tables import Table
from graftwise.tables.bounds import Span

MOST_COUNTED = 200_000  # distinct values behind one message


@dataclass(frozen=True)
class Prediction:
    table: Table
    risks: pd.DataFrame  # a score's points, then risk, risk_low, risk_high, note, and any group
    filled: Floats  # a risk for every row, with what cannot be scored taken as typical
    messages: list[str]  # what was flagged, by column, value and count
    values: Floats  # encoded, rows x columns
    unknown: Bools  # those of them that cannot be scored
    spanning: Bools  # and those that are bounds, in rows that have a range for it
    exact: Bools  # the rows that were scored in full
    untouched: Bools  # the rows with no value

    def beside_input(self) -> pd.DataFrame:
        """The table's cells as they were written, then the risks."""
        return self.table.beside(self.risks)


@dataclass
class FlagCounts:
    """What was flagged, in one table or over the pieces of a long one."""

    rows: int = 0
    ranged: int = 0
    untouched: int = 0
    flagged: dict[tuple[int, str, str], Counter[str]] = field(default_factory=dict)

    def add(self, place: int, flag: FlaggedCells) -> None:
        counts = self.flagged.setdefault((place, flag.column, flag.problem), Counter())
        full = len(counts) >= MOST_COUNTED
        counts.update([value for value in flag.values if value in counts] if full else flag.values)

    def messages(self) -> list[str]:
        lines = [
            f"{name}: {_counted(counts)} {problem}."
            for (_, name, problem), counts in sorted(self.flagged.items())
        ]
        have = f"of {self.rows:,} rows have"
        if self.ranged:
            lines.append(f"{self.ranged:,} {have} a range and no single risk: see their note.")
        if self.untouched:
            lines.append(f"{self.untouched:,} {have} no value, and so no risk.")
        return lines


def joined_span(entries: Sequence[InputColumn]) -> Span | None:
    """The columns' spans side by side, rows x columns; None if no value is a bound."""
    if not any(entry.span for entry in entries):
        return None
    spans = [entry.span or Span(entry.values, entry.values) for entry in entries]
    return Span(*(np.column_stack(ends) for ends in zip(*spans, strict=True)))


def score_patients(
    parameters: Parameters,
    columns: Sequence[Column],
    table: Table,
    entries: Sequence[InputColumn],
    tally: FlagCounts | None = None,
    groups: RiskGroups | None = None,
) -> Prediction:
    n, counts = len(table.frame), tally or FlagCounts()
    values = np.empty((n, len(columns)))
    unknown, scored, spanning = np.zeros((3, *values.shape), bool)
    untouched, notes = np.full(n, bool(entries)), np.full(n, "", object)

    def note(place: int, flag: FlaggedCells) -> None:
        notes[flag.rows] += [f'{flag.column} "{value}" {flag.problem}; ' for value in flag.values]
        counts.add(place, flag)

    for v, (column, entry) in enumerate(zip(columns, entries, strict=True)):
        values[:, v], blank = entry.values, np.isnan(entry.values)
        for flag in entry.flags:
            note(v, flag)
            if flag.withheld:  # a wrong entry is not a test that was left undone
                unknown[flag.rows, v], blank[flag.rows] = True, False
        if parameters.scores_blank(column.name):
            notes[blank] += f"{column.name} is blank, and {parameters.scored_as(column)}; "
            scored[:, v] = blank
        else:
            notes[blank] += f"{column.name} is blank; "
            unknown[:, v] |= blank
        untouched &= entry.empty
    span = joined_span(entries)
    found = parameters.risks(columns, values, unknown, span)
    exact = ~unknown.any(axis=1) & ~untouched
    if span:
        spanning = span.wide & found.spread[:, None]
        exact &= ~spanning.any(axis=1)
        for v, entry in enumerate(entries):
            for flag in (bound.among(spanning[:, v]) for bound in entry.bounds):
                if len(flag.rows):
                    note(v, flag)
    if (rows := scored.any(axis=1) & ~untouched).any():
        either = (unknown | scored)[rows]
        notes[rows] += _if_measured(
            parameters.risks(columns, values[rows], either, span and span.take(rows))
        )
    if found.undefined is not None:
        notes[exact & found.undefined] += "a term of the equation is not defined for these values; "
        exact &= ~found.undefined
    notes[untouched] = "every value is blank; "
    counts.rows += n
    counts.ranged += int((~exact & ~untouched).sum())
    counts.untouched += int(untouched.sum())
    risks = pd.DataFrame(
        {
            "risk": np.where(exact, found.filled, np.nan),
            "risk_low": np.where(untouched, np.nan, found.low),
            "risk_high": np.where(untouched, np.nan, found.high),
            "note": [line.removesuffix("; ") for line in notes],
        }
    )
    if found.points is not None:
        risks.insert(0, "points", pd.array(np.where(exact, found.points, np.nan), dtype="Int64"))
    if groups:
        risks["group"] = groups.of(found).mask(untouched)
    return Prediction(
        table, risks, found.filled, counts.messages(), values, unknown, spanning, exact, untouched
    )


def _if_measured(found: Risks) -> list[str]:
    """For rows in which a blank was scored, the range that its value could make."""
    return [
        f"with nothing blank, the risk could be {risk_words(low)} to {risk_words(high)}; "
        if low <= high  # a published table may give no risks
        else ""
        for low, high in zip(found.low.tolist(), found.high.tolist(), strict=True)
    ]


def _counted(counts: Counter[str]) -> str:
    shown = ", ".join(
        f'"{value[:40]}" ({n} {"row" if n == 1 else "rows"})' for value, n in counts.most_common(5)
    )
    if len(counts) <= 5:
        return shown
    at_least = "at least " if len(counts) >= MOST_COUNTED else ""
    return f"{shown} or one of {at_least}{len(counts) - 5} more"
