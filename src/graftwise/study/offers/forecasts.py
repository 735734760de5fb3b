"""The model's and its refits' predictions for pairs. A blank gives a range, never a guess."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise._words import name_key
from graftwise.errors import InputError, listing, suggestion
from graftwise.matching import Forecast, Outlook
from graftwise.study.offers.evidence import Evidence, Scorer, without_imputation
from graftwise.study.offers.pairs import Pairs, Source
from graftwise.study.offers.sheets import Sheet
from graftwise.study.offers.sides import pair_score
from graftwise.study.portable.columns import Column
from graftwise.study.portable.inputs import Entries, enter, reading
from graftwise.study.portable.model_file import Model, Parameters
from graftwise.study.portable.units import SAME, in_model_unit
from graftwise.tables import ColumnOptions


class Wiring:
    """Where each column of the model and of its refits comes from."""

    def __init__(self, model: Model, evidence: Evidence, pairs: Pairs) -> None:
        self.sides, self.pairs = evidence.sides, pairs
        loss = evidence.columns_of(evidence.loss) if evidence.loss else []
        self.needed = [*model.columns, *loss]
        self.columns = list(dict.fromkeys([*evidence.columns, *self.needed]))
        self.sources: dict[str, Source] = {}
        self.leaves: dict[str, Column] = {}  # those that no stored formula is asked to give
        for column in (*self.columns, *self.needed):
            self._wire(column)

    def _wire(self, column: Column) -> None:
        name, side, pairs = column.name, self.sides.of(column), self.pairs
        source = None
        if name in pairs.formulas:
            pass
        elif side != "pair":
            sheet = pairs.donors if side == "donor" else pairs.waiting
            source = Source(sheet, own) if (own := sheet.find(name)) else None
        elif not column.inputs and not pair_score(name) and (source := pairs.either(name)):
            pairs.check_reusable(name, source)
        if source:
            self.sources[name] = source
        if source or not column.inputs or name in pairs.formulas:
            self.leaves[name] = column
        else:
            for part in column.inputs:
                self._wire(part)

    def typed(self, sheet: Sheet) -> dict[str, ColumnOptions]:
        """How the study read each column that this file gives."""
        options = reading([*self.columns, *self.needed])
        return {own: options[name] for name, (file, own) in self.sources.items() if file is sheet}

    def is_meld(self, name: str) -> bool:
        """Whether it is the laboratory MELD, which may have been computed or ruled out."""
        if source := self.sources.get(name):
            return source == (self.pairs.waiting, self.pairs.waiting.role("meld"))
        return name_key(name).removeprefix("recipient") == "meld"

    def lacking(self, column: Column, given: Mapping[str, object]) -> list[Column]:
        if column.name in given or not column.inputs:
            return [] if column.name in given else [column]
        return [leaf for part in column.inputs for leaf in self.lacking(part, given)]

    def mend(self, column: Column) -> str:
        name, side, pairs = column.name, self.sides.of(column), self.pairs
        if side == "pair":
            given = "its published inputs" if pair_score(name) else "it in either file"
            return f'The model needs "{name}" for each pair. Give {given}, or a [pair] formula.'
        sheet = pairs.donors if side == "donor" else pairs.waiting
        mend = suggestion(name, sheet.names)
        if not mend.startswith("Did"):
            mend = "Add it, blank if need be."
        if side == "recipient" and name in pairs.donors.names:
            mend = "If it is the donor's, list it under donor in [analyses.allocation], and refit."
        return f'The model needs "{name}" in {sheet.title}. {mend}'


class Forecasts:
    """`survival`, `loss`, `sound` and `notes` have an entry for each pair."""

    def __init__(
        self,
        model: Model,
        evidence: Evidence,
        wiring: Wiring,
        known: Mapping[str, pd.Series],
        units: Mapping[str, str],
    ) -> None:
        """`known` holds MELD and the published scores, for a column that is named after one."""
        self.evidence, self.size = evidence, wiring.pairs.size
        given: dict[str, Source | pd.Series] = {
            name: known[s] for name in wiring.leaves if (s := pair_score(name) or "") in known
        }
        given |= wiring.sources
        given |= {name: known["meld"] for name in wiring.leaves if wiring.is_meld(name)}
        given |= wiring.pairs.computed
        lacking = {column: wiring.lacking(column, given) for column in wiring.columns}
        self.mends = list(dict.fromkeys(wiring.mend(c) for n in wiring.needed for c in lacking[n]))
        self.unseen = sorted({c.name for absent in lacking.values() for c in absent})
        _check_units(wiring, units)
        table, blank = wiring.pairs.table(given), np.full(self.size, np.nan)
        self._entries = {column: Entries(blank, [], np.isnan(blank)) for column in wiring.columns}
        for column in (column for column, absent in lacking.items() if not absent):
            own = {c.name: units.get(c.name, SAME) for c in column.family() if c.type == "number"}
            self._entries[column] = enter([column], table, own)[0]
        self._values = [self._entries[column].values for column in evidence.columns]

        everyone = np.arange(self.size)
        values = [self._entries[column].values for column in model.columns]
        risk = _range(without_imputation(model.parameters), model.columns, values, everyone)
        self.survival, self.loss = 1 - risk[::-1], self._score(evidence.loss, everyone)
        # A model of adults knows nothing of a child, even if age plays no part in it.
        ages = [column for column in wiring.columns if column.analyte == "age"]
        self.notes = self._notes(wiring.needed, ages)
        self.sound = (self.notes == "") & (risk[0] == risk[1])

    def _notes(self, needed: Sequence[Column], ages: Sequence[Column]) -> np.ndarray:
        notes: dict[int, dict[str, None]] = {}
        for column in dict.fromkeys((*needed, *ages)):
            entry = self._entries[column]
            blank = np.isnan(entry.values) & (column in needed)
            for flag in entry.flags:
                blank[flag.rows] &= not flag.withheld
                for row, value in zip(flag.rows.tolist(), flag.values, strict=True):
                    notes.setdefault(row, {})[f'{flag.column} "{value[:40]}" {flag.problem}'] = None
            for row in np.flatnonzero(blank).tolist():
                notes.setdefault(row, {})[f"{column.name} is blank"] = None
        return np.array(["; ".join(notes.get(row, ())) for row in range(self.size)], object)

    def _score(self, scorer: Scorer | None, rows: Ints) -> Floats | None:
        if scorer is None:
            return None
        values = [self._values[c] for c in scorer.columns]
        return _range(scorer.parameters, self.evidence.columns_of(scorer), values, rows)

    def outlook(self, rows: Ints) -> Outlook:
        """For a shortlist of pairs."""
        refits = []
        for refit in self.evidence.refits if len(rows) > 1 else ():
            if (risk := self._score(refit.risk, rows)) is not None:
                refits.append(Forecast(1 - risk[::-1], self._score(refit.loss, rows)))
        model = Forecast(self.survival[:, rows], None if self.loss is None else self.loss[:, rows])
        return Outlook(model, self.sound[rows], refits)


def _range(
    parameters: Parameters, columns: Sequence[Column], values: Sequence[Floats], rows: Ints
) -> Floats:
    """The least and the most that the output could be: 2 x rows."""
    matrix = np.array([own[rows] for own in values]).reshape(len(values), len(rows)).T
    risks = parameters.risks(columns, matrix, np.isnan(matrix))
    # A published table of points may give no risk at all.
    return np.array([np.nan_to_num(risks.low, nan=0.0), np.nan_to_num(risks.high, nan=1.0)])


def _check_units(wiring: Wiring, units: Mapping[str, str]) -> None:
    """On each file's own rows: among the pairs, one donor's value would count many times."""
    numbers = {n: wiring.leaves[n] for n in wiring.sources if wiring.leaves[n].type == "number"}
    if strange := [name for name in units if name not in numbers]:
        raise InputError(
            f"The model reads no number {listing(strange)} from these files to convert. "
            f"{suggestion(strange[0], numbers)}"
        )
    for name, column in numbers.items():
        sheet, own = wiring.sources[name]
        values, stated = sheet.table.frame[own].to_numpy(float), sheet.table.records[own].unit
        with sheet.blamed():
            in_model_unit(column, values, stated, units.get(name))
