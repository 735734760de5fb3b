"""What a report is made of. All strings here are plain text: the page escapes them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, ParamSpec, Self

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Given = ParamSpec("Given")
Columns = dict[str, list[str]]  # of a table: each heading, with its cells


class Link(str):
    """A table's cell that leads to a section of the page."""

    key: str

    def __new__(cls, text: str, key: str = "") -> "Link":
        link = super().__new__(cls, text)
        link.key = key
        return link


@dataclass(frozen=True)
class Text:
    """A paragraph. `style` is "plain", "aside" (for the statistician), "warning" or "formula"."""

    text: str
    style: str = "plain"


@dataclass(frozen=True)
class Bullets:
    """A bulleted list."""

    items: Sequence[str]


@dataclass(frozen=True)
class TextTable:
    """Also saved as `tables/<name>.csv`. The first `words` columns are text; the rest figures."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    words: int = 1
    headed: Sequence[int] = ()  # the rows, from 0, that are further headers

    @classmethod
    def of(cls, name: str, title: str, columns: Columns, note: str = "", words: int = 1) -> Self:
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        return cls(name, title, list(columns), rows, note, words)

    def stacked(self, most: int) -> Self:
        """With at most so many columns after the first. The rest follow below, headed again."""
        count = len(self.header) - 1
        across, rows = math.ceil(count / math.ceil(count / most)), []
        for start in range(1, count + 1, across):
            for row in (self.header, *self.rows):
                cells = row[start : start + across]
                rows.append([row[0], *cells, *[""] * (across - len(cells))])
        headed = range(len(self.rows), len(rows) - 1, len(self.rows) + 1)
        return replace(self, header=rows[0], rows=rows[1:], headed=headed)

    def as_text(self) -> list[str]:
        """Its header and rows in aligned columns, for a terminal."""
        rows = [
            [cell.replace("\N{EM SPACE}", "  ") for cell in row]
            for row in (self.header, *self.rows)
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


@dataclass(frozen=True)
class Figure:
    """Also saved as `figures/<name>.svg`. One up to 5 inches wide shares a row with another."""

    name: str
    title: str
    caption: str
    draw: Callable[["Axes"], None]
    size: tuple[float, float] = (4.6, 3.9)


Block = Text | Bullets | TextTable | Figure
Blocks = Iterator[Block]


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]
    folded: bool = False  # detail that opens on request, and in print

    def runs(self) -> list[tuple[str, list[Block]]]:
        """Its blocks in runs of one kind, so that neighbouring figures can share a row."""
        runs = groupby(self.blocks, key=lambda block: type(block).__name__)
        return [(kind, list(blocks)) for kind, blocks in runs]


def titled(
    key: str, title: str, folded: bool = False
) -> Callable[[Callable[Given, Blocks]], Callable[Given, Section]]:
    """A decorator: the function yields blocks, and its callers get them as a section."""

    def decorate(blocks: Callable[Given, Blocks]) -> Callable[Given, Section]:
        return lambda *args, **kwargs: Section(key, title, list(blocks(*args, **kwargs)), folded)

    return decorate
