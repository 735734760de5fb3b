"""How a report words what `graftwise.privacy` has withheld."""

from collections.abc import Iterable, Sequence

WORD = "hidden"
WHY = "Figures are hidden where they, or the totals less them, would tell of a few patients."
UPDATED_THRESHOLD = (
    "The updated sensitivity and specificity are hidden: beside the other figures, they would tell "
    "of a few patients. They are in private/updated-threshold.csv."
)


def count(number: int | None, word: str = WORD) -> str:
    """`word` stands for a hidden count: "some", say, within a sentence."""
    return word if number is None else f"{number:,}"


def why(lines: Iterable[Sequence[str]]) -> str:
    """The end of the note under a table with these rows, or these columns."""
    return f" {WHY}" if any(WORD in line for line in lines) else ""
