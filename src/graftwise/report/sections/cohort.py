"""Who was analysed, and what was done to each column."""

from graftwise.report import phrases
from graftwise.report.document import Block, Points, Section, Table
from graftwise.study.results import ColumnFate, Findings


def patients(findings: Findings) -> Section:
    rows = [
        [step.label, f"{step.removed:,}" if place else "", f"{step.rows:,}"]
        for place, step in enumerate(findings.flow)
    ]
    blocks: list[Block] = [
        Points(findings.notes),
        Table("flow", "From the table to the analysis", ["Step", "Left out", "Rows left"], rows),
    ]
    return Section("patients", "Who was studied?", blocks)


def columns(findings: Findings) -> Section:
    fates = sorted(findings.columns, key=lambda c: (not c.in_model, c.left_out is None))
    rows = [
        [
            c.name if c.label == c.name else f"{c.label} ({c.name})",
            f"{c.type}, {c.unit}" if c.unit else c.type,
            _fate(c),
            " ".join(c.notes),
            f"{c.missing:,} ({phrases.percent(c.missing / findings.rows)})",
        ]
        for c in fates
    ]
    header = ["Column", "Read as", "Use", "Handling", f"Blank, of {findings.rows:,}"]
    table = Table("columns", "Every column of the table", header, rows, words=4)
    return Section("columns", "What was done to each column?", [table], folded=True)


def _fate(column: ColumnFate) -> str:
    if column.left_out:
        return f"Left out. {column.left_out}"
    return "In the model" if column.in_model else "Offered, not chosen"
