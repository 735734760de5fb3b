"""The added value of markers that few patients have, after Giacobbe et al.

Each fold ranks the routine variables and chooses how many to keep from its training rows alone.
"""

from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import finite
from graftwise._types import Bools, Floats, Ints
from graftwise.analyses import importance
from graftwise.analyses.base import Analysis, Context, Skipped
from graftwise.analyses.common.columns import as_read
from graftwise.errors import InputError
from graftwise.intake.cohort import Cohort
from graftwise.intake.model_options import narrowed
from graftwise.settings.catalogue import label_of
from graftwise.settings.threshold import ThresholdPolicy
from graftwise.splits import Split, repeated_folds, stratified_folds
from graftwise.stats import influence
from graftwise.stats.performance import StoredEstimate
from graftwise.validation.fitting import Fitted, fit_rows
from graftwise.validation.sample import Sample

EACH_SIDE = 20  # patients with the markers, on each side of the outcome
MEASURES = ("true_skill", "ppv", "npv", "auc")


class Options(importance.Options):
    """What markers that only some patients have would add to the routine variables. It runs unasked
    if `[data]` lists `markers`, and needs 20 patients with each outcome who have every marker. A
    value outside a marker's `plausible` range counts as not tested. Here `top` is the most routine
    variables that are added to the markers.
    """


class Pair(Record):
    """One set of variables minus another. Both p-values have Bonferroni's correction."""

    first: int
    second: int
    difference: StoredEstimate
    wilcoxon: float | None
    corrected: float | None


class FoldValues(Record):
    # By fold, for: the markers alone, with all, with the best N, and the best N alone.
    values: list[list[float]]
    friedman: float | None
    pairs: list[Pair]


class Result(Record):
    markers: list[str]
    label: str
    rows: int | None  # None where hidden
    events: int | None
    folds: int
    chosen: float  # the median N
    path: list[float]  # true skill with 0, 1, 2... variables beside the markers
    measures: dict[str, FoldValues]


class _Setup(NamedTuple):
    everyone: Sample  # the routine variables
    marked: Sample  # the same rows, with the markers too
    tested: Bools
    markers: list[str]
    model: Any
    policy: ThresholdPolicy
    top: int
    seed: int


def wanted(context: Context) -> bool:
    return bool(context.settings.data.markers)


def check(cohort: Cohort, options: Options) -> None:
    for name in cohort.rows.settings.data.markers:
        if cohort.table.records[name].type not in ("number", "category"):
            cause = f'The marker "{name}" is not a number or a category.'
            raise InputError(cause, "Set its type.", column=name)
        as_read(cohort, name)  # a wrong plausible range is refused before any fitting


