"""What the user is told about the table before any fitting. It may quote cells."""

from collections import defaultdict
from collections.abc import Mapping

from graftwise.errors import Message, listing
from graftwise.intake import sentences
from graftwise.intake.check import Check, notable
from graftwise.intake.cohort import Cohort
from graftwise.intake.decisions import Decision, Kind
from graftwise.intake.estimand import notes
from graftwise.prepare.variables import count_patients
from graftwise.tables.load import unreadable_summary


def reading_summary(cohort: Cohort) -> list[str]:
    """How the table and its outcome were read, and which rows were left out."""
    built = (*cohort.built.entry[1:], *cohort.built.flow[1:]) if cohort.built else ()
    steps = [(own.removed, own.label) for own in built]
    steps += [(own.removed or 0, own.label) for own in cohort.rows.flow[1:]]
    rows = [f"Rows left out: {removed:,}. {label}." for removed, label in steps]
    rows += [f"Warning: {caution}" for caution in cohort.cautions]
    return [*cohort.table.console_notes, *notes(cohort), *rows]


def check_summary(check: Check) -> list[str]:
    """How the table was read, each decision with how to overrule it, and each question."""
    lines = [*check.table.console_notes, *check.table.notes]
    if any(record.unreadable for record in check.table.records.values()):
        lines.append(unreadable_summary(check.table.records))
    if check.decisions:
        lines.append("Decided so far:" if check.questions else "Decided:")
    for decision in (listed := notable(check.decisions)):
        overrule = Message(" To overrule, set ", decision.setting) if decision.setting else ""
        lines.append(Message("  - ", decision.text, overrule))
    unusable = {own.column: own for own in check.decisions if own.column and own not in listed}
    # Which columns hold too little depends on which rows count.
    if not any(question.topic == "rows" for question in check.questions):
        lines += [f"  - {line}" for line in _columns_left_out(unusable)]
    for number, question in enumerate(check.questions, 1):
        lines.append(Message(f"\nQuestion {number}. ", question.message))
    if check.cohort and not check.questions:
        lines.append(f"{study_size(check.cohort)} There are no questions.")
    return lines


def intake_summary(cohort: Cohort) -> list[str]:
    """That, with what became of the columns, the warnings, and the size of what is left."""
    table, decided = cohort.table, map(sentences.decided, cohort.decided)
    lines = [*reading_summary(cohort), *decided, *_columns_left_out(cohort.left_out)]
    if any(record.unreadable for record in table.records.values()):
        lines.append(unreadable_summary(table.records))
    lines += [f'Check "{name}". {sentences.doubt(own)}' for name, own in cohort.doubts.items()]
    lines += [Message("Warning: ", warning) for warning in cohort.warnings]
    return [*lines, study_size(cohort)]


def study_size(cohort: Cohort) -> str:
    sample = cohort.sample
    size = f"{len(sample.y):,} rows, {int(sample.y.sum()):,} with the event"
    if len(names := cohort.targets) > 1:
        each = sorted(zip(names, sample.by_target(), strict=True), key=lambda pair: pair[0].at)
        words = "with the event within" if sample.follow_up else "with"
        counts = ", ".join(f"{int(own.y.sum()):,} {words} {name.label}" for name, own in each)
        return f"{len(sample.y):,} rows and {sample.frame.shape[1]} candidate predictors: {counts}."
    if cohort.grouping.column and cohort.grouping.patients is not None:
        had = count_patients(sample.y == 1, sample.patients)
        size += f' (by "{cohort.grouping.column}", {had:,} of {sample.patients.max() + 1:,})'
    return f"{size}, {sample.frame.shape[1]} candidate predictors."


def _columns_left_out(left_out: Mapping[str, Decision]) -> list[str]:
    """A line for each reason."""
    alike = defaultdict(list)
    for name, decision in left_out.items():
        if decision.kind is not Kind.OUTCOME:
            alike[decision.kind, decision.evidence.value].append(name)
    lines = []
    for names in alike.values():
        why = sentences.why_left_out(left_out[names[0]], several=len(names) > 1)
        lines.append(f"Left out {listing(names, 30)}. {why}")
    return lines
