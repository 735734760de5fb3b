"""The model's and its refits' predictions for pairs. A blank gives a range, never a guess."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.matching import Forecast, Outlook
from graftwise.matching.evidence.donor_or_recipient import pair_score
from graftwise.matching.evidence.stored import Evidence, Scorer, without_imputation
from graftwise.matching.evidence.usual_livers import (
    LIVERS,
    recomputed,
    swapped_columns,
    usual_livers,
)
from graftwise.matching.offer.model_inputs import Wiring, check_units
from graftwise.matching.offer.pairs import Source
from graftwise.matching.policies.shortlist import log_odds
from graftwise.matching.reading.published_scores import Ranged
from graftwise.modelfile.columns import Column
from graftwise.modelfile.inputs import Entries, enter, lacking
from graftwise.modelfile.model import Model, Parameters
from graftwise.modelfile.prediction import joined_span
from graftwise.modelfile.units import SAME


class Forecasts:
    """`survival`, `loss`, `sound` and `notes` have an entry for each pair."""

    def __init__(
        self,
        model: Model,
        evidence: Evidence,
        wiring: Wiring,
        known: Mapping[str, Ranged],
        units: Mapping[str, str],
    ) -> None:
        """`known` holds MELD and the published scores, for a column that is named after one."""
        self.evidence, self.size = evidence, wiring.pairs.size
        given: dict[str, Source | Ranged] = {
            name: known[s] for name in wiring.leaves if (s := pair_score(name) or "") in known
        }
        given |= wiring.sources
        given |= {name: known["meld"] for name in wiring.leaves if wiring.is_meld(name)}
        given |= wiring.pairs.computed
        absent = {column: wiring.lacking(column, given) for column in wiring.columns}
        self.mends = list(dict.fromkeys(wiring.mend(c) for n in wiring.needed for c in absent[n]))
        self.unseen = sorted({c.name for own in absent.values() for c in own})
        units = check_units(wiring, units)
        table, blank = wiring.pairs.table(given), np.full(self.size, np.nan)
        self._table, self._units = table, units
        self._roots: dict[Column, pd.Series] = {}
        self._entries = {column: Entries(blank, [], np.isnan(blank)) for column in wiring.columns}
        for column in (column for column, own in absent.items() if not own):
            self._entries[column] = self._enter(column)

        self._risk = Output(without_imputation(model.parameters), model.columns)
        self._loss = self._output(evidence.loss) if evidence.loss else None
        risk = self._risk.range(self._entries, self.size)
        self.survival = 1 - risk[::-1]
        self.loss = self._loss.range(self._entries, self.size) if self._loss else None
        # A model of adults knows nothing of a child, even if age plays no part in it.
        ages = [column for column in wiring.columns if column.analyte == "age"]
        exact = (risk[0] == risk[1]) & (self.loss is None or self.loss[0] == self.loss[1])
        self.notes = self._notes(wiring.needed, ages, exact)
        self.sound = (self.notes == "") & exact

    def _notes(self, needed: Sequence[Column], ages: Sequence[Column], exact: Bools) -> np.ndarray:
        notes: dict[int, dict[str, None]] = {}
        for column in dict.fromkeys((*needed, *ages)):
            entry = self._entries[column]
            blank = np.isnan(entry.values) & (column in needed)
            bounds = (flag.among(~exact) for flag in entry.bounds if column in needed)
            for flag in (*entry.flags, *bounds):
                blank[flag.rows] &= not flag.withheld
                for row, value in zip(flag.rows.tolist(), flag.values, strict=True):
                    notes.setdefault(row, {})[f'{flag.column} "{value[:40]}" {flag.problem}'] = None
            for row in np.flatnonzero(blank).tolist():
                notes.setdefault(row, {})[f"{column.name} is blank"] = None
        return np.array(["; ".join(notes.get(row, ())) for row in range(self.size)], object)

    def _enter(self, column: Column) -> Entries:
        own = {c.name: self._units.get(c.name, SAME) for c in column.family() if c.type == "number"}
        return enter([column], self._table, own)[0]

    def _output(self, scorer: Scorer) -> "Output":
        return Output(scorer.parameters, self.evidence.columns_of(scorer))

    def outlook(self, rows: Ints) -> Outlook:
        """For a shortlist of pairs."""
        if len(rows) < 2 or not any(self.evidence.trust):
            loss = None if self.loss is None else self.loss[:, rows]
            return Outlook(Forecast(self.survival[:, rows], loss), self.sound[rows], [])
        entries = {}
        for column, entry in self._entries.items():
            values = np.append(_measured(entry)[rows], self._with_usual_livers(column, rows))
            entries[column] = Entries(values, [], np.isnan(values))
        fits = [(self._risk, self._loss)] + [
            (self._output(refit.risk), self._output(refit.loss) if refit.loss else None)
            for refit in self.evidence.refits
        ]
        model, *refits = (_forecast(*fit, entries, len(rows)) for fit in fits)
        return Outlook(model, self.sound[rows], refits)

    def _with_usual_livers(self, column: Column, rows: Ints) -> Floats:
        """A column's values for these candidates with the first usual liver, then the second..."""
        sides, candidates = self.evidence.sides, np.tile(rows, LIVERS)
        # What a file or the settings give for the pair has no formula to work out again.
        given = sides.of(column) == "pair" and column.name in self._table.records
        if given or not swapped_columns([column], sides):
            return _measured(self._entries[column])[candidates]

        def read(root: Column) -> pd.Series:
            if sides.is_swapped(root):
                own = usual_livers(root, self.evidence.usual).repeat(len(rows))
            else:
                own = self._root(root).take(candidates)
            return own.reset_index(drop=True)

        return column.variable().encode(recomputed(column, sides, read))[0]

    def _root(self, column: Column) -> pd.Series:
        """An input of a formula for every pair, in the model's unit; blank if the files lack it."""
        if column not in self._roots:
            if column.type == "number" and not lacking([column], self._table, []):
                self._roots[column] = pd.Series(_measured(self._enter(column)))
            else:
                blank = pd.Series(np.full(self.size, np.nan))
                blank = blank if column.type == "number" else blank.astype("category")
                self._roots[column] = self._table.frame.get(column.name, blank)
        return self._roots[column]


