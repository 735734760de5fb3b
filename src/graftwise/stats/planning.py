"""How many patients a risk model for a binary outcome needs (Riley and others, 2019)."""

import math
from bisect import bisect_right
from dataclasses import dataclass

from scipy.special import log_expit, logit, ndtri

from graftwise.errors import InputError
from graftwise.stats._checks import share, single

NAGELKERKE = 0.15  # Riley's stand-in when a model's strength is not known


@dataclass(frozen=True)
class SampleSize:
    """The number of patients that each of Riley's criteria asks for.

    Attributes:
        for_shrinkage: For an expected shrinkage factor of 0.9.
        for_optimism: For an optimism of 0.05 in Nagelkerke's R².
        for_overall_risk: For the overall risk to be known within 0.05.
        n: The largest of the three.
        events: The number of events expected among `n` patients.
        events_per_parameter: That number for each candidate parameter.
        r2: The Cox-Snell R² that was assumed.
        max_r2: The most that the prevalence allows it to be.
    """

    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int
    n: int
    events: int
    events_per_parameter: float
    r2: float
    max_r2: float


def sample_size(
    parameters: int,
    prevalence: float,
    *,
    auc: float | None = None,
    r2: float | None = None,
    nagelkerke: float | None = None,
) -> SampleSize:
    """How many patients a risk model for a yes/no outcome needs (Riley et al., 2019).

    Give the model's expected strength as one of `auc`, `r2` and `nagelkerke`.

    Args:
        parameters: The number of candidate parameters, whether they are kept or not.
        prevalence: The share of patients with the event.
        auc: The expected AUC. It is converted by assuming a normal score with equal variance in
            both classes.
        r2: The expected Cox-Snell R².
        nagelkerke: The expected Nagelkerke's R².

    Examples:
        >>> sample_size(24, 0.174, r2=0.288).n
        662
    """
    count, rate = single(parameters, "parameters"), share(prevalence, "prevalence")
    if count < 1 or count % 1:
        raise InputError(f"parameters is {count:g}.", "Give a whole number of 1 or more.")
    most = -math.expm1(2 * (rate * math.log(rate) + (1 - rate) * math.log1p(-rate)))
    match auc, r2, nagelkerke:
        case area, None, None if area is not None:
            fit = _r2_from_auc(single(area, "auc"), rate, most)
        case None, given, None if given is not None:
            fit = share(given, "r2")
        case None, None, scaled if scaled is not None:
            fit = share(scaled, "nagelkerke") * most
        case _:
            raise InputError(
                "The model's strength is unclear.", "Give one of auc, r2 or nagelkerke."
            )
    if fit >= most:
        raise InputError(
            f"r2 is {fit:g}, but at a prevalence of {rate:g} Cox-Snell R² is below {most:.3g}.",
            "If it is Nagelkerke's, pass it as nagelkerke.",
        )

    def for_shrinkage(factor: float) -> int:
        return math.ceil(count / ((factor - 1) * math.log1p(-fit / factor)))

    shrinkage, optimism = for_shrinkage(0.9), for_shrinkage(fit / (fit + 0.05 * most))
    overall = math.ceil((1.96 / 0.05) ** 2 * rate * (1 - rate))
    n = max(shrinkage, optimism, overall)
    events = math.ceil(round(n * rate, 6))
    return SampleSize(shrinkage, optimism, overall, n, events, n * rate / count, fit, most)


def most_parameters(patients: int, prevalence: float, auc: float | None = None) -> int:
    """The candidates for which so many patients meet the two criteria that depend on their number.

    Without an `auc`, the model's strength is Riley's stand-in.
    """
    strength = {"auc": auc} if auc else {"nagelkerke": NAGELKERKE}
    r2 = sample_size(1, prevalence, **strength).r2

    def needed(parameters: int) -> int:
        found = sample_size(parameters, prevalence, r2=r2)
        return max(found.for_shrinkage, found.for_optimism)

    return bisect_right(range(1, patients + 1), patients, key=needed)


def _r2_from_auc(auc: float, rate: float, most: float) -> float:
    """Cox-Snell R² of a score that is normal in each class, with equal variances."""
    from numpy.polynomial.hermite_e import hermegauss

    if not 0.5001 <= auc < 1:
        raise InputError(
            f"auc is {auc:g}.", "Give the AUC expected of a useful model: at least 0.5001, below 1."
        )
    gap = math.sqrt(2) * ndtri(auc)
    noise, weight = hermegauss(150)
    evidence = gap * noise + gap**2 / 2
    each = rate * log_expit(evidence + logit(rate)) + (1 - rate) * log_expit(evidence - logit(rate))
    return -math.expm1(math.log1p(-most) - 2 * (weight @ each) / weight.sum())
