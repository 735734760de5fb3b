"""The optimism-corrected bootstrap. It flatters flexible models, so only regressions get it."""

from pydantic import Field

from graftwise._records import Record
from graftwise._rounding import finite
from graftwise._types import Floats
from graftwise.analyses.base import Analysis, Context, Skipped
from graftwise.validation.bootstrap import MEASURES, optimism

REGRESSIONS = ("logistic", "lasso", "stable", "multiple", "logitboost", "cox", "proportional-odds")


class Options(Record):
    """Harrell's bootstrap correction for optimism. It flatters flexible models, so only the study's
    regressions get it. It runs only on request.
    """

    resamples: int = Field(200, ge=20, le=5000)
    """The number of bootstrap samples of patients."""


class ModelOptimism(Record):
    apparent: dict[str, float | None]
    corrected: dict[str, float | None]


class Result(Record):
    resamples: int
    models: dict[str, ModelOptimism]


def analyse(context: Context, options: Options) -> Result:
    if not (keys := [key for key in context.models if key in REGRESSIONS]):
        raise Skipped(
            f"It suits regressions only. Add one of these models: {', '.join(REGRESSIONS)}."
        )
    sample, seed, draws = context.cohort.sample, context.settings.seed, range(options.resamples)
    found = {k: optimism(context.models[k], sample, draws, seed, context.workers) for k in keys}
    return Result(
        resamples=min(count for _, _, count in found.values()),
        models={
            key: ModelOptimism(apparent=_named(apparent), corrected=_named(corrected))
            for key, (apparent, corrected, _) in found.items()
        },
    )


def _named(values: Floats) -> dict[str, float | None]:
    return {k: finite(v) for k, v in zip(MEASURES, values.tolist(), strict=True)}


ANALYSIS = Analysis("Optimism-corrected bootstrap", analyse, Options, Result, case_control=True)
