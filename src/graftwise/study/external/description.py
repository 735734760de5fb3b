"""How another hospital's patients and columns compare with the model's, fit to be sent on."""

import math
from typing import NamedTuple

import numpy as np

from graftwise._words import time_words
from graftwise.errors import listing
from graftwise.intake.cohort import Cohort
from graftwise.intake.estimand import notes
from graftwise.intake.sentences import decided
from graftwise.modelfile.development import CaseMix, Distribution
from graftwise.modelfile.mapping import Mapping
from graftwise.modelfile.model import IntendedUse, Model
from graftwise.modelfile.targets import TargetName
from graftwise.outcomes.kinds import DAYS_IN
from graftwise.settings.outcome import OutcomeSettings
from graftwise.stats import standardised_difference_of_counts
from graftwise.study.description import flow
from graftwise.study.export import case_mix
from graftwise.study.external.cohort import ExternalTable
from graftwise.study.external.measures import observed
from graftwise.study.external.scope import Scope
from graftwise.study.results import ColumnSummary, ComparedPredictor, ComparedRisk, Update

IQR_OF_NORMAL = 1.349  # in standard deviations
MANY = 0.05  # the share of rows with only a range from which the verdict warns of them


class RangedRows(NamedTuple):
    """The rows that have only a range of risks, for want of a usable value."""

    rows: int | None  # None where it is hidden
    many: bool  # whether they call for a warning, and not just a note
    sentence: str  # empty if there are none


def compared(model: Model, here: CaseMix) -> list[ComparedPredictor]:
    there = model.origin.case_mix.columns if model.origin.case_mix else {}
    scores = {score.column.name: label for label, score in model.origin.scores.items()}
    own = {column.name: column for column in model.columns}
    beside = {
        c.name: c for c in model.origin.beside() if c.name in here.columns.keys() - own.keys()
    }
    return [
        ComparedPredictor(
            label=scores.get(column.name, column.label) if column.name in beside else column.label,
            in_model=column.name in own,
            unit=column.unit,
            levels=column.variable().labels,
            there=(old := there.get(column.name)),
            here=(new := here.columns[column.name]),
            difference=_difference(old, new) if old else None,
        )
        for column in sorted(
            (*beside.values(), *own.values()),
            key=lambda column: column.name in scores.keys() - own.keys(),
        )
    ]


def mix_here(model: Model, table: ExternalTable) -> CaseMix:
    """Of the model's columns, and of those beside them that this table has."""
    found = {name: own for name, own in table.beside.values.items() if not np.isnan(own).all()}
    beside = [column for column in model.origin.beside() if column.name in found]
    values = np.column_stack([*(found[column.name] for column in beside), table.values])
    return case_mix(table.cohort, [*beside, *model.columns], values, table.scope.names)


def compared_risks(model: Model, table: ExternalTable, here: CaseMix) -> list[ComparedRisk]:
    there = model.origin.case_mix.rates if model.origin.case_mix else {}
    found = [
        ComparedRisk(
            name=name,
            there=there.get(name.key),
            here=observed(sample) if name.key in here.rates else None,
        )
        for name, sample in zip(table.scope.names, table.cohort.sample.by_target(), strict=False)
    ]
    return sorted(found, key=lambda own: own.name.at)


def judged_use(model: Model, scope: Scope) -> IntendedUse:
    """What the figures are of, which may be only some of the model's targets."""
    if not (own := model.targets) or set(own.names) == set(scope.names):
        return model.use
    if len(scope.names) == 1:
        return model.at(own.main).use
    when = own.words(*sorted(scope.names, key=lambda name: name.at)).removeprefix("within ")
    return model.use.model_copy(update={"horizon": when}) if own.unit else model.use


def not_judged(given: Model, scope: Scope) -> list[str]:
    """What was left out and why, and what became of the threshold if its own target was."""
    if not (own := given.targets):
        return []
    reasons: dict[str, list[TargetName]] = {}
    for name in sorted(scope.left_out, key=lambda name: name.at):
        reasons.setdefault(scope.left_out[name], []).append(name)
    lines = [
        f"The model's risks {own.words(*names)} were not judged: {reason}."
        for reason, names in reasons.items()
    ]
    if scope.names[0] != own.main_name:
        line = f"The main figures here are for the risk {own.words(scope.names[0])}."
        if parts := ["threshold"] * (given.threshold is not None) + ["risk groups"] * bool(
            given.groups
        ):
            line += (
                f" The model's {' and '.join(parts)} had been set for the risk {own.words()}. "
                "Patients were divided just as they are there, and that division is what is judged."
            )
        lines.append(line)
    return lines