def analyse(context: Context, options: Options) -> Result:
    sample, seed = context.cohort.sample, context.settings.seed
    if not (markers := list(dict.fromkeys(context.settings.data.markers))):
        raise Skipped("The study names no markers. Set markers = [...] under [data].")
    values = pd.DataFrame({name: as_read(context.cohort, name) for name in markers})
    tested = values.notna().all(axis=1).to_numpy()
    fewest = min(sample.sides(tested))
    if fewest < EACH_SIDE:
        raise Skipped(
            f"Among patients with every marker, the rarer outcome has under the {EACH_SIDE} that "
            "are needed. Name fewer markers."
        )
    folds = min(options.folds, fewest // 4)
    strata = sample.fold_strata + ~tested * max(3, sample.fold_strata.max() + 1)
    splits = repeated_folds(strata, sample.patients, folds, options.shuffles, seed)
    marked = replace(sample, frame=sample.frame.join(values))
    model = importance.refitted_model(context, options.model)
    plan = _Setup(
        sample, marked, tested, markers, model, context.settings.threshold, options.top, seed
    )
    work = partial(_fold, plan)
    found = context.workers.map("Added value of markers", work, [*enumerate(splits)])
    sets, paths, chosen = (np.array(part) for part in zip(*found, strict=True))
    compared = {name: _compare(sets[:, :, m], folds) for m, name in enumerate(MEASURES)}
    if compared["true_skill"] is None:
        raise Skipped("Too few folds hold tested patients with and without the event.")
    return Result(
        markers=markers,
        label=label_of(options.model, bool(context.settings.outcome.competing)),
        rows=sample.disclosure.count(tested),
        events=sample.disclosure.events(tested),
        folds=len(splits),
        chosen=np.median(chosen),
        path=np.nanmean(paths, axis=0).round(4).tolist(),
        measures={name: measure for name, measure in compared.items() if measure},
    )


def _fold(plan: _Setup, task: tuple[int, Split]) -> tuple[Floats, Floats, int]:
    """The four sets' measures, the true skill along the path, and N."""
    place, (train, test, _) = task
    rng = np.random.default_rng([plan.seed, place])
    ranked, seed = _ranking(plan, train, rng), int(rng.integers(2**31))
    train, test = train[plan.tested[train]], test[plan.tested[test]]
    y, weight = plan.marked.y, plan.marked.weights(train)

    def judge(columns: list[str]) -> tuple[Floats, float]:
        own = replace(plan.marked, frame=plan.marked.frame[columns])
        fitted = fit_rows(narrowed(plan.model, columns), own, train, plan.policy, seed)
        # These risks are out-of-fold ones for a model that can memorise its rows.
        inner = np.nan_to_num(fitted.model.training_risk_)
        held_out = fitted.model.predict_proba(own.frame.iloc[test])[:, 1]
        return (
            _measures(fitted, y[test], held_out, weight[test]),
            _measures(fitted, y[train], inner, weight[train])[0],
        )

    path = [judge(plan.markers + ranked[:n]) for n in range(min(plan.top, len(ranked)) + 1)]
    best = 1 + int(np.argmax([inner for _, inner in path[1:]]))
    sets = (path[0], judge(plan.markers + ranked), path[best], judge(ranked[:best]))
    return np.array([own for own, _ in sets]), np.array([own[0] for own, _ in path]), best


def _ranking(plan: _Setup, train: Ints, rng: np.random.Generator) -> list[str]:
    """The routine variables, most important first. Each half of `train` judges the other's fit."""
    sample = plan.everyone.subset(train)
    lost = np.zeros(sample.frame.shape[1])
    for half, other, _ in stratified_folds(sample.fold_strata, sample.patients, 2, rng):
        fitted = fit_rows(plan.model, sample, half, plan.policy, int(rng.integers(2**31)))
        lost += importance.skill_lost(fitted, sample, half, other, rng)
    return sample.frame.columns[np.argsort(-lost, kind="stable")].tolist()


def _measures(fitted: Fitted, y: Floats, risk: Floats, weight: Floats) -> Floats:
    if not weight @ y > 0 < weight @ (1 - y):
        return np.full(len(MEASURES), np.nan)
    [table] = stats.threshold_table(y, risk, [fitted.threshold], weight)
    return np.array([table.true_skill, table.ppv, table.npv, influence.auc(y, risk, weight).value])


def _compare(values: Floats, folds: int) -> FoldValues | None:
    """`values` is folds by sets. A fold counts where every set has a value."""
    values = values[~np.isnan(values).any(axis=1)]
    if len(values) < 3:
        return None
    pairs = list(combinations(range(values.shape[1]), 2))
    ranked = [stats.wilcoxon(values[:, a], values[:, b]).p for a, b in pairs]
    tests = [stats.corrected_t_test(values[:, a], values[:, b], 1 / folds) for a, b in pairs]
    adjusted = zip(stats.bonferroni(ranked), stats.bonferroni([t.p for t in tests]), strict=True)
    return FoldValues(
        values=values.T.round(4).tolist(),
        friedman=finite(stats.friedman(values).p),
        pairs=[
            Pair(first=a, second=b, difference=test.effect, wilcoxon=finite(w), corrected=finite(c))
            for (a, b), test, (w, c) in zip(pairs, tests, adjusted, strict=True)
        ],
    )


ANALYSIS = Analysis(
    "Added value of markers", analyse, Options, Result, wanted, check, case_control=True
)
