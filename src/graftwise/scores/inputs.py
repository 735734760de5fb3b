"""The inputs that several scores share, and short ways to declare others."""

from dataclasses import replace
from typing import TypeVar

from graftwise.clinical import analyte
from graftwise.scores.reading import Choice, Input, Measure, Number

_Kind = TypeVar("_Kind", bound=Input)


def measure(key: str, *units: str, name: str | None = None) -> Measure:
    """An analyte with a keyword for each unit. The formula receives it in the first.

    The unit "" gives the bare name as a keyword, in the analyte's base unit.
    """
    known, name = analyte(key), name or key
    by_keyword = {
        f"{name}_{unit}".rstrip("_"): known.unit_named(unit or known.unit) or unit for unit in units
    }
    wanted = next(iter(by_keyword.values()))
    return Measure(
        name,
        tuple(by_keyword),
        *known.possible(wanted),
        scales={keyword: known.factor(unit, wanted) for keyword, unit in by_keyword.items()},
        analyte=known,
        units=by_keyword,
    )


def flag(name: str, *others: str) -> Choice:
    """Yes or no, which the formula receives as 1 or 0."""
    return Choice(name, (name, *others))


def donors(item: _Kind) -> _Kind:
    """Mark an input as the donor's. If its keywords do not say so, add ones that do."""
    if item.name.startswith("donor"):
        return replace(item, of_donor=True)
    # These come first, so that a table with both takes donor_height_cm and not height_cm.
    keywords = (*(f"donor_{keyword}" for keyword in item.keywords), *item.keywords)
    by_keyword = {
        part: {**known, **{f"donor_{keyword}": value for keyword, value in known.items()}}
        for part in ("scales", "units")
        if (known := getattr(item, part, None))
    }
    return replace(item, keywords=keywords, of_donor=True, **by_keyword)  # type: ignore[arg-type]


def points_of(score: str, low: int, high: int) -> Number:
    """Another score's total, to be put in a band."""
    return Number("points", ("points",), low, high, zero=low <= 0, whole=True, computed_by=score)


AGE = measure("age", "", "years", "months")
DONOR_AGE = donors(measure("age", "", "years", name="donor_age"))
BILIRUBIN = measure("bilirubin", "mg_dl", "umol_l")
ALBUMIN = measure("albumin", "g_dl", "g_l")
INR = measure("inr", "")
DIALYSIS = flag("dialysis")
LIFE_SUPPORT = flag("life_support")
# Registries hold MELD without its floor and cap, so 6 to 40 is not asked of a supplied one.
MELD = Number("meld", ("meld",), high=80, computed_by="meld")
COLD_ISCHAEMIA = Number(
    "cold_ischaemia",
    ("cold_ischaemia_h", "cold_ischemia_h", "cold_ischaemia_min", "cold_ischemia_min"),
    high=48,
    scales={"cold_ischaemia_min": 1 / 60, "cold_ischemia_min": 1 / 60},
)
