"""The patients and events that a study's settings give, and whether they are enough.

These are the fit's own first steps, so the counts are the fit's. No predictor is judged, which is
what makes them quick enough to follow each choice.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from graftwise._types import Ints
from graftwise.errors import InputError
from graftwise.intake.cases import Cases, find_cases
from graftwise.intake.cohort import FEW_EVENTS
from graftwise.intake.decisions import Decision
from graftwise.intake.rows import StudyRows
from graftwise.intake.sentences import why_rows_left
from graftwise.intake.starting_score import with_start
from graftwise.intake.targets import check_targets, sides, target_names
from graftwise.outcomes.kinds import Graded
from graftwise.outcomes.target import Target
from graftwise.prepare.variables import count_parameters
from graftwise.questions import Question
from graftwise.settings.study import Settings
from graftwise.stats.planning import NAGELKERKE, most_parameters, sample_size
from graftwise.tables import Table

STRONG_AUC = 0.8


@dataclass(frozen=True)
class Leaving:
    """Rows that left at one step, and the filter that they failed or were blank for, if any."""

    why: str
    rows: int
    filter: str | None = None


@dataclass(frozen=True)
class TargetCount:
    """Of rows. The four counts add up to all that are analysed."""

    label: str  # such as "5 years" or "grade 3 or worse"; empty for a yes or a no
    is_main: bool
    events: int
    competing: int
    without: int
    censored: int


@dataclass(frozen=True)
class Room:
    """What the main target's patients can support, by Riley et al. (2019)."""

    known: int  # patients whose outcome is known
    rarer: int  # those with the event or those without, whichever are fewer
    parameters: int  # the candidates that they suffice for, if the model is of modest strength
    if_strong: int  # and if its AUC is `STRONG_AUC`
    for_overall_risk: int  # the patients needed to know the overall risk to within 5 points
    offered: int  # the candidates on offer; the check may leave more out

    @property
    def supported(self) -> tuple[int, int]:
        """The fewer and the more. For a rare event, that AUC is the weaker of the two."""
        return min(self.parameters, self.if_strong), max(self.parameters, self.if_strong)

    @property
    def verdict(self) -> Literal["few events", "small", "too many", "if strong", "enough"]:
        if self.rarer < FEW_EVENTS:
            return "few events"
        if self.known < self.for_overall_risk:
            return "small"
        if self.offered > self.supported[1]:
            return "too many"
        return "if strong" if self.offered > self.supported[0] else "enough"


@dataclass(frozen=True)
class Counts:
    """While there are `questions`, the counts rest on the first answer to each.

    With a `fault`, the study cannot be run. If it left nothing to count there are no `targets`,
    and `flow` has only the filters.
    """

    in_table: int
    flow: list[Leaving]
    questions: list[Question]
    fault: InputError | None = None
    rows: int = 0
    patients: int = 0
    event: str = ""  # what pages call it
    targets: list[TargetCount] = field(default_factory=list)  # from the earliest or mildest
    grades: list[int] = field(default_factory=list)  # the rows in each, from the mildest
    room: Room | None = None
    patient: str | None = None  # the identifier, named or found


def count_cases(
    table: Table, settings: Settings, between: Callable[[], None] = lambda: None
) -> Counts:
    """Count a study's patients. Bad settings are returned as its `fault`, and not raised."""
    questions, size = list(table.questions), len(table.frame)
    try:
        cases = find_cases(*with_start(table, settings)[:2], questions, between)
        patients = cases.who.grouping(cases.rows).patients
    except InputError as error:
        return Counts(size, filter_flow(table, settings), questions, error)
    rows, outcome, fault = cases.rows, cases.outcome, None
    try:
        check_targets(outcome, patients, rows.settings)
    except InputError as error:
        fault = error
    names = [(own.at, own.label) for own in target_names(rows.settings.outcome, cases.definition)]
    named = zip(names or [(0, "")], outcome.targets(), strict=True)
    counted = {
        at: _counted(own, label, not place) for place, ((at, label), own) in enumerate(named)
    }
    grades = []
    if isinstance(outcome, Graded):
        grades = np.bincount(outcome.whole(), minlength=len(outcome.grades)).tolist()
    return Counts(
        size,
        [*map(_leaving, rows.decisions)],
        questions,
        fault,
        rows=len(rows.positions),
        patients=len(rows.positions) if patients is None else int(patients.max()) + 1,
        event=cases.definition.label,
        targets=[counted[at] for at in sorted(counted)],
        grades=grades,
        room=None if fault else _room(cases, patients),
        patient=cases.who.column,
    )


def filter_flow(table: Table, settings: Settings) -> list[Leaving]:
    """What the filters alone leave out. Nothing, where they wait for each patient's one row."""
    if not settings.data.summarises:
        with suppress(InputError):  # it is the fault that is reported
            return [*map(_leaving, StudyRows.filtered(table, settings).decisions)]
    return []


def _leaving(decision: Decision) -> Leaving:
    path = decision.setting.path if decision.setting else ()
    label = path[1] if path[:1] == ("filters",) else None
    return Leaving(why_rows_left(decision), decision.evidence.count, label)


def _counted(target: Target, label: str, is_main: bool) -> TargetCount:
    events, censored, own = int(target.y.sum()), int((~target.observed).sum()), target.follow_up
    competing = int(((own.status == 2) & (own.time <= own.horizon)).sum()) if own else 0
    without = len(target.y) - events - censored - competing
    return TargetCount(label, is_main, events, competing, without, censored)


def _room(cases: Cases, patients: Ints | None) -> Room:
    target, records = cases.outcome.targets()[0], cases.rows.table.records
    own = np.arange(len(target.y)) if patients is None else patients
    # The criteria count patients, so one with many rows must not set the rate.
    rate = float(np.average(target.y, weights=target.weights() / np.bincount(own)[own]))
    known = len(np.unique(own[target.observed]))
    kinds = {name: own.type for name, own in records.items() if name not in cases.left_out}
    offered = [name for name, kind in kinds.items() if kind in ("number", "category")]
    modest, strong = most_parameters(known, rate), most_parameters(known, rate, STRONG_AUC)
    # Counting levels takes time, and matters only where the columns are not too many already.
    is_close = len(offered) <= max(modest, strong)
    return Room(
        known,
        min(sides(target, patients)),
        modest,
        strong,
        sample_size(1, rate, nagelkerke=NAGELKERKE).for_overall_risk,
        count_parameters(cases.rows.frame[offered], patients) if is_close else len(offered),
    )
