"""A given model against existing scores, on the same patients.

A score such as MELD ranks patients but gives no risks. One that the model's file carries comes with
the curve that was fitted where the model was built, so that both are judged as they were fixed. Any
other gets a curve through these patients. That would favour it, so the model's accuracy is then
also compared after the same help.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit, logit

from graftwise._types import Floats
from graftwise._words import toml_key
from graftwise.errors import FileWords, InputError, Message, Setting
from graftwise.intake.cohort import Cohort
from graftwise.intake.scores_to_beat import read_scores
from graftwise.modelfile.development import CarriedScore
from graftwise.modelfile.mapping import Mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.targets import TargetName
from graftwise.stats.performance import Performance
from graftwise.study.carried import curves, stored_curves
from graftwise.study.external.beside import Beside
from graftwise.study.external.scope import Scope
from graftwise.study.results import UPDATED, ComparedScore
from graftwise.validation.engine import Resampled
from graftwise.validation.summary import difference, held_out_risks

LEAST_RISK = 1e-6  # a published table may give 0% or 100%


@dataclass(frozen=True)
class Rivals:
    """The scores that could be worked out, and what to say of the others."""

    values: dict[str, Floats] = field(default_factory=dict)
    carried: dict[str, CarriedScore] = field(default_factory=dict)  # those of them that were
    # For those that came with a curve for every target that is judged.
    curves: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # for the report
    details: list[str] = field(default_factory=list)  # for the user alone: they may quote cells


def own_scores(model: Model, mapping: Mapping) -> dict[str, str]:
    """The mapping's scores, but for those that only repeat or remove one of the model's."""
    if UPDATED in mapping.beat:
        cause = f'The score to beat "{UPDATED}" has the name of a model.'
        raise InputError(cause, "Give it another.", setting=Setting(("beat", UPDATED)))
    carried = {label: _bare(score.formula) for label, score in model.origin.scores.items()}
    return {
        label: text
        for label, text in mapping.beat.items()
        if label not in carried or _bare(text) not in ("", carried[label])
    }


def _bare(formula: str) -> str:
    return "".join(formula.split())


def gather(model: Model, mapping: Mapping, cohort: Cohort, beside: Beside, scope: Scope) -> Rivals:
    found, sample, own = Rivals(), cohort.sample, read_scores(cohort.rows, cohort.sample)
    for label, score in model.origin.scores.items():
        if label in own or not _bare(mapping.beat.get(label, label)):
            continue
        values, fault = beside.values.get(score.column.name), beside.faults.get(score.column.name)
        known = np.zeros(len(sample.y), bool) if values is None else ~np.isnan(values)
        fewest = min(min(at.sides(known)) for at in sample.by_target())
        if values is not None and fewest >= cohort.rows.settings.validation.folds:
            found.values[label], found.carried[label] = -values if score.reverse else values, score
            if fixed := _fixed_curves(score, scope):
                found.curves[label] = fixed
            continue
        fault = fault or InputError("It is known for too few of these patients.")
        if label in mapping.beat:  # it was asked for
            cause = f'The score to beat "{label}" cannot be worked out. {fault.cause}'
            raise fault.replace(cause=cause.replace("The model needs", "It needs"))
        found.notes.append(
            f"The model's own study compared it with {label}, which this table does not give: it "
            f"is {score.formula}."
        )
        mend = f'Name its inputs under [columns] in a mapping, or give {toml_key(label)} = "..."'
        found.details.append(
            Message(
                f"Not compared with {label}. ", _why(fault), FileWords(f"\n{mend} under [beat].")
            )
        )
    found.values.update({str(label): own[label].to_numpy(float) for label in own})
    return found


def _why(fault: InputError) -> str:
    if fault.questions:
        return Message(*(question.message for question in fault.questions))
    return fault.cause.replace("The model needs", "It needs")


def with_rivals(fixed: Resampled, rivals: Rivals, model: Performance) -> Resampled:
    """With each score's risks after those of the model, whose figures these are."""
    risks, parts = dict(fixed.risks), dict(fixed.parts)
    # Few thresholds of a decision curve can be shown. So that the curves share one, each score's
    # bands start at the first that the model's own curve has from its threshold upwards.
    acts_at = model.at_threshold.threshold or 1.0
    shared = next((at for at in model.decision.thresholds if at >= acts_at), 1.0)
    for label, values in rivals.values.items():
        lines = rivals.curves.get(label) or curves(fixed.sample, values)
        risk = np.column_stack([_through(line, values) for line in lines])
        risks[label] = fixed.with_given(label, risk, None).risks[label]
        parts[label] = (risk[:, 0] >= shared).astype(np.int64)
    return replace(fixed, risks=risks, parts=parts)


def _fixed_curves(score: CarriedScore, scope: Scope) -> list[tuple[float, float]]:
    """Between two horizons a curve is interpolated. Beyond them it would only be a guess."""
    if not scope.names:
        return [score.curve] if score.curve else []
    lines, places = score.lines, scope.places
    if not lines or min(places) < lines.knots[0] or max(places) > lines.knots[-1]:
        return []
    return list(zip(*(own.tolist() for own in lines.lines(places)), strict=True))


def _through(line: tuple[float, float], values: Floats) -> Floats:
    return np.asarray(expit(line[0] + line[1] * values), float)


def compared(
    model: Model, fixed: Resampled, rivals: Rivals, formulas: dict[str, str]
) -> dict[str, ComparedScore]:
    """`formulas` are the mapping's own."""
    found = {}
    for label, values in rivals.values.items():
        here, gap = label not in rivals.curves, None
        if here and model.gives_risk:
            risk = fixed.held_out[model.key].risk[0].clip(LEAST_RISK, 1 - LEAST_RISK)
            odds = np.where(np.isnan(values), np.nan, logit(risk))
            line = curves(fixed.sample.main_only(), odds)[0]
            helped = fixed.with_given(UPDATED, _through(line, odds), None)
            gap = difference(held_out_risks(helped, UPDATED), held_out_risks(helped, label))
        formula = rivals.carried[label].formula if label in rivals.carried else formulas[label]
        found[label] = ComparedScore(formula=formula, fitted_here=here, both_fitted=gap)
    return found


def after_update(
    model: Model, cohort: Cohort, rivals: Rivals, names: Sequence[TargetName]
) -> dict[str, CarriedScore]:
    """An updated model's scores have their curves updated too, or else have none."""
    return {
        label: score.model_copy(
            update=stored_curves(curves(cohort.sample, rivals.values[label]), names)
            if label in rivals.carried
            else {"curve": None, "lines": None}
        )
        for label, score in model.origin.scores.items()
    }
