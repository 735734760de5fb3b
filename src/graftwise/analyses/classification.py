"""Accuracy (CCR), minimum sensitivity (MS) and AUC of every model, from held-out rows."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise.analyses.base import Analysis, Context
from graftwise.stats import influence
from graftwise.stats.performance import Performance, StoredEstimate
from graftwise.validation.engine import Resampled, fit_everyone
from graftwise.validation.intervals import HeldOutRisks
from graftwise.validation.summary import held_out_risks, summarise

LOSS_KEY, LOSS_LABEL = "pareto-loss", "Pareto network, loss (MS) end"


class Options(Record):
    """The accuracy, minimum sensitivity and AUC of every model, on held-out patients. It runs only
    on request.
    """

    loss_repeats: int = Field(1, ge=1)
    """The number of the validation's repeats in which a Pareto network's loss end is refitted."""


class ClassRates(Record):
    ccr: StoredEstimate
    ms: StoredEstimate
    sensitivity: StoredEstimate
    specificity: StoredEstimate


class Classified(Record):
    key: str
    label: str
    rows: int | None
    index: bool  # whether its output is an index and not a risk
    auc: StoredEstimate
    likelier: ClassRates  # positive where the output is above 0.5
    threshold: float  # its own, as fitted to everyone
    at_threshold: ClassRates


class Result(Record):
    majority: float  # the share in the commoner class
    models: list[Classified]
    loss_repeats: int | None  # None without a Pareto network


def analyse(context: Context, options: Options) -> Result:
    sample = context.cohort.sample
    rate = float(np.average(sample.y, weights=sample.weights()))
    repeats = min(options.loss_repeats, len(context.resampled.weight))
    return Result(
        majority=max(rate, 1 - rate),
        models=list(_models(context, repeats)),
        loss_repeats=repeats if "pareto" in context.models else None,
    )


def _models(context: Context, repeats: int) -> Iterator[Classified]:
    for key, performance in context.performance.items():
        yield _classified(key, performance, context.resampled)
        if key == "pareto" and key in context.models:
            yield _loss_end(context, repeats)


def _loss_end(context: Context, repeats: int) -> Classified:
    from graftwise.models.pareto import LossNetwork

    seed = context.settings.seed
    models = {LOSS_KEY: LossNetwork(**context.models["pareto"].get_params())}
    policy, workers = context.settings.threshold, context.workers
    splits = [split for split in context.resampled.splits if split.repeat < repeats]
    resampled = context.resample("Validating the loss network", models, splits)
    resampled = resampled.with_final(fit_everyone(models, resampled.sample, policy, seed, workers))
    performance = summarise(resampled, {LOSS_KEY: LOSS_LABEL}, LOSS_KEY, seed)[LOSS_KEY]
    return _classified(LOSS_KEY, performance, resampled, index=True)


def _classified(
    key: str, performance: Performance, resampled: Resampled, index: bool = False
) -> Classified:
    own = performance.at_threshold
    return Classified(
        key=key,
        label=performance.label,
        rows=performance.rows,
        index=index,
        auc=performance.auc,
        likelier=_likelier(held_out_risks(resampled, key)),
        threshold=own.threshold,
        at_threshold=_rates(own.accuracy, own.sensitivity, own.specificity),
    )


def _likelier(scored: HeldOutRisks) -> ClassRates:
    y, repeats = scored.y, zip(scored.risk > 0.5, scored.weight, strict=True)
    tables = [influence.classification(y, *repeat) for repeat in repeats]
    among = {"accuracy": np.ones(len(y)), "sensitivity": y, "specificity": 1 - y}
    return _rates(
        *(
            StoredEstimate.of(scored.pool([t[name] for t in tables]).proportion(scored.count(rows)))
            for name, rows in among.items()
        )
    )


def _rates(
    ccr: StoredEstimate, sensitivity: StoredEstimate, specificity: StoredEstimate
) -> ClassRates:
    pairs = zip(sensitivity.model_dump().items(), specificity.model_dump().values(), strict=True)
    least = {name: None if None in (a, b) else min(a, b) for (name, a), b in pairs}
    return ClassRates(
        ccr=ccr, ms=StoredEstimate(**least), sensitivity=sensitivity, specificity=specificity
    )


ANALYSIS = Analysis("Accuracy and minimum sensitivity", analyse, Options, Result)
