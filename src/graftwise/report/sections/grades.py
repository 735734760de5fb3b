"""How many had each grade, and Table 1 by grade."""

from graftwise.analyses.grades import Result
from graftwise.report import hidden, phrases
from graftwise.report.document import Blocks, Text, TextTable, titled
from graftwise.report.sections import table_one
from graftwise.study.results import Findings


def counts(findings: Findings, result: Result) -> str:
    each = (
        f"{name} in {size:,} ({phrases.percent(size / findings.rows)})"
        for name, size in zip(result.grades, result.sizes, strict=True)
    )
    whom = "patients" if findings.rows == findings.patients else "rows"
    return f"Of the {findings.rows:,} {whom}, the grade was {phrases.series(each)}."


@titled("grades", "How do the grades differ?")
def section(findings: Findings, result: Result) -> Blocks:
    yield Text(counts(findings, result))
    if not result.variables:
        return
    header = [f"{name} (n = {n:,})" for name, n in zip(result.grades, result.sizes, strict=True)]
    rows = [line for row in result.variables for line in table_one.lines(row, [])]
    note = "From the mildest grade. Counts are out of the number after the stroke, and IQR is the "
    note += f"interquartile range.{hidden.why(rows)}"
    yield TextTable(
        "table-one-by-grade", "Characteristics by grade", ["Variable", *header], rows, note
    )
