"""From encoded training rows to a card of any size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from graftwise._types import Floats, Ints
from graftwise.clinical.expectations import Expectation
from graftwise.modelfile.card import Card, LogisticMap, Points
from graftwise.models.base import Training
from graftwise.models.calibration import intercept_for
from graftwise.models.cards import item_of, training_totals
from graftwise.models.newton import fit_line
from graftwise.models.point_score.additive import AdditiveFit, fit_additive
from graftwise.models.point_score.exact.few_rules import few_rules
from graftwise.models.point_score.points import whole_points
from graftwise.models.point_score.rules import Offered, choose_rules, most_bands, offered
from graftwise.models.point_score.selection import (
    Selection,
    curves_of,
    points_of,
    select,
    twins,
    unmeasurable,
)
from graftwise.models.point_score.subsets import Subset
from graftwise.models.point_score.teacher import Lesson, teach
from graftwise.models.point_score.trends import applicable, learn_trends, sickness
from graftwise.prepare.bins import Binned, learn_bins

MOST_VARIABLES = 150  # a wider table is screened first, as the teacher's cost is cubic in its bins
DECISIVE = 6.0  # log Bayes factor at which a few exact rules are taken for the whole truth
# A rule must earn this much, and this share of the whole in a cohort of this size.
LEAST_GAIN, LEAST_SHARE, USUAL_ROWS = 0.005, 0.004, 250
# The teacher spreads a few strong effects too thin, so its slope is timid. The outcomes' is bold.
SEEN_SHARE = 0.12


@dataclass(frozen=True)
class CardOptions:
    """A `PointScore`'s options, once they are checked."""

    max_terms: int
    max_points: int
    max_variables: int
    directions: Mapping[str, int]
    cut_points: Mapping[str, Sequence[float]]
    expectations: Mapping[str, Expectation]
    fineness: float = 1.0  # above 1, smaller gains are worth a variable or a band

    def expected(self, binned: Binned) -> list[Expectation]:
        variables = (bins.variable for bins in binned.bins)
        return [applicable(v, self.expectations.get(v.name, Expectation())) for v in variables]


@dataclass(frozen=True)
class Draft:
    """What the cards of every size share: the teacher's lesson, and each size's variables."""

    data: Training
    options: CardOptions
    rows: Binned  # the lesson's
    counts: Floats  # variables x bins: the real patients in each
    lesson: Lesson
    selection: Selection

    def points(self, size: int) -> tuple[Points, Ints]:
        """The best points on at most `size` variables, and each rule's own."""
        chosen, options = self.selection.sets[size], self.options
        if not len(chosen.terms):
            return Points((), 0), np.zeros(0, np.int64)
        rows = self.rows.subset(chosen.terms)
        rules, weight, pull = self._offers(chosen, rows)
        share = LEAST_SHARE * (USUAL_ROWS / len(self.data.y)) ** 0.5 / options.fineness
        price = LEAST_GAIN + share * chosen.earned
        required = np.array([bins.variable.name in self.data.required for bins in rows.bins])
        bands = most_bands(chosen.beta, self.data.patients.max() + 1)
        terms, variable, best = choose_rules(
            rows, rules, weight, pull, required, bands, options.max_terms, price, options.fineness
        )
        points = np.zeros(len(variable), np.int64)
        if len(best.terms):
            gram = terms.gram[np.ix_(best.terms, best.terms)]
            least = np.isin(best.terms, terms.forced).astype(np.int64)
            points[best.terms] = whole_points(
                gram, terms.cross[best.terms], least, options.max_points, price
            )
        return self._gathered(rows, rules, variable, points), points

    def _offers(self, chosen: Subset, rows: Binned) -> tuple[list[Offered], Floats, Floats]:
        """The rules on these variables, and the least-squares problem near their smooth fit."""
        lesson, curves = self.lesson, [self.selection.curves[v] for v in chosen.terms]
        smooth = chosen.beta @ points_of(rows, curves)
        shift = np.average(lesson.log_odds - smooth, weights=lesson.linearised(lesson.log_odds)[0])
        weight, pull = lesson.linearised(smooth + shift)
        left, masses = rows.totals(pull - weight * smooth), rows.totals(weight)
        expected, rules = self.options.expected(rows), []
        for v, (bins, curve) in enumerate(zip(rows.bins, curves, strict=True)):
            risk = chosen.beta[v] * curve.points + left[v] / (masses[v] + 1e-9)
            usual = self.options.cut_points.get(bins.variable.name) or expected[v].limits
            rules.append(offered(bins, curve.signs, risk, self.counts[chosen.terms[v]], usual))
        return rules, weight, pull

    def _gathered(self, rows: Binned, rules: list[Offered], variable: Ints, points: Ints) -> Points:
        """Each variable's rules add up to its bands."""
        items = []
        for v, (bins, own) in enumerate(zip(rows.bins, rules, strict=True)):
            by_bin = points[variable == v] @ own.members
            if np.ptp(by_bin):
                items.append(item_of(bins, by_bin - by_bin.min(), self.data))
        items.sort(key=lambda item: (-item.most, item.variable.name))
        return Points(tuple(items), int(np.count_nonzero(points)))

    def card(self, size: int) -> Card:
        """Those points, with the risk for each total."""
        (scoring, points), data = self.points(size), self.data
        if not scoring.items:
            return empty_card(data)
        total, weight = training_totals(scoring, data), data.weight
        # The slight penalty keeps risks off 0 and 1 when the card separates the outcomes.
        ridge = 0.05 * float(points @ points)
        taught, seen = (
            max(fit_line(total, weight, hits.sum(), float(hits @ total), ridge)[1], 1e-9)
            for hits in (weight * self.lesson.real_target, weight * data.y)
        )
        scale = taught * (seen / taught) ** SEEN_SHARE
        return scoring.with_risks(LogisticMap(intercept_for(scale * total, data.y, weight), scale))


