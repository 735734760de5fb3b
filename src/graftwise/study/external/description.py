"""How another hospital's patients and columns compare with the model's, fit to be sent on."""

import math

import numpy as np

from graftwise._words import plain
from graftwise.errors import listing
from graftwise.modelfile.development import CaseMix, Mix
from graftwise.modelfile.model import Model
from graftwise.outcomes.durations import DAYS_IN
from graftwise.settings.study import OutcomeSettings
from graftwise.stats import standardised_difference_of_counts
from graftwise.study.description import flow
from graftwise.study.external.cohort import Assessed
from graftwise.study.external.mapping import Mapping
from graftwise.study.external_findings import Compared
from graftwise.study.results import ColumnFate

IQR_OF_NORMAL = 1.349  # in standard deviations
MANY = 0.05  # the share of rows with only a range from which the verdict warns of them


def compared(model: Model, here: CaseMix) -> list[Compared]:
    there = model.origin.case_mix.columns if model.origin.case_mix else {}
    return [
        Compared(
            label=column.label,
            unit=column.unit,
            levels=column.variable().labels,
            there=(old := there.get(column.name)),
            here=(new := here.columns[column.name]),
            difference=_difference(old, new) if old else None,
        )
        for column in model.columns
    ]


def _difference(old: Mix, new: Mix) -> float | None:
    found = math.nan
    if old.mean is not None and new.mean is not None and (old.sd or new.sd):
        found = (new.mean - old.mean) / (math.hypot(old.sd or 0, new.sd or 0) / math.sqrt(2))
    elif old.quartiles and new.quartiles:  # a mean is withheld where extreme values dominate it
        (a, before, b), (c, after, d) = old.quartiles, new.quartiles
        if spread := math.hypot(b - a, d - c) / math.sqrt(2) / IQR_OF_NORMAL:
            found = (after - before) / spread
    elif old.shares and len(old.shares) == len(new.shares):
        percents = np.rint(100 * np.array([new.shares, old.shares], float)).T
        shown = ~np.isnan(percents).any(axis=1)
        if not shown.any():
            return None
        if not shown.all():  # the levels that either side withholds count as one
            first = percents[shown]
            rest = (100 - first.sum(axis=0)).clip(0)
            percents = np.vstack([rest, first] if not shown[0] else [first, rest])
        found = standardised_difference_of_counts(percents)
        found *= -1 if len(shown) == 2 and percents[1, 0] < percents[1, 1] else 1
    return round(found, 2) if math.isfinite(found) else None


def column_fates(model: Model, mapping: Mapping, assessed: Assessed) -> list[ColumnFate]:
    fates, records = [], assessed.prediction.table.records
    for v, column in enumerate(model.columns):
        own, record = mapping.column(column.name), records.get(column.name)
        values = assessed.values[:, v]
        notes = [
            f"From {own.source}." if own.source else "",
            "" if record else f"Derived as {column.formula}.",
            "Its levels were recoded." if own.recoding else "",
            f"Given in {own.unit}." if own.unit else "",
            *(record.notes if record else ()),
        ]
        if lost := int(assessed.unknown[:, v].sum()):
            notes.append(f"In {lost:,} rows it was blank, implausible or unknown to the model.")
        if column.seen and (
            out := int(((values < column.seen[0]) | (values > column.seen[1])).sum())
        ):
            notes.append(f"In {out:,} rows it lay outside the training range.")
        fates.append(
            ColumnFate(
                name=column.name,
                label=column.label,
                type=column.type,
                unit=column.unit,
                left_out=None,
                in_model=True,
                missing=np.isnan(values).sum(),
                unreadable=len(record.unreadable) if record else 0,
                notes=list(filter(None, notes)),
            )
        )
    return fates


def ranged(model: Model, assessed: Assessed) -> tuple[int, bool, str]:
    """The rows that have only a range of risks, whether to hide that count, and a sentence."""
    found = assessed.prediction
    rows = ~found.exact if model.source else ~found.exact & ~found.untouched
    counts = (found.unknown | found.spanning)[rows].sum(axis=0)
    names = [model.columns[v].name for v in np.argsort(-counts, kind="stable") if counts[v]]
    why = f"for want of a usable {listing(names, 3)}" if names else "as a term has no value"
    fate = (
        "They were left out, since a published model has no typical patient to stand in."
        if model.source
        else "They were kept, and scored as a typical training patient in that respect."
    )
    if found.spanning[rows].any():
        why += " (a bound, such as <20, is usable only if the risk is the same all through it)"
        fate += "" if model.source else " A bound was scored as a value just beyond its limit."
    count, cohort = int(rows.sum()), assessed.cohort
    if model.source:  # they are the last step of the flow
        hidden = bool(count) and flow(cohort)[-1].removed is None
    else:
        hidden = cohort.sample.disclosure.count(~assessed.exact) is None
    some = (
        "some" if hidden else f"{count:,} of {len(cohort.sample.y) + count * bool(model.source):,}"
    )
    return count, hidden, f"In the validation, {some} rows had only a range of risks, {why}. {fate}"


def _days(own: OutcomeSettings) -> float:
    return (own.horizon or 0.0) * DAYS_IN.get(own.time_unit, 1.0)


def warnings(model: Model, assessed: Assessed) -> list[str]:
    """Where this table's outcome may not be the model's."""
    old, new, lines = model.origin.outcome, assessed.cohort.rows.settings.outcome, []
    within = old.horizon and f"The model's risks are for {plain(old.horizon)} {old.time_unit}"
    if within and not new.horizon:
        lines.append(
            f"{within}, and the validation's outcome had no follow-up time. Its figures hold only "
            "if every patient's outcome was known at that point."
        )
    elif within and new.horizon and not math.isclose(_days(old), _days(new), rel_tol=0.02):
        lines.append(f"{within}, but it was validated at {plain(new.horizon)} {new.time_unit}.")
    if old.prevalence and not new.prevalence:
        lines.append(
            "The model came from a case-control sample, and the validation's table was taken as a "
            "whole cohort. If it is not one, set prevalence under [outcome] in a mapping file."
        )
    return lines


def filters(model: Model) -> list[str]:
    if not (labels := model.origin.filters):
        return []
    return [
        f"The model's own study kept only the rows that passed these filters: {listing(labels)}. "
        "They are not carried over: only a mapping file's [filters] apply here."
    ]
