"""The organisms behind the events, as in Table 2 of the Pusan study."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from graftwise._records import Record
from graftwise._types import Bools
from graftwise.analyses.base import Analysis, Context, Skipped
from graftwise.clinical.organisms import Organisms
from graftwise.intake.cohort import Cohort
from graftwise.intake.reading import require

_USUAL = ("organisms", "organism", "pathogens", "pathogen")


class Options(Record):
    """The number of events with each organism. Former and current names count as one, and only
    recognised names are shown. It runs only on request.
    """

    column: str | None = None
    """The column of organisms, with semicolons between names. By default it is the one called
    `organisms` or `pathogens`. Drop it from the predictors.
    """


class Result(Record):
    """Counts of events. Only the catalogue's names appear, never a cell's own text."""

    named: dict[str, int]
    rarer: int | None  # None where hidden
    unknown: int | None


def check(cohort: Cohort, options: Options) -> None:
    require(cohort.table, options.column, "the organisms")


def analyse(context: Context, options: Options) -> Result:
    cohort, catalogue = context.cohort, Organisms()
    usual = (name for name in cohort.table.records if name.lower() in _USUAL)
    if (column := options.column or next(usual, None)) is None:
        raise Skipped(
            'No column of organisms was found. Set column = "..." under [analyses.pathogens].'
        )
    event, disclosure = cohort.sample.y == 1, cohort.sample.disclosure
    cells = cohort.table.text(column).iloc[cohort.positions[event]]
    found: dict[str, Bools] = defaultdict(lambda: np.zeros_like(event))  # each organism's rows
    for row, cell in zip(np.flatnonzero(event), cells, strict=True):
        for organism in (own for part in cell.split(";") for own in catalogue.identify(part)):
            if organism.grew and organism.resolved:
                found[organism.name][row] = True
    named = [name for name, rows in found.items() if disclosure.enough(rows)]
    named.sort(key=lambda name: (-found[name].sum(), name))

    def with_any(names: Iterable[str]) -> Bools:
        return np.logical_or.reduce([np.zeros_like(event), *(found[name] for name in names)])

    # What the named organisms leave of the events follows by subtraction.
    while named and disclosure.few(event & ~with_any(named)):
        named.pop()
    rarer, unknown = with_any(found.keys() - set(named)), event & ~with_any(found)
    hidden = disclosure.few(rarer) or disclosure.few(unknown)
    return Result(
        named={name: int(found[name].sum()) for name in named},
        rarer=None if hidden else int(rarer.sum()),
        unknown=None if hidden else int(unknown.sum()),
    )


ANALYSIS = Analysis("Organisms found", analyse, Options, Result, check=check)
