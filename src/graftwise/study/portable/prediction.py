"""Risks for new patients, in which a blank never reads as low risk."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise.study.portable.columns import Column
from graftwise.study.portable.inputs import Entries
from graftwise.tables import Table


class Risks(NamedTuple):
    filled: Floats  # with what is unknown taken as typical
    low: Floats  # over all that it could be
    high: Floats
    points: Floats | None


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

    def beside_input(self) -> pd.DataFrame:
        """The table's cells as they were written, then the risks."""
        return self.table.beside(self.risks)


def score_patients(
    scorer: Scorer, columns: Sequence[Column], table: Table, entries: Sequence[Entries]
) -> Prediction:
    n = len(table.frame)
    values, unknown = np.empty((n, len(columns))), np.zeros((n, len(columns)), bool)
    untouched, notes, messages = np.full(n, bool(entries)), np.full(n, "", object), []
    for v, (column, entry) in enumerate(zip(columns, entries, strict=True)):
        values[:, v], blank = entry.values, np.isnan(entry.values)
        for flag in entry.flags:
            notes[flag.rows] += [
                f'{flag.column} "{value}" {flag.problem}; ' for value in flag.values
            ]
            messages.append(f"{flag.column}: {_counted(flag.values)} {flag.problem}.")
            if flag.withheld:  # a wrong entry is not a test that was left undone
                unknown[flag.rows, v], blank[flag.rows] = True, False
        scored = scorer.scores_blank(column.name)
        notes[blank] += f"{column.name} is blank{', and scored as such' if scored else ''}; "
        unknown[:, v] |= blank & (not scored)
        untouched &= entry.empty
    found, exact = scorer.risks(columns, values, unknown), ~unknown.any(axis=1) & ~untouched
    notes[untouched] = "every value is blank; "
    if ranged := int((~exact & ~untouched).sum()):
        messages.append(
            f"{ranged:,} of {n:,} rows have a range and no single risk: see their note."
        )
    if untouched.any():
        messages.append(f"{untouched.sum():,} of {n:,} rows have no value, and so no risk.")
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
    return Prediction(table, risks, found.filled, messages)


def _counted(values: list[str]) -> str:
    counts = Counter(values)
    shown = [f'"{value[:40]}" ({n} row{"s" * (n > 1)})' for value, n in counts.most_common(5)]
    return ", ".join(shown) + (f" or one of {len(counts) - 5} more" if len(counts) > 5 else "")
