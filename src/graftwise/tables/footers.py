"""Find the rows that are no patients: totals, averages and notes. In doubt, a row stays."""

import re
from collections import Counter

import numpy as np

from graftwise._types import Floats, Ints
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
    tail = body[-_TAIL:]
    rows = SampleRows(grid, tail)
    # What patients look like is judged on the earlier rows, which no footer reaches.
    early = body[: max((len(body) + 1) // 2, len(body) - _TAIL)]
    patients = SampleRows(grid, early[:: max(len(early) // 50, 1)])
    gaps = np.diff(body, prepend=body[0])[-_TAIL:] > 1
    end = len(tail)
    fewest = 1 if len(tail) == len(body) else 0  # the first row of a table is never a footer
    while end > fewest:
        last = end - 1
        apart = bool(gaps[max(last - 10, 0) : end].any()) and gaps.sum() <= 3
        bare = grid.widths is not None and 2 * grid.widths[tail[last]] <= np.median(
            grid.widths[early]
        )
        above = body[body < tail[last]]
        if _is_note(rows, last, patients, apart, bare) or _is_summary(
            grid, above, rows, last, patients, apart
        ):
            end = last
            continue
        start = max(np.flatnonzero(gaps[:end]), default=last)
        for first in dict.fromkeys((int(start), last)):
            if _are_figures(
                grid, body[body < tail[first]], rows, first, end, patients, gaps[first]
            ):
                end = first
                break
        else:
            break
    return tail[end:]


def find_subtotals(grid: Grid, body: Ints) -> Ints:
    """Rows headed Total or Mean in a first column that otherwise holds numbers or codes."""
    first = next((column for column in grid.columns if column.filled[body].any()), None)
    if (
        first is None
        or not (labelled := first.matching(rf"(?:{_TOTAL}):?")[first.codes[body]]).any()
    ):
        return body[:0]
    coded = first.matching(r".*\d.*")[first.codes[body]]
    found = body[labelled]
    if coded.sum() < 0.9 * (~labelled).sum() or 2 * len(found) > len(body):
        return body[:0]
    return found[(SampleRows(grid, found).kinds == WORD).sum(axis=1) == 1]


def _is_note(rows: SampleRows, row: int, patients: SampleRows, apart: bool, bare: bool) -> bool:
    cells = rows.cells(row)
    column = int(np.argmax(rows.filled[row]))
    text, usual = cells[0], [texts[column] for texts in patients.texts]
    width = patients.filled.any(axis=0).sum()
    if rows.kinds[row, column] == VALUE or text in usual:
        return False
    if re.fullmatch(r"[-=_*]{4,}", text) and len(set(cells)) == 1:
        return True
    if _NOTE.match(text) and not any(_NOTE.match(other) for other in usual):
        sparse = len(cells) <= max(2, width / 2) and (len(cells) < width or apart or ":" in text)
        return bool(sparse or (width == 1 and not text.startswith("*")))
    if width == 1 or (rows.kinds[row] == VALUE).any() or len(cells) > max(1, width / 2):
        return False
    # A lone cell may be a patient of whom only the name or number is known yet.
    words = text.split()
    if not all(re.search(r"\d", other) for other in usual if other):
        longest = max(len(other.split()) for other in usual)
        is_prose = len(words) >= longest + 3 or text.endswith((":", "."))
        return is_prose and len(words) > 2 and (apart or bare)
    if re.search(r"\d", words[0]) and "=" not in text:
        return False
    is_key = patients.filled[:, column].all() or not any(usual)
    return apart or bare or (bool(is_key) and len(cells) == 1 and len(words) > 2)


def _is_summary(
    grid: Grid, above: Ints, rows: SampleRows, row: int, patients: SampleRows, apart: bool
) -> bool:
    """A row labelled Total or Max, unless it is a total gastrectomy or a patient called Max."""
    column = int(np.argmax(rows.filled[row]))
    label, usual = rows.texts[row][column], [texts[column] for texts in patients.texts]
    if not _STATISTIC.fullmatch(label) or label.casefold() in map(str.casefold, usual):
        return False
    words = [rows.texts[row][i] for i in np.flatnonzero(rows.kinds[row] == WORD) if i != column]
    if any(not re.search(r"\d", word) and not _STATISTIC.fullmatch(word) for word in words):
        return False
    coded = all(re.search(r"\d", other) for other in usual if other)
    wordless = not rows.filled[row, (patients.kinds == WORD).all(axis=0)].all()
    if len(label) == 1 or rows.kinds[row, column] == BLANK:  # N is also "no", and "missing" a gap.
        return apart and bool(patients.kinds[:, column].all()) and (coded or wordless)
    if (coded and not re.search(r"\d", label)) or (wordless and apart):
        return True
    matches = [_statistic(grid, above, i, rows.texts[row][i]) for i in _figures(rows, row)]
    return all(matches) and ("telling" in matches or (bool(matches) and (apart or wordless)))


def _are_figures(
    grid: Grid,
    above: Ints,
    rows: SampleRows,
    first: int,
    end: int,
    patients: SampleRows,
    apart: bool,
) -> bool:
    """Rows without a label whose numbers are all sums, means or extremes of their columns."""
    always = (patients.kinds != BLANK).all(axis=0)
    if len(above) < 4 or end - first > 8 or (rows.kinds[first:end] == WORD).any():
        return False
    if rows.filled[first:end, always].all(axis=1).any() and not apart and len(above) < 10:
        return False
    found: Counter[str | None] = Counter()
    for row in range(first, end):
        for column in _figures(rows, row):
            found[_statistic(grid, above, column, rows.texts[row][column])] += 1
            if found[None] > (2 if apart else 0):
                return False
    # No patient is the extreme of four measurements and has no ordinary value.
    telling = found["telling"] + found["extreme"] // 4
    return telling >= (1 if apart else 2) and 10 * found[None] <= found.total()


def _figures(rows: SampleRows, row: int) -> list[int]:
    return np.flatnonzero(rows.kinds[row] == VALUE).tolist()


def _statistic(grid: Grid, above: Ints, column: int, text: str) -> str | None:
    """Whether a cell is a statistic of its column: "telling" if no patient would have it."""
    cells = grid.columns[column]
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
