"""Whether an invented offer is accepted, and how long the graft and its bearer then last."""

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from graftwise._types import Floats
from graftwise.study.simulated.registry_courses import LEVELS, STEP, untreated_years
from graftwise.study.simulated.registry_people import ACUTE, CIRRHOSIS, FACTS, YEAR, Columns

GRAFT = FACTS["graft"]
EARLY = GRAFT["early_days"] / YEAR


def acceptance(donor: Columns, weight: Floats, meld: Floats, urgent: Floats) -> Floats:
    facts = FACTS["acceptance"]
    odds = facts["usual"] + facts["risk"] * donor["risk"] + facts["meld"] * (meld - 20)
    odds += facts["urgent"] * urgent + facts["mismatch"] * abs(np.log(donor["weight"] / weight))
    return np.asarray(expit(odds))


def graft_hazards(donor: Columns, recipient: Columns) -> tuple[Floats, Floats]:
    """Of death, and of a loss that leads to relisting: each early and late, along the last axis.

    Nobody is relisted twice, so the loss of a second graft is a death.
    """
    terms = {
        "meld": recipient["meld"] - 20,
        "age": recipient["age"] - 55,
        "cancer": recipient["cancer"],
        "retransplant": recipient["retransplant"],
        "risk": donor["risk"],
        "risk_by_meld": donor["risk"] * (recipient["meld"] - 20),
        "cold": donor["cold"] - FACTS["donors"]["cold_hours"][0],
        "mismatch": abs(np.log(donor["weight"] / recipient["weight"])) - 0.2,
    }
    death, loss = (
        GRAFT[event]
        * np.exp(sum(np.multiply.outer(terms[n], b) for n, b in GRAFT[f"{event}_by"].items()))
        for event in ("death", "loss")
    )
    again = np.asarray(recipient["retransplant"])[..., None]
    return death + loss * again, loss * ~again


def graft_end(death: Floats, loss: Floats, spent: float, chance: float) -> tuple[float, int]:
    """The days that a graft lasts, given an exponential and a uniform draw, and what ends it.

    That is 0 for death, 1 for an early loss and 2 for a late one.
    """
    early, late = death + loss
    phase = int(spent > early * EARLY)
    years = EARLY + (spent - early * EARLY) / late if phase else spent / early
    return round(years * YEAR), (1 + phase) * int(chance * (death + loss)[phase] < loss[phase])


def grafted_years(donor: Columns, recipient: Columns, steps: int) -> tuple[Floats, Floats]:
    """The expected years that this graft lasts, and those lived if no other follows it."""
    death, loss = graft_hazards(donor, recipient)
    phase = ((np.arange(steps) + 0.5) * STEP > EARLY).astype(int)
    hazard = (death + loss)[:, phase] * STEP
    lasting = np.exp(hazard - hazard.cumsum(1)) * -np.expm1(-hazard) / hazard * STEP
    lived, n = lasting.sum(1), len(death)
    for own, (name, kind) in enumerate((("early_failure", ACUTE), ("late_failure", CIRRHOSIS))):
        median, spread = FACTS["severity"][name]
        below = norm.cdf(np.log((LEVELS[:-1] - 5.5) / median) / spread)
        after = sum(
            share * untreated_years(np.full(n, kind), np.full(n, i), recipient["frailty"], steps)
            for i, share in enumerate(np.diff(below, prepend=0, append=1))
        )
        left = np.asarray(after)[:, ::-1]
        lost = lasting * loss[:, own, None] * (phase == own)
        lived = lived + (lost * (left[:, 1:] + left[:, :-1]) / 2).sum(1)
    return lasting.sum(1), lived