def empty_card(data: Training) -> Card:
    return Card((), 0, LogisticMap(float(logit(data.prevalence)), 0.0))


def draft_card(data: Training, options: CardOptions, rng: np.random.Generator) -> Draft:
    """`data` has at least one variable."""
    y, weight = data.y, data.weight
    binned = _binned(data, options, rng)
    additive = _additive(binned, data, options)
    used, evidence = few_rules(binned, _counts(binned, data), y, weight, data.required, rng)
    if used and evidence > additive.evidence + DECISIVE:
        binned = binned.coarser(used)
        additive = _additive(binned, data, options)
    lesson = teach(binned, additive, y, weight, data.patients, rng)
    rows, expected = binned.with_rows(lesson.codes), options.expected(binned)
    trends = learn_trends(binned, y, weight, options.directions, expected)
    curves = curves_of(rows, lesson, trends, additive.effects)
    barred = twins(binned, curves, [own.family for own in expected])
    required = np.flatnonzero([bins.variable.name in data.required for bins in binned.bins])
    tolerance = unmeasurable(float(weight @ y), float(weight @ (1 - y))) / options.fineness
    selection = select(rows, lesson, curves, barred, required, options.max_variables, tolerance)
    return Draft(data, options, rows, _counts(binned, data), lesson, selection)


def first_guess(data: Training, options: CardOptions) -> Floats:
    """Each row's log-odds by the additive model alone."""
    binned = _binned(data, options, np.random.default_rng(0))
    return _additive(binned, data, options).log_odds(binned.codes)


def _binned(data: Training, options: CardOptions, rng: np.random.Generator) -> Binned:
    limits = {name: own.limits for name, own in options.expectations.items()}
    y, weight = data.y, data.weight
    binned = learn_bins(data.variables, data.values, y, weight, options.cut_points, limits)
    if len(binned.bins) > MOST_VARIABLES:
        return binned.subset(_strongest(binned.completed(y > 0.5, rng), data))
    return binned


def _counts(binned: Binned, data: Training) -> Floats:
    """The patients in each bin; one with several rows is shared among them."""
    return binned.table(1 / np.bincount(data.patients)[data.patients])


def _additive(binned: Binned, data: Training, options: CardOptions) -> AdditiveFit:
    first, run = binned.distinct(data.y, data.patients)
    rows, weight = (
        binned.with_rows(binned.codes[first]),
        np.bincount(run, data.weight).astype(float),
    )
    return fit_additive(rows, data.y[first], weight, sickness(rows, weight, options.expected(rows)))


def _strongest(binned: Binned, data: Training) -> Ints:
    """The `MOST_VARIABLES` whose best single rules are strongest."""
    residual = binned.totals(data.weight * (data.y - data.prevalence))
    strength = []
    for bins, mass, excess in zip(binned.bins, binned.totals(data.weight), residual, strict=True):
        mass, excess = np.append(mass, mass.cumsum()), np.append(excess, excess.cumsum())
        best = (excess**2 / (mass * (1 - mass / mass[-1]) + 1)).max()
        strength.append(np.inf if bins.variable.name in data.required else best)
    return np.sort(np.argsort(strength, kind="stable")[-MOST_VARIABLES:])
