"""What became of every row of the exports, and how each text in them was read."""

from dataclasses import dataclass, field
from typing import NamedTuple


class RowCount(NamedTuple):
    """`table` is a heading of the cohort file, or a step of the flow such as "rows"."""

    table: str
    what: str
    number: int


class TextReading(NamedTuple):
    """A text of the user's files, with how often it stands there and how it was read."""

    table: str
    what: str
    text: str
    rows: int
    read_as: str
    doubtful: bool

    @property
    def line(self) -> str:
        """For a list in a terminal."""
        return f"  [{self.table}] {self.what}: {self.text[:60]!r} × {self.rows:,} ({self.read_as})"


class Latest(NamedTuple):
    """The last time in a column, on the hospital's clock; and the last that is already past."""

    any: int
    past: int


@dataclass
class CohortLog:
    """`counts`, `notes` and `warnings` quote no cell. `readings` and `private_notes` do."""

    counts: list[RowCount] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    warning_counts: dict[str, int] = field(default_factory=dict)  # for the summary to hide
    readings: list[TextReading] = field(default_factory=list)
    private_notes: list[str] = field(default_factory=list)
    patients: dict[str, int] = field(default_factory=dict)  # behind each reason for leaving out
    latest: dict[tuple[str, str], Latest] = field(default_factory=dict)  # by table and column

    def count(self, table: str, what: str, number: float, always: bool = False) -> None:
        if number or always:
            self.counts.append(RowCount(table, what, int(number)))

    def warn(self, number: float, what: str, sentence: str) -> None:
        """A warning that starts with a count, unless that is 0."""
        if number:
            self.warnings.append(f"{what}: {int(number):,}. {sentence}")
            self.warning_counts[self.warnings[-1]] = int(number)

    def reading(
        self, table: str, what: str, text: str, rows: float, read_as: str, doubtful: bool = False
    ) -> None:
        if rows:
            self.readings.append(TextReading(table, what, text, int(rows), read_as, doubtful))

    def doubts(self) -> list[TextReading]:
        """The doubtful readings, the commonest first."""
        return sorted((own for own in self.readings if own.doubtful), key=lambda own: -own.rows)

    def patients_behind(self, reason: str, rows: int) -> int:
        return min(self.patients.get(reason, rows), rows)

    def number(self, table: str, what: str) -> int:
        return sum(count.number for count in self.counts if count[:2] == (table, what))
