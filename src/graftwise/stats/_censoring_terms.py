"""What censoring depends on: a Cox model for being censored, with only the terms that earn a place.

A term is a shape of one column (a line, a step, a bend, or one level) that acts in a run of periods
of the follow-up. So the sickest can be transplanted early while the study's end comes to all alike.
The model starts empty, which is Kaplan-Meier. In each round every column offers its best term by a
score test. A term enters if it passes a bar that allows for the number tried, is shrunk by its own
evidence, and leaves again if later terms make it idle. Nothing is cross-validated.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtri, ndtr, ndtri

from graftwise._types import Bools, Floats, Ints
from graftwise.stats._censoring_fit import FEWEST_LOST, Fit, Periods

CHANCE = 0.035, 0.015  # that an idle column enters: as a plain term, and as any other
TO_REFINE, TO_STAY = 11.0, 4.0  # chi-squares: for a further term of a column, and for any to stay
ROUNDS, OFFERS, MOST_TERMS = 10, 10, 40


@dataclass(frozen=True, eq=False)
class Bins:
    """A column's bins, which are even in normal scores, or are its levels from the commonest.

    A blank is typical. No value lies beyond the end bins, so no outlier can have a wild weight.
    """

    edges: Floats  # of a number; or the codes of a category's commonest levels
    is_category: bool

    @classmethod
    def of(cls, values: Floats, is_category: bool, shares: Floats) -> "Bins":
        known = np.sort(values[np.isfinite(values)])
        if is_category:
            codes, counts = np.unique(known, return_counts=True)
            return cls(codes[np.argsort(-counts, kind="stable")[: len(shares)]], True)
        return cls(known[(shares * len(known)).astype(int)] if len(known) else 0 * shares, False)

    def place(self, values: Floats) -> Ints:
        if self.is_category:
            found = np.where(np.isnan(values), 0, len(self.edges))
            for place, code in enumerate(self.edges):
                found[values == code] = place
            return found
        values = np.where(np.isfinite(values), values, self.edges[len(self.edges) // 2])
        return (self.edges.searchsorted(values) + self.edges.searchsorted(values, "right")) // 2


class Term(NamedTuple):
    column: int
    bins: Bins
    shape: Floats  # its value in each bin
    acts: Floats  # 1 in each period in which it acts
    bar: float  # the chi-square that it must pass
    precision: float = 0.0  # of its prior about 0


@dataclass(frozen=True, eq=False)
class Dependence:
    """The terms that were found, their coefficients, and the time at which each period ends."""

    terms: Sequence[Term]
    beta: Floats
    ends: Floats

    @property
    def columns(self) -> list[int]:
        """Those that censoring depends on, in the order in which they were found."""
        return list(dict.fromkeys(term.column for term in self.terms))

    def log_hazards(self, values: Floats) -> Floats:
        """Periods x rows: the log of each row's relative hazard of being censored."""
        found = np.zeros((len(self.ends), len(values)))
        for term, beta in zip(self.terms, self.beta, strict=True):
            found[term.acts > 0] += beta * term.shape[term.bins.place(values[:, term.column])]
        return found


def find_dependence(
    time: Floats,
    status: np.ndarray,
    values: Floats,
    categories: Bools,
    repeats: float = 1.0,
    shrink: bool = True,
) -> Dependence:
    """`categories` marks the columns that hold codes. `repeats` rows count as one patient.

    Without `shrink` it is the ordinary Cox model, with a line for each number.
    """
    periods = Periods.of(time, status, repeats)
    if periods.lost < FEWEST_LOST or not values.shape[1]:
        return Dependence((), np.zeros(0), periods.ends)
    search = _Search(periods, values, categories)
    model = search.run() if shrink else search.fitted(search.lines(), search.empty)
    # Rounded, since the last digits of a product of matrices depend on the number of threads.
    return Dependence(model.terms, model.beta.round(6), periods.ends)


class _Model(NamedTuple):
    terms: list[Term]
    beta: Floats
    fit: Fit


