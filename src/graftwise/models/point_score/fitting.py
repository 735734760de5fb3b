"""From encoded training rows to a card."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit, logit

from graftwise._types import Codes, Floats, Ints
from graftwise.models.base import Training
from graftwise.models.card import Card, Item
from graftwise.models.newton import fit_line, newton
from graftwise.models.point_score.additive import INTERCEPT_VARIANCE, fit_additive
from graftwise.models.point_score.candidates import Limits, members, patients_in_bins, pose
from graftwise.models.point_score.patterns import Problem, charge
from graftwise.models.point_score.points import whole_points
from graftwise.models.point_score.search import Found, search
from graftwise.models.point_score.teacher import explained, moved, teach
from graftwise.prepare.bins import Binned, learn_bins

MOST_VARIABLES = 150  # a wider table is screened first, as the teacher's cost is cubic in its bins
RIDGE = 0.7  # shares the points among correlated variables
DECISIVE = 4.0  # log Bayes factor at which a few exact rules replace the teacher
LEAST_GAIN, LEAST_SHARE = 0.025, 0.005  # a rule must earn this much, and this share of what can be
# What a card is charged if no patient has all its variables: this much, and this share of the same.
LACKING_COST, LACKING_SHARE = 2.0, 0.1


def fit_card(
    data: Training,
    max_terms: int,
    max_points: int,
    limits: Limits,
    cut_points: Mapping[str, Sequence[float]],
    rng: np.random.Generator,
) -> Card:
    y, weight = data.y, data.weight
    if not data.variables:
        return Card((), float(logit(data.prevalence)), 0.0, 0)
    binned = learn_bins(data.variables, data.values, y, weight, cut_points)
    complete = binned.completed(y, rng)
    if len(binned.bins) > MOST_VARIABLES:
        kept = _strongest(complete, data, limits)
        binned, complete = binned.subset(kept), complete.subset(kept)
    counts = patients_in_bins(binned, data.patients)
    additive = fit_additive(binned, y, weight)

    def posed(codes: Codes, weight: Floats, target: Floats, at_stake: float) -> Problem:
        cost = LACKING_COST + LACKING_SHARE * at_stake
        return pose(binned, counts, codes, weight, target, limits, RIDGE, cost)

    at_stake = explained(expit(additive.log_odds(binned.codes)), weight)
    problem, target, price = posed(complete.codes, weight, y, at_stake), y, 0.0
    found, evidence = _few_rules(problem, max_terms, data)
    if evidence < additive.evidence + DECISIVE:
        lesson = teach(binned, complete, additive, y, weight, data.patients, rng)
        problem = posed(lesson.codes, lesson.weight, lesson.target, lesson.explained)
        target = lesson.real_target
        price = max(LEAST_GAIN, LEAST_SHARE * lesson.explained)
        found = search(problem, max_terms, price)
    elif charge(problem, found.rules):
        found, outcomes = _undiluted(binned, problem, found, y)
        problem = posed(complete.codes, weight, outcomes, at_stake)
    points = whole_points(problem, found, max_points, price)
    return _card(binned, problem, found.rules[points != 0], points[points != 0], target, data)


def _strongest(binned: Binned, data: Training, limits: Limits) -> Ints:
    """The `MOST_VARIABLES` whose best single rules are strongest."""
    residual = binned.totals(data.weight * (data.y - data.prevalence))
    strength = []
    for bins, mass, excess in zip(binned.bins, binned.totals(data.weight), residual, strict=True):
        mass, excess = np.append(mass, mass.cumsum()), np.append(excess, excess.cumsum())
        best = (excess**2 / (mass * (1 - mass / mass[-1]) + 1)).max()
        strength.append(np.inf if bins.variable.name in limits.required else best)
    return np.sort(np.argsort(strength, kind="stable")[-MOST_VARIABLES:])


def _few_rules(problem: Problem, max_terms: int, data: Training) -> tuple[Found, float]:
    """The rules that the outcomes alone justify, and the evidence that they are the whole truth.

    Each rule pays for having been picked from so many, and for its coefficient.
    """
    information = data.weight.sum() * data.prevalence * (1 - data.prevalence)
    choices = max(len(problem.rule_mask), 3)
    price = math.log(choices) - 1 + 0.5 * math.log1p(0.2 * information / problem.ridge)
    found = search(problem, max_terms, price, beam=3)
    intercept = 0.5 * math.log1p(INTERCEPT_VARIANCE * information)
    loss = found.loss - charge(problem, found.rules)
    return found, -loss - price * len(found.rules) - intercept


def _undiluted(binned: Binned, problem: Problem, found: Found, y: Floats) -> tuple[Found, Floats]:
    """The rules refitted with each blank as typical; and outcomes to suit the stand-ins.

    Stand-ins have no bearing on the real outcomes, so they weaken a rule in proportion to their
    number, and would leave it too few points for the patients who have the value.
    """
    variables, weight = problem.rule_variable[found.rules], problem.weight
    met = (problem.rule_mask[found.rules] >> problem.codes[:, variables]) & 1
    known = ~binned.gaps[:, variables]
    typical = np.where(known, met, weight @ (met * known) / (weight @ known))
    design, beta = np.column_stack([np.ones(len(y)), typical]), found.beta.copy()
    signs = np.append(0.0, problem.rule_sign[found.rules])
    newton(design, weight, (weight * y) @ design, signs, problem.ridge, beta, np.inf)
    outcomes = moved(y, expit(design @ beta), expit(beta[0] + met @ beta[1:]))
    return found._replace(beta=beta), outcomes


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
            mass = np.bincount(binned.codes[:, v], data.weight, bins.size)
            items.append(Item.of(bins, by_bin, mass))
    items.sort(key=lambda item: (-item.most, item.variable.name))
    columns = [data.variables.index(item.variable) for item in items]
    total = Card(tuple(items), 0.0, 0.0, 0).totals(data.values[:, columns])
    weighted = data.weight * target
    # The slight penalty keeps risks off 0 and 1 when the card separates the outcomes.
    ridge = 0.05 * float(points @ points) + 1e-9
    intercept, scale, _ = fit_line(
        total, data.weight, weighted.sum(), float(weighted @ total), ridge
    )
    return Card(tuple(items), intercept, scale, len(rules))
