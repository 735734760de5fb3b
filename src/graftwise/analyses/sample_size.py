"""Riley's criteria for this cohort, and on request a learning curve."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from pydantic import Field

from graftwise import stats
from graftwise._records import Record
from graftwise.analyses.base import Analysis, Context
from graftwise.errors import TooRare
from graftwise.prepare.variables import count_parameters, count_patients
from graftwise.splits import Split
from graftwise.stats.performance import StoredEstimate
from graftwise.stats.planning import NAGELKERKE
from graftwise.validation.subsets import trainable
from graftwise.validation.summary import held_out_risks

PARTS, TAKEN = 8, (1, 2, 4, 6)  # the curve trains on so many eighths of each training set


class Options(Record):
    """The number of patients that the criteria of Riley et al. (2019) ask for. It runs unasked. To
    plan a study that has no data yet, use `graftwise sample-size`.
    """

    auc: float | None = Field(None, gt=0.51, lt=1)
    """The AUC that the protocol expected. By default the validated AUC is used, or a Nagelkerke's
    R² of 0.15 if no signal was found.
    """
    learning_curve: bool = False
    """Whether to add the validated AUC of the delivered model when it is trained on 1, 2, 4 and 6
    eighths of each training set.
    """


class LearningStep(Record):
    rows: int
    auc: StoredEstimate


class Result(Record):
    parameters: int
    strength: str
    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int
    needed: int
    had: int  # patients whose outcome is known
    learning_curve: list[LearningStep]
    rate: float | None = None  # with each patient counting once; format 1 took the rows' rate

    @property
    def enough(self) -> bool:
        return self.had >= self.needed

    @property
    def sentence(self) -> str:
        start = "The cohort meets" if self.enough else "The cohort is too small by"
        return (
            f"{start} Riley's criteria, which ask for {self.needed:,} patients for this many "
            f"predictors; the outcome was known for {self.had:,}."
        )


def analyse(context: Context, options: Options) -> Result:
    sample, own = context.cohort.sample, context.performance[context.delivered].auc
    parameters = max(count_parameters(sample.frame, sample.patients), 1)
    # The criteria count patients, so one with many rows must not set the rate.
    once = sample.weights() / np.bincount(sample.patients)[sample.patients]
    rate = float(np.average(sample.y, weights=once))
    area = options.auc or (min(own.estimate or 0, 0.99) if (own.low or 0) > 0.5 else 0)
    if area > 0.51:
        found = stats.sample_size(parameters, rate, auc=area)
        strength = f"the {'expected' if options.auc else 'validated'} AUC of {area:.2f}"
    else:
        found = stats.sample_size(parameters, rate, nagelkerke=NAGELKERKE)
        strength = f"an assumed Nagelkerke's R² of {NAGELKERKE}"
    return Result(
        parameters=parameters,
        rate=rate,
        strength=strength,
        for_shrinkage=found.for_shrinkage,
        for_optimism=found.for_optimism,
        for_overall_risk=found.for_overall_risk,
        needed=found.n,
        had=count_patients(sample.target.observed, sample.patients),
        learning_curve=_learning_curve(context) if options.learning_curve else [],
    )


def _learning_curve(context: Context) -> list[LearningStep]:
    sample, key, whole = context.cohort.sample, context.delivered, context.resampled.splits
    rng = np.random.default_rng(context.settings.seed)
    eighths = [[own.test for own in sample.folds_within(s.train, PARTS, rng)] for s in whole]
    steps, factor = [], held_out_risks(context.resampled, key).factor
    for taken in TAKEN:
        splits = [
            Split(np.sort(np.concatenate(parts[:taken])), split.test, split.repeat)
            for split, parts in zip(whole, eighths, strict=True)
        ]
        if not all(trainable(sample, split.train) for split in splits):
            continue
        with suppress(TooRare):
            step = f"Learning curve at {taken}/{PARTS}"
            found = context.resample(step, {key: context.models[key]}, splits)
            # Its fits share few training rows, so the whole validation says how far fits differ.
            scored = replace(held_out_risks(found, key), refit=None)
            area = replace(scored.auc, factor=factor).proportion(min(sample.sides()))
            steps.append(LearningStep(rows=len(splits[0].train), auc=area))
    return [*steps, LearningStep(rows=len(whole[0].train), auc=context.performance[key].auc)]


ANALYSIS = Analysis("Sample size", analyse, Options, Result, wanted=lambda context: True)
