"""The rival that an interaction must beat: a flexible model in which effects only add up.

Each number has a straight line and a bent one, and each category has a term for each level. Every
such group of terms has its own ridge penalty, set by empirical Bayes (Wood and Fasiolo, 2017), so
a variable that matters is followed closely, steps and U-shapes included, and the rest fade out.

The fit takes one Newton step between updates of the penalties. At 1,000 rows and 181 terms that
takes 0.08 s. A whole `stats.newton.maximise` each time takes 0.25 s, for risks within 0.003.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from graftwise._types import Bools, Floats, Ints
from graftwise.stats.newton import LogisticLikelihood

ROUNDS = 20
VARIANCES = (1e-4, 10.0)  # the least and the most that a coefficient's prior may have
FLAT = 1e4  # the prior variance of a term that is not penalised
LONGEST_STEP = 3.0  # in any row's log-odds, so that Newton's method cannot overshoot


@dataclass(frozen=True)
class Basis:
    """Turns encoded values, NaN where blank, into terms. The first term is the intercept."""

    knots: list[Floats]  # for each variable: a number's quantiles, or a category's levels
    is_number: Sequence[bool]

    @classmethod
    def learn(cls, values: Floats, is_number: Sequence[bool]) -> Self:
        shares = np.linspace(0.005, 0.995, int(np.clip(1.3 * len(values) ** (1 / 3), 8, 25)))
        known = [column[~np.isnan(column)] for column in values.T]
        knots = [
            np.unique(np.quantile(own, shares) if number and len(own) else own)
            for own, number in zip(known, is_number, strict=True)
        ]
        return cls(knots, is_number)

    def groups(self, values: Floats) -> list[Floats]:
        """Rows x terms, for each group of terms that share a penalty."""
        groups = [np.ones((len(values), 1))]
        for column, knots, number in zip(values.T, self.knots, self.is_number, strict=True):
            blank: Bools = np.isnan(column)[:, None]
            if number and len(knots) > 1:
                filled = np.where(blank, np.median(knots), column[:, None])
                ramps = ((filled - knots[:-1]) / np.diff(knots)).clip(0, 1)
                line = (filled.clip(knots[0], knots[-1]) - knots.mean()) / knots.std()
                groups += [line, np.hstack([ramps, blank])]
            else:
                groups.append(np.hstack([column[:, None] == knots, blank]).astype(float))
        return groups


@dataclass(frozen=True)
class Additive:
    basis: Basis
    coefficients: Floats
    variances: Floats  # of each coefficient's prior

    @classmethod
    def fit(cls, values: Floats, is_number: Sequence[bool], y: Floats, weight: Floats) -> Self:
        basis = Basis.learn(values, is_number)
        groups = basis.groups(values)
        terms = np.hstack(groups)
        group: Ints = np.repeat(np.arange(len(groups)), [own.shape[1] for own in groups])
        beta, variances = np.zeros(len(group)), np.where(group == 0, FLAT, 0.1)
        beta[0] = logit(np.average(y, weights=weight))
        for _ in range(ROUNDS):
            likelihood = LogisticLikelihood(terms, y, weight, precision=1 / variances)
            score, information = likelihood.derivatives(beta)
            covariance = np.linalg.inv(information)
            step = covariance @ score
            beta += step / max(np.abs(terms @ step).max() / LONGEST_STEP, 1)
            freedom = np.bincount(group, 1 - covariance.diagonal() / variances)
            learned = np.bincount(group, beta**2) / freedom.clip(1e-9)
            variances = np.where(group == 0, FLAT, learned.clip(*VARIANCES)[group])
        return cls(basis, beta, variances)

    def log_odds(self, values: Floats) -> Floats:
        return np.hstack(self.basis.groups(values)) @ self.coefficients

    def remainder(self, signal: Floats, values: Floats, others: Floats, weight: Floats) -> Floats:
        """What is left of `signal` once these rows' additive terms and `others` are taken out.

        The fit is never exact, and a signal that merely resembled its error would be credited with
        an interaction. No outcome is used.
        """
        own = np.hstack(self.basis.groups(values))
        terms = np.column_stack([own, own @ self.coefficients, others])
        variances = np.append(self.variances, np.full(terms.shape[1] - own.shape[1], FLAT))
        weighted = terms.T * weight
        fitted = np.linalg.solve(weighted @ terms + np.diag(1 / variances), weighted @ signal)
        return np.asarray(signal - terms @ fitted)
