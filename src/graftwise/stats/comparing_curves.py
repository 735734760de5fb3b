"""Whether groups differ over a follow-up: the log-rank test, and Gray's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.stats._checks import follow_up, one_cause, two_or_more
from graftwise.stats._life_table import LifeTable, divide
from graftwise.stats.significance import Significance, from_chi_square


@dataclass(frozen=True)
class LogRank:
    """A log-rank test, with the `test`, `statistic`, `p` and `df` of a `Significance`.

    Attributes:
        levels: The groups, in the order in which they first appear.
        observed: The number of events in each.
        expected: The number that each would have if the hazards were equal.
    """

    test: str
    statistic: float
    p: float
    df: float
    levels: tuple[object, ...]
    observed: tuple[int, ...]
    expected: tuple[float, ...]


def log_rank(time: ArrayLike, event: ArrayLike, by: ArrayLike) -> LogRank:
    """The log-rank test of whether the hazard differs between groups, with no continuity
    correction.

    Args:
        time: Each row's length of follow-up.
        event: 1 where follow-up ended in the event, and 0 where it was censored.
        by: Each row's group. There can be 2 to 200 groups.

    Examples:
        >>> log_rank([1, 2, 3, 4], [1, 1, 1, 0], ["a", "a", "b", "b"]).observed
        (2, 1)
    """
    times, ended = follow_up(time, event, competing=False)
    levels, codes = two_or_more(by, len(times))
    table = LifeTable(times, ended)
    when, n, d = (column[table.events > 0] for column in (table.time, table.at_risk, table.events))
    members = [np.sort(times[codes == code]) for code in range(len(levels))]
    shares = np.array([(len(own) - np.searchsorted(own, when)) / n for own in members])
    observed, expected = np.bincount(codes, ended).astype(float), shares @ d
    spread = d * divide(n - d, n - 1)
    covariance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    test = _test("Log-rank test", observed - expected, covariance)
    counts = tuple(observed.astype(int).tolist()), tuple(expected.tolist())
    return LogRank(test.test, test.statistic, test.p, test.df, levels, *counts)


def gray_test(time: ArrayLike, status: ArrayLike, by: ArrayLike, cause: int = 1) -> Significance:
    """Gray's (1988) test of whether a cumulative incidence differs between groups.

    The log-rank test asks another question: whether the event comes at a different rate among those
    still at risk. A group can have the same rate and fewer events, if more of it has a competing
    event first.

    Args:
        time: Each row's length of follow-up.
        status: 0 for censored, 1 for the event, and 2 or more for a competing event.
        by: Each row's group. There can be 2 to 200 groups.
        cause: The status of the event of interest. Any other event competes with it.

    Examples:
        >>> gray_test(range(8), [1, 1, 2, 1, 2, 0, 2, 1], list("aaaabbbb")).df
        1
    """
    times, ended = one_cause(time, status, cause)
    levels, codes = two_or_more(by, len(times))
    when = np.unique(times[ended > 0])
    # Each array has a line for each level, and a column for each time at which anything happened.
    cell = codes * (len(when) + 1) + np.searchsorted(when, times, side="right")
    leaving, events, rivals = (
        np.bincount(cell, rows, len(levels) * (len(when) + 1)).reshape(len(levels), -1)[:, 1:]
        for rows in (None, ended == 1, ended == 2)
    )
    at_risk = np.cumsum(leaving[:, ::-1], axis=1)[:, ::-1]
    free = np.cumprod(1 - divide(events + rivals, at_risk), axis=1)
    free_before = np.hstack([np.ones((len(levels), 1)), free])[:, :-1]
    size = divide(at_risk, free_before)  # those who would be followed still, had nothing happened
    steps, total = divide(events, size), events.sum(axis=0)
    exposed = size * (1 - np.cumsum(steps, axis=1) + steps)
    gap = (events - exposed * divide(total, exposed.sum(axis=0))).sum(axis=1)

    # The variance is that under one common incidence, whose steps are `common`.
    share, common = divide(size, size.sum(axis=0)), divide(total, size.sum(axis=0))
    spared = 1 - np.cumsum(common)
    hazard, odds = divide(common, spared + common), divide(spared, free)
    untied = 1 - divide(np.maximum(total - 1, 0), size.sum(axis=0) * free_before - 1)
    of_events = untied * divide(common, size)
    of_rivals = (1 - divide(rivals - 1, at_risk - 1)) * divide(rivals, size**2)
    covariance = np.zeros((len(levels), len(levels)))
    for k in range(len(levels)):
        direct = size[k] * ((np.arange(len(levels)) == k)[:, None] - share)
        later = (direct @ hazard)[:, None] - np.cumsum(direct * hazard, axis=1)
        own, other = direct + (1 - odds[k]) * later, odds[k] * later
        covariance += (own * of_events[k]) @ own.T + (other * of_rivals[k]) @ other.T
    return _test("Gray's test", gap, covariance)


def _test(name: str, gap: Floats, covariance: Floats) -> Significance:
    """From each level's events less those expected of it."""
    # A level that is never at risk beside another says nothing, and the last follows from the rest.
    used = np.flatnonzero(np.diag(covariance) > 1e-12)[:-1]
    statistic = gap[used] @ np.linalg.solve(covariance[np.ix_(used, used)], gap[used])
    return from_chi_square(name, float(statistic), len(used))
