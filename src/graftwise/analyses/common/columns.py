"""Columns as the descriptive analyses see them: numbers, or levels with the rare ones pooled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graftwise._rounding import decimals
from graftwise._types import Bools, Floats, Ints
from graftwise._words import band_labels
from graftwise.analyses.common.grades import ANY, find_grades, grade_levels
from graftwise.errors import FileWords, InputError
from graftwise.intake.analytes import within
from graftwise.intake.cohort import Cohort
from graftwise.intake.reading import require
from graftwise.prepare.variables import MOST_LEVELS
from graftwise.privacy import Disclosure, spaced

POOLED, OR_BLANK = "rarer levels", " or blank"


@dataclass(frozen=True)
class CodedColumn:
    """A column for the sample's rows: numbers, or places in `levels`. A blank is NaN."""

    name: str
    label: str
    unit: str | None
    values: Floats
    levels: tuple[str, ...] = ()
    pooled: bool = False  # whether the last level stands for the rare ones
    ordered: bool = False
    cuts: tuple[float, ...] = ()  # between the levels, if those are bands of a number
    grades: tuple[float, ...] = ()  # the usual values of a number that has only a few

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    @property
    def codes(self) -> Ints:
        """Each row's place in `levels`, or -1."""
        return np.nan_to_num(self.values, nan=-1).astype(np.int64)

    def joined(self, places: Sequence[int]) -> str:
        """The name of a run of levels taken together."""
        names = [self.levels[place] for place in places]
        if not self.cuts or len(names) == 1:
            return " or ".join(names)
        ends = [self.cuts[k] for k in (places[0] - 1, places[-1]) if 0 <= k < len(self.cuts)]
        blank = any(name.endswith(OR_BLANK) for name in names)
        return _bands(ends, self.unit)[bool(places[0] and ends)] + (OR_BLANK if blank else "")


def check_columns(cohort: Cohort, names: Iterable[str], purpose: str) -> None:
    for name in names:
        require(cohort.table, name, purpose)
        if name in cohort.identifiers:
            cause = f'"{name}" is an identifier, so it cannot serve for {purpose}.'
            raise InputError(cause, column=name)
        if name == cohort.rows.settings.data.moment:
            cause = f'"{name}" is the moment, so it cannot serve for {purpose}.'
            raise InputError(cause, "Remove it: each moment has its own section.", column=name)
        if not _describable(cohort, name):
            raise InputError(
                f'"{name}" holds neither numbers nor categories, so it cannot serve for {purpose}.',
                FileWords(
                    "Choose another column, or set its type under [columns].",
                    "Choose another column, or change its type.",
                ),
                column=name,
            )


def _describable(cohort: Cohort, name: str) -> bool:
    return cohort.table.records[name].type in ("number", "category")


def candidates(cohort: Cohort, markers: bool = False) -> list[str]:
    """The predictors in the file's order, and then the declared markers."""
    declared = cohort.rows.settings.data.markers if markers else ()
    # Counts at two moments can differ by a small cell, so only `analyses.moments` gives them.
    predictors = set(cohort.sample.frame) - {cohort.rows.settings.data.moment}
    return [
        *(name for name in cohort.table.records if name in predictors),
        *(n for n in declared if _describable(cohort, n) and n not in cohort.identifiers),
    ]


def as_read(cohort: Cohort, name: str) -> pd.Series:
    """Any column for the sample's rows, blank outside its plausible range as a predictor is."""
    if name in cohort.sample.frame:
        return cohort.sample.frame[name]
    column = cohort.rows.frame[name].reset_index(drop=True)
    limits = cohort.rows.settings.column(name).plausible
    return within(column, limits)[0] if limits else column


