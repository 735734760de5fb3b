"""Fit hazards that are constant within periods, with a normal prior and limits on signs."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from graftwise._types import Bools, Floats
from graftwise.matching.benefit.curves import Fit, Form
from graftwise.matching.benefit.terms import chain_precision

# The priors of the baseline are weak. They keep a period with no deaths in some refit finite.
USUAL_HAZARD, HAZARD_SPREAD, HAZARD_STEP = 0.2, 5.0, 1.5
USUAL_FADING, FADING_SPREAD, MOST_FADING = 0.3, 0.3, 2.0
MOST_STEPS, MOST_LOG = 60, 10.0
CLOSE = 1e-6  # of the log likelihood to its greatest value


class Observed(NamedTuple):
    """Weighted follow-up, with a column for each person or row."""

    matrix: Floats  # terms x rows
    years: Floats  # periods x rows
    events: Floats  # the same


def fit_hazards(form: Form, precision: Floats, seen: Observed) -> Fit:
    """The most probable model, by Fisher scoring. `precision` is the prior's, for the terms."""
    terms, periods = len(form.terms), len(form.cuts)
    prior = np.zeros((terms + periods + 1,) * 2)
    prior[:terms, :terms] = precision
    prior[terms:-1, terms:-1] = chain_precision(periods, HAZARD_SPREAD, HAZARD_STEP)
    prior[-1, -1] = FADING_SPREAD**-2
    centre = np.r_[np.zeros(terms), np.full(periods, np.log(USUAL_HAZARD)), USUAL_FADING]
    low, high = np.full(len(prior), -np.inf), np.full(len(prior), np.inf)
    low[:terms][[term.harmful for term in form.terms]] = 0
    low[-1], high[-1] = 0, MOST_FADING
    likelihood = _Likelihood(form, seen)

    def posterior(theta: Floats) -> tuple[float, Floats]:
        value, expected = likelihood.at(theta)
        return value - (theta - centre) @ prior @ (theta - centre) / 2, expected

    theta = centre.copy()
    theta[terms:-1] = np.log((likelihood.events + USUAL_HAZARD) / (seen.years.sum(axis=1) + 1))
    value, expected = posterior(theta)
    for _ in range(MOST_STEPS):
        score, information = likelihood.slopes(theta, expected)
        score -= prior @ (theta - centre)
        step = _newton_step(score, information + prior, theta <= low, theta >= high)
        if score @ step < CLOSE:
            break
        step /= max(1.0, np.abs(step).max() / 2)  # a hazard that is far too low overshoots
        for halved in range(40):
            tried = np.clip(theta + step / 2**halved, low, high)
            reached, expected = posterior(tried)
            if reached >= value:
                break
        theta, value = tried, reached
    found = theta.tolist()
    fading = found[-1] if form.parts[1].any() else 0.0
    return Fit(coefficients=found[:terms], baseline=found[terms:-1], fading=fading)


def fit_apart(form: Form, precision: Floats, seen: Observed, flag: str) -> Fit:
    """The rows that have a harmful `flag` give its coefficient, and the others give the rest."""
    place = next((n for n, term in enumerate(form.terms) if term.column == flag), None)
    if place is None:
        return fit_hazards(form, precision, seen)
    term, flagged = form.terms[place], seen.matrix[place] > 0
    fit = fit_hazards(form, precision, Observed(*(own[:, ~flagged] for own in seen)))
    matrix, years, events = (own[:, flagged] for own in seen)
    expected, happened = (form.hazards(fit, matrix) * years).sum(axis=1), events.sum(axis=1)
    fade = np.exp(-fit.fading * form.log_times * (term.timing == "acute"))

    def score(beta: float) -> float:
        excess = happened - expected * np.exp(beta * fade)
        return float(fade @ excess - beta * precision[place, place])

    coefficients = list(fit.coefficients)
    if score(0) > 0:
        coefficients[place] = brentq(score, 0, MOST_LOG) if score(MOST_LOG) < 0 else MOST_LOG
    return fit.model_copy(update={"coefficients": tuple(coefficients)})


def _newton_step(score: Floats, information: Floats, lowest: Bools, highest: Bools) -> Floats:
    """What is at a limit stays there, if either its slope or the step would take it past."""
    free = ~((lowest & (score <= 0)) | (highest & (score >= 0)))
    while True:
        step = np.zeros(len(score))
        step[free] = np.linalg.solve(information[np.ix_(free, free)], score[free])
        if not (past := (lowest & (step < 0)) | (highest & (step > 0))).any():
            return step
        free &= ~past


class _Likelihood:
    """Its parameters are the coefficients, the baseline and the fading, in that order."""

    def __init__(self, form: Form, seen: Observed) -> None:
        self.seen, self.log_times, (self.lasting, self.fading) = seen, form.log_times, form.parts
        self.events = seen.events.sum(axis=1)
        self.sums = seen.matrix @ seen.events.T  # terms x periods, over the events
        self.places = [np.flatnonzero(part) for part in form.parts]
        self.sides = [
            seen.matrix[own] * part[own, None]
            for own, part in zip(self.places, form.parts, strict=True)
        ]

    def _split(self, theta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The coefficients, the baseline, the fade, and each term's strength in each period."""
        terms, fade = len(self.lasting), np.exp(-theta[-1] * self.log_times)
        strength = self.lasting[:, None] + np.outer(self.fading, fade)
        return theta[:terms], theta[terms:-1], fade, strength

    def at(self, theta: Floats) -> tuple[float, Floats]:
        """The log likelihood, and the events expected: periods x rows."""
        beta, baseline, _, strength = self._split(theta)
        expected = (strength.T * beta) @ self.seen.matrix
        expected += baseline[:, None]
        np.exp(np.minimum(expected, 50, out=expected), out=expected)
        expected *= self.seen.years
        happened = baseline @ self.events + beta @ (strength * self.sums).sum(axis=1)
        return float(happened - expected.sum()), expected

    def slopes(self, theta: Floats, expected: Floats) -> tuple[Floats, Floats]:
        """The score and Fisher's information."""
        beta, _, fade, strength = self._split(theta)
        terms, turn = len(beta), -self.log_times * fade
        sums, totals = self.seen.matrix @ expected.T, expected.sum(axis=1)
        score = np.r_[
            (strength * (self.sums - sums)).sum(axis=1),
            self.events - totals,
            (beta * self.fading) @ (self.sums - sums) @ turn,
        ]
        # Summing over the periods first leaves one pass over the rows for each pair of sides.
        by_row = np.stack([fade**0, fade, fade**2, turn, turn * fade, turn**2]) @ expected
        (lasting, fading), (a, b) = self.sides, self.places
        information = np.zeros((len(theta), len(theta)))
        information[np.ix_(a, b)] = (lasting * by_row[1]) @ fading.T
        information += information.T
        information[np.ix_(a, a)] += (lasting * by_row[0]) @ lasting.T
        information[np.ix_(b, b)] += (fading * by_row[2]) @ fading.T
        information[:terms, terms:-1] = strength * sums
        information[terms:-1, terms:-1] = np.diag(totals)
        line = beta[b] @ fading
        information[a, -1] += lasting @ (by_row[3] * line)
        information[b, -1] += fading @ (by_row[4] * line)
        information[terms:-1, -1] = turn * ((beta * self.fading) @ sums)
        information[-1, -1] = by_row[5] @ line**2
        return score, np.triu(information) + np.triu(information, 1).T
