"""Risks for new patients, in which a blank never reads as low risk."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise.study.portable.columns import Column
from graftwise.study.portable.inputs import Entries, Flag
from graftwise.tables import Table

MOST_COUNTED = 200_000  # distinct values behind one message


class Risks(NamedTuple):
    filled: Floats  # with what is unknown taken as typical
    low: Floats  # over all that it could be
    high: Floats
    points: Floats | None
    undefined: Bools | None = None  # where a term has no value, as log(0) has none


class Scorer(Protocol):
    """A model's parameters, of any kind."""

    def scores_blank(self, name: str) -> bool: ...

    def risks(self, columns: Sequence[Column], values: Floats, unknown: Bools) -> Risks:
        """`values` are encoded, rows x columns; `unknown` marks those that cannot be scored."""


@dataclass(frozen=True)
class Prediction:
    table: Table
    risks: pd.DataFrame  # a score's points, then risk, risk_low, risk_high, note
    filled: Floats  # a risk for every row, with what cannot be scored taken as typical
    messages: list[str]  # what was flagged, by column, value and count
    values: Floats  # encoded, rows x columns
    unknown: Bools  # those of them that cannot be scored
    exact: Bools  # the rows that were scored in full
    untouched: Bools  # the rows with no value

    def beside_input(self) -> pd.DataFrame:
        """The table's cells as they were written, then the risks."""
        return self.table.beside(self.risks)


@dataclass
class Tally:
    """What was flagged, in one table or over the pieces of a long one."""

    rows: int = 0
    ranged: int = 0
    untouched: int = 0
    flagged: dict[tuple[int, str, str], Counter[str]] = field(default_factory=dict)

    def add(self, place: int, flag: Flag) -> None:
        counts = self.flagged.setdefault((place, flag.column, flag.problem), Counter())
        full = len(counts) >= MOST_COUNTED
        counts.update([value for value in flag.values if value in counts] if full else flag.values)

    def messages(self) -> list[str]:
        lines = [
            f"{name}: {_counted(counts)} {problem}."
            for (_, name, problem), counts in sorted(self.flagged.items())
        ]
        for count, what in (
            (self.ranged, "a range and no single risk: see their note"),
            (self.untouched, "no value, and so no risk"),
        ):
            lines += [f"{count:,} of {self.rows:,} rows have {what}."] if count else []
        return lines


def score_patients(
    scorer: Scorer,
    columns: Sequence[Column],
    table: Table,
    entries: Sequence[Entries],
    tally: Tally | None = None,
) -> Prediction:
    n, tally = len(table.frame), tally or Tally()
    values, unknown = np.empty((n, len(columns))), np.zeros((n, len(columns)), bool)
    untouched, notes = np.full(n, bool(entries)), np.full(n, "", object)
    for v, (column, entry) in enumerate(zip(columns, entries, strict=True)):
        values[:, v], blank = entry.values, np.isnan(entry.values)
        for flag in entry.flags:
            notes[flag.rows] += [
                f'{flag.column} "{value}" {flag.problem}; ' for value in flag.values
            ]
            tally.add(v, flag)
            if flag.withheld:  # a wrong entry is not a test that was left undone
                unknown[flag.rows, v], blank[flag.rows] = True, False
        scored = scorer.scores_blank(column.name)
        notes[blank] += f"{column.name} is blank{', and scored as such' if scored else ''}; "
        unknown[:, v] |= blank & (not scored)
        untouched &= entry.empty
    found, exact = scorer.risks(columns, values, unknown), ~unknown.any(axis=1) & ~untouched
    if found.undefined is not None:
        notes[exact & found.undefined] += "a term of the equation is not defined for these values; "
        exact &= ~found.undefined
    notes[untouched] = "every value is blank; "
    tally.rows += n
    tally.ranged += int((~exact & ~untouched).sum())
    tally.untouched += int(untouched.sum())
    messages = tally.messages()
    risks = pd.DataFrame(
        {
            "risk": np.where(exact, found.filled, np.nan),
            "risk_low": np.where(untouched, np.nan, found.low),
            "risk_high": np.where(untouched, np.nan, found.high),
            "note": [note.removesuffix("; ") for note in notes],
        }
    )
    if found.points is not None:
        risks.insert(0, "points", pd.array(np.where(exact, found.points, np.nan), dtype="Int64"))
    return Prediction(table, risks, found.filled, messages, values, unknown, exact, untouched)


def _counted(counts: Counter[str]) -> str:
    shown = [f'"{value[:40]}" ({n} row{"s" * (n > 1)})' for value, n in counts.most_common(5)]
    rest = f"{'at least ' * (len(counts) >= MOST_COUNTED)}{len(counts) - 5}"
    return ", ".join(shown) + (f" or one of {rest} more" if len(counts) > 5 else "")
