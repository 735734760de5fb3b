"""Columns that all but give away the outcome."""

import re

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.errors import Setting
from graftwise.intake.decisions import DROP, Decision, Kind, TableEvidence, keeping
from graftwise.prepare.variables import RARE
from graftwise.stats import influence

SUSPECT = 0.95  # alone, a column with this AUC is named as a likely leak
CERTAIN = 0.99  # a few real measurements are suspect; none is this good

FEW = 10  # distinct values
_SPAN = "(?:time|days?|weeks|months|years)"
_FOLLOW_UP = re.compile(
    rf"time|tsurv|followup|(?:d|fu|os|dfs|pfs|rfs|death|censor|surv|survival|followup){_SPAN}"
    rf"|{_SPAN}(?:of|to)?(?:death|event|followup|lastfollowup|followed|survived|atrisk)"
)


def find_leak(
    column: pd.Series, y: Floats, patients: Ints | None, ever: Floats | None = None
) -> Decision | None:
    """Whether a column is a leak, or is so strong that it may be one.

    This is the one look at the outcome outside the resamples. It can only remove a column that
    would have flattered the figures. `y` is NaN for a censored row. `ever` is the event at any
    time, which a cause of death gives away even where it blurs that at a horizon.
    """
    name, seen = str(column.name), ~np.isnan(y)
    if is_follow_up(column):
        return Decision(Kind.FOLLOW_UP_LENGTH, name, setting=keeping(name))
    if not seen.any():
        return None
    patients = np.arange(len(y)) if patients is None else patients
    auc, certain = _giveaway(column[seen], y[seen], patients[seen])
    if ever is not None:
        auc_ever, certain_ever = _giveaway(column, ever, patients)
        auc, certain = max(auc, auc_ever), certain or certain_ever
    if certain:
        return Decision(Kind.LEAK, name, TableEvidence(auc=auc), keeping(name))
    if auc >= SUSPECT:
        return Decision(Kind.SUSPECTED_LEAK, name, TableEvidence(auc=auc), Setting(DROP, [name]))
    return None


def is_follow_up(column: pd.Series) -> bool:
    """Whether it says how long a patient was followed. With many censored, its AUC is modest."""
    named = _FOLLOW_UP.fullmatch(re.sub("[^a-z0-9]", "", str(column.name).lower()))
    return bool(named) and column.dtype.kind == "f" and column.nunique() > FEW


def _giveaway(column: pd.Series, y: Floats, patients: Ints) -> tuple[float, bool]:
    """The AUC of this column alone, and whether it is too good for anything known in advance.

    Where it is blank counts too: a date of death betrays the dead by being there.
    """
    blank, weight = column.isna().to_numpy(), np.ones(len(y))

    def strength(values: Floats) -> float:
        return 0.5 + abs(influence.auc(y, values, weight).value - 0.5)

    def by_level() -> tuple[float, int]:
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        # A level that few patients share only seems to tell their outcome, whatever their rows.
        holders = pd.Series(patients).groupby(codes)
        codes = np.where(holders.nunique().to_numpy()[codes] < RARE, 0, codes + 1)
        rate = np.bincount(codes, y) / np.maximum(np.bincount(codes), 1)
        return strength(rate[codes]), codes.max()

    by_blanks, distinct = strength(blank.astype(float)), column.nunique()
    if column.dtype.kind != "f" or distinct <= 2:
        best, levels = by_level()
        best = max(best, by_blanks)
        return best, best >= (SUSPECT if levels <= FEW else CERTAIN)
    values = column.to_numpy()
    fills = (-np.inf, np.inf, np.nanmedian(values)) if 0 < blank.mean() < 1 else (0.0,)
    best, by_one = max(strength(np.where(blank, fill, values)) for fill in fills), by_blanks
    if distinct <= FEW:  # perhaps codes, in no order, with one that means "did not happen"
        best = max(best, by_level()[0])
        by_one = max(by_one, *(strength(1.0 * (values == v)) for v in np.unique(values[~blank])))
    return max(best, by_one), best >= CERTAIN or by_one >= SUSPECT
