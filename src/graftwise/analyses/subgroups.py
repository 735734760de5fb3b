"""The delivered model's held-out performance by sex, age band, centre or any named column."""

from contextlib import suppress

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Ints
from graftwise.analyses.base import Analysis, ScoredCohort, Skipped
from graftwise.analyses.centres import by_centre
from graftwise.analyses.common.columns import check_columns, code_column, in_groups
from graftwise.intake.cohort import Cohort
from graftwise.tables.levels import SEXES
from graftwise.tables.settings import Values
from graftwise.validation.subsets import Part, judge_groups
from graftwise.validation.summary import as_delivered


class Options(Record):
    """The delivered model's held-out performance within groups of patients. It runs unasked if the
    table has sex, age or a centre.
    """

    by: Values = ()
    """The columns that divide the patients. By default they are sex, age and centre. Any number or
    category will do, even a dropped one, but not an identifier.
    """
    bands: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """The cut-points of each number, such as `{ age = [50, 65] }`. A number without any is divided
    by its grades, or into rough thirds.
    """


class Result(Record):
    groups: list[Part]
    unshown: tuple[str, ...] = ()  # columns that do not give two groups of enough patients


def sex_and_age(cohort: Cohort) -> list[str]:
    frame = cohort.sample.frame
    sexes = [
        name
        for name in frame
        if name.lower() in ("sex", "gender")
        or (frame[name].dtype == "category" and set(frame[name].cat.categories) == set(SEXES))
    ]
    ages = [name for name, measure in cohort.analytes.items() if measure.analyte.key == "age"]
    return [*sexes[:2], *ages[:2]]


def _usual(cohort: Cohort) -> list[str]:
    return [*sex_and_age(cohort), *filter(None, [cohort.rows.settings.data.centre])]


def wanted(context: ScoredCohort) -> bool:
    return bool(_usual(context.cohort))


def check(cohort: Cohort, options: Options) -> None:
    names = {*options.by, *options.bands} - {cohort.rows.settings.data.centre}
    check_columns(cohort, sorted(filter(None, names)), "subgroups")


def analyse(context: ScoredCohort, options: Options) -> Result:
    cohort = context.cohort
    if not context.gives_risk:
        raise Skipped("The table gives no risks. Update it, and validate the updated one.")
    if not (names := dict.fromkeys([*(options.by or _usual(cohort)), *options.bands])):
        raise Skipped("No sex, age or centre was found. Set by = [...] under [analyses.subgroups].")
    scored = as_delivered(context.resampled, context.delivered)
    risks = context.resampled.held_out[context.delivered].risk
    parts, unshown = [], []
    for name in names:
        levels, blank = _groups(cohort, name, options.bands.get(name, ()))
        if len(levels) + len(blank) > 1:
            # Table 1 counts the blanks by outcome, so hiding them would protect no level.
            for groups in (levels, blank):
                parts += judge_groups(
                    groups, cohort.sample, risks, widening=scored.factor, rescaled=scored.risk
                )
        else:
            unshown.append(cohort.label(name))
    return Result(groups=parts, unshown=unshown)


def _groups(
    cohort: Cohort, name: str, cuts: tuple[float, ...]
) -> tuple[dict[str, Ints], dict[str, Ints]]:
    """The rows of each level, and those of the blanks if there are any."""
    if name == cohort.rows.settings.data.centre:
        with suppress(Skipped):
            return {
                label if label.startswith("Centre") else f"Centre: {label}": rows
                for label, rows in by_centre(cohort).items()
            }, {}
        return {}, {}
    column = in_groups(code_column(cohort, name), cohort.sample.disclosure, cuts)
    levels, blank = {}, np.flatnonzero(~column.known)
    for place, level in enumerate(column.levels):
        if len(rows := np.flatnonzero(column.codes == place)):
            levels[f"{column.label}: {level}"] = rows
    return levels, {f"{column.label}: blank": blank} if len(blank) else {}


ANALYSIS = Analysis("Subgroups", analyse, Options, Result, wanted, check, case_control=True)
