"""How a report words what `graftwise.privacy` has withheld."""

WORD = "hidden"
WHY = "Figures are hidden where they, or the totals less them, would tell of a few patients."


def count(number: int | None) -> str:
    return WORD if number is None else f"{number:,}"
