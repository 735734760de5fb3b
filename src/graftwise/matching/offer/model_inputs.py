"""The columns of a model and of its refits: where each comes from, and its value for each pair.

This module settles which file, formula or published score gives a column. The values are then
checked by `modelfile`, exactly as they are for a prediction.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import name_key
from graftwise.errors import InputError, Message, Setting, listing, suggestion
from graftwise.matching.evidence.donor_or_recipient import is_cold_time, pair_score
from graftwise.matching.evidence.stored import Evidence
from graftwise.matching.offer.pairs import Pairs, PersonColumn
from graftwise.matching.reading.people_file import Bounded, PeopleFile
from graftwise.matching.settings import SETTINGS
from graftwise.modelfile.columns import Column
from graftwise.modelfile.inputs import InputColumn, enter, reading
from graftwise.modelfile.model import Model
from graftwise.modelfile.units import SAME, settled_unit
from graftwise.tables import ColumnOptions


class InputSources:
    """Where each column comes from. It is settled first, as it says how to type the files."""

    def __init__(self, model: Model, evidence: Evidence, pairs: Pairs) -> None:
        self.sides, self.pairs = evidence.sides, pairs
        loss = evidence.columns_of(evidence.loss) if evidence.loss else []
        self.needed = [*model.columns, *loss]
        self.columns = list(dict.fromkeys([*evidence.columns, *self.needed]))
        self.in_files: dict[str, PersonColumn] = {}
        self.leaves: dict[str, Column] = {}  # those that no stored formula is asked to give
        for column in (*self.columns, *self.needed):
            self._locate(column)
        for column in self.columns if evidence.may_reorder else self.needed:
            for source in filter(None, (self.in_files.get(own.name) for own in column.family())):
                source.file.used.add(source.name)

    def _locate(self, column: Column) -> None:
        has_formula = column.name in self.pairs.formulas
        if source := None if has_formula else self._in_file(column):
            self.in_files[column.name] = source
        if source or has_formula or not column.inputs:
            self.leaves[column.name] = column
        else:
            for part in column.inputs:
                self._locate(part)

    def _in_file(self, column: Column) -> PersonColumn | None:
        name, pairs = column.name, self.pairs
        if file := self._file(column):
            return PersonColumn(file, own) if (own := file.find(name)) else None
        if column.inputs or pair_score(name) or not (source := pairs.either(name)):
            return None
        # But for expected cold time, one file's value cannot stand for several pairs.
        if pairs.size > len(source.file) and not is_cold_time(name):
            raise source.file.error(
                f'"{name}" depends on both donor and recipient, so {source.file.title} cannot '
                "give it for every pair.",
                Message(
                    "Give its formula in the ",
                    SETTINGS,
                    " file, under [pair], or give it in the waiting list for one donor at a time.",
                ),
                column=source.name,
                setting=Setting(("pair", name)),
            )
        return source

    def _file(self, column: Column) -> PeopleFile | None:
        """That of the person whose column it is; None for a variable of the pair."""
        files = {"donor": self.pairs.donors, "recipient": self.pairs.waiting}
        return files.get(self.sides.of(column))

    def typed(self, file: PeopleFile) -> dict[str, ColumnOptions]:
        """How the study read each column that this file gives."""
        options = reading([*self.columns, *self.needed])
        return {own.name: options[name] for name, own in self.in_files.items() if own.file is file}

    def given(self, scores: Mapping[str, Bounded]) -> dict[str, PersonColumn | Bounded]:
        """All that is to be had, by the model's names. `scores` are MELD and the published ones."""
        found: dict[str, PersonColumn | Bounded] = dict(self.in_files)
        for name in self.leaves:
            if self._is_meld(name):
                found[name] = scores["meld"]
            elif (score := pair_score(name)) and score in scores:
                found.setdefault(name, scores[score])
        return found | self.pairs.computed

    def _is_meld(self, name: str) -> bool:
        """Whether it is the laboratory MELD, which may have been computed or ruled out."""
        if source := self.in_files.get(name):
            return source == (self.pairs.waiting, self.pairs.waiting.role("meld"))
        return name_key(name).removeprefix("recipient") == "meld"

    def error_for(self, column: Column) -> InputError:
        """For a column that nothing gives."""
        name, file = column.name, self._file(column)
        if file is None:
            given = "its published inputs" if pair_score(name) else "it in either file"
            mend = f"Give {given}, or a [pair] formula."
            return InputError(f'The model needs "{name}" for each pair.', mend, column=name)
        mend = suggestion(name, file.names)
        if not mend.startswith("Did"):
            mend = "Add it, blank if need be."
        if not file.of_donors and name in self.pairs.donors.names:
            mend = "If it is the donor's, list it under donor in [analyses.allocation], and refit."
        return file.error(f'The model needs "{name}" in {file.title}.', mend, column=name)

    def checked_units(self, units: Mapping[str, str]) -> dict[str, str]:
        """The `settled_unit` of each number in the files.

        They are judged on each file's own rows: among the pairs, one donor would count many times.
        """
        settled = dict(units)
        numbers = [name for name in self.in_files if self.leaves[name].type == "number"]
        if strange := [name for name in units if name not in numbers]:
            raise InputError(
                f"The model reads no number {listing(strange)} from these files to convert.",
                suggestion(strange[0], numbers),
                setting=Setting(("units", strange[0])),
            )
        for name in numbers:
            column, (file, own) = self.leaves[name], self.in_files[name]
            values, stated = file.table.frame[own].to_numpy(float), file.table.records[own].unit
            with file.blamed():
                settled[name] = settled_unit(column, values, stated, units.get(name))
        return settled


class PairInputs:
    """The columns' values for every pair. One that nothing gives is blank throughout."""

    def __init__(
        self, sources: InputSources, scores: Mapping[str, Bounded], units: Mapping[str, str]
    ) -> None:
        self.needed, self.size = sources.needed, sources.pairs.size
        given = sources.given(scores)
        self._units = sources.checked_units(units)
        self.table = sources.pairs.table(given)
        self._roots: dict[Column, pd.Series] = {}
        self.entries = {column: self._enter(column) for column in sources.columns}

    def lacking(self, *columns: Column) -> list[Column]:
        """What the files would have to add, to give or derive these columns."""
        absent = [column for column in columns if column.name not in self.table.records]
        return [leaf for c in absent for leaf in (self.lacking(*c.inputs) if c.inputs else [c])]

    def _enter(self, column: Column) -> InputColumn:
        if self.lacking(column):
            return InputColumn(np.full(self.size, np.nan), [], np.ones(self.size, bool))
        own = {c.name: self._units.get(c.name, SAME) for c in column.family() if c.type == "number"}
        return enter([column], self.table, own)[0]

    def root(self, column: Column) -> pd.Series:
        """An input of a formula: typed but not encoded, and in the model's unit."""
        if column not in self._roots:
            if column.type == "number":
                self._roots[column] = pd.Series(measured(self._enter(column)))
            else:
                blank = pd.Series(np.full(self.size, np.nan), dtype="category")
                self._roots[column] = self.table.frame.get(column.name, blank)
        return self._roots[column]


def measured(entry: InputColumn) -> Floats:
    """A bound counts as a blank, so that nobody is passed over on what it leaves open."""
    return np.where(entry.span.wide, np.nan, entry.values) if entry.span else entry.values
