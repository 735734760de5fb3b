"""The published rule's model, where none is given: graft loss or death within 90 days.

It is a logistic equation of the candidate's terms, the donor's, and each product of the two. The
guard may act on the products only if they pass the test of interaction that a study would make.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError
from graftwise.matching.evidence.additive import FLAT, Additive
from graftwise.matching.evidence.interaction import LogOdds, score_terms, slope, trust_in
from graftwise.matching.history.records import History
from graftwise.matching.policies.rule import GraftModels, Outlooks
from graftwise.stats.at_horizon import censoring_weights
from graftwise.stats.newton import LogisticLikelihood, maximise

HORIZON = 90.0  # days, as in Briceño et al. (2014)
FEWEST = 10  # lost grafts in all, for there to be a model
REFITS, FOLDS = 20, 3
PRIOR = 0.5  # the standard deviation of a coefficient, in log-odds for each step below
HOPELESS = 0.2  # products whose joint p-value on their own patients is above this are not tested
# Each term's usual value and its step. They are fixed, so that every fold has the same terms.
_LISTING = {"age": (55, 10), "female": (0.3, 1), "cancer": (0.25, 1), "retransplant": (0.1, 1)}
_MELD, _DIALYSIS = (20, 8), (0.1, 1)
_DONOR = {"age": (52, 15), "dcd": (0.1, 1)}


class _Sample(NamedTuple):
    """Transplants whose outcome is known."""

    candidate: Floats
    donor: Floats
    y: Floats
    weight: Floats
    patient: Ints

    def take(self, rows: Ints | Bools) -> "_Sample":
        return _Sample._make(own[rows] for own in self)

    def weighted(self, counts: Floats | Ints) -> "_Sample":
        weight = self.weight * counts[self.patient]
        return self._replace(weight=weight).take(weight > 0)

    @property
    def design(self) -> Floats:
        products = self.candidate[:, :, None] * self.donor[:, None]
        return products.reshape(len(self.y), self.candidate.shape[1] * self.donor.shape[1])


def check(history: History) -> None:
    if _sample(history).y.sum() < FEWEST:
        raise InputError(
            f"it needs a model of graft survival, and fewer than {FEWEST} grafts were lost within "
            f"{HORIZON:.0f} days, which is too few to fit one.",
            'Name a run that was fitted on other patients, as in "paper: FOLDER", or leave this '
            "policy out.",
        )


def outlooks(history: History, fold: Ints, weights: Floats, guarded: bool, seed: int) -> Outlooks:
    """`weights[f]` is how often each patient counts in the models of fold f."""
    listing, row, donor = _terms(history)
    everyone = _sample(history)
    samples = [everyone.weighted(own) for own in weights]
    randoms = [np.random.default_rng([seed, number]) for number in range(len(samples))]
    trust = np.array(
        [_trust(*own) if guarded else 0.0 for own in zip(samples, randoms, strict=True)]
    )
    refits = REFITS if trust.any() else 0
    coefficients = [
        [_fit(sample), *(_fit(_resampled(sample, random)) for _ in range(refits))]
        for sample, random in zip(samples, randoms, strict=True)
    ]
    usual = np.array([own.weight @ own.donor / max(own.weight.sum(), 1) for own in samples])
    own = listing.shape[1]
    familiar = np.array([_within(listing, sample.candidate[:, :own]) for sample in samples])
    return Outlooks(
        fold,
        familiar[fold, np.arange(len(fold))],
        np.array([_within(row, s.candidate[:, own:]) & history.updates.measured for s in samples]),
        np.array([[_within(donor, sample.donor)] for sample in samples]),
        np.zeros(len(row), np.int64),
        GraftModels(listing, row, donor, usual, np.array(coefficients), trust),
    )


def _within(values: Floats, seen: Floats) -> Bools:
    low, high = seen.min(axis=0, initial=np.inf), seen.max(axis=0, initial=-np.inf)
    return np.asarray(((values >= low) & (values <= high)).all(axis=1))


def _terms(history: History) -> tuple[Floats, Floats, Floats]:
    def of(
        rows: object, scales: Mapping[str, tuple[float, float]], prefix: str = ""
    ) -> list[Floats]:
        return [
            (getattr(rows, name) - usual) / step
            for name, (usual, step) in scales.items()
            if history.has(prefix + name)
        ]

    row = {history.score or "meld": _MELD, "dialysis": _DIALYSIS}
    return (
        np.column_stack([np.ones(len(history.listings)), *of(history.listings, _LISTING)]),
        np.column_stack([np.zeros((len(history.updates), 0)), *of(history.updates, row)]),
        np.column_stack([np.ones(len(history.donors)), *of(history.donors, _DONOR, "donor_")]),
    )


def _sample(history: History) -> _Sample:
    done, (listing, row, donor) = history.transplants, _terms(history)
    days, lost = done.followed, np.isfinite(done.ended)
    weight = censoring_weights(days, lost, HORIZON) if (days >= HORIZON).any() else 0.0 * days
    candidate = np.hstack([listing[done.listing], row[history.update_at(done.listing, done.time)]])
    y, patient = (lost & (days <= HORIZON)).astype(float), history.listings.patient[done.listing]
    return _Sample(candidate, donor[done.donor], y, weight, patient).take(weight > 0)


def _likelihood(sample: _Sample) -> LogisticLikelihood:
    design = sample.design
    precision = np.append(1 / FLAT, np.full(design.shape[1] - 1, PRIOR**-2))
    return LogisticLikelihood(design, sample.y, sample.weight, precision=precision)


def _fit(sample: _Sample) -> Floats:
    """Candidate's terms x donor's. With no fit everyone fares alike, and the usual order stays."""
    start = np.zeros((sample.candidate.shape[1], sample.donor.shape[1]))
    found = maximise(_likelihood(sample), start.ravel(), 1e-8)
    return start if found is None else found.reshape(start.shape)


def _resampled(sample: _Sample, random: np.random.Generator) -> _Sample:
    patient = np.unique(sample.patient, return_inverse=True)[1]
    count = patient.max(initial=0) + 1
    drawn = np.bincount(random.integers(count, size=count), minlength=count)
    return sample._replace(weight=sample.weight * drawn[patient])


def _trust(sample: _Sample, random: np.random.Generator) -> float:
    """The factor on the products that held-out patients bore out; 0 if they showed none."""
    if sample.donor.shape[1] < 2 or sample.y.sum() < FEWEST or _is_hopeless(sample):
        return 0.0
    part = random.permutation(sample.patient.max() + 1)[sample.patient] % FOLDS
    values = np.hstack([sample.candidate[:, 1:], sample.donor[:, 1:]])
    numbers, terms = [len(np.unique(own)) > 2 for own in values.T], []
    for number in range(FOLDS):
        rows = np.flatnonzero(part == number)
        train, test = sample.take(part != number), sample.take(rows)
        if not 0 < train.y.sum() < len(train.y):
            return 0.0
        rival = Additive.fit(values[part != number], numbers, train.y, train.weight)
        beta = _fit(train)
        odds = LogOdds(
            ((test.candidate @ beta) * test.donor).sum(axis=1),
            test.donor @ (train.candidate.mean(axis=0) @ beta),
            test.candidate @ (beta @ train.donor.mean(axis=0)),
        )
        terms.append(score_terms(rival, odds, rows, values[rows], test.y, test.weight))
    found = slope(terms, sample.patient)
    return trust_in(found.estimate, found.low)


def _is_hopeless(sample: _Sample) -> bool:
    """It spares most registries the costly test, and can only take trust away."""
    beta = _fit(sample)
    products = np.arange(beta.size).reshape(beta.shape)[1:, 1:].ravel()
    likelihood, own = _likelihood(sample), beta.ravel()[products]
    covariance = likelihood.covariance(beta.ravel())[np.ix_(products, products)]
    # The ridge leaves a product that few patients inform less than a whole degree of freedom.
    freedom = (1 - covariance.diagonal() / PRIOR**2).sum()
    return not chdtrc(freedom, own @ np.linalg.solve(covariance, own)) <= HOPELESS
