"""The columns of a model and of its refits: where each comes from, and its value for each pair.

This module settles which file, formula or published score gives a column. The values are then
checked by `modelfile`, exactly as they are for a prediction.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import name_key
from graftwise.errors import FileWords, InputError, Message, Setting, listing, suggestion
from graftwise.matching.evidence.donor_or_recipient import is_cold_time, pair_score
from graftwise.matching.evidence.stored import Evidence
from graftwise.matching.offer.pairs import Pairs, PersonColumn
from graftwise.matching.reading.people_file import Bounded, PeopleFile
from graftwise.matching.settings import SETTINGS
from graftwise.modelfile.check import Check, stop
from graftwise.modelfile.columns import Column, by_name, with_sources
from graftwise.modelfile.inputs import Conversion, InputColumn, enter
from graftwise.modelfile.mapping import MAP
from graftwise.modelfile.mapping import Mapping as ColumnMapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.names import headings_for
from graftwise.modelfile.translation import check_headed, origins, read_options, translated
from graftwise.questions import Question
from graftwise.tables import ColumnOptions, ReadOptions


class ColumnFinder:
    """Which file, and which heading in it, gives a column as it stands."""

    def __init__(
        self, model: Model, evidence: Evidence, pairs: Pairs, mapping: ColumnMapping
    ) -> None:
        self.sides, self.pairs, self._mapping = evidence.sides, pairs, mapping
        loss = evidence.columns_of(evidence.loss) if evidence.loss else []
        self.needed = [*model.columns, *loss]
        self.columns = list(dict.fromkeys([*evidence.columns, *self.needed]))
        self._all = with_sources(self.columns)

    def in_file(self, column: Column) -> PersonColumn | None:
        name, pairs = column.name, self.pairs
        if self._mapping.column(name).absent:
            return None
        file, mapped = self._file(column), self._mapped(column)
        if file:
            own = mapped.name if mapped else file.find(name) or self._labelled(column, file)
            return PersonColumn(file, own) if own else None
        if not mapped and (column.inputs or pair_score(name)):
            return None
        labelled = (self._labelled(column, file) for file in (pairs.waiting, pairs.donors))
        if not (source := mapped or pairs.either(name)):
            heading = next(filter(None, labelled), None)
            if not (source := pairs.either(heading) if heading else None):
                return None
        # But for expected cold time, one file's value cannot stand for several pairs.
        if pairs.size > len(source.file) and not is_cold_time(name):
            raise source.file.error(
                f'"{name}" depends on both donor and recipient, so {source.file.title} cannot '
                "give it for every pair.",
                Message(
                    FileWords(
                        "Give its formula in the ",
                        "Give it in the waiting list, for one donor at a time.",
                    ),
                    SETTINGS,
                    FileWords(
                        " file, under [pair], or give it in the waiting list for one donor at a "
                        "time."
                    ),
                ),
                column=source.name,
                setting=Setting(("pair", name)),
            )
        return source

    def _mapped(self, column: Column) -> PersonColumn | None:
        """Where the mapping says that it is. A variable of the pair may be in either file."""
        mapping, own = self._mapping, self._file(column)
        if not mapping.column(column.name).source and column.name not in mapping.derived:
            return None
        files = [own] if own else [self.pairs.waiting, self.pairs.donors]
        for file in files[:-1]:
            with suppress(InputError):
                origins(self.columns, mapping, column.name, file.names)
                return PersonColumn(file, mapping.heading(column.name))
        with files[-1].blamed():
            origins(self.columns, mapping, column.name, files[-1].names)
        return PersonColumn(files[-1], mapping.heading(column.name))

    def _labelled(self, column: Column, file: PeopleFile) -> str | None:
        """The heading that has its label, or its name with a unit."""
        rivals = [own for own in self._all.values() if self._file(own) in (file, None)]
        found = headings_for(rivals, file.names)
        fitting = found.pop(column.name, [])
        if len(fitting) > 1 or any({*own} & {*fitting} for own in found.values()):
            raise file.error(
                f'In {file.title}, it is not clear whether {listing(fitting)} is "{column.name}".',
                Message(
                    FileWords(
                        f'Say which is, as from = "..." under [columns.{column.name}] in a mapping '
                        "file, which is given with ",
                        "Say which is, or rename one of them.",
                    ),
                    MAP,
                    FileWords(" beside the files."),
                ),
                column=column.name,
            )
        return fitting[0] if fitting else None

    def _file(self, column: Column) -> PeopleFile | None:
        """That of the person whose column it is; None for a variable of the pair."""
        files = {"donor": self.pairs.donors, "recipient": self.pairs.waiting}
        return files.get(self.sides.of(column))


class InputSources(ColumnFinder):
    """Where each column comes from. It is settled first, as it says how to type the files."""

    def __init__(
        self, model: Model, evidence: Evidence, pairs: Pairs, mapping: ColumnMapping
    ) -> None:
        super().__init__(model, evidence, pairs, mapping)
        self.in_files: dict[str, PersonColumn] = {}  # each has a heading, or a mapping's formula
        self.leaves: dict[str, Column] = {}  # those that no stored formula is asked to give
        for column in (*self.columns, *self.needed):
            self._locate(column)
        headings = [*pairs.donors.names, *pairs.waiting.names, *mapping.derived]
        self._used = with_sources(self.columns if evidence.may_reorder else self.needed)
        self._checks = {file: self._check(file) for file in (pairs.donors, pairs.waiting)}
        for name in self._used.keys() & self.in_files.keys():
            file = self.in_files[name].file
            file.used.update(self._checks[file].origins(name))
        sources = {name: {"source": own.name} for name, own in self.in_files.items()}
        check_headed(self.columns, mapping.with_columns(sources), headings)
        for name, own in mapping.columns.items():
            if (own.unit or own.multiply != 1) and name in self._all.keys() - self.in_files.keys():
                cause = f'The model reads no number "{name}" from these files to convert.'
                raise InputError(
                    cause, suggestion(name, self.in_files), setting=Setting(("units", name))
                )

    def _check(self, file: PeopleFile) -> Check:
        own = {name: source.name for name, source in self.in_files.items() if source.file is file}
        sources = {name: {"source": heading} for name, heading in own.items()}
        # Each stands alone, since where its inputs are to be found has been settled here.
        columns = [self.leaves[name].model_copy(update={"inputs": ()}) for name in own]
        mapping = self._mapping.with_columns(sources)
        kept = {n: c for n, c in mapping.columns.items() if n in own or n not in self._all}
        return Check(columns, mapping.model_copy(update={"columns": kept}), file.names)

    def _locate(self, column: Column) -> None:
        has_formula = column.name in self.pairs.formulas
        if source := None if has_formula else self.in_file(column):
            self.in_files[column.name] = source
        if source or has_formula or not column.inputs:
            self.leaves |= by_name([self.leaves.get(column.name, column), column])
        else:
            for part in column.inputs:
                self._locate(part)

    def typed(self, file: PeopleFile) -> dict[str, ColumnOptions]:
        """How the study read each column that this file gives as it is."""
        mapping = self._checks[file].mapping
        recoded = {mapping.heading(name) for name, own in mapping.columns.items() if own.recoding}
        return {name: own for name, own in self._reading(file).items() if name not in recoded}

    def _reading(self, file: PeopleFile) -> dict[str, ColumnOptions]:
        check = self._checks[file]
        own = [column.name for column in check.columns]
        typed = read_options(self.columns, check.mapping, file.names, ReadOptions(), own).columns
        return {name: options for name, options in typed.items() if name in file.names}

    def checked(self) -> tuple[dict[str, PersonColumn], dict[str, Conversion]]:
        """The files' columns as the model has them, and how to convert each number.

        They are judged on each file's own rows: among the pairs, one donor would count many times.
        """
        found: dict[str, PersonColumn] = {}
        questions: list[Question] = []
        for file, check in self._checks.items():
            table = file.read_apart(self._reading(file))
            with file.blamed():
                ours = translated(self.columns, check.mapping, table, check.columns)
                check.judge(check.columns, ours)
            found |= {name: PersonColumn(file.showing(ours), name) for name in ours.records}
            check.questions = [own for own in check.questions if own.column in self._used]
            questions += (replace(q, text=f"In {file.title}: {q.text}") for q in check.questions)
        if questions:
            raise stop(questions)
        return found, {n: own for c in self._checks.values() for n, own in c.settled().items()}

    def given(
        self, in_files: Mapping[str, PersonColumn], scores: Mapping[str, Bounded]
    ) -> dict[str, PersonColumn | Bounded]:
        """All that is to be had, by the model's names. `scores` are MELD and the published ones."""
        found: dict[str, PersonColumn | Bounded] = dict(in_files)
        for name in self.leaves:
            if self._is_meld(name):
                found[name] = scores["meld"]
            elif (score := pair_score(name)) and score in scores:
                found.setdefault(name, scores[score])
        return found | self.pairs.computed

    def _is_meld(self, name: str) -> bool:
        """Whether it is the laboratory MELD, which may have been computed or ruled out."""
        if source := self.in_files.get(name):
            recoded = self._mapping.column(name).recoding
            return not recoded and source == (self.pairs.waiting, self.pairs.waiting.role("meld"))
        return name_key(name).removeprefix("recipient") == "meld"

    def error_for(self, column: Column) -> InputError:
        """For a column that nothing gives."""
        name, file = column.name, self._file(column)
        if file is None:
            given = "its published inputs" if pair_score(name) else "it in either file"
            mend: str = FileWords(f"Give {given}, or a [pair] formula.", f"Give {given}.")
            return InputError(f'The model needs "{name}" for each pair.', mend, column=name)
        mend = suggestion(name, file.names)
        if not mend.startswith("Did"):
            mend = "Add it, blank if need be."
        if not file.of_donors and name in self.pairs.donors.names:
            mend = FileWords(
                "If it is the donor's, list it under donor in [analyses.allocation], and refit.",
                "If it is the donor's, fit the model again with it marked as the donor's.",
            )
        return file.error(f'The model needs "{name}" in {file.title}.', mend, column=name)


class PairInputs:
    """The columns' values for every pair. One that nothing gives is blank throughout."""

    def __init__(self, sources: InputSources, scores: Mapping[str, Bounded]) -> None:
        self.needed, self.size = sources.needed, sources.pairs.size
        in_files, self._conversions = sources.checked()
        self.table = sources.pairs.table(sources.given(in_files, scores))
        self._roots: dict[Column, pd.Series] = {}
        self.entries = {column: self._enter(column) for column in sources.columns}

    def lacking(self, *columns: Column) -> list[Column]:
        """What the files would have to add, to give or derive these columns."""
        absent = [column for column in columns if column.name not in self.table.records]
        return [leaf for c in absent for leaf in (self.lacking(*c.inputs) if c.inputs else [c])]

    def _enter(self, column: Column) -> InputColumn:
        if self.lacking(column):
            return InputColumn(np.full(self.size, np.nan), [], np.ones(self.size, bool))
        return enter([column], self.table, self._conversions)[0]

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
