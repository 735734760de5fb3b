"""The range past which a value is a slip, and not a sicker patient."""

import math

import numpy as np

from graftwise._types import Floats
from graftwise.clinical.scales import Scale, is_open_ended, match_scale, stops_at_100
from graftwise.modelfile.possible import LONGEST_TAIL, MOST_GRADES, grade_ceiling
from graftwise.privacy import round_outwards

FAR = 4  # training ranges beyond the training range
FEWEST_GRADED = 30  # values, before all being whole shows that they must be


def known_scale(name: str, label: str, values: Floats) -> Scale | None:
    """The score or vital sign that a column is, by its name and the bulk of its values."""
    low, high = np.quantile(values, [0.05, 0.95])
    scale = match_scale(name, label, (low, high))
    return scale and scale._replace(whole=scale.whole and bool(np.mean(values % 1 == 0) > 0.98))


def from_training(
    name: str, label: str, unit: str | None, values: Floats, seen: tuple[float, float]
) -> Scale:
    """For a column that the catalogues do not know.

    The limits are worked out from `seen`, which leaves out the most extreme patients, and from
    the middle of the values. So they say nothing of how extreme anybody was.
    """
    low, high = seen
    if low == high:  # nearly everyone had one value, which says nothing of the rest
        return Scale(-math.inf, math.inf)
    open_ended = is_open_ended(name, label)
    graded = len(values) >= FEWEST_GRADED and not (unit or open_ended) and not (values % 1).any()
    if graded and values.min() in (0, 1) and high > 1 and values.max() <= MOST_GRADES:
        return Scale(0, grade_ceiling(low, math.ceil(high)), whole=True)
    reach = FAR * (high - low)
    least, most = low - reach, high + reach
    if low >= 0:
        # A few small negative values show a quantity that has a sign. Far ones are codes.
        least = least if ((values < 0) & (values > low - high)).any() else max(least, 0.0)
        middle, upper = np.quantile(values, [0.5, 0.9])
        tail = max((upper / middle) ** 2.5, (high / middle) ** 2) if middle > 0 else LONGEST_TAIL
        most = max(most, high * (LONGEST_TAIL if open_ended else min(tail, LONGEST_TAIL)))
    least, most = round_outwards(least, most)
    if (
        low >= 0
        and high <= 100
        and np.mean(values > 100) < 0.01
        and stops_at_100(name, label, unit)
    ):
        most = min(most, 100.0)
    return Scale(least, most)
