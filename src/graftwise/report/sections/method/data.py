"""The methods' sentences on who was studied, the outcome and the predictors."""

from collections.abc import Iterator

from graftwise._words import plain, time_words
from graftwise.intake.decisions import Kind
from graftwise.report import naming, phrases, prose
from graftwise.study.results import Findings


def participants(findings: Findings) -> Iterator[str]:
    own, use = findings.provenance, findings.use
    if findings.simulated:
        yield "The data were simulated, and describe no real patients."
    if population := use.stated("population"):
        yield f"The intended population was {prose.in_text(population).rstrip('.')}."
    if filters := own.constraints.filters:
        criteria = [
            f"“{label}” ({'applied to identifiers' if text is None else f'defined as {text}'})"
            for label, text in filters.items()
        ]
        noun = "criterion" if len(criteria) == 1 else "criteria"
        yield f"Records were eligible if they met the {noun} {phrases.series(criteria)}."
    if (most := own.preparation.max_row_missing) is not None:
        yield f"Records with over {100 * most:g}% of their predictors missing were excluded."
    if naming.flow_has(findings, Kind.GATHERED_ROWS):
        yield "Each patient's repeated records were merged into one."
    gone = Kind.EVENT_BY_MOMENT, Kind.NOT_FOLLOWED_AT_MOMENT, Kind.LEFT_BY_MOMENT, Kind.MISSED_VISIT
    if naming.flow_has(findings, *gone):
        then = ", and follow-up ran from then" if own.constraints.outcome.time else ""
        yield (
            "Patients who had had the event, or were no longer followed, by the moment of use "
            f"were excluded{then}. No value that was recorded later was used."
        )
    yield f"The analysis included {prose.patients(findings)}."
    if own.constraints.moment:
        yield (
            "This was a landmark analysis (van Houwelingen, 2007). A patient gave one record for "
            "each time of prediction at which they were still at risk, with the values known then "
            "and the outcome from then on."
        )
        if not findings.external:
            yield "One model was fitted to the stacked records of all these times."
        if not findings.external and findings.delivered == "score":
            yield (
                "If the time of prediction was a candidate, it was kept in the score wherever a "
                "score test in the training data showed that risk changed with it."
            )
    if findings.prevalence:
        yield (
            "This was a case-control sample, so every measure of performance was weighted to a "
            f"prevalence of {100 * findings.prevalence:g}%."
        )


def outcome(findings: Findings) -> Iterator[str]:
    own, name = findings.provenance.constraints.outcome, prose.outcome(findings)
    times = sorted(own.horizons)
    if not all(time_words(at, own.time_unit).startswith(f"{plain(at)} ") for at in times):
        name += f" ({phrases.series(map(plain, times))} {own.time_unit})"
    coded = own.condition or (own.column and own.event and f"{own.column} = {own.event}")
    recorded = f", recorded in the data as {coded}" if coded and coded not in name else ""
    yield f"The outcome was {name}{recorded}."
    if own.grades:
        grades = phrases.series(" or ".join(grade) for grade in own.grades)
        yield (
            f"From the mildest to the worst, {own.column or 'it'} was recorded as {grades}, and a "
            "risk was estimated for each grade or worse."
        )
    if main := naming.main(findings):
        yield (
            f"The main {'target' if own.grades else 'horizon'} was {main.label}. The threshold, "
            "the limits of the risk groups, the sample size and the further analyses refer to it."
        )
    if own.competing:
        named = own.competing_events.items()
        each = [
            f"{label if own.competing_name else 'another event'} ({how})" for label, how in named
        ]
        treated = (
            "were treated as competing events" if each[1:] else "was treated as a competing event"
        )
        yield (
            f"{phrases.capitalised(phrases.series(each))} {treated}, so each risk is a "
            "cumulative incidence under this cohort's practice, and not the risk had "
            f"{'those events' if each[1:] else 'the competing event'} never occurred."
        )
    elif findings.format == 1:  # which did not record how the outcome was defined
        yield findings.estimand
    if findings.censored or any(own.censored for own in findings.targets):
        yield from _censoring(findings)


def _censoring(findings: Findings) -> Iterator[str]:
    own = findings.censoring
    learned = "" if findings.external else ", estimated within each training set"
    start = (
        "Censoring was allowed for by inverse probability of censoring "
        f"weights{learned} (Blanche et al., 2013)"
    )
    if not own or own.method == "kaplan-meier":
        yield f"{start}, which assume that censoring is unrelated to risk."
        return
    scores = " and the existing scores" if findings.existing else ""
    yield (
        f"{start}, which assume that censoring is unrelated to risk given the predictors{scores}. "
        "They came from a Cox model for censoring, whose terms could be non-linear and change over "
        "time, were chosen by score tests allowing for multiplicity, and were shrunk. Weights were "
        "truncated at a fifth of the number of patients to the power of 2/3 (or at twice the "
        "Kaplan-Meier weight, if greater), and then rescaled to the cohort."
    )
    if own.depends_on:
        names = phrases.some([prose.in_text(label) for label in own.depends_on])
        yield f"In the whole cohort, censoring depended on {names}."
    else:
        yield "In the whole cohort no term was chosen, which leaves Kaplan-Meier weights."


def predictors(findings: Findings) -> Iterator[str]:
    own = findings.provenance.constraints
    offered = [prose.variable(findings, c.name) for c in findings.columns if c.left_out is None]
    listed = f": {phrases.series(offered)}" if 0 < len(offered) <= 25 else ""
    if findings.external:
        yield f"The {findings.noun} uses {prose.count(len(offered), 'predictor')}{listed}."
    else:
        chosen = ", listed by the investigators" if own.listed else ""
        yield f"We considered {prose.count(len(offered), 'candidate predictor')}{chosen}{listed}."
    if moment := findings.use.stated("moment"):
        yield f"The intended moment of use was {prose.in_text(moment).rstrip('.')}."
    told = [c for c in findings.columns if c.name in own.meanings and c.left_out is None]
    told = told if len(told) <= 25 else [c for c in told if c.in_model]
    pairs = ((prose.variable(findings, c.name), own.meanings[c.name]) for c in told)
    for words, labels in phrases.by_meaning(pairs).items():
        names = phrases.series([f"“{label}”" if "," in label else label for label in labels])
        yield f"For {names}, we took {words}."
    if dropped := [prose.variable(findings, name) for name in own.dropped]:
        noun = "variable" if len(dropped) == 1 else "variables"
        yield f"We excluded the {noun} {phrases.series(dropped)} before modelling."
    for name, formula in own.derived.items():
        yield f"The predictor {prose.variable(findings, name)} was {prose.obtained(formula)}."
    if ranges := [
        f"{phrases.exact(low)} to {phrases.exact(high)} for {prose.variable(findings, name)}"
        for name, (low, high) in own.plausible.items()
    ]:
        yield f"The ranges of plausible values were {phrases.series(ranges)}."
