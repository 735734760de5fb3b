"""What a study's risks mean, and how its outcome was read, in sentences that can be sent on."""

from graftwise._words import time_words
from graftwise.intake import sentences
from graftwise.intake.cohort import Cohort
from graftwise.intake.decisions import Kind


def among(prevalence: float | None) -> str:
    return f", in a population where {100 * prevalence:g}% have the event" if prevalence else ""


def competing_event(cohort: Cohort) -> str:
    own = cohort.rows.settings.outcome
    return own.competing_label or f"competing event ({own.competing})"


def estimand(cohort: Cohort) -> str:
    own, label = cohort.rows.settings.outcome, cohort.outcome.label
    if not own.main_horizon:
        return f"A risk is the probability of {label}{among(own.prevalence)}."
    start = (
        f"A risk is the probability of {label} within {time_words(own.main_horizon, own.time_unit)}"
    )
    if own.competing:
        return (
            f"{start} and before any {competing_event(cohort)}: its cumulative incidence under "
            "this cohort's practice, not the risk if that event never happened."
        )
    return f"{start}, had every patient been followed that long."


def notes(cohort: Cohort) -> list[str]:
    """How the table was read."""
    lines = [*cohort.table.notes, sentences.event(cohort.outcome.decision)]
    if follow_up := cohort.sample.follow_up:
        lines.append(estimand(cohort))
        if censored := int(follow_up.censored.sum()):
            lines.append(
                f"{censored:,} {'row was' if censored == 1 else 'rows were'} censored before the "
                "horizon. Such rows count neither as events nor as non-events: "
                "those followed for longer are weighted to stand in for them, "
                "which assumes that being lost to follow-up is unrelated to risk."
            )
    if prevalence := cohort.sample.prevalence:
        lines.append(
            "This is a case-control sample, so its share of events is not a risk. Observed risks, "
            "predictive values and net benefit are weighted to the stated prevalence of "
            f"{100 * prevalence:g}%; counts and descriptive tables are of the sample itself."
        )
    chosen = (Kind.LATER_ROWS, Kind.GATHERED_ROWS)
    lines += (sentences.rows_counted(own) for own in cohort.rows.decisions if own.kind in chosen)
    if grouped := cohort.grouping.decision:
        together = cohort.sample.disclosure.reworded(sentences.grouping(grouped))
        lines.append(f"{together} Each row counts once in the figures.")
    return lines
