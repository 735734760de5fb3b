"""The number of patients with each grade, and Table 1's variables in each, without tests. It runs
unasked if the outcome has grades. A validation gives only the numbers.

Table 1 divides the patients at the main grade, and this divides each of its sides further. So a
grade's counts are shown only if they are safe, and so are those of the rest of its side.
"""

from dataclasses import replace

import numpy as np

from graftwise._records import Record
from graftwise._types import Bools, Ints
from graftwise.analyses import table_one
from graftwise.analyses.base import Analysis, Context, NoOptions, Output, ScoredCohort, Skipped
from graftwise.analyses.common.columns import as_levels, candidates, code_column, in_groups
from graftwise.analyses.table_one import Level, Row
from graftwise.intake.cohort import Cohort
from graftwise.outcomes.kinds import Graded
from graftwise.validation.across import counted

MOST_COUNTED = 4  # values of a number. With more, most cells would be small, so it has medians


class Result(Record):
    grades: list[str]  # from the mildest. One that few had shares its neighbour's place
    sizes: list[int]
    variables: list[Row]  # each list in a row follows `grades`. A validation has none


def wanted(context: ScoredCohort) -> bool:
    return isinstance(context.cohort.sample.outcome, Graded)


def analyse(context: ScoredCohort, options: NoOptions) -> Output[Result]:
    cohort, names = context.cohort, list[str]()
    if not wanted(context):
        raise Skipped("The outcome has no grades. List them under [outcome].")
    if isinstance(context, Context) and context.settings.analyses.get("table_one") is not False:
        asked = table_one.Options(**context.settings.options("table_one")).columns
        names = list(dict.fromkeys(asked or candidates(cohort, markers=True)))
    exact = _by_grade(table_one.unguarded(cohort), names)
    private = {"table-one-by-grade": table_one.spreadsheet(exact.variables, exact.grades)}
    return Output(_by_grade(cohort, names), private if names else {})


def _by_grade(cohort: Cohort, names: list[str]) -> Result:
    outcome = cohort.sample.outcome
    assert isinstance(outcome, Graded)
    given = zip(outcome.rungs, counted(cohort.sample), strict=True)
    starts = sorted(int(rung) for rung, shown in given if shown)
    grade = np.searchsorted(starts, outcome.place, side="right")
    labels = [" or ".join(own) for own in np.split(np.array(outcome.grades), starts)]
    members = [grade == place for place in range(len(labels))]
    return Result(
        grades=labels,
        sizes=[int(rows.sum()) for rows in members],
        variables=[_row(cohort, name, members) for name in names],
    )


def _row(cohort: Cohort, name: str, members: list[Bools]) -> Row:
    """Table 1's row, with the same levels, and without its test."""
    column, disclosure = code_column(cohort, name), cohort.sample.disclosure
    if len(column.grades) > MOST_COUNTED:
        column = replace(column, grades=())
    row = table_one.compare(cohort, column, table_one.Options(numbers="mann-whitney"))
    nothing = [None] * len(members)
    known = nothing if disclosure.fewest else [int((own & column.known).sum()) for own in members]
    row = row.model_copy(update=dict.fromkeys(("together", "difference", "test", "p")))
    if row.kind != "counts":
        summaries = [
            table_one.rounded(
                table_one.median(np.where(rows, column.values, np.nan), disclosure), row.decimals
            )
            for rows in members
        ]
        return row.model_copy(update={"known": known, "summaries": summaries})
    pooled = in_groups(as_levels(column, disclosure), disclosure)
    divided = [pooled.levels.index(own.name) for own in row.levels if own.counts[1] is not None]
    # The levels that Table 1 does not divide make one cell, and the blanks another.
    cell = np.where(np.isin(pooled.codes, [-1, *divided]), pooled.codes, len(pooled.levels))
    shown = _shown(cohort, cell, members) if divided else [False] * len(members)

    def counts(among: Bools) -> list[int | None]:
        return [
            int((rows & among).sum()) if ok else None
            for rows, ok in zip(members, shown, strict=True)
        ]

    levels = [
        Level(
            name=own.name,
            counts=nothing
            if own.counts[1] is None
            else counts(pooled.codes == pooled.levels.index(own.name)),
        )
        for own in row.levels
    ]
    update = {"known": known, "out_of": tuple(counts(pooled.known)), "with_censored": False}
    return row.model_copy(update=update | {"levels": levels})


def _shown(cohort: Cohort, cell: Ints, members: list[Bools]) -> list[bool]:
    """Which grades may be divided into these cells. The smallest are hidden first."""
    disclosure, y = cohort.sample.disclosure, cohort.sample.y

    def safe(rows: Bools) -> bool:
        levels = (rows & (cell == own) for own in np.unique(cell[cell >= 0]))
        blanks = disclosure.few(rows & (cell < 0))
        return not rows.any() or (all(map(disclosure.enough, levels)) and not blanks)

    shown = [safe(rows) for rows in members]
    for side in (y == 0, y == 1):
        own = [place for place, rows in enumerate(members) if (rows & side).any()]
        for place in sorted(own, key=lambda place: members[place].sum()):
            if not safe(np.any([members[k] & (not shown[k]) for k in own], axis=0)):
                shown[place] = False
    return shown


ANALYSIS = Analysis("Patients by grade", analyse, NoOptions, Result, wanted)
