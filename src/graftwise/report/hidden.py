"""How a report words what `graftwise.privacy` has withheld."""

from collections.abc import Sequence

WORD = "hidden"
WHY = "Figures are hidden where they, or the totals less them, would tell of a few patients."


def count(number: int | None) -> str:
    return WORD if number is None else f"{number:,}"


def why(rows: Sequence[Sequence[str]]) -> str:
    """The end of the note under a table with these rows."""
    return f" {WHY}" if any(WORD in row for row in rows) else ""
