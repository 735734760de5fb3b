"""A model from a file, consulted at each offer of a replay.

Give a run folder or a model file. It is consulted in Python, which is slow.

| Policy | Who goes first |
| --- | --- |
| `"runs/a"` | The lowest risk if the model uses the donor, and otherwise the highest. |
| `"lowest risk: runs/a"`, `"highest risk: runs/a"` | As stated. |
| `"paper: runs/a"` | The published rule's choice, by that model. |
| `"guarded: runs/a"` | The same, as far as that run's test of interaction allows. |

The model's columns are found under the names that a formula uses, and are checked and converted as
they are for a prediction. Its cold time is a column of the donors that starts with `expected_`, or
else the registry's median.
"""

from functools import partial

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError
from graftwise.formulas import numbers, parse, with_span
from graftwise.matching.evidence.donor_or_recipient import is_cold_time
from graftwise.matching.evidence.stored import Evidence, StoredFit, without_imputation
from graftwise.matching.evidence.usual_livers import LIVERS, usual_livers
from graftwise.matching.offer.forecasts import Predictor, forecast_of
from graftwise.matching.policies.decisions import Criteria
from graftwise.matching.policies.ordering import guarded, unguarded
from graftwise.matching.policies.shortlist import Forecast, Shortlist
from graftwise.matching.preparation.values import MOST_BLANK, Known, Pairs, Values
from graftwise.modelfile.check import open_for
from graftwise.modelfile.columns import Column
from graftwise.modelfile.inputs import InputColumn, enter
from graftwise.modelfile.mapping import read_mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.names import split_unit
from graftwise.modelfile.translation import translated
from graftwise.modelfile.units import factor
from graftwise.tables import load_table


