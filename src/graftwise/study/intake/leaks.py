"""Columns that all but give away the outcome."""

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.prepare.variables import RARE
from graftwise.stats import influence

SUSPECT = 0.95  # alone, a column with this AUC is named as a likely leak
CERTAIN = 0.99  # a few real measurements are suspect; none is this good


def giveaway(column: pd.Series, y: Floats) -> tuple[float, bool]:
    """The AUC of this column alone, and whether it is too good for anything known in advance.

    Where it is blank counts too: a date of death betrays the dead by being there.
    """
    blank, weight = column.isna().to_numpy(), np.ones(len(y))

    def strength(values: Floats) -> float:
        return 0.5 + abs(influence.auc(y, values, weight).value - 0.5)

    by_blanks = strength(blank.astype(float))
    if column.dtype.kind == "f" and column.nunique() > 2:
        values = column.to_numpy()
        fills = (-np.inf, np.inf, np.nanmedian(values)) if 0 < blank.mean() < 1 else (0.0,)
        best = max(strength(np.where(blank, fill, values)) for fill in fills)
        return max(best, by_blanks), best >= CERTAIN or by_blanks >= SUSPECT
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    codes = np.where(np.bincount(codes)[codes] < RARE, 0, codes + 1)
    rate = np.bincount(codes, y) / np.maximum(np.bincount(codes), 1)
    best = max(strength(rate[codes]), by_blanks)
    return best, best >= (SUSPECT if codes.max() <= 10 else CERTAIN)
