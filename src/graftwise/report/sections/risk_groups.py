"""The risk groups: how many patients each holds, what befell them, and when."""

from dataclasses import replace

from graftwise.analyses.risk_groups import Result
from graftwise.analyses.survival import Result as Courses
from graftwise.modelfile.groups import RiskGroups
from graftwise.privacy import FEWEST
from graftwise.report import group_table, naming, phrases
from graftwise.report.document import Blocks, Text, TextTable, titled
from graftwise.report.sections import survival
from graftwise.study.results import Findings
from graftwise.validation.group_rule import ENOUGH

WITHHELD = (
    "They take no credit for a small gain that the edits seemed to make, and so can equal those "
    "before the edits."
)


@titled("risk-groups", "How did each risk group fare?")
def section(findings: Findings, result: Result) -> Blocks:
    groups = result.groups
    yield Text(" ".join(filter(None, [origin(findings, groups), groups.note])))
    if findings.external and findings.external.update:
        yield Text("This section is about the model before its update.", "aside")
    if pooled := group_table.why_pooled(groups):
        yield Text(f"{pooled} The run's private folder has each group, in risk-groups.csv.")
    if group_table.compared(groups):
        yield _table(findings, groups)
    if isinstance(courses := findings.analyses.get("survival"), Courses):
        yield from survival.by_risk_group(findings, courses, len(groups.figures))
        where = "The run's private folder has each group's curve in full, in the file that ends in"
        yield Text(f"{where} by-risk.svg.", "aside")


def origin(findings: Findings, groups: RiskGroups) -> str:
    """Where the limits came from, and how each patient got a group."""
    if findings.external:
        return "The limits were set beforehand, and applied to these patients as they stood."
    held_out = "Each patient's group comes from the fit that held them out"
    if groups.stated:
        return (
            f"The limits were stated in the study file. {held_out}, divided so as to leave the "
            f"same shares of patients as the limits leave on the delivered {findings.noun}."
        )
    return (
        f"The groups were made as equal in size as they could be while each held at least {FEWEST} "
        f"patients with {naming.event(findings)} and {FEWEST} without ({ENOUGH} where possible). "
        "Where possible, the low group lies below the threshold and the high one above it. "
        f"{held_out}, which made its own groups by the same rule."
    )


def _table(findings: Findings, groups: RiskGroups) -> TextTable:
    if group_table.is_by_target(groups):
        table = group_table.by_target(groups, f"{findings.unit.capitalize()}s")
        note = "Observed risks have 95% intervals, and predicted ones are each group's mean."
        title = f"Each group's risk {naming.everywhere(findings)}"
        return replace(table, title=title, note=f"{table.note} {note} {_note(findings)}".strip())
    lines = groups.figures
    columns = {
        "Group": [phrases.capitalised(groups.name(own.first, own.last)) for own in lines],
        group_table.measure(groups): [
            group_table.span(groups, own.first, own.last) for own in lines
        ],
        f"{findings.unit.capitalize()}s": [
            f"{own.rows:,} ({phrases.percent(own.share)})" for own in lines
        ],
        "Observed risk (95% interval)": [group_table.observed(own) for own in lines],
        "Mean predicted risk": [phrases.or_dash(own.predicted, phrases.risk) for own in lines],
    }
    return TextTable.of("risk-groups", "Risk groups", columns, _note(findings), words=2)


def _note(findings: Findings) -> str:
    censored = findings.censored or any(own.censored != 0 for own in findings.targets)
    notes = [
        not findings.external
        and "Counts and observed risks are of held-out patients, whose fits had limits of their "
        f"own. So they can differ a little from those of the delivered {findings.noun}.",
        findings.design.repeats > 1 and not findings.external and "They are means of the repeats.",
        findings.editing and findings.editing.gain_withheld and WITHHELD,
        censored and "Observed risks allow for censoring within each group.",
        findings.prevalence and "Shares and risks are weighted to the stated prevalence.",
        findings.performance.blanks and "A blank is taken as typical.",
    ]
    return " ".join(line for line in notes if isinstance(line, str))