class GivenModel:
    def __init__(self, model: Model, evidence: Evidence, values: Values, guarded: bool) -> None:
        self.evidence, self._values, self._guarded, self.remark = evidence, values, guarded, ""
        self._parameters = model.parameters
        self._risk = Predictor(without_imputation(model.parameters), model.columns)
        self._loss = self._predictor(evidence.loss)
        consulted = evidence.refits if guarded and evidence.may_reorder else []
        self._refits = [(self._predictor(r.risk), self._predictor(r.loss)) for r in consulted]
        self._needed = [*model.columns, *(self._loss.columns if self._loss else ())]
        self._columns = list(
            dict.fromkeys([*self._needed, *(evidence.columns if consulted else ())])
        )
        # For each column that the history gives: its values as typed, as encoded, and if familiar.
        self._given: dict[Column, tuple[Known, Floats, Bools]] = {}
        for column in self._columns:
            for leaf in column.leaves(self._is_derived):
                if leaf not in self._given:
                    self._given[leaf] = self._read(leaf, column in self._needed)

    def _predictor(self, fit: StoredFit | None) -> Predictor | None:
        return Predictor(fit.parameters, self.evidence.columns_of(fit)) if fit else None

    def _find(self, column: Column) -> Known | None:
        names = (column.name, split_unit(column.name)[0], column.label)
        side = self.evidence.sides.of(column)
        # A donor's "bmi" must never stand in for a recipient's, nor the other way round.
        found = (self._values.find(prefix + name) for name in names for prefix in ("", "donor_"))
        suited = (
            k
            for k in found
            if k and side in ("pair", "donor" if k.owner == "donor" else "recipient")
        )
        return next(suited, None)

    def _is_derived(self, column: Column) -> bool:
        known = self._find(column)
        return not is_cold_time(column.name) and (not known or bool(known.values.isna().all()))

    @property
    def knows_donor(self) -> bool:
        return any(self.evidence.sides.of(column) != "recipient" for column in self._needed)

    def table(self, pairs: Pairs) -> pd.DataFrame:
        """The history's columns for these pairs, under the model's names and in its units."""
        own = (column for column in self._given if not is_cold_time(column.name))
        return pd.DataFrame({column.name: self._typed(column, pairs, False) for column in own})

    def _source(self, column: Column) -> Known:
        known, history = self._find(column), self._values.history
        if not is_cold_time(column.name):
            if known is None and self._values.find(column.name):
                cause = f'the history has "{column.name}" for the other person of the pair only.'
                raise InputError(
                    cause, "Add the column, or leave this policy out.", column=column.name
                )
            return self._values.require(known.name if known else column.name)
        for prefix in ("expected_", "donor_expected_"):
            if expected := self._values.find(prefix + column.name):
                return expected
        if np.isnan(hours := history.transplants.cold_hours).all():
            mend = f'Give cold time in the transplants, or "expected_{column.name}" in the donors.'
            raise InputError("its model needs the expected cold time.", mend, column=column.name)
        self.remark = " Every cold time is expected to be the registry's median."
        usual = np.nanmedian(hours) / (factor(column, "hour") or 1)
        return Known(column.name, "donor", pd.Series(np.full(len(history.donors), usual)))

    def _read(self, column: Column, needed: bool) -> tuple[Known, Floats, Bools]:
        try:
            known = self._source(column)
        except InputError:
            if needed:
                raise
            # Only a refit uses it, and that refit then counts at its worst.
            blank = np.full(len(self._values.history.donors), np.nan)
            return Known(column.name, "donor", pd.Series(blank)), blank, np.isnan(blank)
        alone, cells = [column.model_copy(update={"inputs": ()})], known.values
        if column.type == "number" and cells.dtype.kind != "f":
            cells = pd.Series(numbers(parse("x", column.name), pd.DataFrame({"x": cells})))
        unit = known.unit if known.unit and factor(column, known.unit) else None
        if known.owner == "waited":  # it changes by the day, so it cannot be checked beforehand
            scale = np.array([factor(column, "days") or 1.0])
            return known, scale, np.ones(1, bool)
        mapping = read_mapping(None, {column.name: unit} if unit else None)
        read = partial(load_table, pd.DataFrame({column.name: cells}))
        table, check = open_for(alone, mapping, None, read, lambda own: own.records)
        table = translated(alone, check.mapping, table, alone)
        check.judge(alone, table)
        (entry,) = enter(alone, table, check.settled())
        typed = pd.Series(entry.values) if column.type == "number" else table.frame[column.name]
        familiar = typed.notna().to_numpy(copy=True)
        if needed and familiar.mean() < MOST_BLANK:
            cause = f'its model cannot read most values of "{known.name}".'
            raise InputError(cause, "Check their unit and codes.", column=known.name)
        for flag in entry.flags:
            familiar[flag.rows] = False
        # Under the model's name it is no longer taken for MELD 3.0, whose sex would be put right.
        return Known(f"the model's {column.name}", known.owner, typed), entry.values, familiar

    def _typed(self, column: Column, pairs: Pairs, usual: bool) -> pd.Series:
        """With `usual`, `pairs` are the candidates once for each usual liver."""
        sides = self.evidence.sides
        if usual and sides.is_swapped(column):
            livers = usual_livers(column, self.evidence.usual)
            return livers.repeat(len(pairs.row) // LIVERS).reset_index(drop=True)
        if column in self._given:
            known, scale, _ = self._given[column]
            found = self._values.at(known, pairs)
            return found / scale[0] if known.owner == "waited" else found
        swap = usual and sides.is_recomputed(column)
        parts = {source.name: self._typed(source, pairs, swap) for source in column.inputs}
        formula = parse(column.formula or "", f'The column "{column.name}"', parts)
        return with_span(formula, pd.DataFrame(parts), False, coded=column.coded_inputs)[0]

    def _encoded(self, column: Column, pairs: Pairs, usual: bool = False) -> Floats:
        known, encoded, _ = self._given.get(column, (None, np.zeros(0), None))
        if known and known.owner != "waited" and not (usual and known.owner == "donor"):
            return np.asarray(encoded[getattr(pairs, known.owner)])
        return column.variable().encode(self._typed(column, pairs, usual))[0]

    def score(self, sign: int, donor: int, candidates: Ints, rows: Ints, waited: Floats) -> Floats:
        """The risk, times `sign`. A blank counts as it does when the model predicts for a table."""
        pairs, columns = Pairs.of_offer(donor, candidates, rows, waited), self._risk.columns
        encoded = [self._encoded(column, pairs) for column in columns]
        matrix = np.array(encoded).reshape(len(columns), len(rows)).T
        risk = self._parameters.risks(columns, matrix, np.isnan(matrix), None).filled
        return np.nan_to_num(sign * risk, nan=-np.inf)

    def reorder(
        self, donor: int, candidates: Ints, rows: Ints, waited: Floats, urgent: Bools
    ) -> Ints:
        pairs, n = Pairs.of_offer(donor, candidates, rows, waited), len(rows)
        sound = self._values.history.updates.measured[rows]
        for leaf in (own for column in self._needed for own in column.leaves(self._is_derived)):
            known, _, familiar = self._given[leaf]
            if known.owner != "waited":
                sound &= familiar[getattr(pairs, known.owner)]
        if (sound & ~urgent).sum() < 2:
            return np.arange(n)
        again, entries = Pairs._make(np.tile(own, LIVERS) for own in pairs), {}
        for column in self._columns:
            values = self._encoded(column, pairs)
            if self._refits:
                values = np.append(values, self._encoded(column, again, usual=True))
            entries[column] = InputColumn(values, [], np.isnan(values))
        if self._refits:
            fits = [(self._risk, self._loss), *self._refits]
            model, *refits = (forecast_of(risk, loss, entries, n) for risk, loss in fits if risk)
        else:
            loss = self._loss and self._loss.range(entries, n)
            model, refits = Forecast(1 - self._risk.range(entries, n)[::-1], loss), []
        sound &= model.survival[0] == model.survival[1]
        shortlist = Shortlist(urgent, sound, model, refits, Criteria(trust=self.evidence.trust))
        return (guarded if self._guarded else unguarded)(shortlist).ranked
