"""From encoded training rows to a card."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import logit

from graftwise._types import Codes, Floats, Ints
from graftwise.modelfile.card import Card, LogisticMap, Points
from graftwise.models.base import Training
from graftwise.models.cards import item_of, training_totals
from graftwise.models.newton import fit_line
from graftwise.models.point_score.additive import INTERCEPT_VARIANCE, AdditiveFit, fit_additive
from graftwise.models.point_score.candidates import CardLimits, members, patients_in_bins, pose
from graftwise.models.point_score.patterns import Problem, charge
from graftwise.models.point_score.points import undiluted, whole_points
from graftwise.models.point_score.search import BEAM, Found, search
from graftwise.models.point_score.teacher import Lesson, teach
from graftwise.prepare.bins import Binned, learn_bins

MOST_VARIABLES = 150  # a wider table is screened first, as the teacher's cost is cubic in its bins
RIDGE = 0.7  # shares the points among correlated variables
DECISIVE = 4.0  # log Bayes factor at which a few exact rules replace the teacher
LEAST_GAIN, LEAST_SHARE = 0.025, 0.005  # a rule must earn this much, and this share of what can be
LACKING_SHARE = 0.25  # of what a card earns, charged if no patient has all its variables


def fit_card(
    data: Training,
    max_terms: int,
    max_points: int,
    limits: CardLimits,
    cut_points: Mapping[str, Sequence[float]],
    rng: np.random.Generator,
) -> Card:
    y, weight = data.y, data.weight
    if not data.variables:
        return Card((), 0, LogisticMap(float(logit(data.prevalence)), 0.0))
    binned = learn_bins(data.variables, data.values, y, weight, cut_points)
    if len(binned.bins) > MOST_VARIABLES:
        binned = binned.subset(_strongest(binned.completed(y, rng), data, limits))
    counts = patients_in_bins(binned, data.patients)
    additive = fit_additive(binned, y, weight)

    def posed(codes: Codes, weight: Floats, target: Floats) -> Problem:
        rows = Binned(binned.bins, codes).completed(target > 0.5, rng)
        return pose(binned, counts, rows.codes, weight, target, limits, RIDGE)

    lesson, price = Lesson(binned.codes, weight, y, y, 0.0), 0.0  # the outcomes themselves
    problem, found, evidence = _few_rules(posed(binned.codes, weight, y), max_terms, data)
    if evidence < additive.evidence + DECISIVE:
        lesson = teach(binned, additive, y, weight, data.patients, rng)
        price = _visible(binned, additive, weight) * max(LEAST_GAIN, LEAST_SHARE * lesson.explained)
        problem = posed(lesson.codes, lesson.weight, lesson.target)
        problem, found = _charged(problem, max_terms, price, BEAM, len(y))
    if charge(problem, found.rules):
        problem, found = undiluted(
            problem, found, Binned(binned.bins, lesson.codes).gaps, lesson.target
        )
    points = whole_points(problem, found, max_points, price)
    return _card(
        binned, problem, found.rules[points != 0], points[points != 0], lesson.real_target, data
    )


def _strongest(binned: Binned, data: Training, limits: CardLimits) -> Ints:
    """The `MOST_VARIABLES` whose best single rules are strongest."""
    residual = binned.totals(data.weight * (data.y - data.prevalence))
    strength = []
    for bins, mass, excess in zip(binned.bins, binned.totals(data.weight), residual, strict=True):
        mass, excess = np.append(mass, mass.cumsum()), np.append(excess, excess.cumsum())
        best = (excess**2 / (mass * (1 - mass / mass[-1]) + 1)).max()
        strength.append(np.inf if bins.variable.name in limits.required else best)
    return np.sort(np.argsort(strength, kind="stable")[-MOST_VARIABLES:])


def _visible(binned: Binned, additive: AdditiveFit, weight: Floats) -> float:
    """The share of what can be earned that the search sees, as stand-ins dilute every rule.

    Prices fall with it, or a table whose telling columns are all sparse would get an empty card.
    """
    effects = np.split(additive.effects, binned.starts[1:-1])
    strength = [mass @ own**2 for mass, own in zip(binned.totals(weight), effects, strict=True)]
    return 1 - float(np.average(binned.gaps.mean(axis=0), weights=np.add(strength, 1e-12)))


def _charged(
    problem: Problem, max_terms: int, price: float, beam: int, rows: int
) -> tuple[Problem, Found]:
    """The best rules, once each of the `rows` that lacks one of their variables is charged for.

    The charge is a share of what the best rules earn when it is free. A fixed one would outweigh a
    timid teacher's gains, and keep even the strongest predictor off the card for a few blanks.
    """
    free = search(problem, max_terms, price, beam)
    if not charge(problem._replace(lacking_cost=1.0), free.rules):
        return problem, free
    earned = search(problem, 0).loss - free.loss
    problem = problem._replace(lacking_cost=LACKING_SHARE * earned / rows)
    return problem, search(problem, max_terms, price, beam)


def _few_rules(problem: Problem, max_terms: int, data: Training) -> tuple[Problem, Found, float]:
    """The rules that the outcomes alone justify, and the evidence that they are the whole truth.

    Each rule pays for having been picked from so many, and for its coefficient.
    """
    information = data.weight.sum() * data.prevalence * (1 - data.prevalence)
    choices = max(len(problem.rule_mask), 3)
    price = math.log(choices) - 1 + 0.5 * math.log1p(0.2 * information / problem.ridge)
    problem, found = _charged(problem, max_terms, price, 3, len(data.y))
    intercept = 0.5 * math.log1p(INTERCEPT_VARIANCE * information)
    loss = found.loss - charge(problem, found.rules)
    return problem, found, -loss - price * len(found.rules) - intercept


def _card(
    binned: Binned, problem: Problem, rules: Ints, points: Ints, target: Floats, data: Training
) -> Card:
    """Gather each variable's rules into bands, and fit the risk for each total."""
    items = []
    for v in np.unique(problem.rule_variable[rules]):
        own, bins = problem.rule_variable[rules] == v, binned.bins[v]
        by_bin = points[own] @ members(problem.rule_mask[rules[own]], bins.size - bins.gaps)
        by_bin -= by_bin.min()
        if by_bin.any():
            items.append(item_of(bins, by_bin, data))
    items.sort(key=lambda item: (-item.most, item.variable.name))
    scoring = Points(tuple(items), len(rules))
    total = training_totals(scoring, data)
    weighted = data.weight * target
    # The slight penalty keeps risks off 0 and 1 when the card separates the outcomes.
    ridge = 0.05 * float(points @ points) + 1e-9
    intercept, scale, _ = fit_line(
        total, data.weight, weighted.sum(), float(weighted @ total), ridge
    )
    return scoring.with_risks(LogisticMap(intercept, scale))
