"""The judge of those who get no liver: the years left to one who still waits, or was removed.

It is a Markov chain. Candidates move between bands of MELD, active or not, and urgency, and from
each they may die or recover. A transplant only stops the watching of a state, so the chain needs
no weights, where the policies' model of waiting rests on them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import expm
from scipy.ndimage import map_coordinates

from graftwise._types import Floats, Ints
from graftwise.matching.benefit.columns import holding_until, opening
from graftwise.matching.history.records import (
    DIED,
    INACTIVE,
    LIVING_DONOR,
    RECOVERED,
    TOO_SICK,
    URGENT,
    YEAR,
    History,
)
from graftwise.study.simulation.poisson import LEVEL, fit_rates
from graftwise.study.simulation.terms import BEND, LINE, Side, lasting

BANDS = (9, 12, 15, 18, 21, 25, 30, 35)  # the lowest MELD of each but the first
RISKS = np.linspace(-3, 3, 13)  # a candidate's own log hazard ratio
STEP = YEAR / 12
WELL = (RECOVERED, LIVING_DONOR)
BORROWED = 30.0  # days at the list's overall rate of removal that are added to each state's own


@dataclass(frozen=True, eq=False)
class WaitingJudge:
    half: Ints  # of each listing
    risk: Floats  # of each listing
    state: Ints  # of each update
    areas: Floats  # halves x states x RISKS x steps, in years. The last is for the WELL.

    def years(self, listings: Ints, rows: Ints, days: Floats) -> Floats:
        """The years expected within `days`, which is horizons x candidates, with no transplant."""
        return self._years(listings, self.state[rows], days)

    def years_removed(self, listings: Ints, rows: Ints, reasons: Ints, days: Floats) -> Floats:
        """The same after a removal. Unless they are well, their disease takes its course."""
        state = np.where(np.isin(reasons, WELL), self.areas.shape[1] - 1, self.state[rows])
        return self._years(listings, state, days)

    def _years(self, listings: Ints, state: Ints, days: Floats) -> Floats:
        halves, states, _, steps = self.areas.shape
        risk = (self.risk[listings] - RISKS[0]) / (RISKS[1] - RISKS[0])
        places = np.broadcast_arrays(self.half[listings] * states + state, risk, days / STEP)
        table = self.areas.reshape(halves * states, len(RISKS), steps)
        return np.asarray(map_coordinates(table, places, order=1, mode="nearest"))


class WaitingDesign:
    """The real waits, with a line for each state that a listing was in."""

    def __init__(self, history: History, longest: float) -> None:
        """`longest` is the greatest horizon, in years."""
        updates, listings, meld = history.updates, history.listings, history.severity
        self.steps = int(longest * YEAR / STEP) + 3
        kinds = 2 * _bands(meld, history.first_update[:-1]) + (updates.status == INACTIVE)
        kinds, self.state = np.unique(
            np.where(updates.status == URGENT, -1, kinds), return_inverse=True
        )
        self.states = len(kinds)
        ends, last = holding_until(history)
        days = np.maximum(ends - np.maximum(updates.time, opening(history)), 0)

        held = np.flatnonzero(days)
        before, after = held[:-1], held[1:]
        moved = (updates.listing[before] == updates.listing[after]) & (
            self.state[before] != self.state[after]
        )
        self.move = (self.state[before] * self.states + self.state[after])[moved]
        self.mover = listings.patient[updates.listing[before[moved]]]

        reason = np.full(len(updates), -1)
        reason[last] = listings.reason
        keys, line = np.unique(
            (updates.listing * self.states + self.state)[held], return_inverse=True
        )
        listing, self.where = np.divmod(keys, self.states)
        self.patient, self.days = listings.patient[listing], np.bincount(line, days[held])
        self.died = np.bincount(line, np.isin(reason[held], (DIED, TOO_SICK)))
        self.removed = np.bincount(line, np.isin(reason[held], WELL))

        level = np.bincount(self.state, meld) / np.bincount(self.state) / 10
        level = np.where(kinds < 0, np.median(level), level)
        of_state: dict[str, tuple[Floats, float]] = {
            "meld": (level, 3 * LINE),
            "over 15": (np.maximum(level - 1.5, 0), BEND),
            "over 25": (np.maximum(level - 2.5, 0), BEND),
            "urgent": (1.0 * (kinds < 0), 3 * LINE),
            "inactive": (1.0 * ((kinds > 0) & (kinds % 2 == 1)), LINE),
        }
        self.own, self.of_state = (
            Side.of(
                len(listings),
                lasting(history) | {"again": (listings.retransplant.astype(float), LINE)},
            ),
            Side.of(len(kinds), of_state),
        )
        ones = np.ones((len(listing), 1))
        self.x = np.hstack([self.own.values[listing], self.of_state.values[self.where], ones])
        self.spread = np.concatenate([self.own.spread, self.of_state.spread, [LEVEL]])

        is_last = np.diff(listings.patient, append=-1) != 0
        gone = np.isin(listings.reason, WELL) & is_last
        self.leaver, self.died_since = (
            listings.patient[gone],
            listings.death[gone] <= history.closed,
        )
        since = np.minimum(listings.death, history.closed)[gone] - listings.exit[gone]
        # A registry that records no death after removal has not followed them.
        self.days_since = np.maximum(since, 0) * self.died_since.any()

    def fit(self, weights: Floats, half: Ints, settled: Floats) -> WaitingJudge:
        """`weights` is halves x patients. `settled` is each half's late hazard with a graft."""
        risks, areas = zip(*map(self._fit, weights, settled), strict=True)
        risk = np.clip(np.array(risks)[half, np.arange(len(half))], RISKS[0], RISKS[-1])
        return WaitingJudge(half, risk, self.state, np.array(areas))

    def _fit(self, weight: Floats, settled: float) -> tuple[Floats, Floats]:
        count, states = weight[self.patient], self.states
        rate, beta = fit_rates(self.x, count * self.died, count * self.days, self.spread)
        own, of_state, level = np.split(beta, [len(self.own.names), -1])
        dying = rate * np.exp(level + self.of_state.values @ of_state)
        days, removed = (
            np.bincount(self.where, count * v, states) for v in (self.days, self.removed)
        )
        moves = np.bincount(self.move, weight[self.mover], states**2).reshape(states, states)

        flows = np.zeros((states + 1, states + 1))
        flows[:-1, :-1] = moves / np.maximum(days, 1)[:, None]
        usual = removed.sum() / max(days.sum(), 1)
        flows[:-1, -1] = (removed + BORROWED * usual) / (days + BORROWED)
        hazards = np.empty((len(RISKS), states + 1))
        hazards[:, :-1] = np.outer(np.exp(RISKS), dying)
        # Ten patient-years like those of a settled recipient stand in where nothing is recorded.
        leavers, prior = weight[self.leaver], 10 * YEAR
        deaths = leavers @ self.died_since + prior * settled
        hazards[:, -1] = deaths / (leavers @ self.days_since + prior)
        return self.own.values @ own, _areas(flows, hazards, self.steps)


def _bands(meld: Floats, first_updates: Ints) -> Ints:
    """Twice each update's band, and 1 more if they came down into it.

    MELD wavers about a band's edge. A chain with no memory would take that for real movement, and
    let the sick drift to safety: it gave those at MELD 18 to 24 half as many years again.
    """
    band = np.digitize(meld, BANDS)
    step = np.diff(band, prepend=0)
    step[first_updates] = 1
    latest = np.maximum.accumulate(np.where(step != 0, np.arange(len(band)), 0))
    return np.asarray(2 * band + (step[latest] < 0))


def _areas(flows: Floats, hazards: Floats, steps: int) -> Floats:
    """States x RISKS x steps: the years lived. A further state adds up the time (Van Loan 1978)."""
    size = len(flows)
    generator = np.zeros((len(hazards), size + 1, size + 1))
    generator[:, :size, :size] = flows - (flows.sum(axis=1) + hazards)[..., None] * np.eye(size)
    generator[:, :size, size] = 1 / YEAR
    step, areas = expm(generator * STEP), np.zeros((steps, len(hazards), size + 1, 1))
    areas[0, :, size] = 1
    for k in range(1, steps):
        np.matmul(step, areas[k - 1], out=areas[k])
    return areas[:, :, :size, 0].T
