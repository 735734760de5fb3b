"""Competing risks: Gray's test, and cumulative incidences from a Cox model for each cause."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.stats._checks import numbers, one_cause, two_or_more
from graftwise.stats._life_table import divide
from graftwise.stats.hazards import Cox
from graftwise.stats.regression_terms import Predictors
from graftwise.stats.significance import Significance, from_chi_square
from graftwise.stats.ties import tolerance

MOST_STEPS = 500  # of a product limit; more event times than this are taken in even batches


def gray_test(time: ArrayLike, status: ArrayLike, by: ArrayLike, cause: int = 1) -> Significance:
    """Whether the cumulative incidence of `cause` differs between the levels of `by` (Gray, 1988).

    The log-rank test asks another question: whether the event comes at a different rate among
    those still at risk. A group can have the same rate and fewer events, if more of it has a
    competing event first.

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
    # A level that is never at risk beside another says nothing, and the last follows from the rest.
    used = np.flatnonzero(np.diag(covariance) > 1e-12)[:-1]
    statistic = gap[used] @ np.linalg.solve(covariance[np.ix_(used, used)], gap[used])
    return from_chi_square("Gray's test", float(statistic), len(used))


def cause_specific_risk(fits: Sequence[Cox], predictors: Predictors, times: ArrayLike) -> Floats:
    """Each row's cumulative incidence of the first fit's event, by each of `times`.

    `fits` has a `cox` for each cause, in which the other causes are censored. At each event time a
    patient who is still free of them all has each cause by its own hazard (the product limit), so
    the incidences of the causes never sum past 1. NaN beyond the end of follow-up.
    """
    if not fits:
        raise InputError(
            "fits is empty.", "Give a Cox fit for each cause, the one of interest first."
        )
    multiples, baselines = zip(*(fit.relative_hazard(predictors) for fit in fits), strict=True)
    relative, when = np.array(multiples), numbers(times, "times")
    moments = np.unique(np.concatenate([own.time for own in baselines]))
    hazards = np.array([np.append(0, own.at(moments)) for own in baselines])
    wanted = np.searchsorted(moments, when + tolerance(moments), side="right")
    edges = np.union1d(np.linspace(0, len(moments), MOST_STEPS + 1).astype(int), wanted)
    risks = np.zeros((relative.shape[1], len(when)))
    free, risk = np.ones(len(risks)), np.zeros(len(risks))
    for start, end in zip(edges[edges < wanted.max()], edges[1:], strict=False):
        step, count = hazards[:, end] - hazards[:, start], end - start
        whole = step @ relative
        ending = free * (1 - np.maximum(1 - whole / count, 0) ** count)
        risk, free = risk + ending * divide(step[0] * relative[0], whole), free - ending
        risks[:, wanted == end] = risk[:, None]
    return np.where(np.isnan(baselines[0].at(when)), np.nan, risks)
