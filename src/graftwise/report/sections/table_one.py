"""Table 1: the patients with and without the event."""

from collections.abc import Iterator

from graftwise.analyses.table_one import CentreAndSpread, Result, Row
from graftwise.report import hidden, phrases
from graftwise.report.document import Block, Section, Text, TextTable
from graftwise.study.results import Findings

LONG = 40  # lines, beyond which the section is folded
_GROUPS = ("All", "With the event", "Without", "Censored")
_SHOWN_AS = {"mean": ", mean (SD)", "median": ", median [IQR]", "counts": ""}
_SHORTER = {
    "Welch's t-test": "Welch",
    "Fisher's exact test": "Fisher",
    "Chi-square test with Yates's correction": "Chi-square, Yates",
}


def section(findings: Findings, result: Result) -> Section:
    groups = [f"{name} (n = {n:,})" for name, n in zip(_GROUPS, result.sizes, strict=False)]
    header = ["Variable", *groups, "Missing", "SMD", "p", "Test"]
    rows = [line for row in result.variables for line in lines(row, _tail(row, result.sizes[0]))]
    note = _note(result)
    blocks: list[Block] = [Text(_summary(result))]
    if findings.patients < findings.rows:
        warning = (
            f"These {findings.rows:,} rows come from {findings.patients:,} patients. The table "
            "counts rows, and its tests take each as a new patient, so the p-values are too small."
        )
        blocks.append(Text(warning, "warning"))
    blocks.append(TextTable("table-one", "Table 1. Characteristics by outcome", header, rows, note))
    title = "How do patients with the event differ? (Table 1)"
    return Section("table-one", title, blocks, folded=len(rows) > LONG)


def _note(result: Result) -> str:
    rows = result.variables
    note = (
        "Counts are out of the number after the stroke, which leaves out blanks unless a level is "
        'marked "or blank". IQR is the interquartile range. SMD is the standardised difference, '
        "with the event less without; it has no sign for more than two levels. No p-value is "
        "adjusted for the number of tests. "
    )
    if result.suppress_below is None:
        note += "Medians and quartiles are rounded, some to the nearest ten or hundred."
    else:
        note += (
            "Figures are rounded to the last digit shown. So that no patient can be picked out, "
            f"rare levels and a few blanks are pooled, and a count under {result.suppress_below} "
            "is hidden, along with any that would give it back. Each test is of the table as "
            "shown. The exact table is in the run's private folder."
        )
    if any(row.kind == "counts" and (row.test or "").startswith("Mann") for row in rows):
        note += " Ordered grades are compared by their ranks."
    if len(result.sizes) == len(_GROUPS):
        note += " The censored were lost before the horizon, and enter no comparison"
        pooled = any(row.with_censored for row in rows)
        note += (
            ', except where a few are counted with those without the event ("under Without").'
            if pooled
            else "."
        )
    if result.competing != 0:
        some = hidden.count(result.competing, "some")
        note += f" Those without the event include {some} with the competing event."
    return note


def _summary(result: Result) -> str:
    tested = [row for row in result.variables if row.p is not None]
    differing = [row for row in tested if row.p is not None and row.p < 0.05]
    text = (
        f"Of {phrases.count(len(tested), 'variable')} tested, {len(differing)} differed between "
        f"patients with and without the event at p < 0.05; chance alone would give about "
        f"{phrases.number(len(tested) / 20, 1)}."
    )
    if largest := sorted(differing, key=lambda row: -abs(row.difference or 0.0))[:3]:
        text += f" The groups differed most in {phrases.series(row.label for row in largest)}."
    return text


def _tail(row: Row, rows: int) -> list[str]:
    test = _SHORTER.get(row.test or "") or (row.test or "").replace(" test", "").split(" from")[0]
    return [
        _missing(row, rows),
        phrases.or_dash(row.difference),
        phrases.or_dash(row.p, phrases.p_value),
        test or "none",
    ]


def lines(row: Row, tail: list[str]) -> Iterator[list[str]]:
    """A variable's lines, the first of which ends in the cells of `tail`."""
    name = phrases.with_unit(row.label, row.unit) + (" (marker)" if row.marker else "")
    if row.kind != "counts":
        yield [name + _SHOWN_AS[row.kind], *(_cell(row, s) for s in row.summaries), *tail]
        return
    counts = [(level.name, _shares(row, level.counts)) for level in row.levels]
    if not counts:
        yield [name, *[hidden.WORD] * len(row.known), *tail]
    elif len(counts) == 1:
        yield [f"{name}: {counts[0][0]}", *counts[0][1], *tail]
    else:
        yield [name, *[""] * len(row.known), *tail]
        if row.together:
            last = max(k for k, level in enumerate(row.levels) if level.counts[1] is None)
            line = (f"{row.together.name}, together", _shares(row, row.together.counts))
            counts.insert(last + 1, line)
        for level, cells in counts:
            yield [f"\N{EM SPACE}{level}", *cells, *[""] * len(tail)]


def _missing(row: Row, rows: int) -> str:
    if row.known[0] is None:  # either few lack it, or few have it and nothing else is shown
        return "a few" if row.levels or any(row.summaries) else hidden.WORD
    missing = rows - row.known[0]
    return f"{missing:,} ({phrases.percent(missing / rows, 1)})" if missing else "0"


def _shares(row: Row, counts: list[int | None]) -> list[str]:
    cells = [_share(n, of) for n, of in zip(counts, row.out_of or row.known, strict=True)]
    return [*cells[:-1], "under Without"] if row.with_censored and counts[1] is not None else cells


def _share(count: int | None, known: int | None) -> str:
    if count is None or known is None:
        return hidden.WORD
    return f"{count:,}/{known:,} ({phrases.percent(count / known, 1)})" if known else "no values"


def _cell(row: Row, summary: CentreAndSpread | None) -> str:
    if summary is None:
        return "too few patients"
    centre, *spread = (
        phrases.number(value, max(row.decimals, 0)) for value in (summary.centre, *summary.spread)
    )
    if not spread:
        return f"{centre} [{hidden.WORD}]"
    return f"{centre} ({spread[0]})" if row.kind == "mean" else f"{centre} [{', '.join(spread)}]"
