"""Risks for new patients, in which a blank never reads as low risk.

| Entry | Result |
| --- | --- |
| Blank | A range |
| Blank, in a model that scores or imputes it | A risk, with the possible range in the note |
| Unreadable, impossible, or an unknown level | A range, and a flag |
| An unknown level, where the model pools rare ones | Scored as those, and flagged |
| A grade that is off its known scale | A range, and a flag |
| Possible, but outside the training range | Scored, and flagged |
| A bound, such as `<20` | A risk if all that it allows gives the same, or else a range |
| A grade in Roman numerals, such as ASA `III` | Scored as that number |
| ASA `3E` or `IIIE` | Scored as ASA 3, unless the model has 3E as a level |
| Every value blank | No risk and no range |

The bound `≤20` includes 20, and so touches a band that starts there.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise._words import risk_words
from graftwise.modelfile.columns import Column
from graftwise.modelfile.groups import RiskGroups
from graftwise.modelfile.inputs import FlaggedCells, InputColumn
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.risks import Risks
from graftwise.modelfile.targets import TargetName, Targets
from graftwise.tables import Table
from graftwise.tables.bounds import Span

MOST_COUNTED = 200_000  # distinct values behind one message


@dataclass(frozen=True)
class Prediction:
    table: Table
    risks: pd.DataFrame  # a score's points, each target's risk with its range, note and any group
    found: Risks  # of the main target
    messages: list[str]  # what was flagged, by column, value and count
    values: Floats  # encoded, rows x columns
    unknown: Bools  # those of them that cannot be scored
    spanning: Bools  # and those that are bounds, in rows that have a range for it
    exact: Bools  # the rows that were scored in full
    untouched: Bools  # the rows with no value
    patient: str | None = None  # the identifier, if each patient's rows were made one

    @property
    def filled(self) -> Floats:
        """A risk for every row, with what cannot be scored taken as typical."""
        return self.found.filled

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


class _Notes:
    """Each row's note. Most rows share theirs with many others, so each text is held once."""

    def __init__(self, rows: int) -> None:
        self._codes, self._texts = np.zeros(rows, np.intp), [""]

    def add(self, rows: Bools, text: str) -> None:
        """The same words for all these rows."""
        places = np.flatnonzero(rows)
        codes, earlier = pd.factorize(self._codes[places])
        self._codes[places] = len(self._texts) + codes
        self._texts += [self._texts[code] + text for code in earlier.tolist()]

    def add_each(self, places: Ints, texts: Sequence[str]) -> None:
        earlier = self._codes[places].tolist()
        self._codes[places] = len(self._texts) + np.arange(len(places))
        self._texts += [self._texts[code] + text for code, text in zip(earlier, texts, strict=True)]

    def clear(self, rows: Bools) -> None:
        self._codes[rows] = 0

    def column(self) -> pd.api.extensions.ExtensionArray:
        texts = pd.array([text.removesuffix("; ") for text in self._texts], dtype="str")
        return texts.take(self._codes)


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
    targets: Targets | None = None,
    asked: Sequence[TargetName] | None = None,
) -> Prediction:
    """With `targets` there are risks for each of them, or for each of the `asked`."""
    n, counts = len(table.frame), tally or FlagCounts()
    values = np.empty((n, len(columns)), order="F")
    unknown, scored, spanning = (np.zeros_like(values, bool) for _ in range(3))
    untouched, notes = np.full(n, bool(entries)), _Notes(n)

    def note(place: int, flag: FlaggedCells) -> None:
        notes.add_each(flag.rows, [f'{flag.column} "{v}" {flag.problem}; ' for v in flag.values])
        counts.add(place, flag)

    for v, (column, entry) in enumerate(zip(columns, entries, strict=True)):
        values[:, v], blank = entry.values, np.isnan(entry.values)
        for flag in entry.flags:
            note(v, flag)
            if flag.withheld:  # a wrong entry is not a test that was left undone
                unknown[flag.rows, v], blank[flag.rows] = True, False
        if parameters.scores_blank(column.name):
            notes.add(blank, f"{column.name} is blank, and {parameters.scored_as(column)}; ")
            scored[:, v] = blank
        else:
            notes.add(blank, f"{column.name} is blank; ")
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
        measured = parameters.risks(columns, values[rows], either, span and span.take(rows))
        risk = f"the risk {targets.words()}" if targets else "the risk"
        notes.add_each(np.flatnonzero(rows), _if_measured(measured, risk))
    if found.undefined is not None:
        undefined = "a term of the equation is not defined for these values; "
        notes.add(exact & found.undefined, undefined)
        exact &= ~found.undefined
    notes.clear(untouched)
    notes.add(untouched, "every value is blank; ")
    counts.rows += n
    counts.ranged += int((~exact & ~untouched).sum())
    counts.untouched += int(untouched.sum())
    shown: dict[str, object] = {}
    if found.points is not None:
        shown["points"] = pd.array(np.where(exact, found.points, np.nan), dtype="Int64")
    for heading, (filled, low, high) in _by_heading(found, targets, asked).items():
        shown[heading] = np.where(exact, filled, np.nan)
        shown[f"{heading}_low"] = np.where(untouched, np.nan, low)
        shown[f"{heading}_high"] = np.where(untouched, np.nan, high)
    shown["note"] = notes.column()
    if groups:
        shown["group"] = groups.of(found).mask(untouched)
    risks = pd.DataFrame(shown)
    return Prediction(
        table, risks, found, counts.messages(), values, unknown, spanning, exact, untouched
    )


def _by_heading(
    found: Risks, targets: Targets | None, asked: Sequence[TargetName] | None
) -> dict[str, Floats]:
    """For each target: its risk, the least and the most, by rows."""
    if not targets:
        return {"risk": np.array(found[:3])}
    names = targets.names if asked is None else asked
    risks = np.array(targets.risks(found, [name.at for name in names]))
    return {targets.column(name): risks[..., k] for k, name in enumerate(names)}


def _if_measured(found: Risks, risk: str) -> list[str]:
    """For rows in which a blank was scored, the range that its value could make."""
    return [
        f"with nothing blank, {risk} could be {risk_words(low)} to {risk_words(high)}; "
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
    others = len(counts) - 5
    return f"{shown} or " + ("another value" if others == 1 else f"one of {at_least}{others} more")
