"""Which rows had the event and, for an outcome over time, how long each was followed."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.errors import InputError, Setting, concerning
from graftwise.formulas import holds, numbers
from graftwise.intake.decisions import EVENT, Decision, Kind, TableEvidence
from graftwise.intake.event import find_event
from graftwise.intake.event_name import condition_name, event_name, mid_sentence
from graftwise.intake.grades import GRADES, read_grades
from graftwise.intake.moments import from_each_moment
from graftwise.intake.rows import StudyRows
from graftwise.outcomes.kinds import Graded, Outcome, TimeToEvent, YesNo
from graftwise.outcomes.target import Target
from graftwise.questions import Question
from graftwise.settings.outcome import OutcomeSettings
from graftwise.stats.ties import tied

FEWEST_EVENTS = 10
FEWEST_AT_RISK = 20  # patients still followed at the horizon; they stand in for all the censored


@dataclass(frozen=True)
class EventDefinition:
    """What counts as the event, and what pages call it."""

    label: str
    decision: Decision
    question: Question | None = None  # if that is only the likeliest
    grades: tuple[str, ...] = ()  # from the mildest: what pages call each or worse

    @property
    def event(self) -> str | None:
        """The column's value that was taken as the event, if there is just one."""
        return self.decision.evidence.value if self.decision.column and not self.grades else None


@concerning("outcome")
def read_outcome(rows: StudyRows, own: OutcomeSettings) -> tuple[Outcome, EventDefinition]:
    """The outcome of the rows that passed the filters."""
    if own.column and own.grades:
        place, names = read_grades(rows, own.column, own.grades)
        heading = rows.settings.column(own.column).label or rows.table.records[own.column].label
        label = own.label or (mid_sentence(heading) if heading else own.column)
        listed = TableEvidence(others=tuple(" or ".join(grade) for grade in own.grades))
        decision = Decision(Kind.GRADES, own.column, listed, Setting(GRADES, placeholder="[...]"))
        graded = Graded(place, tuple(grade[0] for grade in own.grades), own.main_grade)
        return graded, EventDefinition(label, decision, grades=names)
    if own.column:
        rows.refuse_unreadable([own.column], "an outcome")
        times = rows.compute(numbers, own.time, "The follow-up time") if own.time else None
        record, fewest = rows.table.records[own.column], rows.settings.suppress_below
        record = replace(record, label=rows.settings.column(own.column).label or record.label)
        y, decision, question = find_event(rows.frame[own.column], record, own, times, fewest)
        label = event_name(own.column, record.label, decision.evidence.value)
    else:
        label, question = own.condition or "", None
        y = rows.compute(holds, label, "The outcome")
        setting = Setting(("outcome", "expression") if own.expression else EVENT)
        decision = Decision(Kind.EVENT_CONDITION, None, TableEvidence(label), setting)
        records, stated = rows.table.records.items(), rows.settings.column
        label = condition_name(label, {n: stated(n).label or record.label for n, record in records})
    definition = EventDefinition(own.label or label, decision, question)
    if not own.time or not own.horizon:
        return YesNo(y, own.prevalence), definition
    time, status = read_times(rows, own.time, y, own.competing)
    if own.time_from == "index":
        time = from_each_moment(rows, time)
    return TimeToEvent(reduce(tied, own.horizons, time), status, own.horizons), definition


def fewest_events(folds: int) -> int:
    return max(FEWEST_EVENTS, 2 * folds)


def check_events(events: int, non_events: int, folds: int) -> None:
    """Refuse a cohort that is too small to validate. The counts are of patients."""
    fewest = fewest_events(folds)
    for count, which in ((events, "with"), (non_events, "without")):
        if count < fewest:
            raise InputError(
                f"Too few events: only {count} patients are {which} the event, and validation in "
                f"{folds} folds needs at least {fewest} with it and {fewest} without.",
                "Add patients, or choose a commoner outcome.",
                setting=Setting(("outcome",)),
            )


def read_times(
    rows: StudyRows, time: str, event: Floats, competing: str | dict[str, str] | None
) -> tuple[Floats, Ints]:
    """Each row's time and status. The time is NaN wherever any of the three is not known."""
    times = tied(rows.from_the_moment(time, rows.compute(numbers, time, "The follow-up time")))
    # 0.5999999999999943 is 0.6, and must fall on a landmark or a printed time of 0.6.
    times = np.where(np.abs(times - times.round(6)) < 1e-10, times.round(6), times)
    rival = np.minimum(which_competing(rows, competing), 1)
    if len(early := np.flatnonzero(times < 0)):
        below = "1 row is" if len(early) == 1 else f"{len(early):,} rows are"
        raise InputError(
            f"Row {rows.numbers[early[0]]}: the follow-up time {time} is {plain(times[early[0]])} "
            f"({below} below 0).",
            "Correct it, or leave those rows out with a filter.",
            column=time if time in rows.table.records else None,
            row=rows.numbers[early[0]],
        )
    if len(both := np.flatnonzero((event == 1) & (rival == 1))):
        raise InputError(
            f"Row {rows.numbers[both[0]]} has both the event and the competing event "
            f"({len(both)} rows do).",
            "Define them, and the time, by whichever came first.",
            row=rows.numbers[both[0]],
        )
    status = np.where(event == 1, 1, np.where(rival == 1, 2, 0))
    return np.where(np.isnan(event + rival), np.nan, times), status


def which_competing(rows: StudyRows, competing: str | dict[str, str] | None) -> Floats:
    """Each row's competing event, counted from 1: 0 for none, and NaN where any is not known."""
    named = competing if isinstance(competing, dict) else {"": competing} if competing else {}
    which = np.zeros(len(rows.numbers))
    for place, (label, condition) in enumerate(named.items(), 1):
        had = rows.compute(holds, condition, "The competing event" + f' "{label}"' * bool(label))
        if len(both := np.flatnonzero((which > 0) & (had == 1))):
            raise InputError(
                f'Row {rows.numbers[both[0]]} has two competing events, "{label}" and '
                f'"{list(named)[int(which[both[0]]) - 1]}" ({len(both)} rows have more than one).',
                "Define them, and the time, by whichever came first.",
                row=rows.numbers[both[0]],
            )
        which += place * had
    return which


def check_horizon(target: Target, patients: Ints | None, unit: str) -> None:
    """Refuse a horizon to which too few were followed. By default each row is a patient."""
    if not (follow_up := target.follow_up) or target.observed.all():
        return
    patients = np.arange(len(target.y)) if patients is None else patients
    longest = np.zeros(patients.max() + 1)
    np.maximum.at(longest, patients, follow_up.time)
    if (at_risk := int((longest >= follow_up.horizon).sum())) < FEWEST_AT_RISK:
        latest = np.sort(longest)[-min(FEWEST_AT_RISK, len(longest))]
        few = {0: "No patient is", 1: "Only 1 patient is"}.get(at_risk)
        raise InputError(
            f"{few or f'Only {at_risk} patients are'} still at risk at the horizon of "
            f"{plain(follow_up.horizon)} {unit}, and {FEWEST_AT_RISK} are needed to stand in for "
            "the censored.",
            f"Set a horizon of at most {plain(latest)}, in the time's own unit.",
            setting=Setting(("outcome", "horizon"), float(latest)),
        )
