"""What became of every row: counts for the summary, and texts that may not be shared."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Count(NamedTuple):
    table: str
    what: str
    number: int


class Name(NamedTuple):
    """A text of the user's files, with how often it stands there and how it was read."""

    table: str
    what: str
    text: str
    rows: int
    read_as: str
    doubtful: bool


@dataclass
class Ledger:
    """`counts`, `notes` and `warnings` quote no cell. `names` and `console` do."""

    counts: list[Count] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    warned: dict[str, int] = field(default_factory=dict)  # the count in each warning with one
    names: list[Name] = field(default_factory=list)
    console: list[str] = field(default_factory=list)

    def count(self, table: str, what: str, number: float, always: bool = False) -> None:
        if number or always:
            self.counts.append(Count(table, what, int(number)))

    def warn(self, number: float, what: str, sentence: str) -> None:
        """A warning that starts with a count, unless that is 0."""
        if number:
            self.warnings.append(f"{what}: {int(number):,}. {sentence}")
            self.warned[self.warnings[-1]] = int(number)

    def name(
        self, table: str, what: str, text: str, rows: float, read_as: str, doubtful: bool = False
    ) -> None:
        if rows:
            self.names.append(Name(table, what, text, int(rows), read_as, doubtful))

    def number(self, table: str, what: str) -> int:
        return sum(count.number for count in self.counts if count[:2] == (table, what))
