"""What a study's risks mean, and how its outcome was read, in sentences that can be sent on."""

from graftwise._words import in_series, time_words
from graftwise.intake import sentences
from graftwise.intake.censoring import CensoringWeights
from graftwise.intake.cohort import Cohort
from graftwise.modelfile.targets import listed_times
from graftwise.settings.outcome import OutcomeSettings


def among(prevalence: float | None) -> str:
    return f", in a population where {100 * prevalence:g}% have the event" if prevalence else ""


def competing_event(cohort: Cohort) -> str:
    own = cohort.rows.settings.outcome
    return own.competing_name or f"competing event ({own.competing})"


def every_horizon(own: OutcomeSettings) -> str | None:
    """Such as "90 days, 1 and 3 years"."""
    return listed_times([time_words(at, own.time_unit) for at in sorted(own.horizons)]) or None


def every_grade(cohort: Cohort) -> str:
    """Those that have a risk, such as "II, III and IV"."""
    names = (own.removeprefix("grade ").removesuffix(" or worse") for own in cohort.outcome.grades)
    return in_series(list(names)[1:])


def estimand(cohort: Cohort) -> str:
    own, label = cohort.rows.settings.outcome, cohort.outcome.label
    if own.grades:
        return (
            f"A risk is the probability that {label} reaches a grade, or a worse one. There is one "
            f"for each of {every_grade(cohort)}, and the main one is for {cohort.targets[0].label}."
        )
    if not own.main_horizon:
        return f"A risk is the probability of {label}{among(own.prevalence)}."
    each = "each of " if len(own.horizons) > 1 else ""
    start = f"A risk is the probability of {label} within {each}{every_horizon(own)}"
    data = cohort.rows.settings.data
    start += " of the time of scoring" if data.moment or data.until else ""
    if own.competing:
        return (
            f"{start} and before any {competing_event(cohort)}: its cumulative incidence under "
            "this cohort's practice, not the risk if that event never happened."
        )
    return f"{start}, had every patient been followed that long."


def notes(cohort: Cohort) -> list[str]:
    """How the table was read."""
    lines = [*cohort.table.notes, sentences.event(cohort.outcome.decision)]
    if cohort.built:
        lines += cohort.built.sentences(cohort.sample.suppress_below)
    if cohort.targets:
        lines.append(estimand(cohort))
    if follow_up := cohort.sample.follow_up:
        if len(cohort.targets) > 1:
            lines.append(f"The main horizon is {cohort.targets[0].label}.")
        if (censored := int(follow_up.censored.sum())) and (weights := CensoringWeights.of(cohort)):
            lines.append(
                f"{censored:,} {'row was' if censored == 1 else 'rows were'} censored before the "
                "horizon. Such rows count neither as events nor as non-events: "
                "those followed for longer are weighted to stand in for them. "
                + weights.explained()
            )
    if prevalence := cohort.sample.prevalence:
        lines.append(
            "This is a case-control sample, so its share of events is not a risk. Observed risks, "
            "predictive values and net benefit are weighted to the stated prevalence of "
            f"{100 * prevalence:g}%; counts and descriptive tables are of the sample itself."
        )
    if (own := cohort.rows.reduction) and (own.rule.until or own.was_needed):
        lines.append(sentences.rows_counted(own.rule, bool(cohort.sample.follow_up)))
    if grouped := cohort.grouping.decision:
        together = cohort.sample.disclosure.reworded(sentences.grouping(grouped))
        lines.append(f"{together} Each row counts once in the figures.")
    return lines
