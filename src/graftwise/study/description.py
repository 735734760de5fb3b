"""The cohort itself, in sentences and counts that can be sent on."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from graftwise._types import Bools, Floats
from graftwise._version import __version__
from graftwise._words import counted, plain
from graftwise.models.card import Card
from graftwise.prepare.variables import Variable, encode, learn_variable
from graftwise.splits import Split
from graftwise.stats import influence
from graftwise.study.intake.cohort import Cohort
from graftwise.study.portable.model_file import Use
from graftwise.study.results import ColumnFate, Design, TotalBand
from graftwise.validation.curves import pool_small
from graftwise.validation.performance import Interval
from graftwise.validation.pooling import Pooled, widening
from graftwise.validation.sample import Sample

_SCREENED = {"missing": "too often blank", "rare": "almost constant"}
BAND = 10  # the fewest patients behind an observed risk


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
        "flow": list(cohort.rows.flow),
    }


def design(cohort: Cohort, folds: int, repeats: int, splits: Sequence[Split]) -> Design:
    settings = cohort.rows.settings
    return Design(
        folds=folds,
        repeats=repeats,
        grouped_by=None if cohort.grouping.patients is None else cohort.grouping.column,
        threshold=str(settings.threshold),
        effort=settings.effort,
        widening=widening(splits),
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


def total_bands(card: Card, cohort: Cohort) -> list[TotalBand]:
    """Predicted and observed risk by total, among the rows that the card can score in full."""
    sample = cohort.sample
    values = encode([item.variable for item in card.items], sample.frame, training=True)
    totals, scored = card.totals(values), np.ones(len(values), bool)
    for item, column in zip(card.items, values.T, strict=True):
        scored &= ~np.isnan(item.score(column))
    return bands_of_totals(card, totals, scored, sample)


def bands_of_totals(card: Card, totals: Floats, scored: Bools, sample: Sample) -> list[TotalBand]:
    weight = sample.weights()
    scored = scored & (weight > 0)
    share = (1 / np.bincount(sample.patients))[sample.patients] * scored
    if share.sum() < BAND:
        return []
    possible = np.array(card.possible_totals())
    place = np.searchsorted(possible, totals).clip(max=len(possible) - 1)
    band = pool_small(np.bincount(place, share, len(possible)), max(BAND, share.sum() ** 0.55))
    bands = []
    for b in range(band[-1] + 1):
        inside = weight * scored * (band[place] == b)
        rows = int(np.count_nonzero(inside))
        observed = Pooled([influence.mean(sample.y, inside)], sample.patients, 1.0)
        predicted = np.average(card.risk(totals), weights=inside)
        bands.append(
            TotalBand(
                first=possible[band == b][0],
                last=possible[band == b][-1],
                rows=rows,
                predicted=None if np.isnan(predicted) else predicted,
                observed=Interval.of(observed.proportion(rows)),
            )
        )
    return bands


def column_fates(cohort: Cohort, model: Any) -> list[ColumnFate]:
    """`model` is the delivered estimator."""
    in_model = {variable.name for variable in model.inputs_}
    screened = {s.column: _SCREENED[s.reason] for s in model.screened_ if s.level is None}
    fates, analysed = [], set(cohort.positions.tolist())
    for name, record in cohort.table.records.items():
        notes, kind = list(record.notes), record.type
        column = cohort.rows.frame[name]
        if name in cohort.sample.frame:
            column = cohort.sample.frame[name]
            variable = learn_variable(name, column, cohort.sample.patients)
            kind = "category" if variable and variable.levels else kind
            notes += _handling(variable, column.nunique(), column.isna().any()) if variable else []
        notes += filter(None, [cohort.doubts.get(name)])
        notes += [f"The final fit screened it out as {screened[name]}."] if name in screened else []
        unreadable = [cell.row for cell in record.unreadable if cell.position in analysed]
        if unreadable:
            rows = ", ".join(map(str, unreadable[:10])) + (
                " and more" if len(unreadable) > 10 else ""
            )
            notes.append(f"Cells that could not be read count as blank: row {rows}.")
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


def _handling(variable: Variable, distinct: int, has_blanks: bool) -> list[str]:
    notes = []
    if variable.levels:
        notes.append(f"{len(variable.levels)} level{'s' * (len(variable.levels) > 1)}.")
        if (rare := distinct - len(variable.levels)) > 0:
            fate = "pooled" if variable.other else "too few to learn from, and treated as blank"
            notes.append(f"Rare levels ({rare}) are {fate}.")
    if variable.blanks:
        notes.append("Blanks are common enough to be scored.")
    elif has_blanks:
        notes.append("Blanks are too few to be scored; validation gave them a typical value.")
    return notes
