"""Competing risks: cumulative incidences from a Cox model for each cause."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.stats._checks import numbers
from graftwise.stats._life_table import divide
from graftwise.stats.hazards import Cox
from graftwise.stats.regression_terms import Predictors
from graftwise.stats.ties import tolerance

MOST_STEPS = 500  # of a product limit; more event times than this are taken in even batches


def cause_specific_risk(fits: Sequence[Cox], predictors: Predictors, times: ArrayLike) -> Floats:
    """Each patient's cumulative incidence of an event, from a Cox model for each cause.

    It uses the product limit, so the incidences of the causes never sum past 1. Beyond 500 event
    times, it takes them in even batches.

    Args:
        fits: A `cox` fit for each cause, with the others censored. The event of interest comes
            first.
        predictors: The patients' values, in the columns that were fitted.
        times: The times. A risk is NaN beyond the end of follow-up.

    Returns:
        An array with a row for each patient and a column for each time.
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
