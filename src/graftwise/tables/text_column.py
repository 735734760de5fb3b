"""A column of text while it is being given a type, and the file around it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graftwise._types import Bools, Ints
from graftwise._words import counted, toml_key
from graftwise.errors import InputError, Message, Setting
from graftwise.tables.bounds import Span
from graftwise.tables.cells import Cells
from graftwise.tables.levels import SEXES, YES_NO, level_key
from graftwise.tables.settings import ColumnOptions
from graftwise.tables.words import WORDS, is_missing

_DOUBTFUL = frozenset(code.upper() for code in WORDS["redcap"]["doubtful"])


@dataclass
class FileContext:
    """The file around a column. It is consulted only when the column itself is ambiguous."""

    rows: Ints
    columns: Callable[[], Iterable[Cells]] = tuple
    separator: str | None = None
    _polls: dict[object, Counter[str]] = field(default_factory=dict)

    def poll(self, vote: Callable[[Cells], str | None]) -> Counter[str]:
        """How many columns show each convention."""
        if vote not in self._polls:
            self._polls[vote] = Counter(filter(None, map(vote, self.columns())))
        return self._polls[vote]


class TextColumn:
    """A column's cells and settings, with what has been found out about them so far.

    The readers of numbers, dates and categories add to `missing`, `notes`, `unit` and `span`.
    `words` holds the texts that are neither missing nor plain numbers. Arrays and keys here index
    the column's distinct texts, not its rows.
    """

    def __init__(
        self, cells: Cells, name: str, options: ColumnOptions, context: FileContext
    ) -> None:
        self.cells, self.name, self.options, self.context = cells, name, options, context
        self.notes: list[str] = []
        self.unit: str | None = None
        self.span: Span | None = None
        self.declared_missing = self._declared_missing()
        self.missing = self.declared_missing | (cells.counts == 0)
        self.words: dict[int, str] = {}
        for index, text in cells.scan.words.items():
            if self.missing[index] or is_missing(text):
                self.missing[index] = True
            else:
                self.words[index] = text
        for index in self._redcap_codes():
            self.missing[index] = True
            del self.words[index]

    def count(self, which: Any) -> int:
        """How many rows hold these distinct texts, given as a mask or as indices."""
        index = which if isinstance(which, np.ndarray) else list(which)
        return int(self.cells.counts[index].sum())

    def note(self, which: Any, sentence: str) -> None:
        """Note a sentence about some cells, if there are any. It follows "3 values"."""
        if count := self.count(which):
            self.notes.append(counted(count, sentence))

    def first_row(self, which: Any) -> int:
        """The position of the first row that holds one of these distinct texts."""
        chosen = np.zeros(len(self.missing), bool)
        chosen[which] = True
        return int(np.argmax(chosen[self.cells.codes]))

    def text_at(self, position: int) -> str:
        return self.cells.text(self.cells.codes[position]).strip()

    def ambiguity(
        self, position: int, cause: str, mend: Message, kind: type[InputError] = InputError
    ) -> InputError:
        """The error for a cell that can be read in two ways. `mend` names the setting."""
        row = self.context.rows[position]
        words = f" A study file can set it for one column, under [columns.{toml_key(self.name)}]."
        alone = Setting(("columns", self.name, mend.settings[0].path[-1]), words=words)
        return kind(
            f"{self.name}, row {row}: {cause}", Message(mend, alone), column=self.name, row=row
        )

    def _redcap_codes(self) -> list[int]:
        """Codes such as NI, where their company shows that they are no level."""
        found = {i: text for i, text in self.words.items() if text in _DOUBTFUL}
        if not found:
            return []
        others = {level_key(text) for i, text in self.words.items() if i not in found}
        numbers = ~self.missing & ~np.isnan(self.cells.scan.values)
        among_numbers = self.options.type == "number" or numbers.sum() > len(others) + 1
        if among_numbers or others in (set(YES_NO), set(SEXES)) or _has_sure_code(self.cells):
            return list(found)
        # Of the doubtful codes, NI alone is in nearly every project that uses any.
        usual = [i for i, text in found.items() if text == "NI"]
        return usual if usual and self.context.poll(_has_sure_code) else []

    def _declared_missing(self) -> Bools:
        scan = self.cells.scan
        if not self.options.missing:
            return np.zeros(len(scan.values), bool)
        found = np.isin(scan.values, missing_codes(self.options))
        keys = {level_key(word) for word in self.options.missing}
        found[[i for i, text in scan.words.items() if level_key(text) in keys]] = True
        return found


def _has_sure_code(cells: Cells) -> str | None:
    return "REDCap" if cells.matching("|".join(WORDS["redcap"]["sure"])).any() else None


def missing_codes(options: ColumnOptions) -> list[float]:
    """The numbers, such as 999, that are declared to mean missing."""
    if not options.missing:
        return []
    return Cells.from_values(np.array(options.missing, dtype=object)).scan.values.tolist()
