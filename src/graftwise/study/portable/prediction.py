"""Risks for new patients, in which a blank never reads as low risk."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.models.card import Card
from graftwise.study.portable.inputs import Entries
from graftwise.tables import Table


@dataclass(frozen=True)
class Prediction:
    table: Table
    risks: pd.DataFrame  # points, risk, risk_low, risk_high, note
    filled: Floats  # a risk for every row, with typical points for what cannot be scored
    messages: list[str]  # what was flagged, by column, value and count

    def beside_input(self) -> pd.DataFrame:
        """The table's cells as they were written, then the risks."""
        return self.table.beside(self.risks)


def score_patients(card: Card, table: Table, entries: Sequence[Entries]) -> Prediction:
    n = len(table.frame)
    low, high, typical = np.zeros(n), np.zeros(n), np.zeros(n)
    exact, untouched = np.ones(n, bool), np.full(n, bool(entries))
    notes, messages = np.full(n, "", object), []
    for item, entry in zip(card.items, entries, strict=True):
        name, points = item.variable.name, item.score(entry.values)
        blank = np.isnan(entry.values)
        for flag in entry.flags:
            notes[flag.rows] += [
                f'{flag.column} "{value}" {flag.problem}; ' for value in flag.values
            ]
            messages.append(f"{flag.column}: {_counted(flag.values)} {flag.problem}.")
            if flag.withheld:  # a wrong entry is not a test that was left undone
                points[flag.rows], blank[flag.rows] = np.nan, False
        unknown = np.isnan(points)
        notes[blank] += f"{name} is blank" + (
            "; " if item.blank is None else ", and scored as such; "
        )
        low += np.where(unknown, min(item.points), points)
        high += np.where(unknown, max(item.points), points)
        typical += np.where(unknown, item.typical, points)
        exact &= ~unknown
        untouched &= entry.empty
    exact &= ~untouched
    notes[untouched] = "every value is blank; "
    if ranged := int((~exact & ~untouched).sum()):
        messages.append(
            f"{ranged:,} of {n:,} rows have a range and no single risk: see their note."
        )
    if untouched.any():
        messages.append(f"{untouched.sum():,} of {n:,} rows have no value, and so no risk.")
    risks = {
        "points": pd.array(np.where(exact, low, np.nan), dtype="Int64"),
        "risk": np.where(exact, card.risk(low), np.nan),
        "risk_low": np.where(untouched, np.nan, card.risk(low)),
        "risk_high": np.where(untouched, np.nan, card.risk(high)),
        "note": [note.removesuffix("; ") for note in notes],
    }
    return Prediction(table, pd.DataFrame(risks), card.risk(typical), messages)


def _counted(values: list[str]) -> str:
    counts = Counter(values)
    shown = [f'"{value[:40]}" ({n} row{"s" * (n > 1)})' for value, n in counts.most_common(5)]
    return ", ".join(shown) + (f" or one of {len(counts) - 5} more" if len(counts) > 5 else "")
