"""Leave-one-centre-out validation of the delivered model, with a random-effects summary."""

import numpy as np
from scipy.special import expit, logit

from graftwise import stats
from graftwise._records import Record
from graftwise.splits import Split
from graftwise.stats.intervals import Z
from graftwise.study.analyses.common.centres import by_centre
from graftwise.study.analyses.context import Context, Skipped
from graftwise.validation.engine import resample
from graftwise.validation.parts import Part, apart, judge, trainable
from graftwise.validation.performance import Interval


class Options(Record):
    pass


class Summary(Record):
    centres: int
    mean: Interval
    prediction: Interval  # for a new centre
    i2: float


class Result(Record):
    centres: list[Part]
    summaries: dict[str, Summary]  # for the measures that two or more centres have


def wanted(context: Context) -> bool:
    return context.settings.data.centre is not None


def analyse(context: Context, options: Options) -> Result:
    sample, settings = context.cohort.sample, context.settings
    centres, key = by_centre(context.cohort), settings.models.deliver
    splits = [Split(apart(sample.patients, rows), rows) for rows in centres.values()]
    if not all(trainable(sample, split.train) for split in splits):
        raise Skipped("Without its largest centre, the cohort has too few events to fit a model.")
    resampled = resample(
        {key: context.models[key]},
        sample,
        splits,
        policy=context.policy,
        seed=settings.seed,
        workers=context.workers,
        step="Leaving out each centre",
    )
    risks, fewest = resampled.held_out[key].risk, settings.suppress_below
    parts = [
        judge(name, sample, rows, risks, suppress_below=fewest) for name, rows in centres.items()
    ]
    summaries = {name: _summary(parts, name) for name in ("auc", "in_the_large", "slope")}
    return Result(centres=parts, summaries={name: s for name, s in summaries.items() if s})


def _summary(parts: list[Part], measure: str) -> Summary | None:
    intervals = [getattr(part.figures, measure) for part in parts if part.figures]
    values = np.array([[v.estimate, v.low, v.high] for v in intervals], float).reshape(-1, 3)
    values = logit(values) if measure == "auc" else values
    values = values[np.isfinite(values).all(axis=1) & (values[:, 2] > values[:, 1])]
    if len(values) < 2:
        return None
    # Wilson's limits, like Wald's, are symmetric on this scale.
    found = stats.random_effects(values[:, 0], ((values[:, 2] - values[:, 1]) / (2 * Z)) ** 2)

    def shown(value: stats.Estimate) -> Interval:
        numbers = np.array([value.estimate, value.low, value.high])
        return Interval.of(stats.Estimate(*(expit(numbers) if measure == "auc" else numbers)))

    return Summary(
        centres=len(values), mean=shown(found.mean), prediction=shown(found.prediction), i2=found.i2
    )
