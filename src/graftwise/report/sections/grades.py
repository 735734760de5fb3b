"""How many had each grade, and Table 1 by grade."""

import re

from graftwise.analyses.grades import Result
from graftwise.report import hidden, phrases
from graftwise.report.document import Blocks, Text, TextTable, titled
from graftwise.report.sections import table_one
from graftwise.study.results import Findings


def _named(grade: str) -> str:
    return f"grade {grade}" if re.match(r"\d|[A-Z]+[ab]?\b", grade) else grade


def counts(findings: Findings, result: Result) -> str:
    each = (
        f"{_named(name)}, {size:,} ({phrases.percent(size / findings.rows)})"
        for name, size in zip(result.grades, result.sizes, strict=True)
    )
    whom = "patients" if findings.rows == findings.patients else "rows"
    return f"Of the {findings.rows:,} {whom}, the number in each grade was: {'; '.join(each)}."


@titled("grades", "How do the grades differ?")
def section(findings: Findings, result: Result) -> Blocks:
    yield Text(counts(findings, result))
    if not result.variables:
        return
    header = [
        f"{phrases.capitalised(_named(name))} (n = {n:,})"
        for name, n in zip(result.grades, result.sizes, strict=True)
    ]
    rows = [line for row in result.variables for line in table_one.lines(row, [])]
    why = hidden.why(rows)
    rows = [row for row in rows if not (row[0][0].isspace() and set(row[1:]) == {hidden.WORD})]
    note = "From the mildest grade. Counts are out of the number after the stroke, and IQR is the "
    note += f"interquartile range.{why}"
    note += " A level that is hidden in every grade is not listed." * bool(why)
    yield TextTable(
        "table-one-by-grade", "Characteristics by grade", ["Variable", *header], rows, note
    )
