"""The few rules that add to an existing score.

They are judged on the outcomes themselves, given the score. The teacher of an ordinary card will
not do: it spreads a strong score's effect over the tests that go with it, as MELD's over bilirubin
and INR, and those would then seem to add something.

A variable's evidence is the mean of its rules' Bayes factors, so it gains nothing from having many
cut-points to choose from. Each factor comes from a score test, with the existing score and the
rules so far projected out.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import block_diag
from scipy.special import expit, log_ndtr, logit

from graftwise._types import Bools, Floats, Ints
from graftwise.models.base import Training
from graftwise.models.newton import newton
from graftwise.models.point_score.fitting import CardOptions
from graftwise.models.point_score.rules import MOST_BANDS, offered, unusable
from graftwise.models.point_score.selection import Curve, twins
from graftwise.models.point_score.trends import learn_trends, standardised
from graftwise.prepare.bins import Binned

RULE_SD = 0.8  # of the prior for a rule's log-odds, which are never negative
CHOSEN_SD = 0.45  # and for the rules that were chosen, whose effects luck has enlarged
LEAST_FACTOR = 3.0  # the Bayes factor that any rule needs
EXPECTED = 2.0  # variables that are thought to add something, before any is found
FIGURE_PRICE = 0.03  # of a rule's likeness to the best, for each needless figure in its cut-point
LOOSE = 10.0  # the score is stretched by this, so that the rules' ridge hardly touches it


class Added(NamedTuple):
    slope: float  # log-odds for each SD of the score
    variables: Ints  # of each rule
    earning: list[Floats]  # for each rule, 1 in the bins that earn its points
    effects: Floats  # in log-odds
    risk: Floats  # of each row


class _Search:
    """The rules on offer, numbered variable by variable, and the evidence for one more."""

    def __init__(
        self, binned: Binned, place: int, score: Floats, data: Training, options: CardOptions
    ) -> None:
        known = ~np.isnan(score)
        self.binned, self.place, self.options = binned, place, options
        self.y, self.weight = data.y, data.weight * known
        self.base = np.column_stack([np.ones(len(score)), LOOSE * np.nan_to_num(score)])
        self.required = np.array([v.name in data.required for v in data.variables])
        self.required[place] = False
        expected = options.expected(binned)
        curves = self._curves(data)
        self.barred = twins(binned, curves, [own.family for own in expected])
        counts = binned.totals(known / np.bincount(data.patients)[data.patients])
        self.offers, self.awkward, choices = list[Floats](), list[Floats](), []
        for v, mass in enumerate(binned.totals(self.weight)):
            bins, name = binned.bins[v], data.variables[v].name
            usual = options.cut_points.get(name) or expected[v].limits
            members, awkward, _ = offered(bins, curves[v].signs, curves[v].points, counts[v], usual)
            if self.required[v] and not len(members):
                raise unusable(name)
            rules = members.astype(float)
            if bins.gaps:  # a blank is typical, so nothing is learned from being blank
                rules = np.column_stack([rules, rules @ mass[:-1] / max(mass[:-1].sum(), 1e-12)])
            self.offers.append(rules)
            self.awkward.append(awkward)
            # Levels were ranked by their outcomes, which picked these from every way to split them.
            choices.append(max(len(rules), 1 if bins.ordered else 2.0**bins.known - 2))
        sizes = [len(rules) for rules in self.offers]
        self.choices, self.firsts = np.array(choices), np.cumsum([0, *sizes])
        self.owner = np.repeat(np.arange(len(sizes)), sizes)
        self.by_bin = block_diag(self.offers, format="csr")

    def _curves(self, data: Training) -> list[Curve]:
        """Each variable's own risks, with no other beside it. They say which way it may score."""
        binned, options, curves = self.binned, self.options, []
        trends = learn_trends(
            binned, data.y, data.weight, options.directions, options.expected(binned)
        )
        totals = (binned.totals(data.weight * own) for own in (1.0, data.y))
        for bins, trend, mass, events in zip(binned.bins, trends, *totals, strict=True):
            risk, known = (events + data.prevalence) / (mass + 1), mass[: bins.known] + 1e-9
            signs = None
            if bins.ordered:
                signs = trend.shape(risk[: bins.known], known)[1]
            points = standardised(risk[: bins.known], known)
            curves.append(Curve(np.pad(points, (0, bins.size - bins.known)), signs))
        return curves

    def earning(self, rule: int) -> Floats:
        return self.offers[self.owner[rule]][rule - self.firsts[self.owner[rule]]]

    def fit(self, rules: list[int], sd: float = RULE_SD) -> tuple[Floats, Floats]:
        """The design, and its coefficients: the intercept, the score's and each rule's."""
        met = [self.earning(rule)[self.binned.codes[:, self.owner[rule]]] for rule in rules]
        design = np.column_stack([self.base, *met])
        beta, signs = np.zeros(design.shape[1]), np.ones(design.shape[1])
        beta[0], signs[0] = logit(np.average(self.y, weights=self.weight)), 0.0
        totals = (self.weight * self.y) @ design
        newton(design, self.weight, totals, signs, sd**-2, beta, np.inf)
        return design, beta

    def next_rule(self, rules: list[int]) -> int | None:
        """The best rule to add to these, if any has evidence enough."""
        design, beta = self.fit(rules)
        risk = expit(design @ beta)
        spread = self.weight * risk * (1 - risk)
        columns = (self.weight * (self.y - risk), *(spread * design.T))
        sums = np.column_stack([np.concatenate(self.binned.totals(own)) for own in columns])
        pull, shared = np.hsplit(self.by_bin @ sums, [1])
        ridge = np.diag([1e-9, *[RULE_SD**-2] * (len(beta) - 1)])
        known = np.linalg.solve(design.T @ (spread[:, None] * design) + ridge, shared.T).T
        new = self.by_bin.power(2) @ sums[:, 1] - (known * shared).sum(axis=1)
        precision = new.clip(0) + RULE_SD**-2
        z = pull[:, 0] / np.sqrt(precision)
        factors = z**2 / 2 + log_ndtr(z) + np.log(2 / RULE_SD) - np.log(precision) / 2
        factors[~self._allowed(rules)] = -np.inf
        evidence = np.full(len(self.offers), -np.inf)
        np.logaddexp.at(evidence, self.owner, factors)
        margin = evidence - np.log(self.choices) - self._bars(rules)
        if not margin[v := int(margin.argmax())] > 0:
            return None
        # Of its rules, the one most like their posterior mean: steadier than the likeliest.
        own = slice(self.firsts[v], self.firsts[v + 1])
        mass = sums[self.binned.starts[v] : self.binned.starts[v + 1], 1] + 1e-12
        centred = self.offers[v] - (self.offers[v] @ mass / mass.sum())[:, None]
        mean = np.exp(factors[own] - evidence[v]) @ centred
        likeness = centred @ (mass * mean) / np.sqrt(centred**2 @ mass)
        likeness *= 1 - FIGURE_PRICE * self.awkward[v]
        return int(self.firsts[v] + np.where(np.isinf(factors[own]), -np.inf, likeness).argmax())

    def _bars(self, rules: list[int]) -> Floats:
        """The log Bayes factor that each variable needs. Each find makes another likelier."""
        used = np.isin(np.arange(len(self.offers)), self.owner[rules])
        against = max((~used).sum() / (EXPECTED + used.sum()), LEAST_FACTOR)
        bars = np.log(np.where(used, LEAST_FACTOR, against))
        return np.where(self.required & ~used, -1e9, bars)

    def _allowed(self, rules: list[int]) -> Bools:
        times = np.bincount(self.owner[rules], minlength=len(self.offers))
        is_open = ~self.barred[[self.place, *self.owner[rules]]].any(axis=0) | self.required
        is_open &= np.count_nonzero(times) < self.options.max_variables
        is_open = np.where(times > 0, times < MOST_BANDS - 1, is_open)
        is_open[self.place] = False
        allowed = is_open[self.owner]
        allowed[rules] = False
        return allowed


def add_rules(
    binned: Binned, place: int, score: Floats, data: Training, options: CardOptions
) -> Added:
    """Add rules while they have evidence enough, then let each be replaced or dropped in turn.

    `score` is the variable at `place`, standardised. Rows that lack it say nothing of what adds
    to it, and are not used.
    """
    search, rules = _Search(binned, place, score, data, options), list[int]()
    while len(rules) < options.max_terms and (rule := search.next_rule(rules)) is not None:
        rules.append(rule)
    for _ in range(len(rules) if len(rules) > 1 else 0):
        rules.pop(0)
        if (rule := search.next_rule(rules)) is not None:
            rules.append(rule)
    design, beta = search.fit(rules, CHOSEN_SD)
    earning = [search.earning(rule) for rule in rules]
    return Added(LOOSE * beta[1], search.owner[rules], earning, beta[2:], expit(design @ beta))
