"""A follow-up as a ladder of times: where its rungs are, and which of them each patient reached."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from graftwise._types import Floats
from graftwise.prepare.roundest import roundest
from graftwise.privacy import FEWEST
from graftwise.stats.survival import cumulative_incidence

RUNGS = 8  # on which the card is searched for
EARLY = 1.3  # above 1, they lie closer early on, when a card is used and the events are its best
TAIL, FEWEST_LEFT = 0.1, 10  # the last rung has this share of the patients at risk, and so many
MOST_KNOTS = 24


class Rungs(NamedTuple):
    """Times that divide the events evenly, with what is known of each row at each."""

    reached: Floats  # rows x rungs: 1 where the event had come
    lost: Floats  # and 1 where follow-up had ended without any
    incidence: Floats  # at each rung
    when_lost: Floats  # the incidence at the end of each row's follow-up
    spared: Floats  # of those without the event by then, the share with no competing one either

    @classmethod
    def of(cls, time: Floats, status: Floats) -> "Rungs":
        curve = cumulative_incidence(time, status)
        followed = curve.estimate[curve.at_risk >= max(FEWEST_LEFT, TAIL * len(time))]
        top = followed[-1] if len(followed) and followed[-1] else curve.estimate[-1]
        wanted = top * (np.arange(1, RUNGS + 1) / RUNGS) ** EARLY
        step = np.searchsorted(curve.estimate, wanted - 1e-12)
        own = np.searchsorted(curve.time, time, "right") - 1
        ended, rival = curve.estimate[own], cumulative_incidence(time, status, 2).estimate[own]
        return cls(
            1.0 * ((status == 1)[:, None] & (own[:, None] <= step)),
            1.0 * ((status == 0)[:, None] & (own[:, None] < step)),
            curve.estimate[step],
            ended,
            (1 - rival / np.maximum(1 - ended, 1e-9)).clip(0.01, 1),
        )

    @property
    def known(self) -> Floats:
        """How much of each row's share was seen."""
        unseen = (self.lost * (self.incidence - self.when_lost[:, None])).sum(axis=1)
        return np.maximum(1 - unseen / self.incidence.sum(), 0.02)

    def shares(self, log_odds: Floats) -> Floats:
        """The share of the rungs that each row reached.

        For those after it was lost, it gets the chance that it would have, if its odds are those of
        the cohort moved by `log_odds`.
        """
        later = expit(logit(self.incidence) + log_odds[:, None])
        then = expit(logit(self.when_lost) + log_odds)[:, None]
        chance = (later - then) / np.maximum((1 - then) * self.spared[:, None], 1e-9)
        return (self.reached + self.lost * chance.clip(0, 1)).mean(axis=1)


def knot_times(time: Floats, status: Floats, cause: int) -> Floats:
    """The times at which a model's risks are fitted. There is at least one, and each is above 0.

    They are round, and have several events between them, so the curve tells of no one patient.
    """
    events, ends = np.sort(time[status == cause]), np.sort(time)
    least, soonest = max(FEWEST, len(events) // MOST_KNOTS), ends[ends > 0].min(initial=1.0)

    def near(low: float, high: float, wanted: float) -> float:
        """A time that many share is kept, since the curve steps there, and it is no secret."""
        is_shared = np.count_nonzero(time == wanted) >= FEWEST
        return (wanted if is_shared else roundest(low, high, wanted)) or soonest / 2

    followed = ends[-min(FEWEST, len(ends))]  # too few are at risk after it
    if events[-1] < followed:
        last = near(events[-1], min(1.1 * events[-1], followed), events[-1])
    else:
        last = near(0.97 * followed, followed, followed)
    knots, below = list[float](), 0
    while below + 2 * least <= (total := int(np.searchsorted(events, last, "right"))):
        start = events[below + least - 1]
        if (count := int(np.searchsorted(events, start, "right"))) + least > total:
            break
        stop = events[min(count + least // 3, total - least)]
        knots.append(near(start, np.nextafter(stop, 0), start))
        below = int(np.searchsorted(events, knots[-1], "right"))
    return np.unique([*knots, last])


def reached_by(time: Floats, status: Floats, knots: Floats, cause: int) -> Floats:
    """Rows x knots."""
    return 1.0 * ((status == cause)[:, None] & (time[:, None] <= knots))
