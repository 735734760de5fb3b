"""Whether the interaction that a model sees between donors and recipients is borne out.

A model's log-odds for a pair are the sum of the donor's part, the recipient's part, and a
remainder: the interaction. Forests and networks have a remainder even where the truth has none. So
each held-out pair's remainder is set against what an additive model failed to predict of its
outcome. The slope is 1 if the interactions are as large as the model says, and 0 if they are noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from graftwise._types import Floats, Ints
from graftwise.matching.evidence.additive import Additive
from graftwise.matching.evidence.donor_or_recipient import ColumnSides
from graftwise.matching.evidence.refits import outputs
from graftwise.matching.evidence.stored import MOST_TRUST
from graftwise.matching.policies.shortlist import log_odds
from graftwise.modelfile.columns import Column
from graftwise.prepare.variables import encode, learn_variables
from graftwise.splits import Split
from graftwise.stats import Estimate
from graftwise.stats.intervals import UNDEFINED, wald
from graftwise.validation import bootstrap
from graftwise.validation.sample import Sample
from graftwise.validation.workers import Workers

# Each patient tests the folds that learned from another, who in turn tests those that learned from
# them. Where there is nothing to learn the two terms are alike, which doubles the variance.
SHARED_TRAINING = 2.0
NEGLIGIBLE = 1e-4  # in log-odds: what rounding leaves of an additive model's remainder
PARTNERS = 16  # the training donors, and recipients, with whom each held-out pair is crossed
ROWS_AT_ONCE = 1000  # held-out pairs, each of which becomes 33 rows


class LogOdds(NamedTuple):
    """One output's log-odds for some pairs."""

    own: Floats
    donor: Floats  # the mean with this donor and other recipients
    recipient: Floats  # the mean with this recipient and other donors


class ScoreTerms(NamedTuple):
    """The terms of a score test, for each held-out row of one fold."""

    rows: Ints
    score: Floats
    information: Floats
    spread: Floats  # the score's standard deviation if there is no interaction, with its sign


def score_terms(
    rival: Additive, parts: LogOdds, rows: Ints, values: Floats, y: Floats, weight: Floats
) -> ScoreTerms:
    """`rival`, like the model behind `parts`, has not seen these rows."""
    risk = expit(rival.log_odds(values))
    precision = weight * risk * (1 - risk)
    signal, sides = parts.own - parts.donor - parts.recipient, np.column_stack(parts[1:])
    if np.ptp(signal) < NEGLIGIBLE:
        return ScoreTerms(rows, *np.zeros((3, len(rows))))
    left = rival.remainder(signal - signal.mean(), values, sides, precision)
    spread = weight * left * np.sqrt(risk * (1 - risk))
    return ScoreTerms(rows, weight * left * (y - risk), precision * left**2, spread)


def slope(folds: Sequence[ScoreTerms], patients: Ints) -> Estimate:
    """The slope over all folds and repeats. A patient's rows count as one."""
    rows, score, information, spread = map(np.concatenate, zip(*folds, strict=True))
    if not (total := information.sum()) > 0:
        return UNDEFINED
    variance = np.square(np.bincount(patients[rows], spread)).sum() / total**2
    return wald(score.sum() / total, SHARED_TRAINING * variance)


def trust_in(estimate: float | None, low: float | None) -> float:
    """The factor on a model's interactions that a slope bears out; 0 unless it is surely above 0.

    Interactions that were overstated shrink to the slope. Those that were understated, as a heavily
    penalised model's are, grow only as far as its lower limit.
    """
    if not (estimate and low and low > 0):
        return 0.0
    return round(min(estimate, max(low, 1), MOST_TRUST), 3)


@dataclass(frozen=True)
class PairBuilder:
    """A cohort in which any row's donor can be put with any row's recipient."""

    columns: Sequence[Column]  # the predictors
    sides: ColumnSides
    roots: pd.DataFrame  # every column from which they are recomputed, for the sample's rows

    def pairs(self, donors: Ints, recipients: Ints) -> pd.DataFrame:
        def read(root: Column) -> pd.Series:
            rows = donors if self.sides.is_swapped(root) else recipients
            return self.roots[root.name].take(rows).reset_index(drop=True)

        return pd.DataFrame({c.name: self.sides.recomputed(c, read) for c in self.columns})

    def unmixed(self, used: set[str]) -> list[str]:
        """What an additive model of these predictors may use: all but formulas of both sides."""
        chosen = (column for column in self.columns if column.name in used)
        return sorted({own.name for column in chosen for own in column.leaves(self.sides.mixes)})


def interaction_slopes(
    model: Any,
    sample: Sample,
    builder: PairBuilder,
    splits: Sequence[Split],
    seed: int,
    workers: Workers,
) -> list[Estimate]:
    """The held-out slope of the model's interaction; and of its loss network's, if it has one."""
    seeds = np.random.default_rng(seed).integers(2**31, size=len(splits)).tolist()
    work = partial(_test_fold, model, sample, builder)
    tried = workers.map("Testing for interaction", work, list(zip(splits, seeds, strict=True)))
    by_output = zip(*bootstrap.succeeded(tried), strict=True)
    return [slope(folds, sample.patients) for folds in by_output]


def _test_fold(
    model: Any, sample: Sample, builder: PairBuilder, task: tuple[Split, int]
) -> list[ScoreTerms] | None:
    (train, test, _), seed = task
    if (fitted := bootstrap.refit(model, sample, train, seed)) is None:
        return None
    models = outputs(fitted)
    used = {variable.name for own in models for variable in own.inputs_}
    frame, weight = builder.roots[builder.unmixed(used)], sample.weights(train)
    variables = learn_variables(frame.iloc[train], sample.patients[train])
    values, numbers = encode(variables, frame), [not variable.levels for variable in variables]
    rival = Additive.fit(values[train], numbers, sample.y[train], weight[train])
    partners = np.random.default_rng(seed).choice(train, PARTNERS)
    chunks = np.split(test, range(ROWS_AT_ONCE, len(test), ROWS_AT_ONCE))
    odds = np.concatenate([_log_odds(models, builder, rows, partners) for rows in chunks], axis=2)
    held_out = test, values[test], sample.y[test], weight[test]
    return [score_terms(rival, LogOdds(*own), *held_out) for own in odds]


def _log_odds(models: list[Any], builder: PairBuilder, rows: Ints, partners: Ints) -> Floats:
    """Each output's `LogOdds` for these rows: outputs x 3 x rows."""
    theirs, others = np.tile(rows, len(partners)), partners.repeat(len(rows))
    pairs = builder.pairs(np.r_[rows, theirs, others], np.r_[rows, others, theirs])
    found = []
    for model in models:
        odds = log_odds(model.predict_proba(pairs)[:, 1]).reshape(-1, len(rows))
        found.append([odds[0], *odds[1:].reshape(2, len(partners), -1).mean(axis=1)])
    return np.array(found)
