"""Table 1: each variable among the patients with and without the event.

Each test is of the table as it is shown, since a test of the exact one would give back what was
pooled or hidden. The exact table goes to `private/table-one.csv`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import decimals, finite, shown_decimals
from graftwise._types import Bools, Floats, Ints
from graftwise.analyses.base import Analysis, Output, ScoredCohort
from graftwise.analyses.common.columns import (
    CodedColumn,
    as_levels,
    candidates,
    check_columns,
    code_column,
    in_groups,
)
from graftwise.intake.cohort import Cohort
from graftwise.privacy import Disclosure
from graftwise.tables.settings import Values

# A test of normality would reject every variable of a large cohort, so the shape decides.
MOST_SKEW, MOST_KURTOSIS, LEAST_DISTINCT = 0.75, 2.0, 10
WITH, WITHOUT, CENSORED = range(3)


class Options(Record):
    """Each variable among the patients with and without the event, with its blanks, standardised
    difference and test. It runs unasked.
    """

    columns: Values = ()
    """The columns to list, in order. By default they are the candidate predictors and the markers.
    Any number or category will do, even a dropped one, but not an identifier.
    """
    numbers: Literal["auto", "welch", "mann-whitney", "kruskal-wallis"] = "auto"
    """How a number is summarised and tested. `"welch"` gives the mean and SD with Welch's test, as
    in the Pusan infection study. `"mann-whitney"` (the Jichi bleeding study) and `"kruskal-wallis"`
    (AUTO-CAND) give the median and quartiles with that test. `"auto"` takes Welch's test for a
    bell-shaped variable, and Mann-Whitney otherwise. Bell-shaped means at least 10 distinct values,
    a skewness within 0.75 of 0 and an excess kurtosis of at most 2.

    A number is counted like an ordered category if 90% of its values are among 7 whole numbers or
    halves, or among 4 other values. So is one whose quartiles are equal. Models and regressions
    still take it as a number.
    """
    categories: Literal["auto", "fisher-2x2", "yates", "chi-square"] = "auto"
    """How a category is tested. `"auto"` takes Fisher's test for two levels, and Mann-Whitney for
    more that are ordered. For others it takes chi-square, or Fisher's test if a cell expects fewer
    than 5. `"fisher-2x2"` takes Fisher's test for two levels and chi-square for more, as in the
    Pusan study. `"yates"` is chi-square with Yates's correction for two levels, as in AUTO-CAND,
    and `"chi-square"` has no correction.
    """


class CentreAndSpread(Record):
    """A mean and its SD, or a median and, with enough patients, its two quartiles."""

    centre: float
    spread: list[float]


class Level(Record):
    name: str
    counts: list[int | None]


class Row(Record):
    """Each list follows `Result.sizes`. Of two levels, only one is listed. None is hidden."""

    name: str
    label: str
    unit: str | None
    marker: bool
    kind: Literal["mean", "median", "counts"]
    known: list[int | None]  # rows with a value
    out_of: tuple[int | None, ...] = ()  # the denominators of the counts; in format 1, `known`
    with_censored: bool = False  # whether the censored are counted among those without the event
    summaries: list[CentreAndSpread | None]  # None for a group with too few patients
    decimals: int
    levels: list[Level]
    together: Level | None = None  # the levels whose outcomes are hidden, taken as one
    difference: float | None  # standardised
    test: str | None
    p: float | None


class Result(Record):
    sizes: list[int]  # all rows, those with the event, those without, and any censored
    competing: int | None  # of those without, the rows with a competing event by the horizon
    variables: list[Row]
    suppress_below: int | None = None  # None in format 1, which hid no count


def check(cohort: Cohort, options: Options) -> None:
    check_columns(cohort, options.columns, "Table 1")


def analyse(context: ScoredCohort, options: Options) -> Output[Result]:
    cohort = context.cohort
    names = dict.fromkeys(options.columns or candidates(cohort, markers=True))
    group, follow_up = _groups(cohort), cohort.sample.follow_up
    rival = np.zeros(len(group), bool)
    if follow_up:
        rival = (follow_up.status == 2) & (follow_up.time <= follow_up.horizon)
    exact = unguarded(cohort)
    rows = (compare(exact, code_column(exact, name), options) for name in names)
    table = spreadsheet(rows, ("all", "with the event", "without", "censored"))
    result = Result(
        sizes=[len(group), *np.bincount(group).tolist()],
        competing=cohort.sample.disclosure.within(group == WITHOUT).count(rival[group == WITHOUT]),
        suppress_below=cohort.sample.suppress_below,
        variables=[compare(cohort, code_column(cohort, name), options) for name in names],
    )
    return Output(result, {"table-one": table})


def unguarded(cohort: Cohort) -> Cohort:
    """The cohort with nothing withheld. What is made of it must not leave `private/`."""
    return replace(cohort, sample=cohort.sample.unguarded())


def spreadsheet(rows: Iterable[Row], groups: Sequence[str]) -> pd.DataFrame:
    """Of rows with nothing hidden, for `private/`."""
    return pd.DataFrame(line for row in rows for line in _lines(row, groups))


def _lines(row: Row, headings: Sequence[str]) -> Iterator[dict[str, Any]]:
    cells: dict[str, list[Any]] = {"with a value": row.known}
    cells |= {level.name: level.counts for level in row.levels}
    names = ("mean", "SD") if row.kind == "mean" else ("median", "lower quartile", "upper quartile")
    for place, name in enumerate(names if row.summaries else ()):
        cells[name] = [own and (own.centre, *own.spread)[place] for own in row.summaries]
    tests = {"SMD": row.difference, "p": row.p, "test": row.test}
    for name, values in cells.items():
        groups = zip(headings, values, strict=False)
        yield {"variable": row.label, "figure": name, **dict(groups), **tests}
        tests = {}


def _groups(cohort: Cohort) -> Ints:
    return np.array([WITHOUT, WITH, CENSORED])[cohort.sample.strata.astype(np.int64)]


def _by_group(rows: Bools, group: Ints, size: int) -> list[int | None]:
    return [int(rows.sum()), *np.bincount(group[rows], minlength=size).tolist()]


def compare(cohort: Cohort, column: CodedColumn, options: Options) -> Row:
    """One variable's row."""
    group, disclosure, known = _groups(cohort), cohort.sample.disclosure, column.known
    column = as_levels(column, disclosure)
    size, censored = int(group.max()) + 1, group == CENSORED
    # Whether the rows with a value may be divided by outcome, as their denominators would be.
    divided = known.all() or (
        disclosure.events(known) is not None
        and not any(disclosure.few(rows & censored) for rows in (known, ~known))
    )
    if column.levels:
        found = _counts(column, group, disclosure, options)
    else:
        found = _numbers(column.values, group, disclosure, options)
    test, difference = found.pop("test", None), found.pop("difference", np.nan)
    p = test and finite(test.p)
    if p and not divided and found["kind"] == "median":
        # In full, a rank test's p-value gives away the sizes of its groups.
        p = round(p, 3) if p >= 0.001 else float(f"{p:.0e}")
    return Row(
        name=column.name,
        label=column.label,
        unit=column.unit,
        marker=column.name in cohort.rows.settings.data.markers,
        known=_by_group(known, group, size)
        if divided
        else [disclosure.count(known), *[None] * size],
        difference=finite(round(difference, 3)),
        test=None if p is None else test.test,
        p=p,
        **found,
    )


