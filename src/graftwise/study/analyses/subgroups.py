"""The delivered model's held-out performance by sex, age band, centre or any named column."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Ints
from graftwise._words import band_labels
from graftwise.study.analyses.common.centres import by_centre
from graftwise.study.analyses.common.described import check_columns, describe, in_thirds
from graftwise.study.analyses.context import Context, Skipped
from graftwise.study.intake.cohort import Cohort
from graftwise.tables.levels import SEXES
from graftwise.tables.settings import Values
from graftwise.validation.parts import Part, judge
from graftwise.validation.pooling import widening


class Options(Record):
    by: Values = ()  # by default sex, age and centre, where the table has them
    bands: dict[str, tuple[float, ...]] = Field(default_factory=dict)  # else numbers go in thirds


class Result(Record):
    groups: list[Part]


def _usual(cohort: Cohort) -> list[str]:
    frame = cohort.sample.frame
    sexes = [
        name
        for name in frame
        if name.lower() in ("sex", "gender")
        or (frame[name].dtype == "category" and set(frame[name].cat.categories) == set(SEXES))
    ]
    ages = [name for name, measure in cohort.measures.items() if measure.analyte.key == "age"]
    return [*sexes[:2], *ages[:2], *filter(None, [cohort.rows.settings.data.centre])]


def wanted(context: Context) -> bool:
    return bool(_usual(context.cohort))


def check(cohort: Cohort, options: Options) -> None:
    names = {*options.by, *options.bands} - {cohort.rows.settings.data.centre}
    check_columns(cohort, sorted(filter(None, names)), "subgroups")


def analyse(context: Context, options: Options) -> Result:
    cohort, settings = context.cohort, context.settings
    if not (names := dict.fromkeys([*(options.by or _usual(cohort)), *options.bands])):
        raise Skipped("No sex, age or centre was found. Set by = [...] under [analyses.subgroups].")
    risks = context.resampled.held_out[settings.models.deliver].risk
    factor = widening(context.resampled.splits)
    return Result(
        groups=[
            judge(
                label,
                cohort.sample,
                rows,
                risks,
                widening=factor,
                suppress_below=settings.suppress_below,
            )
            for name in names
            for label, rows in _groups(cohort, name, options.bands.get(name))
            if len(rows)
        ]
    )


def _groups(
    cohort: Cohort, name: str, cuts: tuple[float, ...] | None
) -> Iterator[tuple[str, Ints]]:
    if name == cohort.rows.settings.data.centre:
        with suppress(Skipped):
            yield from by_centre(cohort).items()
        return
    column = describe(cohort, name)
    if cuts and not column.levels:
        levels = band_labels(sorted(set(cuts)))
        places = np.where(
            column.known, np.searchsorted(np.unique(cuts), column.values, "right"), -1
        )
    else:
        banded = in_thirds(column)
        levels, places = list(banded.levels), banded.values
    for place, level in enumerate(levels):
        yield f"{column.label}: {level}", np.flatnonzero(places == place)
    yield f"{column.label}: blank", np.flatnonzero(~column.known)
