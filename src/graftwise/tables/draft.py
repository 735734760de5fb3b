"""A column on its way to a type, and what the rest of its file says about conventions."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graftwise._types import Bools, Ints
from graftwise._words import counted, toml_key
from graftwise.tables.bounds import Span
from graftwise.tables.cells import Cells
from graftwise.tables.levels import level_key
from graftwise.tables.settings import ColumnOptions
from graftwise.tables.words import is_missing


@dataclass
class Context:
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


class Draft:
    """Arrays and keys here index the column's distinct texts, not its rows."""

    def __init__(self, cells: Cells, name: str, options: ColumnOptions, context: Context) -> None:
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

    def count(self, which: Any) -> int:
        """How many rows hold these distinct texts, given as a mask or as indices."""
        index = which if isinstance(which, np.ndarray) else list(which)
        return int(self.cells.counts[index].sum())

    def note(self, which: Any, sentence: str) -> None:
        """Note a sentence about some cells, if there are any. It follows "3 values"."""
        if count := self.count(which):
            self.notes.append(counted(count, sentence))

    def cite(self, which: Any) -> tuple[str, str]:
        """Where the first of these texts stands, and that text."""
        chosen = np.zeros(len(self.missing), bool)
        chosen[which] = True
        position = int(np.argmax(chosen[self.cells.codes]))
        text = self.cells.text(self.cells.codes[position]).strip()
        return f"{self.name}, row {self.context.rows[position]}", text

    def settings(self) -> str:
        """Where a study file takes a setting for this column."""
        return f"under [data], or under [columns.{toml_key(self.name)}] for this column alone"

    def _declared_missing(self) -> Bools:
        scan = self.cells.scan
        if not self.options.missing:
            return np.zeros(len(scan.values), bool)
        found = np.isin(scan.values, missing_codes(self.options))
        keys = {level_key(word) for word in self.options.missing}
        found[[i for i, text in scan.words.items() if level_key(text) in keys]] = True
        return found


def missing_codes(options: ColumnOptions) -> list[float]:
    """The numbers, such as 999, that are declared to mean missing."""
    if not options.missing:
        return []
    return Cells.from_values(np.array(options.missing, dtype=object)).scan.values.tolist()
