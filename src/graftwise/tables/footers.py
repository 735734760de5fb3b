"""Find the rows that are no patients: totals, averages and notes. In doubt, a row stays."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.tables.cells import Cells
from graftwise.tables.grid import Grid
from graftwise.tables.header import BLANK, VALUE, WORD, SampleRows
from graftwise.tables.levels import tidy
from graftwise.tables.numerals import parse_number

_TOTAL = (
    r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|moyenne"
    r"|합계|평균|合計"
)
_STATISTIC = re.compile(
    rf"(?:{_TOTAL}|median|s\.?d\.?|st(?:d|andard)?\.? ?dev\w*|std|iqr|min|max|minimum|maximum"
    r"|count|n|range|missing|%)(?:[ :(/±=].{0,30})?",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"[*†‡©]+ ?\w|#+ |(?:source|notes?|legend|key|abbreviations?|total|n) ?[:=]|end of "
    r"|(?:report |data )?(?:exported|generated|printed|created|downloaded|extracted|prepared)\b"
    r"|page \d|confidential|\(?\d+ (?:rows?|records?|patients)\b",
    re.IGNORECASE,
)
_TAIL = 40


def find_footers(grid: Grid, body: Ints) -> Ints:
    """The rows at the end of the body that summarise it or remark on it."""
    tail = _Tail(grid, body)
    end = len(tail.indices)
    fewest = 1 if end == len(body) else 0  # the first row of a table is never a footer
    while end > fewest:
        last = end - 1
        after_gap = int(max(np.flatnonzero(tail.gaps[:end]), default=last))
        if tail.is_note(last) or tail.is_summary(last):
            end = last
        elif tail.are_figures(after_gap, end):
            end = after_gap
        elif after_gap < last and tail.are_figures(last, end):
            end = last
        else:
            break
    return tail.indices[end:]


def find_subtotals(grid: Grid, body: Ints) -> Ints:
    """Rows headed Total or Mean in a first column that otherwise holds numbers or codes."""
    first = next((column for column in grid.columns if column.filled[body].any()), grid.columns[0])
    labelled = first.matching(rf"(?:{_TOTAL}):?")[first.codes[body]]
    if not labelled.any():
        return body[:0]
    coded = first.matching(r".*\d.*")[first.codes[body]]
    found = body[labelled]
    if coded.sum() < 0.9 * (~labelled).sum() or 2 * len(found) > len(body):
        return body[:0]
    return found[(SampleRows(grid, found).kinds == WORD).sum(axis=1) == 1]


class _Tail:
    """The last rows of a body, beside a sample of the earlier ones, which no footer reaches."""

    def __init__(self, grid: Grid, body: Ints) -> None:
        self.grid, self.body, self.indices = grid, body, body[-_TAIL:]
        self.rows = SampleRows(grid, self.indices)
        early = body[: max((len(body) + 1) // 2, len(body) - _TAIL)]
        self.patients = SampleRows(grid, early[:: max(len(early) // 50, 1)])
        self.gaps = np.diff(body, prepend=body[0])[-_TAIL:] > 1  # the rows that follow a blank one
        widths = np.ones(len(grid.lines)) if grid.widths is None else grid.widths
        self.short = 2 * widths[self.indices] <= np.median(widths[early])

    def is_apart(self, row: int) -> bool:
        """Whether a blank row comes shortly before it, in a table that has few."""
        return bool(self.gaps[max(row - 10, 0) : row + 1].any() and self.gaps.sum() <= 3)

    def opening(self, row: int) -> tuple[int, str, list[str]]:
        """A row's first filled column, its text there, and what patients have there."""
        column = int(np.argmax(self.rows.filled[row]))
        return column, self.rows.texts[row][column], [own[column] for own in self.patients.texts]

    def is_note(self, row: int) -> bool:
        cells, kinds, apart = self.rows.cells(row), self.rows.kinds[row], self.is_apart(row)
        column, text, usual = self.opening(row)
        width = self.patients.filled.any(axis=0).sum()
        if kinds[column] == VALUE or text in usual:
            return False
        if re.fullmatch(r"[-=_*]{4,}", text) and len(set(cells)) == 1:
            return True
        if _NOTE.match(text) and not any(_NOTE.match(other) for other in usual):
            partial = len(cells) < width or apart or ":" in text
            sparse = len(cells) <= max(2, width / 2) and partial
            return bool(sparse or (width == 1 and not text.startswith("*")))
        if width == 1 or VALUE in kinds or len(cells) > max(1, width / 2):
            return False
        # A lone cell may be a patient of whom only the name or number is known yet.
        words, stands_out = text.split(), apart or bool(self.short[row])
        if not _are_codes(usual):
            longest = max(len(other.split()) for other in usual)
            is_prose = len(words) >= longest + 3 or text.endswith((":", "."))
            return is_prose and len(words) > 2 and stands_out
        if re.search(r"\d", words[0]) and "=" not in text:
            return False
        is_key = all(usual) or not any(usual)
        return stands_out or (is_key and len(cells) == 1 and len(words) > 2)

    def is_summary(self, row: int) -> bool:
        """A row labelled Total or Max, unless it is a total gastrectomy or a patient called Max."""
        rows, patients, apart = self.rows, self.patients, self.is_apart(row)
        column, label, usual = self.opening(row)
        if not _STATISTIC.fullmatch(label) or label.casefold() in map(str.casefold, usual):
            return False
        words = [rows.texts[row][i] for i in np.flatnonzero(rows.kinds[row] == WORD) if i != column]
        if any(not re.search(r"\d", word) and not _STATISTIC.fullmatch(word) for word in words):
            return False
        coded = _are_codes(usual)
        wordless = not rows.filled[row, (patients.kinds == WORD).all(axis=0)].all()
        if len(label) == 1 or rows.kinds[row, column] == BLANK:  # N is also "no", "missing" a gap.
            return apart and bool(patients.kinds[:, column].all()) and (coded or wordless)
        if (coded and not re.search(r"\d", label)) or (wordless and apart):
            return True
        matches = list(self.statistics(row, row + 1))
        return all(matches) and ("telling" in matches or (bool(matches) and (apart or wordless)))

    def are_figures(self, first: int, end: int) -> bool:
        """Rows without a label whose numbers are all sums, means or extremes of their columns."""
        above, apart = (self.body < self.indices[first]).sum(), self.gaps[first]
        always = (self.patients.kinds != BLANK).all(axis=0)
        if above < 4 or end - first > 8 or (self.rows.kinds[first:end] == WORD).any():
            return False
        if self.rows.filled[first:end, always].all(axis=1).any() and not apart and above < 10:
            return False
        found: Counter[str | None] = Counter()
        for statistic in self.statistics(first, end):
            found[statistic] += 1
            if found[None] > (2 if apart else 0):
                return False
        # No patient is the extreme of four measurements and has no ordinary value.
        telling = found["telling"] + found["extreme"] // 4
        return telling >= (1 if apart else 2) and 10 * found[None] <= found.total()

    def statistics(self, first: int, end: int) -> Iterator[str | None]:
        """What each number in these rows is to the rows above them."""
        above = self.body[self.body < self.indices[first]]
        for row, column in np.argwhere(self.rows.kinds[first:end] == VALUE):
            yield _statistic(self.grid.columns[column], above, self.rows.texts[first + row][column])