def _counts(
    column: CodedColumn, group: Ints, disclosure: Disclosure, options: Options
) -> dict[str, Any]:
    pooled, size = in_groups(column, disclosure), int(group.max()) + 1
    codes, count = pooled.codes, len(pooled.levels)
    found = {"kind": "counts", "summaries": [], "decimals": 0, "levels": []}
    if count < 2 and (pooled.levels != column.levels or column.pooled):
        return found
    members = [codes == k for k in range(count)]
    # Each count is out of those with a value, so none is shown by outcome unless those are.
    divided = -1 not in codes or disclosure.events(codes >= 0) is not None
    shown = [divided and own.outcomes for own in disclosure.table(codes, count)]
    rest = [k for k in range(count) if not shown[k]]
    tested = [rows for rows, ok in zip(members, shown, strict=True) if ok]
    if rest:
        tested.insert(rest[0], np.isin(codes, rest))
    with_censored = any(disclosure.few(rows & (group == CENSORED)) for rows in (*tested, codes < 0))
    group = np.minimum(group, WITHOUT) if with_censored else group

    def cells(rows: Bools, by_outcome: bool) -> list[int | None]:
        kept = 1 if not by_outcome else size + (not with_censored)
        return [*_by_group(rows, group, size)[:kept], *[None] * (size + 1 - kept)]

    listed = list(range(count))
    if count == 2 and disclosure.fewest:
        mixed = pooled.pooled or pooled.levels[1] not in column.levels
        listed = [0 if mixed and pooled.levels[0] in column.levels else 1]
    found |= {
        "levels": [
            Level(name=pooled.levels[k], counts=cells(members[k], shown[k])) for k in listed
        ],
        "out_of": cells(codes >= 0, divided),
        "with_censored": with_censored,
    }
    if not any(shown):
        return found
    if len(rest) > 1 and disclosure.divisible(tested[rest[0]]):
        found["together"] = Level(name=pooled.joined(rest), counts=cells(tested[rest[0]], True))
    table = np.array([np.bincount(group[rows], minlength=2)[:2] for rows in tested])
    difference = stats.standardised_difference_of_counts(table)
    if (
        count == 2
        and table[listed[-1], 0] * table[:, 1].sum() < table[listed[-1], 1] * table[:, 0].sum()
    ):
        difference = -difference
    # Levels that were taken as one have a place in the order only if they are neighbours.
    in_order = pooled.ordered and not pooled.pooled and (np.diff(rest) == 1).all()
    if options.categories == "auto" and in_order and len(table) > 2 and table.any(axis=0).all():
        test = stats.mann_whitney(*(np.repeat(np.arange(len(table)), side) for side in table.T))
    elif options.categories == "auto":
        test = stats.compare_counts(table)
    elif options.categories == "fisher-2x2" and np.count_nonzero(table.any(axis=1)) == 2:
        test = stats.fisher(table)
    else:
        test = stats.chi_square(table, yates=options.categories == "yates")
    return found | {"difference": difference, "test": test}


