"""Re-estimating a model's own terms, each shrunk towards its recalibrated old value.

log-odds = a + b * (the old model's sum) + the terms' own changes

The changes have a normal prior, whose width is the one that makes the data likeliest. So a cohort
that agrees with the old model, or is too small to disagree, gets little more than a new slope.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from graftwise._types import Bools, Floats, Ints
from graftwise.modelfile.card import Card, Item, LogisticMap
from graftwise.modelfile.columns import Column
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.modelfile.parameters.equation import EquationParameters
from graftwise.modelfile.parameters.linear import LinearParameters
from graftwise.modelfile.targets import last_link
from graftwise.prepare.matrix import at_means
from graftwise.stats.newton import LogisticLikelihood, maximise

Refittable = CardParameters | LinearParameters | EquationParameters
WIDTHS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # in log-odds, for a flag or two SDs of a number
WEAK = 10.0  # the prior SD of a and b, which only keeps them finite under separation
MOST_POINTS = 10  # on a line, unless the old card had more


class _Fit(NamedTuple):
    intercept: float
    slope: float
    changes: Floats
    width: float


def refit(
    parent: Refittable,
    columns: Sequence[Column],
    values: Floats,
    unknown: Bools,
    y: Floats,
    weight: Floats,
) -> tuple[Refittable, float]:
    """The new parameters, and the prior's width. They still need their intercept set right.

    A Cox equation's terms come out in log-odds, so it needs a new slope too.
    """
    if isinstance(parent, CardParameters):
        card, fit = _card(parent.card(columns), values, unknown, y, weight)
        return CardParameters.of(card), fit.width
    matrix, old = parent.matrix(columns, values), parent.coefficients
    if isinstance(parent, LinearParameters):  # a gap must not pull on a coefficient
        matrix = at_means(matrix, unknown[:, parent.design(columns).owners], weight)
    fit = _shrunk(matrix @ old, matrix, y, weight)
    changed = {
        "link": last_link(parent),
        "intercept": fit.intercept,
        "coefficients": tuple((fit.slope * np.array(old) + fit.changes).tolist()),
        "recalibration": None,
    }
    return parent.model_copy(update=changed), fit.width


def _shrunk(old: Floats, terms: Floats, y: Floats, weight: Floats) -> _Fit:
    raw = np.column_stack([old, terms])
    centre, is_flag = raw.mean(axis=0), ((raw >= 0) & (raw <= 1)).all(axis=0)
    spread = np.where(is_flag | (np.ptp(raw, axis=0) == 0), 1.0, 2 * raw.std(axis=0))
    design = np.column_stack([np.ones(len(y)), (raw - centre) / spread])
    beta, found = np.zeros(design.shape[1]), []
    for width in WIDTHS:
        precision = np.array([WEAK, WEAK, *[width] * terms.shape[1]]) ** -2.0
        beta, evidence = _posterior(
            LogisticLikelihood(design, y, weight, precision=precision), beta
        )
        found.append((evidence, width, beta))
    _, width, beta = max(found, key=lambda own: own[0])
    slopes = beta[1:] / spread
    return _Fit(float(beta[0] - slopes @ centre), float(slopes[0]), slopes[1:], width)


def _posterior(likelihood: LogisticLikelihood, start: Floats) -> tuple[Floats, float]:
    """The mode, and Laplace's approximation to the log evidence."""
    if (beta := maximise(likelihood, start)) is None:
        raise ArithmeticError("The refit did not converge.")
    log_determinant = np.linalg.slogdet(likelihood.derivatives(beta)[1])[1]
    return beta, likelihood.value(beta) + (np.log(likelihood.precision).sum() - log_determinant) / 2


def _lines(item: Item, values: Floats, unknown: Bools) -> tuple[Ints, Floats]:
    """The card's line for each band and then for a blank; and each row's flags for those lines.

    Levels that share points share a line. A row that cannot be scored has the mean of the flags.
    """
    points = np.array(item.points)
    line = np.unique(points, return_inverse=True)[1] if item.variable.levels else range(len(points))
    lines = np.array([*line, *([] if item.blank is None else [max(line) + 1])], np.int64)
    band = item.variable.band(values, item.cuts).clip(max=len(lines) - 1)
    flags = np.eye(lines.max() + 1)[lines[band]]
    flags[unknown] = 1 / flags.shape[1] if unknown.all() else flags[~unknown].mean(axis=0)
    return lines, flags


def _card(
    parent: Card, values: Floats, unknown: Bools, y: Floats, weight: Floats
) -> tuple[Card, _Fit]:
    items = parent.items
    parts = [_lines(*own) for own in zip(items, values.T, unknown.T, strict=True)]
    old = [np.zeros(flags.shape[1]) for _, flags in parts]
    for item, (lines, _), points in zip(items, parts, old, strict=True):
        points[lines] = item.choices
    every = np.hstack([flags for _, flags in parts])
    # An existing score that the card starts from keeps its even steps.
    free = np.repeat([not item.per_unit for item in items], [len(points) for points in old])
    fit = _shrunk(every @ np.concatenate(old), every * free, y, weight)
    changes = np.split(fit.changes, np.cumsum([len(points) for points in old])[:-1])
    effects = [
        _in_order(item, points, fit.slope * points + change, weight @ flags)
        for item, points, change, (_, flags) in zip(items, old, changes, parts, strict=True)
    ]
    # A point keeps its worth, so that a line that needs no change keeps its points.
    most = max(MOST_POINTS, *(np.ptp(points) for points in old))
    scale = max(fit.slope, max(np.ptp(effect) for effect in effects) / most, 1e-6)
    new, intercept = [], fit.intercept
    for item, before, effect, (lines, flags) in zip(items, old, effects, parts, strict=True):
        steps = before if item.per_unit else (effect - effect.min()) / scale
        points = np.rint(steps).astype(np.int64)
        intercept += effect.min() - scale * points.min()
        by_band = tuple(points[lines[: len(item.points)]].tolist())
        blank = None if item.blank is None else int(points[-1])
        new.append(replace(item, points=by_band, blank=blank, typical=flags.mean(axis=0) @ points))
    return Card(tuple(new), parent.terms, LogisticMap(intercept, scale)), fit


def _in_order(item: Item, old: Floats, effect: Floats, sizes: Floats) -> Floats:
    """Points that only rose, or only fell, over ordered bands still do."""
    steps, bands = np.diff(item.points), len(old) - (item.blank is not None)
    if not item.variable.ordered or not steps.any() or steps.min() < 0 < steps.max():
        return effect
    order = np.argsort(old[:bands], kind="stable")
    if not item.variable.levels:
        order = np.arange(bands)[:: 1 if steps.max() > 0 else -1]
    effect[order] = isotonic_regression(effect[order], weights=sizes[order] + 1e-3).x
    return effect
