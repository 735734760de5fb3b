"""The optimism-corrected bootstrap. It flatters flexible models, so only regressions get it."""

from pydantic import Field

from graftwise._records import Record
from graftwise._types import Floats
from graftwise.study.analyses._described import finite
from graftwise.study.analyses.context import Context, Skipped
from graftwise.validation.bootstrap import MEASURES, optimism

REGRESSIONS = ("logistic", "lasso", "stable", "multiple", "logitboost")


class Options(Record):
    resamples: int = Field(200, ge=20, le=5000)


class Corrected(Record):
    apparent: dict[str, float | None]
    corrected: dict[str, float | None]


class Result(Record):
    resamples: int
    models: dict[str, Corrected]


def wanted(context: Context) -> bool:
    return False


def analyse(context: Context, options: Options) -> Result:
    if not (keys := [key for key in context.models if key in REGRESSIONS]):
        raise Skipped(
            f"It suits regressions only. Add one of these models: {', '.join(REGRESSIONS)}."
        )
    sample, seed, models = context.cohort.sample, context.settings.seed, {}
    for key in keys:
        found = optimism(
            context.models[key], sample, range(options.resamples), seed, context.workers
        )
        models[key] = Corrected(apparent=_named(found[0]), corrected=_named(found[1]))
    return Result(resamples=options.resamples, models=models)


def _named(values: Floats) -> dict[str, float | None]:
    return {k: finite(v) for k, v in zip(MEASURES, values.tolist(), strict=True)}
