"""One stratified split into training and test sets, as the papers report it."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from pydantic import Field

from graftwise import stats
from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.analyses.base import Analysis, Context, Output, Skipped
from graftwise.analyses.common.columns import clusters
from graftwise.splits import Split
from graftwise.stats import influence
from graftwise.stats.performance import Roc, StoredEstimate
from graftwise.validation import curves
from graftwise.validation.engine import Resampled
from graftwise.validation.intervals import HeldOutRisks
from graftwise.validation.summary import held_out_risks

SMALL = 2000  # rows, up to which the threshold is cross-validated and the bootstrap is full


class Options(Record):
    """Every model is built again on part of the patients and judged on the rest, as many papers do.
    It runs only on request, and needs 5 test patients with each outcome.
    """

    test: float = Field(0.2, ge=0.05, le=0.5)
    """The share of patients in the test set, which is stratified by outcome."""
    folds: int | None = Field(None, ge=0, le=20)
    """The number of folds of the training set whose out-of-fold risks set each threshold. With 0, a
    threshold is chosen as in the validation. By default there are 5 for up to 2,000 rows, and none
    above that.
    """


class TestSetFigures(Record):
    label: str
    rows: int  # the test rows that it could score
    auc: StoredEstimate
    threshold: float
    qualified: bool  # whether the threshold meets the policy
    accuracy: StoredEstimate
    recall: StoredEstimate
    f1: StoredEstimate
    fold_auc: float | None  # the mean and SD over folds of the training set
    fold_sd: float | None
    roc: Roc
    net_benefit: list[float]


class Result(Record):
    train_rows: int
    test_rows: int
    test_events: int
    majority: float  # the accuracy of always naming the commoner outcome
    folds: int
    resamples: int
    thresholds: list[float]  # of the decision curves
    treat_all: list[float]
    models: dict[str, TestSetFigures]


def single_split(strata: Floats, patients: Ints, share: float, rng: np.random.Generator) -> Split:
    """Test `share` of the patients, evenly spaced down a list that is sorted by their outcomes."""
    counts = [np.bincount(patients, strata == s) for s in (*np.setdiff1d(strata, 1), 1)]
    listed = np.lexsort((rng.permutation(patients.max() + 1), *counts))
    taken = np.diff(np.floor(np.arange(len(listed) + 1) * share + 0.5)) > 0
    tested = np.isin(patients, listed[taken])
    return Split(np.flatnonzero(~tested), np.flatnonzero(tested))


def analyse(context: Context, options: Options) -> Output[Result]:
    sample, seed = context.cohort.sample, context.settings.seed
    rng = np.random.default_rng([seed, 1])
    split = single_split(sample.fold_strata, sample.patients, options.test, rng)
    train, test = split.train, split.test
    if min(sample.sides(test)) < (fewest := sample.suppress_below):
        raise Skipped(
            f"The test set would have under {fewest} patients with the event, or without it. "
            "Raise test under [analyses.holdout]."
        )
    usual = 5 if len(sample.y) <= SMALL else 0
    folds = usual if options.folds is None else options.folds
    folds = min(folds, min(sample.sides(train))) if folds > 1 else 0
    inner = sample.folds_within(train, folds, rng) if folds else []
    resampled = _resample(context, [split, *(fold._replace(repeat=1) for fold in inner)])
    thresholds = np.array(context.performance[context.delivered].decision.thresholds)
    resamples = 2000 if len(test) <= SMALL else 500
    found = {k: _tested(context, resampled, k, thresholds, resamples) for k in resampled.held_out}
    rate = np.average(sample.y[test], weights=resampled.weight[0, test])
    table = pd.DataFrame(
        {"row": context.cohort.rows.numbers[test]}
        | {f"{key}_risk": held.risk[0, test] for key, held in resampled.held_out.items()}
    ).sort_values("row", ignore_index=True)
    result = Result(
        train_rows=len(train),
        test_rows=len(test),
        test_events=int(sample.y[test].sum()),
        majority=max(rate, 1 - rate),
        folds=folds,
        resamples=resamples,
        thresholds=thresholds.tolist(),
        treat_all=found[context.delivered][1],
        models={key: both[0] for key, both in found.items()},
    )
    return Output(result, {"holdout-risks": table})


def _resample(context: Context, splits: list[Split]) -> Resampled:
    """The split is repeat 0, and the folds of its training set are repeat 1."""
    sample, scores = context.cohort.sample, context.cohort.existing
    resampled = context.resample("Single split", context.models, splits)

    def is_on_both_sides(label: str) -> bool:
        known = np.flatnonzero(scores[label].notna())
        sides = (sample.sides(np.intersect1d(rows, known)) for rows in splits[0][:2])
        return min(map(min, sides)) >= sample.suppress_below

    return resampled.with_scores(scores[list(filter(is_on_both_sides, scores))])


def _tested(
    context: Context, resampled: Resampled, key: str, thresholds: Floats, resamples: int
) -> tuple[TestSetFigures, list[float]]:
    """A model's figures, and the net benefit of treating all the rows that it scored."""
    sample, held, both = resampled.sample, resampled.held_out[key], held_out_risks(resampled, key)
    split, *inner = resampled.splits
    threshold, qualified = float(held.threshold[0, split.test[0]]), bool(held.qualified[0])
    if inner:
        threshold, qualified = context.settings.threshold.choose(
            sample.y, both.risk[1], both.weight[1]
        )
    areas = [
        influence.auc(both.y[s.test], both.risk[1, s.test], both.weight[1, s.test]) for s in inner
    ]
    defined = [area.value for area in areas if not np.isnan(area.value)]

    rows = np.flatnonzero(both.weight[0])
    y, risk, weight = sample.y[rows], both.risk[0, rows], both.weight[0, rows]
    groups = clusters(sample.patients, rows)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The score looks reversed")  # by chance, on so few
        auc = stats.auc(y, risk, sample_weight=weight, groups=groups)
    # Accuracy and F1 depend on the number of events, so the bootstrap lets it vary.
    draw = partial(
        stats.bootstrap, resamples=resamples, seed=context.settings.seed, stratified=False
    )
    measures = {
        name: StoredEstimate.of(
            draw(measure, y, risk >= threshold, sample_weight=weight, groups=groups)
        )
        for name, measure in (("accuracy", _accuracy), ("recall", _recall), ("f1", _f1))
    }
    scored = HeldOutRisks(sample.y, both.risk[:1], both.weight[:1], sample.patients, [split])
    seen = np.flatnonzero(~np.isnan(held.risk[0]))  # the censored too
    followed = []
    if (follow_up := sample.follow_up) and follow_up.time[seen].max() >= follow_up.horizon:
        followed = (
            []
            if sample.target.has_dependent_censoring
            else [(follow_up.subset(seen), held.risk[0, seen])]
        )
    decision = curves.decision(scored, thresholds, followed)
    tested = TestSetFigures(
        label=context.performance[key].label,
        rows=len(seen),
        auc=auc,
        threshold=threshold,
        qualified=qualified,
        fold_auc=float(np.mean(defined)) if defined else None,
        fold_sd=float(np.std(defined, ddof=1)) if len(defined) > 1 else None,
        roc=curves.roc(scored),
        net_benefit=decision.net_benefit,
        **measures,
    )
    return tested, decision.treat_all


def _accuracy(y: Floats, positive: Floats, sample_weight: Floats) -> float:
    return float(sample_weight @ (y == positive) / sample_weight.sum())


def _recall(y: Floats, positive: Floats, sample_weight: Floats) -> float:
    return float(sample_weight @ (y * positive) / (sample_weight @ y))


def _f1(y: Floats, positive: Floats, sample_weight: Floats) -> float:
    return float(2 * sample_weight @ (y * positive) / (sample_weight @ (y + positive)))


ANALYSIS = Analysis(
    "Single split into training and test sets", analyse, Options, Result, case_control=True
)