def uninformed(model: Model, update: Update) -> list[str]:
    if not (model.targets and update.uninformed):
        return []
    return [
        f"The update could not check the risks {model.targets.words(*update.uninformed)}. They "
        "were moved in step with the nearest risks that it could, which is an assumption."
    ]


def _difference(old: Distribution, new: Distribution) -> float | None:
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


def column_summaries(model: Model, mapping: Mapping, table: ExternalTable) -> list[ColumnSummary]:
    summaries, records = [], table.prediction.table.records
    for v, column in enumerate(model.columns):
        own, record = mapping.column(column.name), records.get(column.name)
        values = table.values[:, v]
        said = [
            f"From {own.source}." if own.source else "",
            "" if record else f"Derived as {column.formula}.",
            "Its levels were recoded." if own.recoding else "",
            f"Given in {own.unit}." if own.unit else "",
            *(record.notes if record else ()),
        ]
        if lost := int(table.unknown[:, v].sum()):
            said.append(f"In {lost:,} rows it was blank, implausible or unknown to the model.")
        if column.seen and (
            out := int(((values < column.seen[0]) | (values > column.seen[1])).sum())
        ):
            said.append(f"In {out:,} rows it lay outside the training range.")
        summaries.append(
            ColumnSummary(
                name=column.name,
                label=column.label,
                type=column.type,
                unit=column.unit,
                left_out=None,
                in_model=True,
                missing=np.isnan(values).sum(),
                unreadable=len(record.unreadable) if record else 0,
                notes=list(filter(None, said)),
            )
        )
    return summaries


def ranged(model: Model, table: ExternalTable) -> RangedRows:
    found = table.prediction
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
    count, cohort = int(rows.sum()), table.cohort
    if model.source:  # they are the last step of the flow
        hidden, total = count and flow(cohort)[-1].removed is None, len(cohort.sample.y) + count
    else:
        hidden, total = cohort.sample.disclosure.count(~table.exact) is None, len(cohort.sample.y)
    some = "some" if hidden else f"{count:,} of {total:,}"
    sentence = f"In the validation, {some} rows had only a range of risks, {why}. {fate}"
    many = count >= MANY * len(found.exact)
    return RangedRows(None if hidden else count, many, sentence if count else "")


def _days(own: OutcomeSettings) -> float:
    return (own.main_horizon or 0.0) * DAYS_IN.get(own.time_unit, 1.0)


def warnings(model: Model, cohort: Cohort, ranged: RangedRows) -> list[str]:
    """Why the figures may mislead, as where this table's outcome may not be the model's."""
    old, new, lines = model.origin.outcome, cohort.rows.settings.outcome, []
    within = (
        old.main_horizon
        and not model.targets
        and f"The model's risks are for {time_words(old.main_horizon, old.time_unit)}"
    )
    if within and not new.main_horizon:
        lines.append(
            f"{within}, and the validation's outcome had no follow-up time. Its figures hold only "
            "if every patient's outcome was known at that point."
        )
    elif within and new.main_horizon and not math.isclose(_days(old), _days(new), rel_tol=0.02):
        lines.append(
            f"{within}, but it was validated at {time_words(new.main_horizon, new.time_unit)}."
        )
    if (own := model.targets) and own.unit and not new.time:
        lines.append(
            f"The validation's outcome had no follow-up time. Its figures hold only if every "
            f"patient's outcome {own.words()} was known."
        )
    if old.prevalence and not new.prevalence:
        lines.append(
            "The model came from a case-control sample, and the validation's table was taken as a "
            "whole cohort. If it is not one, set prevalence under [outcome] in a mapping file."
        )
    return [*lines, ranged.sentence] if ranged.many else lines


def validation_notes(model: Model, cohort: Cohort, ranged: RangedRows) -> list[str]:
    lines = notes(cohort)
    lines += [cohort.sample.disclosure.reworded(decided(own)) for own in cohort.decided]
    if labels := model.origin.filters:
        lines.append(
            "The model's own study kept only the rows that passed these filters: "
            f"{listing(labels)}. They are not carried over: only a mapping file's [filters] apply "
            "here."
        )
    return [*lines, ranged.sentence] if ranged.sentence and not ranged.many else lines
