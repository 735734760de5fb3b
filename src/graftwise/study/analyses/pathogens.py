"""The organisms behind the events, as in Table 2 of the Pusan study."""

from collections import defaultdict

import numpy as np

from graftwise._records import Record
from graftwise.clinical.organisms import Organisms
from graftwise.study.analyses.context import Context, Skipped
from graftwise.study.intake.cohort import Cohort
from graftwise.study.intake.reading import require

_USUAL = ("organisms", "organism", "pathogens", "pathogen")


class Options(Record):
    column: str | None = None  # names, parted by semicolons


class Result(Record):
    """Counts of events. Only the catalogue's names appear, never a cell's own text."""

    named: dict[str, int]
    rarer: int
    unknown: int


def wanted(context: Context) -> bool:
    return False


def check(cohort: Cohort, options: Options) -> None:
    require(cohort.table, options.column, "the organisms")


def analyse(context: Context, options: Options) -> Result:
    cohort, catalogue = context.cohort, Organisms()
    usual = (name for name in cohort.table.records if name.lower() in _USUAL)
    if (column := options.column or next(usual, None)) is None:
        raise Skipped(
            'No column of organisms was found. Set column = "..." under [analyses.pathogens].'
        )
    events = np.flatnonzero(cohort.sample.y)
    rows: dict[str, set[int]] = defaultdict(set)
    for row, cell in zip(
        events.tolist(), cohort.table.text(column).iloc[cohort.positions[events]], strict=True
    ):
        for organism in (own for part in cell.split(";") for own in catalogue.identify(part)):
            if organism.grew and organism.resolved:
                rows[organism.name].add(row)
    fewest = context.settings.suppress_below
    common = [
        name for name, own in rows.items() if len(set(cohort.sample.patients[list(own)])) >= fewest
    ]
    return Result(
        named={name: len(rows[name]) for name in sorted(common, key=lambda n: (-len(rows[n]), n))},
        rarer=len(set().union(*(own for name, own in rows.items() if name not in common))),
        unknown=len(events) - len(set().union(*rows.values())),
    )