def _are_codes(texts: list[str]) -> bool:
    return all(re.search(r"\d", text) for text in texts if text)


def _statistic(cells: Cells, above: Ints, text: str) -> str | None:
    """Whether a cell is a statistic of its column: "telling" if no patient would have it."""
    values: Floats = cells.scan.values[cells.codes[above]]
    values = values[~np.isnan(values)]
    numeral = parse_number(tidy(text))
    if numeral is None or len(values) < 2 or np.abs(values).max() > 1e100:
        return None
    decimals = re.search(r"[.,](\d+)$", text)
    rounding = 0.501 * 10.0 ** -len(decimals[1]) if decimals else 0.0

    def equals(statistic: float) -> bool:
        return bool(abs(numeral.value - statistic) <= rounding + 1e-9 * abs(statistic))

    ones = float((values == 1).sum())
    if (equals(values.sum()) or equals(ones)) and numeral.value > 2 * values.max() > 0:
        return "telling"
    if equals(values.mean()) or equals(values.std(ddof=1)):
        finer = numeral.value % 1 != 0 and ((values % 1 == 0).all() or rounding < 1e-4)
        return "telling" if finer else "possible"
    if (equals(values.min()) or equals(values.max())) and len(np.unique(values)) > 10:
        return "extreme"
    others = (values.sum(), ones, len(values), values.min(), values.max(), np.median(values))
    return "possible" if any(map(equals, others)) else None
