"""Permutation importance by true skill, ranked as Giacobbe et al. rank it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.analyses.base import Analysis, Context
from graftwise.intake.model_options import model_options
from graftwise.models.catalogue import make_model
from graftwise.settings.catalogue import label_of
from graftwise.settings.models import ModelKey
from graftwise.settings.threshold import ThresholdPolicy
from graftwise.splits import Split, repeated_folds
from graftwise.validation.fitting import Fitted, event_risk, fit_rows
from graftwise.validation.sample import Sample

MOST_ROWS = 2500  # held-out rows that are shuffled; non-events are thinned to reach it
LEAST_ROWS = 1000  # a small fold is shuffled several times over
MOST_CELLS = 8_000_000  # in one batch of shuffled copies; all at once grow with the width squared


class Options(Record):
    """The true skill that is lost when each variable is shuffled among held-out patients. It runs
    only on request.
    """

    model: ModelKey = "forest"
    """The model to refit. It is tuned in its own way, and takes its options from the study only if
    `effort` is `"paper"`. No variable is required in it.
    """
    folds: int = Field(10, ge=2, le=20)
    """The number of folds."""
    shuffles: int = Field(3, ge=1, le=20)
    """The number of times that the patients are dealt into folds."""
    top: int = Field(18, ge=1)
    """Variables are ordered by the number of folds in which they ranked among this many."""


class Importance(Record):
    name: str
    in_top: int  # folds in which it ranked among the top
    lost: float  # true skill, mean over those that count
    spread: float


class Result(Record):
    label: str
    folds: int
    met: int  # folds with a threshold that met the policy; if any did, only those count
    top: int
    variables: list[Importance]


def refitted_model(context: Context, key: str) -> Any:
    """A model for the many refits of a ranking. Only at the paper's effort is its grid searched."""
    settings = context.settings
    own = settings.models.options(key) if settings.effort == "paper" else {}
    # To require a variable would prejudge its rank, and half a fold may have too few who carry it.
    return make_model(key, model_options(context.cohort) | {"required": []}, own)


def analyse(context: Context, options: Options) -> Result:
    sample, seed = context.cohort.sample, context.settings.seed
    splits = repeated_folds(
        sample.fold_strata, sample.patients, options.folds, options.shuffles, seed
    )
    model = refitted_model(context, options.model)
    work = partial(_fold, sample, model, context.settings.threshold, seed)
    found = context.workers.map("Permutation importance", work, [*enumerate(splits)])
    lost, met = (np.array(part) for part in zip(*found, strict=True))
    lost = lost[met] if met.any() else lost
    ranks = (-lost).argsort(axis=1, kind="stable").argsort(axis=1)
    # A variable whose shuffling costs nothing has no rank, however short the list.
    in_top = ((ranks < options.top) & (lost > 0)).sum(axis=0)
    variables = [
        Importance(name=name, in_top=count, lost=own.mean(), spread=own.std())
        for name, count, own in zip(sample.frame, in_top.tolist(), lost.T, strict=True)
    ]
    return Result(
        label=label_of(options.model, bool(context.settings.outcome.competing)),
        folds=len(splits),
        met=int(met.sum()),
        top=options.top,
        variables=sorted(variables, key=lambda v: (-v.in_top, -v.lost)),
    )


def _fold(
    sample: Sample, model: Any, policy: ThresholdPolicy, seed: int, task: tuple[int, Split]
) -> tuple[Floats, bool]:
    place, (train, test, _) = task
    rng = np.random.default_rng([seed, place])
    fitted = fit_rows(model, sample, train, policy, int(rng.integers(2**31)))
    return skill_lost(fitted, sample, train, test, rng), fitted.qualified


def skill_lost(
    fitted: Fitted, sample: Sample, train: Ints, test: Ints, rng: np.random.Generator
) -> Floats:
    """For each column, the true skill on `test` that shuffling it loses; 0 if it is not used."""
    weight = sample.weights(train)
    donors, sides = test, [test[(sample.y[test] == s) & (weight[test] > 0)] for s in (1, 0)]
    lost = np.zeros(sample.frame.shape[1])
    if not all(map(len, sides)):
        return lost
    # Sensitivity and specificity are each within one class, so thinning a class biases neither.
    events = rng.permutation(sides[0])[: MOST_ROWS // 2]
    others = rng.permutation(sides[1])[: MOST_ROWS - len(events)]
    rows = np.tile(np.concatenate([events, others]), min(5, -(-LEAST_ROWS // len(test))))
    y, weight = sample.y[rows], weight[rows]
    signed = weight * np.where(y, 1 / (weight @ y), -1 / (weight @ (1 - y)))

    def skill(places: list[int | None]) -> Floats:
        """Of a copy of the rows for each place, with the column at that place shuffled."""
        copies = {
            name: column.array.take(np.concatenate([drawn[j] if j == p else rows for p in places]))
            for j, (name, column) in enumerate(sample.frame.items())
        }
        positive = event_risk(fitted.model, pd.DataFrame(copies)) >= fitted.threshold
        return positive.reshape(-1, len(rows)) @ signed

    used = [sample.frame.columns.get_loc(variable.name) for variable in fitted.model.variables_]
    drawn = {place: rng.choice(donors, len(rows)) for place in sorted(used)}
    shuffled, batch = [None, *used], max(MOST_CELLS // (len(rows) * len(lost)), 1)
    skills = np.concatenate(
        [skill(shuffled[at : at + batch]) for at in range(0, len(shuffled), batch)]
    )
    lost[used] = skills[0] - skills[1:]
    return lost


ANALYSIS = Analysis("Permutation importance", analyse, Options, Result, case_control=True)