class _Search:
    def __init__(self, periods: Periods, values: Floats, categories: Bools) -> None:
        self.periods, self.categories, (rows, columns) = periods, categories, values.shape
        self.size = int(np.clip(periods.lost // 4, 16, 64))
        reach = min(float(-ndtri(min(5 / rows, 0.25))), 2.6)
        self.scores = np.linspace(-reach, reach, self.size)
        shares = ndtr((self.scores[1:] + self.scores[:-1]) / 2)
        self.bins, self.place = [], np.empty((rows, columns), np.int32)
        for j, is_category in enumerate(categories):
            own = values[periods.order, j]
            self.bins.append(Bins.of(own, is_category, shares))
            self.place[:, j] = self.bins[j].place(own)
        cells = (self.place + self.size * np.arange(columns, dtype=np.int32)).ravel()
        ones = np.ones(len(cells)), cells, np.arange(0, len(cells) + 1, columns)
        self._in_bin = csr_array(ones, (rows, columns * self.size)).T
        self.observed = self._table(periods.observed)
        count = len(periods.ends)
        runs = [(first, last) for first in range(count) for last in range(count, first, -1)]
        self.runs = np.array([[1.0 * (a <= k < b) for k in range(count)] for a, b in runs])
        self.empty = _Model([], np.zeros(0), self._likelihood([]))

    def _table(self, amounts: Floats) -> Floats:
        """Columns x bins x periods, from rows x periods."""
        return (self._in_bin @ amounts).reshape(len(self.bins), self.size, -1)

    @cached_property
    def shapes(self) -> Floats:
        """Columns x shapes x bins. A number's first two are lines, in its score and its value."""
        rank, bends = ndtr(self.scores), np.array([[0.2], [0.4], [0.6], [0.8]])
        steps = np.triu(np.ones((self.size, self.size)))[1:]
        bent = 4 * np.vstack([rank - bends, bends - rank]).clip(0)
        found = np.tile(np.vstack([self.scores, self.scores, steps, bent]), (len(self.bins), 1, 1))
        found[self.categories] = np.eye(*found.shape[1:])
        if len(numbers := np.flatnonzero(~self.categories)):
            edges = np.pad([self.bins[j].edges for j in numbers], ((0, 0), (1, 1)), "edge")
            value = edges[:, 1:] + edges[:, :-1] - 2 * edges[:, [self.size // 2]]
            span = np.ptp(value, axis=1, keepdims=True)
            found[numbers, 1] = 4 * value / np.where(span, span, 1)
        return found

    @cached_property
    def bars(self) -> Floats:
        """Columns x shapes x runs: the chi-square by which each would bring its column in."""
        plain = np.where(self.categories, [max(len(own.edges) - 1, 1) for own in self.bins], 1)
        # Neighbouring steps and runs are nearly one test, and count as a quarter of one each.
        others = np.where(self.categories, plain, self.shapes.shape[1] / 4).sum() * len(self.runs)
        found = np.full((*self.shapes.shape[:2], len(self.runs)), chdtri(1, CHANCE[1] / others))
        found[:, :2, 0] = found[self.categories, :, 0] = chdtri(1, CHANCE[0] / plain.sum())
        return found

    def lines(self) -> list[Term]:
        numbers = np.flatnonzero(~self.categories).tolist()
        return [Term(j, self.bins[j], self.shapes[j, 1], self.runs[0], 0.0) for j in numbers]

    def run(self) -> _Model:
        model, tried = self.empty, set[bytes]()
        for _ in range(ROUNDS):
            admitted = self._admitted(model, self._offers(model))
            names = {b"%d" % t.column + t.shape.tobytes() + t.acts.tobytes() for t in admitted}
            if names <= tried:
                break
            tried |= names
            model = self._pruned(self.fitted([*model.terms, *admitted], model))
        return model

    def _likelihood(self, terms: Sequence[Term]) -> Fit:
        x = np.empty((len(self.place), len(terms)))
        for t, term in enumerate(terms):
            x[:, t] = term.shape[self.place[:, term.column]]
        acts = np.reshape([term.acts for term in terms], (len(terms), len(self.periods.ends)))
        return Fit(self.periods, x, acts.T, np.array([term.precision for term in terms]))

    def fitted(self, terms: list[Term], last: _Model) -> _Model:
        """Starting from the `last` model, which stays if the fit fails."""
        if not terms:
            return self.empty
        known = {id(term): beta for term, beta in zip(last.terms, last.beta, strict=True)}
        fit = self._likelihood(terms)
        beta = fit.peak(np.array([known.get(id(term), 0.0) for term in terms]))
        return last if beta is None else _Model(terms, beta, fit)

    def _offers(self, model: _Model) -> list[Term]:
        """The best term of each promising column, given that column's own terms."""
        expected = self._table(model.fit.expected(model.beta))
        mass = _cautious(expected, self.observed)
        total, shapes = mass.sum(axis=1, keepdims=True).clip(1e-12), self.shapes
        score, sums = shapes @ (self.observed - expected) @ self.runs.T, shapes @ mass
        variance = (shapes**2 @ mass - sums**2 / total) @ self.runs.T
        least, bars = 1e-6 * variance.clip(1), self.bars.copy()
        for j in {term.column for term in model.terms}:
            own = [term for term in model.terms if term.column == j]
            x, acts = np.array([t.shape for t in own]), np.array([t.acts for t in own])
            centred = (x[:, :, None] - (x @ mass[j] / total[j])[:, None]) * acts[:, None] * mass[j]
            among = np.einsum("tbk,ub,uk->tu", centred, x, acts)
            among += np.diag([term.precision for term in own])
            cross = shapes[j] @ centred @ self.runs.T
            variance[j] -= np.einsum("tsr,tu,usr->sr", cross, np.linalg.inv(among), cross)
            bars[j] = TO_REFINE
        evidence = np.where(variance > least, score**2 / np.maximum(variance, least), 0)
        # Beside correlated columns that are in already, a term's evidence may prove to be greater.
        margin = evidence / self.periods.repeats - bars / (3 if model.terms else 1)
        margin = margin.round(6).reshape(len(margin), -1)
        offers = []
        for j in np.argsort(-margin.max(axis=1), kind="stable")[:OFFERS].tolist():
            if margin[j].max() > 0:
                s, r = divmod(int(margin[j].argmax()), len(self.runs))
                offers.append(
                    Term(j, self.bins[j], shapes[j, s].copy(), self.runs[r], bars[j, s, r])
                )
        return offers

    def _admitted(self, model: _Model, offers: list[Term]) -> list[Term]:
        """The best offer, then the best given that one, and so on while they pass their bars."""
        if not offers:
            return []
        terms, admitted, first = [*model.terms, *offers], list[Term](), 0.0
        fit, beta = self._likelihood(terms), np.append(model.beta, np.zeros(len(offers)))
        score = fit.derivatives(beta)[0]
        information = fit.information(_cautious(fit.expected(beta), self.periods.observed))
        least, bars = 1e-6 * information.diagonal().clip(1), np.array([t.bar for t in terms])
        for turn in range(min(len(terms), MOST_TERMS)):
            t = turn
            if turn >= len(model.terms):
                variance = information.diagonal()
                evidence = np.where(variance > least, score**2 / np.maximum(variance, least), 0)
                t = int((evidence - bars).round(6).argmax())
                # What is faint beside the first may be only its curvature, and can wait a round.
                if evidence[t] < max(bars[t], (first := first or evidence[t]) / 10):
                    break
                # The prior that makes such an estimate likeliest shrinks it by 1 / chi-square.
                admitted.append(terms[t]._replace(precision=variance[t] / (evidence[t] - 1)))
            along = information[t] / information[t, t]
            score, bars[t] = score - along * score[t], math.inf
            information = information - np.outer(along, information[t])
        return admitted

    def _pruned(self, model: _Model) -> _Model:
        """Without the terms, and the whole columns, that the others have made idle."""
        while len(model.terms) > 1:
            covariance = np.linalg.inv(model.fit.derivatives(model.beta)[1])
            columns = np.array([term.column for term in model.terms])
            parts = [(np.array([t]), TO_STAY) for t in range(len(columns))]
            parts += [
                (np.flatnonzero(columns == j), self.bars[j, 0, 0]) for j in np.unique(columns)
            ]
            margins = [
                model.beta[at] @ np.linalg.solve(covariance[np.ix_(at, at)], model.beta[at]) - bar
                for at, bar in parts
            ]
            at, bar = parts[int(np.argmin(np.round(margins, 6)))]
            if min(margins) >= 0:
                break
            # Wald's test fails where nobody in a group is censored, so the likelihood decides.
            rest = self.fitted([term for t, term in enumerate(model.terms) if t not in at], model)
            if rest is model or 2 * (_height(model) - _height(rest)) >= bar:
                break
            model = rest
        return model


def _height(model: _Model) -> float:
    return replace(model.fit, precision=0 * model.beta).value(model.beta)


def _cautious(expected: Floats, observed: Floats) -> Floats:
    """Counts for a score test's variance, which keep it valid where few are expected."""
    return (2 * expected + observed) / 3
