"""The cohort itself, in sentences and counts that can be sent on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Bools
from graftwise._version import __version__
from graftwise._words import counted, plain
from graftwise.intake.cohort import Cohort
from graftwise.intake.rows import FlowStep
from graftwise.modelfile.model import Use
from graftwise.prepare.variables import Variable, learn_variable
from graftwise.privacy import Disclosure, hide_small
from graftwise.study.results import ColumnFate, Design
from graftwise.validation.pooling import Scored
from graftwise.validation.totals import TotalBand

_SCREENED = {"missing": "too often blank", "rare": "almost constant"}


def facts(cohort: Cohort) -> dict[str, Any]:
    """The fields of `Findings` that rest on the cohort alone."""
    sample, settings = cohort.sample, cohort.rows.settings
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
        "censored": int((sample.strata == 2).sum()),
        "rate": np.average(sample.y, weights=sample.weights()),
        "prevalence": sample.prevalence,
        "estimand": estimand(cohort),
        "flow": flow(cohort),
    }


def flow(cohort: Cohort) -> list[FlowStep]:
    """The steps from the table to the analysis. Those that left out few patients have no count."""
    start, *steps = cohort.rows.flow
    patients = np.arange(len(cohort.table.frame))
    if name := cohort.grouping.column:
        written = cohort.table.text(name).str.strip()
        patients = np.where(written == "", patients, len(patients) + pd.factorize(written)[0])
    everyone = Disclosure(patients, np.full(len(patients), np.nan))
    sizes = [everyone.fewest_behind(step.removed or 0) for step in steps]
    shown, whole = hide_small(sizes, cohort.sample.suppress_below)
    found = [start if whole else start.model_copy(update={"rows": None})]
    for place, step in enumerate(steps):
        # The rows left follow from the counts of all the steps before, or of all those after.
        known = all(shown[place + 1 :]) or (whole and all(shown[: place + 1]))
        removed, rows = step.removed if shown[place] else None, step.rows if known else None
        found.append(FlowStep(label=step.label, removed=removed, rows=rows))
    return found


def design(cohort: Cohort, folds: int, repeats: int, scored: Scored) -> Design:
    settings = cohort.rows.settings
    return Design(
        folds=folds,
        repeats=repeats,
        grouped_by=None if cohort.grouping.patients is None else cohort.grouping.column,
        threshold=str(settings.threshold),
        effort=settings.effort,
        widening=scored.factor,
    )


def use(cohort: Cohort) -> Use:
    """What the study says, or else what can truthfully be said without it."""
    patients, given = cohort.sample.patients.max() + 1, cohort.rows.settings.use
    own = cohort.rows.settings.outcome
    horizon = own.horizon and f"{plain(own.horizon)} {own.time_unit}"
    population = given.population or f"Patients like the {patients:,} it was built on"
    return Use(
        population=population + among(own.prevalence),
        moment=given.moment or "Not stated: when its variables were measured in that cohort",
        outcome=cohort.outcome.label + (f", before any {_rival(cohort)}" if own.competing else ""),
        horizon=given.horizon or horizon or "Not stated: as long as that cohort was followed",
    )


def among(prevalence: float | None) -> str:
    return f", in a population where {100 * prevalence:g}% have the event" if prevalence else ""


def _rival(cohort: Cohort) -> str:
    own = cohort.rows.settings.outcome
    return own.competing_label or f"competing event ({own.competing})"


def estimand(cohort: Cohort) -> str:
    own, label = cohort.rows.settings.outcome, cohort.outcome.label
    if not own.horizon:
        return f"A risk is the probability of {label}{among(own.prevalence)}."
    start = f"A risk is the probability of {label} within {plain(own.horizon)} {own.time_unit}"
    if own.competing:
        return (
            f"{start} and before any {_rival(cohort)}: its cumulative incidence under this "
            "cohort's practice, not the risk if that event never happened."
        )
    return f"{start}, had every patient been followed that long."


def notes(cohort: Cohort) -> list[str]:
    """How the table was read."""
    lines = [*cohort.table.notes, cohort.outcome.sentence]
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
    if cohort.grouping.sentence:
        lines.append(f"{cohort.grouping.sentence} Each row counts once in the figures.")
    return lines


def screening(model: Any) -> list[str]:
    counts = Counter(_SCREENED[s.reason] for s in model.screened_ if s.level is None)
    return [counted(n, f"were screened out as {why}.", "predictor") for why, n in counts.items()]


def column_fates(cohort: Cohort, model: Any) -> list[ColumnFate]:
    """`model` is the delivered estimator. The counts are exact: see `shareable`."""
    in_model = {variable.name for variable in model.inputs_}
    screened = {s.column: _SCREENED[s.reason] for s in model.screened_ if s.level is None}
    fates, analysed = [], set(cohort.positions.tolist())
    for name, record in cohort.table.records.items():
        notes, kind = list(record.notes), record.type
        column = cohort.rows.frame[name]
        if name in cohort.sample.frame:
            column = cohort.sample.frame[name]
            asked = cohort.rows.settings.scores_blank(name)
            variable = learn_variable(name, column, cohort.sample.patients, asked)
            kind = "category" if variable and variable.levels else kind
            notes += _handling(variable, column, asked) if variable else []
        notes += filter(None, [cohort.doubts.get(name)])
        notes += [f"The final fit screened it out as {screened[name]}."] if name in screened else []
        unreadable = [cell.row for cell in record.unreadable if cell.position in analysed]
        if unreadable:
            notes.append(counted(len(unreadable), "were unreadable, and so left blank.", "cell"))
        fates.append(
            ColumnFate(
                name=name,
                label=cohort.label(name),
                type=kind,
                unit=cohort.unit(name),
                left_out=cohort.left_out.get(name),
                in_model=name in in_model,
                missing=column.isna().sum(),
                unreadable=len(unreadable),
                notes=notes,
            )
        )
    return fates


def shareable(
    fates: Sequence[ColumnFate], blanks: Mapping[str, Bools], disclosure: Disclosure
) -> list[ColumnFate]:
    """Without row numbers, or counts of few patients. `blanks` marks each column's blank rows."""
    found = []
    for fate in fates:
        missing, unreadable = disclosure.count(blanks[fate.name]), fate.unreadable or 0
        parts = (unreadable, max((fate.missing or 0) - unreadable, 0))
        few = any(0 < disclosure.fewest_behind(rows) < disclosure.fewest for rows in parts)
        update = {"missing": missing, "unreadable": None if few and unreadable else unreadable}
        notes = [disclosure.reworded(note) for note in fate.notes]
        found.append(fate.model_copy(update=update | {"notes": notes}))
    return found


