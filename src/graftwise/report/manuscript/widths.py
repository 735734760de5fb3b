"""How wide a table's columns are on paper, so that a figure never breaks within its interval."""

import re
from typing import NamedTuple

from graftwise.report.document import TextTable

LETTER, MARGINS = 92, 150  # twentieths of a point: a digit of 9 point type, and a cell's two sides
LONGEST_WORD, NAME, LONGEST_LINE = 18, 24, 60  # letters, beyond which a column is not widened
_BEFORE_INTERVAL = re.compile(r" (?=[(\[][^(\[]*$)")


class Layout(NamedTuple):
    rows: list[list[str]]  # the header first, with a line break where a figure must have one
    widths: list[int]
    small: bool  # whether it needs 8 point type


def fitted(table: TextTable, room: int) -> Layout:
    rows = [list(table.header), *map(list, table.rows)]
    columns = list(zip(*rows, strict=True))
    least = [_least(column, c < table.words) for c, column in enumerate(columns)]
    most = [
        max(low, min(max(map(_length, column[1:]), default=0), LONGEST_LINE))
        for low, column in zip(least, columns, strict=True)
    ]
    letters = (room - MARGINS * len(columns)) / LETTER
    if small := sum(least) + max(min(most[0], NAME) - least[0], 0) > 0.9 * letters:
        letters *= 9 / 8
    shares = _shared(least, most, letters, table.words)
    for c in range(table.words, len(columns)):
        for row in rows if most[c] > shares[c] + 0.01 else rows[:1]:
            row[c] = _BEFORE_INTERVAL.sub("\n", row[c])
    widths = [int(MARGINS + share * (room - MARGINS * len(shares)) / letters) for share in shares]
    return Layout(rows, widths, small)


def _length(text: str) -> float:
    """In digits. Spaces and stops are half as wide, and capitals and signs half as wide again."""
    narrow, wide = len(re.findall(r"[ .,:;()\[\]/fijlrt]", text)), re.findall("[A-Z%mw]", text)
    return len(text) - 0.4 * narrow + 0.55 * len(wide)


def _least(column: tuple[str, ...], words: bool) -> float:
    heading = [1.08 * _length(word) for word in column[0].split()]  # it is bold
    pieces = (cell.split() if words else _BEFORE_INTERVAL.split(cell) for cell in column[1:])
    return min(max([3, *heading, *(_length(p) for own in pieces for p in own)]), LONGEST_WORD)


def _shared(least: list[float], most: list[float], letters: float, words: int) -> list[float]:
    """All the letters of a line, shared out: first so that names are readable, then to figures."""
    if sum(most) <= letters:
        return [own + (letters - sum(most)) / len(most) for own in most]
    if sum(least) >= letters:
        return [own * letters / sum(least) for own in least]
    shares = list(least)

    def widen(limit: float) -> None:
        wanted = [max(min(most[c], limit) - shares[c], 0) for c in range(words)]
        part = min(1, (letters - sum(shares)) / (sum(wanted) or 1))
        shares[:words] = [own + part * more for own, more in zip(shares, wanted, strict=False)]

    widen(NAME)
    if sum(most[words:]) <= letters - sum(shares[:words]):  # all take one line, or none does
        shares[words:] = most[words:]
    widen(LONGEST_LINE)
    return [own + (letters - sum(shares)) / len(shares) for own in shares]
