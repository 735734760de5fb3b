"""The model's and its refits' predictions for pairs. A blank gives a range, never a guess."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints, Texts
from graftwise.matching.evidence.stored import Evidence, StoredFit, without_imputation
from graftwise.matching.evidence.usual_livers import LIVERS, usual_livers
from graftwise.matching.offer.model_inputs import PairInputs, measured
from graftwise.matching.policies.decisions import Criteria
from graftwise.matching.policies.shortlist import Forecast, Shortlist, log_odds
from graftwise.modelfile.columns import Column
from graftwise.modelfile.inputs import InputColumn
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.prediction import joined_span

DIGITS = 4


class Forecasts:
    """`survival`, `loss`, `sound` and `notes` have an entry for each pair."""

    def __init__(self, model: Model, evidence: Evidence, inputs: PairInputs) -> None:
        self._evidence, self._inputs = evidence, inputs
        self._risk = Predictor(without_imputation(model.parameters), model.columns)
        self._loss = self._predictor(evidence.loss) if evidence.loss else None
        risk = self._risk.range(inputs.entries, inputs.size)
        self.survival = 1 - risk[::-1]
        self.loss = self._loss.range(inputs.entries, inputs.size) if self._loss else None
        exact = (risk[0] == risk[1]) & (self.loss is None or self.loss[0] == self.loss[1])
        self.notes = _notes(inputs, exact)
        self.sound = (self.notes == "") & exact

    def _predictor(self, fit: StoredFit) -> "Predictor":
        return Predictor(fit.parameters, self._evidence.columns_of(fit))

    def columns(self) -> dict[str, Floats]:
        """For the offer's table."""
        found: dict[str, Floats] = {}
        for name, limits in (("survival", self.survival), ("loss_index", self.loss)):
            if limits is not None:
                low, high = limits.round(DIGITS)
                single = np.where(limits[0] == limits[1], low, np.nan)
                found |= {name: single, f"{name}_low": low, f"{name}_high": high}
        return found

    def shortlist(self, rows: Ints, urgent: Bools, criteria: Criteria) -> Shortlist:
        """For these pairs. The refits are consulted only where they could change the order."""
        if len(rows) < 2 or not self._evidence.may_reorder:
            loss = None if self.loss is None else self.loss[:, rows]
            model = Forecast(self.survival[:, rows], loss)
            return Shortlist(urgent, self.sound[rows], model, [], criteria)
        entries = {}
        for column, entry in self._inputs.entries.items():
            values = np.append(measured(entry)[rows], self._with_usual_livers(column, rows))
            entries[column] = InputColumn(values, [], np.isnan(values))
        fits = [(self._risk, self._loss)] + [
            (self._predictor(refit.risk), self._predictor(refit.loss) if refit.loss else None)
            for refit in self._evidence.refits
        ]
        model, *refits = (forecast_of(*fit, entries, len(rows)) for fit in fits)
        return Shortlist(urgent, self.sound[rows], model, refits, criteria)

    def _with_usual_livers(self, column: Column, rows: Ints) -> Floats:
        """A column's values for these candidates with the first usual liver, then the second..."""
        sides, candidates = self._evidence.sides, np.tile(rows, LIVERS)
        # What a file or the settings give for the pair has no formula to work out again.
        given = sides.of(column) == "pair" and column.name in self._inputs.table.records
        if given or not sides.swapped([column]):
            return measured(self._inputs.entries[column])[candidates]

        def read(root: Column) -> pd.Series:
            if sides.is_swapped(root):
                own = usual_livers(root, self._evidence.usual).repeat(len(rows))
            else:
                own = self._inputs.root(root).take(candidates)
            return own.reset_index(drop=True)

        return column.variable().encode(sides.recomputed(column, read))[0]


def _notes(inputs: PairInputs, exact: Bools) -> Texts:
    """For each pair, what is blank, doubtful or unfamiliar among its values."""
    notes: dict[int, dict[str, None]] = {}
    # A model of adults knows nothing of a child, even if age plays no part in it.
    ages = [column for column in inputs.entries if column.analyte == "age"]
    for column in dict.fromkeys((*inputs.needed, *ages)):
        entry, needed = inputs.entries[column], column in inputs.needed
        blank = np.isnan(entry.values) & needed
        bounds = (flag.among(~exact) for flag in entry.bounds if needed)
        for flag in (*entry.flags, *bounds):
            blank[flag.rows] &= not flag.withheld
            for row, value in zip(flag.rows.tolist(), flag.values, strict=True):
                notes.setdefault(row, {})[f'{flag.column} "{value[:40]}" {flag.problem}'] = None
        for row in np.flatnonzero(blank).tolist():
            notes.setdefault(row, {})[f"{column.name} is blank"] = None
    return np.array(["; ".join(notes.get(row, ())) for row in range(inputs.size)], object)


class Predictor(NamedTuple):
    """A fitted model, or one of a Pareto fit's two networks."""

    parameters: Parameters
    columns: Sequence[Column]

    def range(self, entries: Mapping[Column, InputColumn], size: int) -> Floats:
        """The least and the most that it could be for each of `size` pairs: 2 x pairs."""
        own = [entries[column] for column in self.columns]
        matrix = np.array([entry.values for entry in own]).reshape(len(own), size).T
        risks = self.parameters.risks(self.columns, matrix, np.isnan(matrix), joined_span(own))
        # A published table of points may give no risk at all.
        return np.array([np.nan_to_num(risks.low, nan=0.0), np.nan_to_num(risks.high, nan=1.0)])


def forecast_of(
    risk: Predictor,
    loss: Predictor | None,
    entries: Mapping[Column, InputColumn],
    candidates: int,
) -> Forecast:
    """`entries` are of the candidates with this liver, and then with each usual one."""

    def both(output: Predictor) -> tuple[Floats, Floats]:
        found = output.range(entries, (1 + LIVERS) * candidates).reshape(2, -1, candidates)
        return found[:, 0], log_odds(found[:, 1:]).mean(axis=1)

    (own, usual), (index, usual_index) = both(risk), both(loss) if loss else (None, None)
    return Forecast(1 - own[::-1], index, (usual, usual_index))