def exact_tables(
    cohort: Cohort, fates: Sequence[ColumnFate], totals: Sequence[TotalBand]
) -> dict[str, pd.DataFrame]:
    """What the report pools or hides of the cohort, in full, for `private/`."""
    tables = {
        "flow": [step.model_dump() for step in cohort.rows.flow],
        "columns": [fate.model_dump() | {"notes": " ".join(fate.notes)} for fate in fates],
        "risk-by-total": [_line(band) for band in totals],
    }
    return {name: pd.DataFrame(lines) for name, lines in tables.items() if lines}


def _line(band: TotalBand) -> dict[str, Any]:
    line = band.model_dump(include={"first", "last", "rows", "predicted"})
    line["observed"] = band.observed.estimate
    for name in ("sensitivity", "specificity", "ppv", "npv") if band.from_first else ():
        value, low, high = getattr(band.from_first, name).model_dump().values()
        line |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return line


def _handling(variable: Variable, column: pd.Series, asked_to_score: bool) -> list[str]:
    notes = []
    if variable.levels:
        notes.append(f"{len(variable.levels)} level{'s' * (len(variable.levels) > 1)}.")
        if column.nunique() > len(variable.levels):
            fate = "pooled" if variable.other else "too few to learn from, and treated as blank"
            notes.append(f"Rare levels are {fate}.")
    if variable.blanks:
        notes.append("Blanks are scored.")
    elif column.isna().any():
        why = "too few to be scored" if asked_to_score else "not scored"
        notes.append(f"Blanks are {why}; validation gave them a typical value.")
    return notes
