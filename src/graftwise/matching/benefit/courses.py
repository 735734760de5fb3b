"""What would have become of recipients whose like are never left waiting.

Weights need somebody to weight. On a large list nearly everyone who reaches a high MELD has a liver
within days, and no weighting of the rest shows what would have followed. But those days, added up,
do show how fast such candidates die, worsen and improve. So weights allow for the hazard of
transplant only up to a limit. The recipients in excess of it go on along a Markov chain with those
rates, whose states are the points of MELD, urgency and recovery.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import expm

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints
from graftwise.matching.benefit.columns import after_recovery, candidate_columns, opening
from graftwise.matching.benefit.curves import Form, term_matrix
from graftwise.matching.benefit.poisson import Observed, fit_hazards
from graftwise.matching.benefit.terms import WAITING, Effect, choose_terms
from graftwise.matching.benefit.weights import TransplantDesign, TransplantHazard
from graftwise.matching.history import records
from graftwise.matching.history.records import YEAR

WEIGHTED = 1.0  # yearly: how far above the list's median the hazard of transplant is weighted for
LOWEST, HIGHEST = 6, 40  # each point of MELD is a state, and so are urgency and having recovered
STATES = HIGHEST - LOWEST + 3
JITTER = 1  # points of MELD
FRAILTIES = np.linspace(-2.5, 2.5, 11)  # a candidate's log hazard, less that of their state
STEP_DAYS = np.repeat(2.0 ** np.arange(12), 3)
USUAL_ONCE_RECOVERED = 0.05  # a yearly hazard, which counts for as much as one death


class Courses(NamedTuple):
    """The first four have a value for each update."""

    hazard: TransplantHazard  # the part of it that weights allow for
    completed: Floats  # the share of a transplant here that they do not
    state: Ints
    frailty: Floats  # a place among `FRAILTIES`, below the last
    dying: Floats  # states x frailties x steps: the daily hazard, so long after that state
    lost: float  # the daily rate at which candidates are lost to follow-up
    closed: float

    def risk(self, rows: Ints, days: Floats) -> Floats:
        """Of death within so many days of a transplant that was not given."""
        below, part = np.divmod(self.frailty[rows, None], 1)
        own = self.state[rows], below[:, 0].astype(np.int64)
        dying = (1 - part) * self.dying[own] + part * self.dying[own[0], own[1] + 1]
        spent = np.clip(days[:, None] - (np.cumsum(STEP_DAYS) - STEP_DAYS), 0, STEP_DAYS)
        return -np.expm1(-(dying * spent).sum(axis=1))


class CourseDesign:
    """Built once for a history, and fitted for any weighting of its patients."""

    def __init__(self, transplant: TransplantDesign, further: tuple[str, ...]) -> None:
        self.transplant, history = transplant, transplant.history
        updates, reason, last = history.updates, history.listings.reason, transplant.last
        size, ends, opened = len(updates), transplant.ends, opening(history)
        columns = candidate_columns(history, further)
        columns["inactive"] = 1.0 * ~transplant.offered
        level = _steadied(history.severity.clip(LOWEST, HIGHEST).astype(np.int64), updates.listing)
        self.state = np.where(columns["urgent"], STATES - 2, level - LOWEST)
        self.years = np.maximum(ends - np.maximum(updates.time, opened), 0) / YEAR

        self.next = np.where(ends >= opened, np.roll(self.state, -1), self.state)
        stays = np.arange(size) >= last[updates.listing]
        self.next[stays] = self.state[stays]
        self.next[last[(reason == records.RECOVERED) & (ends[last] >= opened)]] = STATES - 1
        self.died, self.lost = np.zeros((2, size))
        self.died[last] = np.isin(reason, (records.DIED, records.TOO_SICK))
        lost = np.isin(reason, (records.OTHER, records.WAITING))
        self.lost[last] = lost & (ends[last] < history.closed) & (ends[last] >= opened)
        self.recovered = after_recovery(history)

        effects = [own for own in WAITING if own.column != "urgent"]
        effects += [Effect("urgent", spread=3.0), Effect("inactive")]
        terms, self.precision = choose_terms(effects, further, columns, {}, transplant.patient)
        terms = tuple(term.model_copy(update={"timing": "lasting"}) for term in terms)
        self.form = Form(terms=terms, cuts=(0,), followed=0)
        self.matrix = term_matrix(terms, size, columns, {})

    def fit(self, weight: Floats, hazard: TransplantHazard) -> Courses:
        history, count = self.transplant.history, weight[self.transplant.patient]
        years, rows = count * self.years, np.flatnonzero(count)
        seen = Observed(self.matrix[:, rows], years[None, rows], (count * self.died)[None, rows])
        log = np.log(
            self.form.hazards(fit_hazards(self.form, self.precision, seen), self.matrix)[0]
        )
        usual = np.bincount(self.state, log, STATES) / np.bincount(self.state, None, STATES).clip(1)
        frailty = np.interp(log - usual[self.state], FRAILTIES, np.arange(len(FRAILTIES)))
        days, died = (weight[history.listings.patient] @ own for own in self.recovered)
        usual[-1] = np.log((died + 1) / (days / YEAR + 1 / USUAL_ONCE_RECOVERED))

        moves = np.bincount(self.state * STATES + self.next, count, STATES**2).reshape(STATES, -1)
        # A week more in each state, so that a move after a few hours is not taken to be the rule.
        moves = moves / (np.bincount(self.state, years, STATES)[:, None] + 1 / 52)
        np.fill_diagonal(moves, 0)

        offered, median = count * self.transplant.years, 0.0
        if offered.any():
            median = np.quantile(hazard.rate, 0.5, weights=offered, method="inverted_cdf")
        rate = np.minimum(hazard.rate, median + WEIGHTED / YEAR)
        return Courses(
            self.transplant.accumulated(rate),
            1 - np.divide(rate, hazard.rate, out=np.zeros(len(rate)), where=rate > 0),
            self.state,
            np.minimum(frailty, len(FRAILTIES) - 1 - 1e-9),
            _dying(moves / YEAR, np.exp(usual) / YEAR),
            float(count @ self.lost / max(years.sum() * YEAR, 1)),
            history.closed,
        )


@kernel
def _steadied(scores: Ints, listing: Ints) -> Ints:
    """A level that follows the score only when it must, to stay within `JITTER` of it.

    A score goes up and down from test to test. A chain would take each for a lasting change.
    """
    level = scores.copy()
    for row in range(1, len(scores)):
        if listing[row] == listing[row - 1]:
            level[row] = min(max(level[row - 1], scores[row] - JITTER), scores[row] + JITTER)
    return level


def _dying(moves: Floats, deaths: Floats) -> Floats:
    """Solve the chain from its daily rates. Squaring its matrix doubles the step."""
    leaving = moves.sum(axis=1) + np.minimum(np.outer(np.exp(FRAILTIES), deaths), 5)
    step = expm((moves - leaving[:, :, None] * np.eye(STATES)) * STEP_DAYS[0])
    alive = [np.ones((len(FRAILTIES), STATES, 1))]
    for doubled in np.diff(STEP_DAYS, prepend=STEP_DAYS[0]) > 0:
        if doubled:
            step = step @ step
        alive.append(step @ alive[-1])
    log = np.log(np.maximum(np.concatenate(alive, axis=2), 1e-200))
    return np.ascontiguousarray(np.maximum(-np.diff(log) / STEP_DAYS, 0).swapaxes(0, 1))
