"""Refits on bootstrap samples of patients: for instability, and for a regression's optimism."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.errors import TooRare
from graftwise.settings.threshold import YOUDEN
from graftwise.stats import influence
from graftwise.validation.fitting import event_risk, fit_rows
from graftwise.validation.sample import Sample
from graftwise.validation.workers import Workers

Found = TypeVar("Found")
MEASURES = {"auc": influence.auc, "slope": influence.slope, "brier": influence.brier}


def draw(sample: Sample, seed: int, number: int) -> Ints:
    """The rows of one bootstrap sample of patients. It has both outcomes."""
    rng, count = np.random.default_rng([seed, number]), sample.patients.max() + 1
    while True:
        times = np.bincount(rng.integers(count, size=count), minlength=count)[sample.patients]
        if all(times @ (sample.strata == s) >= 2 for s in (0, 1)):
            return np.repeat(np.arange(len(times)), times)


def refit(model: Any, sample: Sample, rows: Ints, seed: int) -> Any | None:
    """The model fitted to a bootstrap sample; None if a required variable is too rare in it.

    A patient's copies stay one patient, so no inner fold is tested on its own training rows.
    """
    try:
        return fit_rows(model, sample, rows, YOUDEN, seed).model
    except TooRare:
        return None


def succeeded(refits: Sequence[Found | None]) -> list[Found]:
    """What came of the refits that were possible, provided that most were."""
    found = [own for own in refits if own is not None]
    if 2 * len(found) < len(refits):
        raise TooRare("A required variable was too rare in most bootstrap samples.")
    return found


def optimism(
    model: Any, sample: Sample, draws: Sequence[Ints | int], seed: int, workers: Workers
) -> tuple[Floats, Floats, int]:
    """Harrell's apparent and corrected `MEASURES`, and the refits behind them.

    A draw is its rows, or its number.
    """
    everyone = np.arange(len(sample.y))
    work = partial(_both, model, sample, seed)
    found = succeeded(workers.map("Bootstrap for optimism", work, [everyone, *draws]))
    gaps = np.array([own - original for own, original in found[1:]])
    defined = ~np.isnan(gaps)
    with np.errstate(invalid="ignore"):
        mean = np.where(defined, gaps, 0).sum(axis=0) / defined.sum(axis=0)
    return found[0][0], found[0][0] - mean, len(gaps)


def _both(model: Any, sample: Sample, seed: int, task: Ints | int) -> tuple[Floats, Floats] | None:
    """A refit's measures on its own rows, and on the original ones."""
    rows = draw(sample, seed, task) if isinstance(task, int) else task
    if (fitted := refit(model, sample, rows, seed)) is None:
        return None
    risk = event_risk(fitted, sample.frame)
    own = sample.y[rows], risk[rows], sample.weights(rows)[rows]
    original = sample.y, risk, sample.weights()
    first, second = (np.array([m(*on).value for m in MEASURES.values()]) for on in (own, original))
    return first, second
