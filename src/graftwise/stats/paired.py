"""Comparing models that were scored on the same folds or centres. Differences are a minus b."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.stats._checks import matrix, numbers, share
from graftwise.stats.significance import Significance, from_chi_square, from_t, no_result


@dataclass(frozen=True, eq=False)
class Nemenyi:
    """Nemenyi's comparison of every pair of models.

    Attributes:
        test: The name of the test.
        mean_ranks: Each model's mean rank, where 1 is the highest score.
        critical_difference: Two models differ at the 5% level if their ranks are further apart.
        p: A square table with the adjusted p-value of each pair.
    """

    test: str
    mean_ranks: Floats
    critical_difference: float
    p: Floats


def friedman(scores: ArrayLike) -> Significance:
    """Friedman's test of whether any of two or more models differ, corrected for ties.

    Folds share training rows, so this and the other rank tests overstate the evidence from
    cross-validation. Only `corrected_t_test` allows for that.

    Args:
        scores: A table with a row for each fold or centre and a column for each model.

    Examples:
        >>> friedman([[1, 2, 3], [1, 2, 3], [1, 2, 3]]).statistic
        6.0
    """
    ranks = _ranks(scores)
    centred, df = ranks - ranks.mean(), ranks.shape[1] - 1
    if not centred.any():
        return no_result("Friedman test")
    statistic = df * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return from_chi_square("Friedman test", statistic, df)


def nemenyi(scores: ArrayLike) -> Nemenyi:
    """Nemenyi's test of every pair of models, to follow `friedman` on the same table.

    Args:
        scores: A table with a row for each fold or centre and a column for each model.
    """
    from scipy.stats import studentized_range

    ranks = _ranks(scores)
    (n, k), means = ranks.shape, ranks.mean(axis=0)
    unit = math.sqrt(k * (k + 1) / (12 * n))
    p = studentized_range.sf(np.abs(means[:, None] - means) / unit, k, np.inf)
    return Nemenyi("Nemenyi test", means, float(studentized_range.ppf(0.95, k, np.inf)) * unit, p)


def wilcoxon(a: ArrayLike, b: ArrayLike) -> Significance:
    """Wilcoxon's signed-rank test. Its `statistic` sums the ranks of the pairs that `a` wins.

    Equal pairs are dropped. It is exact under 50 pairs with no ties or equal pairs, and is
    otherwise corrected for ties and continuity.

    Args:
        a: The first model's score in each resample.
        b: The second model's score in the same resamples.
    """
    from scipy import stats

    gaps, name = _differences(a, b), "Wilcoxon signed-rank test"
    if not len(moved := gaps[gaps != 0]):
        return no_result(name)
    exact = len(np.unique(np.abs(moved))) == len(gaps) < 50
    p = stats.wilcoxon(moved, correction=True, method="exact" if exact else "approx").pvalue
    positive = stats.rankdata(np.abs(moved))[moved > 0].sum()
    return Significance(f"{name}, exact" if exact else name, float(positive), float(p))


def corrected_t_test(a: ArrayLike, b: ArrayLike, test_share: float) -> Significance:
    """Nadeau and Bengio's t-test, for scores from resamples whose training rows overlap.

    The result's `effect` is the mean difference.

    Args:
        a: The first model's score in each resample.
        b: The second model's score in the same resamples.
        test_share: The share of the rows that is held out each time. It is 1/k for k folds, however
            often they are repeated.
    """
    gaps, held_out = _differences(a, b), share(test_share, "test_share")
    spread = float(gaps.var(ddof=1)) if np.ptp(gaps) else 0.0
    variance = spread * (1 / len(gaps) + held_out / (1 - held_out))
    return from_t("Corrected resampled t-test", gaps.mean(), variance, len(gaps) - 1)


def _differences(a: ArrayLike, b: ArrayLike) -> Floats:
    first = numbers(a, "a")
    second = numbers(b, "b", len(first))
    if len(first) < 2:
        raise InputError("a and b have fewer than two pairs.", "Give a score for each resample.")
    # 0.3 - 0.2 and 0.2 - 0.1 are a tie, though their last digits differ.
    size = float(np.abs([first, second]).max()) or 1.0
    return np.round(first - second, 12 - math.ceil(math.log10(size)))


def _ranks(scores: ArrayLike) -> Floats:
    from scipy.stats import rankdata

    table = matrix(scores, "scores")
    if min(table.shape) < 2:
        raise InputError(
            f"scores has shape {table.shape}.", "Give at least two rows and two columns."
        )
    return rankdata(-table, axis=1)