def _measured(entry: Entries) -> Floats:
    """A bound counts as a blank, so that nobody is passed over on what it leaves open."""
    return np.where(entry.span.wide, np.nan, entry.values) if entry.span else entry.values


class Output(NamedTuple):
    """A fitted model, or one of a Pareto fit's two networks."""

    parameters: Parameters
    columns: Sequence[Column]

    def range(self, entries: Mapping[Column, Entries], size: int) -> Floats:
        """The least and the most that it could be for each of `size` pairs: 2 x pairs."""
        own = [entries[column] for column in self.columns]
        matrix = np.array([entry.values for entry in own]).reshape(len(own), size).T
        risks = self.parameters.risks(self.columns, matrix, np.isnan(matrix), joined_span(own))
        # A published table of points may give no risk at all.
        return np.array([np.nan_to_num(risks.low, nan=0.0), np.nan_to_num(risks.high, nan=1.0)])


def _forecast(
    risk: Output, loss: Output | None, entries: Mapping[Column, Entries], candidates: int
) -> Forecast:
    """`entries` are of the candidates with this liver, and then with each usual one."""

    def both(output: Output) -> tuple[Floats, Floats]:
        found = output.range(entries, (1 + LIVERS) * candidates).reshape(2, -1, candidates)
        return found[:, 0], log_odds(found[:, 1:]).mean(axis=1)

    (own, usual), (index, usual_index) = both(risk), both(loss) if loss else (None, None)
    return Forecast(1 - own[::-1], index, (usual, usual_index))
