"""Which file, or which formula, gives each column that a model and its refits need."""

from collections.abc import Mapping

from graftwise._words import name_key
from graftwise.errors import InputError, listing, suggestion
from graftwise.matching.evidence.donor_or_recipient import pair_score
from graftwise.matching.evidence.stored import Evidence
from graftwise.matching.offer.pairs import Pairs, Source
from graftwise.matching.reading.people_file import Sheet
from graftwise.modelfile.columns import Column
from graftwise.modelfile.inputs import reading
from graftwise.modelfile.model import Model
from graftwise.modelfile.units import DOUBTED, in_model_unit, is_doubted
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
        for column in self.columns if any(evidence.trust) else self.needed:
            for source in filter(None, (self.sources.get(own.name) for own in column.family())):
                source.sheet.used.add(source.name)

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


def check_units(wiring: Wiring, units: Mapping[str, str]) -> dict[str, str]:
    """On each file's own rows: among the pairs, one donor's value would count many times.

    Gives the user's units, and `DOUBTED` for each other column that `is_doubted`.
    """
    settled = dict(units)
    numbers = {n: wiring.leaves[n] for n in wiring.sources if wiring.leaves[n].type == "number"}
    if strange := [name for name in units if name not in numbers]:
        raise InputError(
            f"The model reads no number {listing(strange)} from these files to convert. "
            f"{suggestion(strange[0], numbers)}"
        )
    for name, column in numbers.items():
        sheet, own = wiring.sources[name]
        values, stated = sheet.table.frame[own].to_numpy(float), sheet.table.records[own].unit
        if is_doubted(column, values, stated):
            settled.setdefault(name, DOUBTED)
        with sheet.blamed():
            in_model_unit(column, values, stated, settled.get(name))
    return settled