def _numbers(
    values: Floats, group: Ints, disclosure: Disclosure, options: Options
) -> dict[str, Any]:
    parts = [values, *(np.where(group == g, values, np.nan) for g in range(group.max() + 1))]
    known = [~np.isnan(part) for part in parts]
    events, others = values[known[1]], values[known[2]]
    compared = min(map(disclosure.size, known[1:3])) >= disclosure.summarised
    moments = [disclosure.mean_and_sd(part) for part in parts]
    rule = options.numbers
    if rule == "auto":
        rule = "welch" if compared and _bell_shaped(events, others) else "mann-whitney"
    # Means add up, so those of the other groups would give the values of a small one.
    if rule == "welch" and all(moments[:3]) and not any(map(disclosure.few, known)):
        kind, figures = "mean", [list(own or ()) for own in moments]
        places = max(decimals(3 * figures[0][1] or abs(figures[0][0]), 3), 0)
    else:
        rule = "mann-whitney" if rule == "welch" else rule
        kind, figures = "median", [median(part, disclosure) for part in parts]
        places = shown_decimals([value for own in figures for value in own] or [0.0])
        # A quartile that lies between two values needs no more decimals than they have.
        measured = values[known[0]]
        places = next(
            (n for n in range(1, places) if (measured.round(n) == measured).all()), places
        )
    summaries = [rounded(own, places) for own in figures]
    found = {"kind": kind, "summaries": summaries, "decimals": places, "levels": []}
    if not compared:
        return found
    tests = {"welch": stats.welch, "mann-whitney": stats.mann_whitney}
    found["test"] = tests.get(rule, stats.kruskal_wallis)(events, others)
    if moments[0]:  # or else its sign would tell the outcome of the patient who is far out
        found["difference"] = stats.standardised_difference(events, others)
    return found


def rounded(figures: list[float], places: int) -> CentreAndSpread | None:
    own = [round(value, places) for value in figures]
    return CentreAndSpread(centre=own[0], spread=own[1:]) if own else None


def median(values: Floats, disclosure: Disclosure) -> list[float]:
    """With its quartiles, alone, or not at all, as the number of patients allows."""
    found = disclosure.quantiles(values, [0.5, 0.25, 0.75]) or disclosure.quantiles(values, [0.5])
    return found or []


def _bell_shaped(events: Floats, others: Floats) -> bool:
    z = np.append(events - events.mean(), others - others.mean())
    if len(np.unique(np.append(events, others))) < LEAST_DISTINCT:
        return False
    square = (z := z / z.std()) * z
    return abs(square @ z) / len(z) <= MOST_SKEW and square @ square / len(z) - 3 <= MOST_KURTOSIS


ANALYSIS = Analysis(
    "Table 1", analyse, Options, Result, wanted=lambda context: True, check=check, case_control=True
)
