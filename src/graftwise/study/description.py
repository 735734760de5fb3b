"""The cohort itself, in sentences and counts that can be sent on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Bools
from graftwise._version import __version__
from graftwise._words import counted
from graftwise.analyses.base import ScoredCohort
from graftwise.analyses.catalogue import Outputs
from graftwise.intake import sentences
from graftwise.intake.censoring import CensoringWeights
from graftwise.intake.check import notable, worded_decisions
from graftwise.intake.cohort import Cohort
from graftwise.intake.estimand import among, competing_event, estimand, every_grade, every_horizon
from graftwise.intake.moments import when_scored
from graftwise.intake.rows import FlowStep
from graftwise.modelfile.model import IntendedUse
from graftwise.outcomes.target import CENSORED
from graftwise.prepare.variables import Variable, learn_variable
from graftwise.privacy import Disclosure, hide_small
from graftwise.study.results import ColumnSummary, ListedDecision, ValidationDesign
from graftwise.validation.engine import Resampled
from graftwise.validation.summary import held_out_risks

_SCREENED = {"missing": "too often blank", "rare": "almost constant"}


def common_findings(
    scored: ScoredCohort,
    outputs: Outputs,
    columns: Sequence[ColumnSummary],
    blanks: Mapping[str, Bools],
) -> dict[str, Any]:
    """The fields of `Findings` that a fit and an external validation fill alike.

    `columns` has exact counts, of which the small ones are hidden here. `blanks` marks each
    column's blank rows.
    """
    cohort, sample, settings = scored.cohort, scored.cohort.sample, scored.settings
    had, spared = sample.sides()
    return {
        "graftwise": __version__,
        "simulated": settings.data.simulated,
        "seed": settings.seed,
        "rows": len(sample.y),
        "patients": sample.patients.max() + 1,
        "events": int(sample.y.sum()),
        "patients_with_event": had,
        "patients_without_event": spared,
        "censored": int((sample.strata == CENSORED).sum()),
        "rate": np.average(sample.y, weights=sample.weights()),
        "censoring": CensoringWeights.of(cohort),
        "prevalence": sample.prevalence,
        "estimand": estimand(cohort),
        "flow": flow(cohort),
        "delivered": scored.delivered,
        "signal": scored.performance[scored.delivered].signal,
        "models": scored.performance,
        "existing": list(cohort.existing),
        "columns": [_shareable(own, blanks[own.name], sample.disclosure) for own in columns],
        "analyses": outputs.results,
        "skipped": outputs.skipped,
    }


def flow(cohort: Cohort) -> list[FlowStep]:
    """The steps to the analysis from the table, or from the exports that it was built from.

    Those that left out few patients have no count. The two parts are hidden separately, since the
    summary of the build gives the size of the table.
    """
    start, *steps = cohort.rows.flow
    patients = np.arange(len(cohort.table.frame))
    if name := cohort.grouping.column:
        written = cohort.table.text(name).str.strip()
        patients = np.where(written == "", patients, len(patients) + pd.factorize(written)[0])
    everyone = Disclosure(patients, np.full(len(patients), np.nan))
    sizes = [everyone.fewest_behind(step.removed or 0) for step in steps]
    fewest = cohort.sample.suppress_below
    found = _guarded(start, steps, sizes, fewest)
    if not cohort.built:
        return found
    start, *steps = (FlowStep(**own.model_dump(exclude={"patients"})) for own in cohort.built.flow)
    before = _guarded(start, steps, [own.patients for own in cohort.built.flow[1:]], fewest)
    if found[0].rows is None:
        before = [step.model_copy(update={"rows": None}) for step in before]
    return [*before, *found[1:]]


def _guarded(
    start: FlowStep, steps: list[FlowStep], patients: list[int], fewest: int
) -> list[FlowStep]:
    shown, whole = hide_small(patients, fewest)
    found = [start if whole else start.model_copy(update={"rows": None})]
    for place, step in enumerate(steps):
        # The rows left follow from the counts of all the steps before, or of all those after.
        known = all(shown[place + 1 :]) or (whole and all(shown[: place + 1]))
        removed, rows = step.removed if shown[place] else None, step.rows if known else None
        found.append(FlowStep(label=step.label, removed=removed, rows=rows))
    return found


def design(cohort: Cohort, resampled: Resampled, key: str) -> ValidationDesign:
    """How this model was validated. One that was given, and never refitted, had no folds."""
    settings, refitted = cohort.rows.settings, key in resampled.final
    return ValidationDesign(
        folds=settings.validation.folds if refitted else 0,
        repeats=len(resampled.weight) if refitted else 0,
        grouped_by=None if cohort.grouping.patients is None else cohort.grouping.column,
        threshold=str(settings.threshold),
        effort=settings.effort,
        widening=held_out_risks(resampled, key).factor,
    )


def use(cohort: Cohort) -> IntendedUse:
    """What the study says, or else what can truthfully be said without it."""
    patients, given = cohort.sample.patients.max() + 1, cohort.rows.settings.use
    own = cohort.rows.settings.outcome
    population = given.population or f"Patients like the {patients:,} it was built on"
    moment = given.moment or (cohort.built.moment if cohort.built else None)
    if cohort.rows.settings.data.moment:
        moment = when_scored(cohort.rows, cohort.sample.disclosure)
    if (reduction := cohort.rows.reduction) and reduction.travels:
        moment = moment or reduction.rule.moment_of_use
    return IntendedUse(
        population=population + among(own.prevalence),
        moment=moment or "Not stated: when its variables were measured in that cohort",
        outcome=cohort.outcome.label
        + (f", by grade ({every_grade(cohort)})" if own.grades else "")
        + (f", before any {competing_event(cohort)}" if own.competing else ""),
        horizon=given.horizon or every_horizon(own),
    )


def title(cohort: Cohort) -> str:
    """For a study that gives itself none."""
    own = cohort.rows.settings.outcome
    when = f" within {every_horizon(own)}" if len(own.horizons) > 1 else ""
    rival = f", before any {competing_event(cohort)}" if own.competing else ""
    return f"Risk of {cohort.outcome.label + when + rival if when else use(cohort).outcome}"


def decisions(cohort: Cohort) -> list[ListedDecision]:
    """What the table check decided. The flow of rows has those about rows."""
    disclosure, listed = cohort.sample.disclosure, []
    for own in notable(worded_decisions(cohort)):
        if own.kind not in sentences.ABOUT_ROWS:
            # The possible values may be those of a few patients.
            setting = own.setting and str(replace(own.setting, choices=()))
            listed.append(ListedDecision(text=disclosure.reworded(own.text), overruled_by=setting))
    return listed


def screening(model: Any) -> list[str]:
    counts = Counter(_SCREENED[s.reason] for s in model.screened_ if s.level is None)
    return [counted(n, f"were screened out as {why}.", "predictor") for why, n in counts.items()]


def column_summaries(cohort: Cohort, model: Any) -> list[ColumnSummary]:
    """`model` is the delivered estimator. The counts are exact: see `common_findings`."""
    in_model = {variable.name for variable in model.inputs_}
    screened = {s.column: _SCREENED[s.reason] for s in model.screened_ if s.level is None}
    summaries, analysed = [], set(cohort.positions.tolist())
    for name, record in cohort.table.records.items():
        notes, kind = list(record.notes), record.type
        column = cohort.rows.frame[name]
        if name in cohort.sample.frame:
            column = cohort.sample.frame[name]
            asked = cohort.rows.settings.scores_blank(name)
            variable = learn_variable(name, column, cohort.sample.patients, asked)
            kind = "category" if variable and variable.levels else kind
            notes += _handling(variable, column, asked) if variable else []
        notes += [sentences.doubt(cohort.doubts[name])] if name in cohort.doubts else []
        notes += [f"The final fit screened it out as {screened[name]}."] if name in screened else []
        unreadable = [cell.row for cell in record.unreadable if cell.position in analysed]
        if unreadable:
            notes.append(counted(len(unreadable), "were unreadable, and so left blank.", "cell"))
        left_out = cohort.left_out.get(name)
        summaries.append(
            ColumnSummary(
                name=name,
                label=cohort.label(name),
                type=kind,
                unit=cohort.unit(name),
                left_out=sentences.why_left_out(left_out) if left_out else None,
                in_model=name in in_model,
                missing=column.isna().sum(),
                unreadable=len(unreadable),
                notes=notes,
            )
        )
    return summaries


def _shareable(column: ColumnSummary, blank: Bools, disclosure: Disclosure) -> ColumnSummary:
    """Without row numbers, or counts of few patients."""
    unreadable = column.unreadable or 0
    parts = (unreadable, max((column.missing or 0) - unreadable, 0))
    few = any(0 < disclosure.fewest_behind(rows) < disclosure.fewest for rows in parts)
    update = {
        "missing": disclosure.count(blank),
        "unreadable": None if few and unreadable else unreadable,
        "notes": [disclosure.reworded(note) for note in column.notes],
    }
    return column.model_copy(update=update)


def _handling(variable: Variable, column: pd.Series, asked_to_score: bool) -> list[str]:
    notes = []
    if variable.levels:
        notes.append(f"{len(variable.levels)} levels." if len(variable.levels) > 1 else "1 level.")
        if column.nunique() > len(variable.levels):
            fate = "pooled" if variable.other else "too few to learn from, and treated as blank"
            notes.append(f"Rare levels are {fate}.")
    if variable.blanks:
        notes.append("Blanks are scored.")
    elif column.isna().any():
        why = "too few to be scored" if asked_to_score else "not scored"
        notes.append(f"Blanks are {why}; validation gave them a typical value.")
    return notes
