"""The figures and names that every part of the report words alike."""

from functools import partial

from graftwise._words import time_words
from graftwise.report.phrases import count, interval, number
from graftwise.stats.performance import StoredEstimate
from graftwise.study.simulation.results import GroupChange, GroupCheck, SimulationFindings

FINDINGS = {"gain": "Gains", "loss": "Loses", "unclear": "Unclear", "same": "The same"}
_NAMED = {
    "Sex": "{lower}",
    "Cancer": "those with {lower}",
    "Age": "age {lower}",
    "Blood group": "blood group {name}",
    "Height": "those {lower}",
    "Weight": "those {lower}",
    "MELD at entry": "MELD {lower}",
    "Urgency at entry": "those who were {lower}",
}


def whole(value: float) -> str:
    return number(value, 0)


def signed(value: float, digits: int = 0) -> str:
    return f"{'+' if round(value, digits) > 0 else ''}{number(value, digits)}"


def total(value: StoredEstimate | None) -> str:
    return interval(value, whole) if value else "–"


def change(value: StoredEstimate | None) -> str:
    """``+12 (−3 to +27)``, with a decimal where the whole interval is near zero.

    >>> change(StoredEstimate(estimate=0.42, low=-0.01, high=0.85))
    '+0.4 (0.0 to +0.8)'
    """
    if value is None:
        return "–"
    small = 0 < max(abs(value.low or 0), abs(value.high or 0)) < 10
    return interval(value, partial(signed, digits=int(small)))


def years(horizon: float) -> str:
    return time_words(horizon, "years")


def rising(horizons: tuple[float, ...]) -> list[tuple[int, float]]:
    """Each horizon with its position, from the nearest."""
    return sorted(enumerate(horizons), key=lambda own: own[1])


def group_name(group: GroupChange | GroupCheck) -> str:
    """As within a sentence: "women", "age 40 to 54"."""
    return _NAMED[group.by].format(name=group.group, lower=group.group.lower())


def size(found: SimulationFindings) -> str:
    return (
        f"{count(found.candidates, 'candidate')} and {count(found.donors, 'donor')} over "
        f"{years(found.years)}, replayed {found.replays:,} times under each policy"
    )