def code_column(cohort: Cohort, name: str, fewest: int = 1, most: int = MOST_LEVELS) -> CodedColumn:
    """A column for the sample's rows. Up to `most` levels of `fewest` patients are named."""
    column, fewest = as_read(cohort, name), max(fewest, cohort.sample.suppress_below)
    label, unit = cohort.label(name), cohort.unit(name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, names = column.array.codes.astype(np.int64), list(map(str, column.array.categories))
        ordered = bool(column.array.ordered)
    else:
        values = column.to_numpy(float)
        known = values[~np.isnan(values)]
        ends = np.unique([known.min(), known.max()]) if len(known) else known
        if not len(known) or (ends % 1).any() or not np.isin(known, ends).all():
            grades = find_grades(values, cohort.sample.disclosure)
            return CodedColumn(name, label, unit, values, grades=grades)
        # At most two whole numbers are codes, as they are for the models.
        codes = np.where(np.isnan(values), -1, np.searchsorted(ends, values))
        names, ordered = [f"{end:.0f}" for end in ends], True
    counts = cohort.sample.disclosure.sizes(codes, len(names))
    common = np.sort(np.argsort(-counts, kind="stable")[:most])
    common = common[counts[common] >= fewest]
    place = np.append(np.full(len(names), float(len(common))), np.nan)
    place[common] = np.arange(len(common))
    pooled = bool(len(common) < np.count_nonzero(counts))
    levels = [names[c] for c in common] + ([POOLED] if pooled else [])
    return CodedColumn(name, label, None, place[codes], tuple(levels), pooled, ordered)


def as_levels(column: CodedColumn, disclosure: Disclosure) -> CodedColumn:
    """A number with few values, such as a stage, as an ordered category. Any other as it is."""
    if column.levels or not column.grades:
        return column
    codes, names = grade_levels(column.values, column.grades, disclosure)
    values, pooled = np.where(column.known, codes, np.nan), names == [ANY]
    levels = _with_unit(names, None if pooled else column.unit)
    return replace(column, unit=None, values=values, levels=levels, pooled=pooled, ordered=True)


def in_groups(
    column: CodedColumn, disclosure: Disclosure, cuts: Sequence[float] = ()
) -> CodedColumn:
    """The column as every table shows it: in groups of which none, nor the blanks, is small.

    A number is put in bands: at `cuts`, or else by its grades or in rough thirds.
    """
    if column.grades and cuts and (joined := _grades_joined(column, disclosure, cuts)):
        return joined
    column = as_levels(column, disclosure)
    if not column.levels:
        column = _in_bands(column, disclosure, cuts or _thirds(column, disclosure))
    size = len(column.levels)
    into = disclosure.pool(column.codes, size)
    kept = [place for place in range(size) if into[place] == place]
    levels = [
        column.levels[place]
        + (f" or {POOLED}" if (into[:-1] == place).sum() > 1 else "")
        + (OR_BLANK if into[-1] == place and not column.known.all() else "")
        for place in kept
    ]
    places = np.full(size + 1, np.nan)
    places[kept] = range(len(kept))
    return replace(
        column,
        values=places[into[column.codes]],
        levels=tuple(levels),
        pooled=column.pooled and size - 1 in kept,
    )


def _grades_joined(
    column: CodedColumn, disclosure: Disclosure, cuts: Sequence[float]
) -> CodedColumn | None:
    """Bands that are whole groups of Table 1. None if no cut-point can be kept.

    The groups whose outcomes it hides stay in one band, or subtraction would give them back.
    """
    groups, known = in_groups(column, disclosure), column.known
    shown = np.array([own.outcomes for own in disclosure.table(groups.codes, len(groups.levels))])
    codes, values = groups.codes[known], column.values[known]
    cells = np.where(shown[codes], codes, -1)
    cuts = [
        cut
        for cut in sorted(set(cuts))
        if values.min() < cut <= values.max()
        and not np.isin(cells[values < cut], cells[values >= cut]).any()
    ]
    starts, first = np.unique([codes[values >= cut].min() for cut in cuts], return_index=True)
    if not (cuts := [cuts[place] for place in first]):
        return None
    band = np.where(groups.known, np.searchsorted(starts, groups.values, "right"), np.nan)
    levels = tuple(
        name + (OR_BLANK if (band[~known] == place).any() else "")
        for place, name in enumerate(_bands(cuts, column.unit))
    )
    return replace(column, values=band, levels=levels, cuts=tuple(cuts))


def _thirds(column: CodedColumn, disclosure: Disclosure) -> list[float]:
    """Round cut-points that make up to three bands of like size."""
    thirds = disclosure.quantiles(column.values, [1 / 3, 2 / 3])
    if not thirds or not (ends := disclosure.ends(column.values)):
        return []
    places = decimals(
        (thirds[1] - thirds[0] or column.values[column.known].clip(*ends).std()) / 3, 1
    )
    cuts = sorted({round(cut, places) for cut in thirds})
    # Where many share the lowest value, as a titre of 0, they make a band of their own.
    return [cut for cut in cuts if cut > ends[0]] or [round(cuts[0] + 10.0**-places, places)]


def _in_bands(column: CodedColumn, disclosure: Disclosure, cuts: Sequence[float]) -> CodedColumn:
    """A cut-point that would leave a band with few patients is dropped."""
    values = column.values
    cuts = spaced(cuts, lambda low, high: not disclosure.few((values >= low) & (values < high)))
    band = np.where(column.known, np.searchsorted(cuts, values, "right"), np.nan)
    return replace(column, values=band, levels=_bands(cuts, column.unit), cuts=tuple(cuts))


def _bands(cuts: Sequence[float], unit: str | None) -> tuple[str, ...]:
    return _with_unit(band_labels(cuts), unit if cuts else None)


def _with_unit(names: Iterable[str], unit: str | None) -> tuple[str, ...]:
    after = "" if not unit else unit if unit == "%" else f" {unit}"
    return tuple(name + after for name in names)


def clusters(patients: Ints, rows: Ints | Bools) -> Ints | None:
    """The patients of these rows, for a robust variance. None if nobody has several rows."""
    return patients[rows] if patients.max() + 1 < len(patients) else None
