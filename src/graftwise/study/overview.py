"""What the user is told about the table before any fitting. It may quote cells."""

from collections import defaultdict

from graftwise.errors import listing
from graftwise.intake.cohort import Cohort
from graftwise.intake.exclusions import OUTCOME
from graftwise.prepare.variables import count_patients
from graftwise.study.description import notes
from graftwise.tables.load import unreadable_summary


def _agreeing(reason: str, columns: int) -> str:
    each = reason.replace("It ", "Each ", 1).replace("drops it", "drops them")
    return each if columns > 1 else reason


def overview(cohort: Cohort) -> list[str]:
    table, sample = cohort.table, cohort.sample
    lines = [*table.console_notes, *notes(cohort)]
    lines += [f"Rows left out: {step.removed:,}. {step.label}." for step in cohort.rows.flow[1:]]
    by_reason = defaultdict(list)
    for name, reason in cohort.left_out.items():
        if reason != OUTCOME:
            by_reason[reason].append(name)
    lines += [
        f"Left out {listing(names, 30)}. {_agreeing(reason, len(names))}"
        for reason, names in by_reason.items()
    ]
    if any(record.unreadable for record in table.records.values()):
        lines.append(unreadable_summary(table.records))
    lines += [f'Check "{name}". {doubt}' for name, doubt in cohort.doubts.items()]
    lines += [f"Warning: {warning}" for warning in cohort.warnings]
    size = f"{len(sample.y):,} rows, {int(sample.y.sum()):,} with the event"
    if cohort.grouping.column and cohort.grouping.patients is not None:
        had = count_patients(sample.y == 1, sample.patients)
        size += f' (by "{cohort.grouping.column}", {had:,} of {sample.patients.max() + 1:,})'
    return [*lines, f"{size}, {sample.frame.shape[1]} candidate predictors."]
