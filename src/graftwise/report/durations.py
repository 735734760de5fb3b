"""Measured lengths of time, in the unit that a clinician would use for them."""

from graftwise.outcomes.kinds import DAYS_IN
from graftwise.report import phrases

FROM = {"years": 2 * DAYS_IN["years"], "months": 90}  # days


def spoken(length: float, unit: str) -> tuple[str, float]:
    """The unit for a time of this length, and how many of the study's `unit` make one of it."""
    if unit not in DAYS_IN:
        return unit, 1.0
    days = length * DAYS_IN[unit]
    short = "weeks" if unit == "weeks" else "days"
    name = next((own for own, least in FROM.items() if days >= least), short)
    return name, DAYS_IN[name] / DAYS_IN[unit]


def figure(length: float, per: float) -> str:
    """Without its unit, of which `per` of the study's make one."""
    return phrases.number(length / per, 1).removesuffix(".0" * (per <= 1))


def words(length: float, unit: str) -> str:
    """``7.1 years``, ``14.3 months`` or ``45 days``"""
    name, per = spoken(length, unit)
    return f"{(number := figure(length, per))} {name.removesuffix('s' * (number == '1'))}"
