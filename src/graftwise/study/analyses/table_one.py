"""Table 1: each variable among the patients with and without the event."""

from typing import Any, Literal

import numpy as np

from graftwise import stats
from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.study.analyses.common.described import (
    Described,
    candidates,
    check_columns,
    describe,
    patients_by,
)
from graftwise.study.analyses.context import Context
from graftwise.study.intake.cohort import Cohort
from graftwise.study.rounding import decimals, finite
from graftwise.tables.settings import Values

# A test of normality would reject every variable of a large cohort, so the shape decides.
MOST_SKEW, MOST_KURTOSIS, FEWEST_DISTINCT = 0.75, 2.0, 10


class Options(Record):
    columns: Values = ()  # by default, the predictors and the markers
    numbers: Literal["auto", "welch", "mann-whitney", "kruskal-wallis"] = "auto"
    categories: Literal["auto", "fisher-2x2", "yates", "chi-square"] = "auto"


class Summary(Record):
    """A mean and its SD, or a median and its two quartiles."""

    centre: float
    spread: list[float]


class Level(Record):
    name: str
    counts: list[int]


class Row(Record):
    """Each list follows `Result.sizes`. Of two levels, only one is listed."""

    name: str
    label: str
    unit: str | None
    marker: bool
    kind: Literal["mean", "median", "counts"]
    known: list[int]  # rows with a value
    summaries: list[Summary | None]  # None for a group with too few patients
    decimals: int
    levels: list[Level]
    difference: float | None  # standardised
    test: str | None
    p: float | None


class Result(Record):
    sizes: list[int]  # all rows, those with the event, those without, and any censored
    competing: int  # of those without, the rows with a competing event by the horizon
    variables: list[Row]


def wanted(context: Context) -> bool:
    return True


def check(cohort: Cohort, options: Options) -> None:
    check_columns(cohort, options.columns, "Table 1")


def analyse(context: Context, options: Options) -> Result:
    cohort = context.cohort
    names = dict.fromkeys(options.columns or candidates(cohort, markers=True))
    group, follow_up = _groups(cohort), cohort.sample.follow_up
    rival = follow_up and (follow_up.status == 2) & (follow_up.time <= follow_up.horizon)
    return Result(
        sizes=[len(group), *np.bincount(group).tolist()],
        competing=0 if rival is None else int(np.sum(rival)),
        variables=[compare(cohort, describe(cohort, name), options) for name in names],
    )


def _groups(cohort: Cohort) -> Ints:
    """0 with the event, 1 without it, and 2 if censored."""
    return np.array([1, 0, 2])[cohort.sample.strata.astype(np.int64)]


def compare(cohort: Cohort, column: Described, options: Options) -> Row:
    """One variable's row."""
    group, patients = _groups(cohort), cohort.sample.patients
    size, known = int(group.max()) + 1, column.known
    parts = [column.values[known], *(column.values[known & (group == g)] for g in range(size))]
    if column.levels:
        found = _counts(column, parts, options)
    else:
        everyone = patients_by(np.where(known, 0, -1), patients, 1)
        each = patients_by(np.where(known, group, -1), patients, size)
        enough = np.append(everyone, each) >= cohort.rows.settings.suppress_below
        found = _numbers(parts, enough.tolist(), options)
    test, difference = found.pop("test", None), found.pop("difference", np.nan)
    p = test and finite(test.p)
    return Row(
        name=column.name,
        label=column.label,
        unit=column.unit,
        marker=column.name in cohort.rows.settings.data.markers,
        known=[len(part) for part in parts],
        difference=finite(round(difference, 3)),
        test=None if p is None else test.test,
        p=p,
        **found,
    )


def _counts(column: Described, parts: list[Floats], options: Options) -> dict[str, Any]:
    size = len(column.levels)
    counts = np.array([np.bincount(part.astype(np.int64), minlength=size) for part in parts]).T
    table = counts[:, 1:3]
    shown = [0 if column.pooled else 1] if size == 2 else range(size)
    difference = stats.standardised_difference_of_counts(table)
    if size == 2 and table[shown[0], 0] * len(parts[2]) < table[shown[0], 1] * len(parts[1]):
        difference = -difference
    if options.categories == "auto":
        test = stats.compare_counts(table)
    elif options.categories == "fisher-2x2" and np.count_nonzero(table.any(axis=1)) == 2:
        test = stats.fisher(table)
    else:
        test = stats.chi_square(table, yates=options.categories == "yates")
    return {
        "kind": "counts",
        "summaries": [],
        "decimals": 0,
        "levels": [Level(name=column.levels[k], counts=counts[k].tolist()) for k in shown],
        "difference": difference,
        "test": test,
    }


def _numbers(parts: list[Floats], enough: list[bool], options: Options) -> dict[str, Any]:
    events, others, compared = parts[1], parts[2], enough[1] and enough[2]
    rule = options.numbers
    if rule == "auto":
        rule = "welch" if compared and _bell_shaped(events, others) else "mann-whitney"
    places = _decimals(parts[0], rule == "welch") if enough[0] else 0

    def summary(values: Floats) -> Summary:
        if rule == "welch":
            figures = np.array([values.mean(), values.std(ddof=1)])
        else:
            figures = np.quantile(values, [0.5, 0.25, 0.75])
        centre, *spread = (round(value, places) for value in figures.tolist())
        return Summary(centre=centre, spread=spread)

    found = {
        "kind": "mean" if rule == "welch" else "median",
        "summaries": [summary(p) if ok else None for p, ok in zip(parts, enough, strict=True)],
        "decimals": places,
        "levels": [],
    }
    if not compared:
        return found
    if rule == "welch":
        test = stats.welch(events, others)
    else:
        ranks = stats.mann_whitney if rule == "mann-whitney" else stats.kruskal_wallis
        test = ranks(events, others)
    return found | {"difference": stats.standardised_difference(events, others), "test": test}


def _bell_shaped(events: Floats, others: Floats) -> bool:
    z = np.append(events - events.mean(), others - others.mean())
    if len(np.unique(np.append(events, others))) < FEWEST_DISTINCT:
        return False
    square = (z := z / z.std()) * z
    return abs(square @ z) / len(z) <= MOST_SKEW and square @ square / len(z) - 3 <= MOST_KURTOSIS


def _decimals(values: Floats, mean: bool) -> int:
    """A quartile can be one patient's value, so it keeps a digit less than a mean."""
    if mean:
        return decimals(3 * values.std() or abs(values[0]), 3)
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75])
    scales = [scale for scale in (high - low, abs(middle)) if scale > 0]
    # Over a tenfold range, a median near 0 would call for digits that say nothing.
    places = decimals(max(min(scales), (high - low) / 10), 2) if scales else 0
    return min(places, 0) if not (values % 1).any() and high - low >= 3 else places
