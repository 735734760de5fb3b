"""A study's table as one row a patient, of what was known by the moment of use.

With `until`, these patients are left out, and the flow diagram counts each kind:

- those whose follow-up `time`, or a column in `left`, ended by the moment;
- those whose outcome turns from no to yes on a row by then; and
- those with no start, no row at the visit, or no row at all by the moment.

The table's `time` must count from the start. Derived columns and filters are worked out from the
patient's one row. The outcome and the centre may be on any of a patient's rows.
"""

# Whoever had had the event, died or left by then is counted out, and follow-up runs from then.
# Otherwise the days before the moment would count as days survived, though nobody could die in
# them.

from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise._words import counted
from graftwise.errors import FileWords, InputError, Message, Setting
from graftwise.formulas import numbers, parse
from graftwise.intake.decisions import PATIENT, Decision, Kind, unless_kept
from graftwise.intake.exclusions import inputs_of
from graftwise.intake.patients import Patients
from graftwise.intake.reading import derived_afresh, sources
from graftwise.intake.repeated_rows import one_outcome_each
from graftwise.intake.row_times import found_order, left_question, unit_of_order
from graftwise.intake.rows import Reduction, StudyRows
from graftwise.intake.time_units import with_time_units
from graftwise.modelfile.raw_rows import RawRows, missing_role
from graftwise.outcomes.kinds import Outcome
from graftwise.questions import Question
from graftwise.repeats.one_row import Wanted, entered, first_rows, one_row_each, summary_unit
from graftwise.repeats.order import EVENT, FORM, INSTANCE, typed
from graftwise.repeats.timeline import (
    START,
    UNTIL,
    Timeline,
    needs_clock,
    timeline,
)
from graftwise.settings.repeated_rows import LEVELS, RowRule
from graftwise.settings.study import Settings
from graftwise.tables import Table
from graftwise.tables.durations import days_in
from graftwise.tables.load import unreadable_summary

SLIPS = 0.02  # of patients, in whom a trait such as age may differ between rows
RECOVERIES = 0.1  # of patients with rows after an event; with more, the rows are episodes


def summarised(
    rows: StudyRows,
    patients: Patients,
    outcome: Outcome,
    left_out: dict[str, Decision],
    questions: list[Question],
    raw: RawRows | None = None,
) -> tuple[StudyRows, Patients, list[Decision]]:
    """`rows` are all the table's. The columns that time them are added to `left_out`.

    With `raw`, the rule is a stored model's, and nothing about it is decided afresh.
    """
    table, settings = rows.table, rows.settings
    patients.grouping(rows)  # refuses a row whose patient is not known
    codes = pd.factorize(patients.codes)[0]
    rule = _rule(rows, patients, codes, raw)
    timing = [name for name in (*rule.order, EVENT, FORM, INSTANCE) if name in table.records]
    _check_filters(table, settings, {*timing} - {rule.start or ""})
    left_out |= {
        n: own for n, own in unless_kept(Kind.TIMES_ROWS, timing).items() if n not in left_out
    }
    line = _clocked(timeline(table, rule, codes, raw.visits if raw else ()), table, rule, settings)
    if not raw:
        questions += filter(None, [left_question(rows, rule, codes)])
    source, event_at = _outcome_rows(line, outcome, bool(settings.outcome.time))
    taken = _patients_own(rows, rule, line, source, left_out)
    ends: dict[Kind, Floats] = {Kind.EVENT_BY_MOMENT: event_at}
    elapsed, decided = dict[str, Floats](), list[Decision]()
    if settings.outcome.time or settings.follow_up:
        # Only the outcome's columns are needed, to tell how long each patient was followed.
        whole = one_row_each(table, line, _as_they_were(table, taken), taken)
        whole = derived_afresh(whole, settings)
        timed, decided = with_time_units(StudyRows.of(whole, settings), questions)
        settings = timed.settings
        for own in filter(None, [settings.follow_up, settings.outcome]):
            if own.time and rule.until:
                elapsed[own.time] = line.moment / days_in(own.time_unit)
        if time := settings.outcome.time:
            followed = timed.compute(numbers, time, "The follow-up time")
            ends[Kind.NOT_FOLLOWED_AT_MOMENT] = followed * days_in(settings.outcome.time_unit)
    ends[Kind.LEFT_BY_MOMENT] = line.end
    for end in ends.values():
        line = line.ended(end)

    unused = {*table.records} if raw else {*left_out, *patients.identifiers}
    wanted = _wanted(table, settings, rule, line, taken, unused)
    wanted |= raw.wanted if raw else {}
    settings = settings if raw else _with_further(settings, wanted)
    # Formulas are worked out from a patient's one row, as a card and a calculator do.
    reduced = derived_afresh(one_row_each(table, line, wanted, taken, strict=bool(raw)), settings)
    reduced = replace(reduced, console_notes=(*table.console_notes, *_passed_over(table, line)))
    changing = {name: own for name, own in wanted.items() if not (own.trait or raw)}
    reduction = Reduction(rule, len(codes) > len(line.moment), changing, line.visits, elapsed)
    found = replace(StudyRows.of(reduced, settings), reduction=reduction)
    found = _at_the_moment(found.merged_from(len(codes)), line, ends)
    return found.passing_filters(), replace(patients, codes=np.arange(len(line.moment))), decided


def _rule(rows: StudyRows, patients: Patients, codes: Ints, raw: RawRows | None) -> RowRule:
    """The study's, with what the table shows of whatever it leaves unsaid."""
    data = rows.settings.data
    rule = RowRule(**{key: getattr(data, key) for key in RowRule.model_fields})
    if raw:
        if not raw.values and len(codes) > codes.max() + 1:
            raise missing_role("order" if rule.patient else "patient", None)
        return rule
    if not patients.column:
        mend = Message("Name its identifier with ", Setting(PATIENT), ".")
        raise InputError("No column shows which rows are one patient.", mend)
    if derived := [name for name in rule.timing if name in rows.settings.derived]:
        raise InputError(
            f'"{derived[0]}" is derived from a patient\'s one row, so it cannot time their rows.',
            FileWords(
                'Name a column of the table. Dates serve as they are, with start = "COLUMN".',
                "Choose a column of the table. Dates serve as they are, with a column for the "
                "start.",
            ),
            column=derived[0],
        )
    order = rule.order or found_order(rows, codes, patients)
    unit = unit_of_order(rows, order)
    return rule.model_copy(update={"patient": patients.column, "order": order, "order_unit": unit})


def _check_filters(table: Table, settings: Settings, timing: set[str]) -> None:
    for label, text in settings.filters.items():
        used = sources(parse(text, f'The filter "{label}"', table.records).columns, table, settings)
        if named := sorted(used & timing):
            raise InputError(
                f'The filter "{label}" reads "{named[0]}", but filters choose patients, once '
                "each has one row.",
                Message(
                    "To keep later rows out, set ", Setting(UNTIL, placeholder='"24 hours"'), "."
                ),
                setting=Setting(("filters", label)),
            )


def _outcome_rows(line: Timeline, outcome: Outcome, timed: bool) -> tuple[Ints, Floats]:
    """The row that gives each patient's outcome; and when it came, if the rows show that."""
    recorded, never = outcome.recorded(), np.full(len(line.moment), np.inf)
    # An outcome that is brought up to date at each visit stands as it was last written.
    last = first_rows(line, recorded, np.where(np.isnan(line.at), -np.inf, -line.at))
    if not recorded.any() or one_outcome_each(line.patients, outcome):
        return last, never
    had = np.zeros(len(recorded), bool)
    had[recorded] = outcome.subset(recorded).targets()[0].y == 1
    event_at = line.least(np.where(had, line.at, np.nan))
    later = recorded & (line.at > event_at[line.patients])
    followed, recovered = (len(set(line.patients[own])) for own in (later, later & ~had))
    if timed or len(outcome.targets()) > 1 or recovered > RECOVERIES * followed:
        rows = Setting(("data", "rows"), choices=("first", "all"))
        raise InputError(
            "A patient's rows differ in their outcomes, so a value from a later row may come after "
            "the outcome that it would predict.",
            Message("Give each patient one outcome, or use ", rows, "."),
            setting=rows,
        )
    first = first_rows(line, had, line.at)
    return np.where(first < 0, last, first), event_at


def _patients_own(
    rows: StudyRows, rule: RowRule, line: Timeline, outcome: Ints, left_out: dict[str, Decision]
) -> dict[str, Ints]:
    """For what is the patient's own, and no predictor: the row to take it from, however late."""
    table, settings = rows.table, rows.settings

    def first(name: str, way: int = 1) -> Ints:
        return first_rows(line, table.frame[name].notna().to_numpy(), way * line.at)

    roles = (rule.patient, settings.data.centre, *rule.timing)
    taken = {name: first(name) for name in roles if name}
    for own in filter(None, [settings.follow_up, settings.outcome]):
        for name in sources(inputs_of(own, table), table, settings) - {*settings.derived, *taken}:
            is_own = (outcome >= 0) & (own is settings.outcome)
            taken[name] = np.where(is_own, outcome, first(name, -1))
            if name not in left_out and not _is_constant(table, name, line, line.patients >= 0):
                raise InputError(
                    f'"{name}" helps to define the outcome, and changes between a patient\'s rows.',
                    "To use its early values as a predictor, copy it into a column of its own.",
                    column=name,
                )
    return taken


def _as_they_were(table: Table, taken: dict[str, Ints]) -> dict[str, Wanted]:
    return {name: Wanted(name, "first") for name in table.records if name not in taken}


def _clocked(line: Timeline, table: Table, rule: RowRule, settings: Settings) -> Timeline:
    """A follow-up time can be set against rows only if both count from the same start."""
    if not (settings.outcome.time or (settings.follow_up and rule.until)):
        return line
    if not line.clocked:
        if len(line.visits) == 1:  # the first visit is the start
            at = np.where(line.allowed, line.at - line.moment[line.patients], np.nan)
            return replace(line, at=at, moment=0 * line.moment, clocked=True)
        raise needs_clock("To set follow-up against a patient's rows", table, rule)
    if rule.order and not rule.start and typed(table, rule.order[0]).dtype.kind == "M":
        raise InputError(
            "To set follow-up against a patient's rows, it must be known when it starts.",
            Message(
                "Name the column of that date with ",
                Setting(START),
                f', which is "{rule.order[0]}" itself if follow-up runs from the first row.',
            ),
            setting=Setting(START),
        )
    return replace(line, moment=np.where(line.started, line.moment, np.nan))


def _is_constant(table: Table, name: str, line: Timeline, among: Bools) -> bool:
    among = among & entered(table, name)
    kinds = table.frame[name][among].groupby(line.patients[among]).nunique()
    return bool((kinds > 1).sum() <= SLIPS * len(kinds))


def _wanted(
    table: Table,
    settings: Settings,
    rule: RowRule,
    line: Timeline,
    taken: dict[str, Ints],
    unused: set[str],
) -> dict[str, Wanted]:
    """Each column's summaries. A trait, such as age, is on the first row and stays the same."""
    known, wanted = line.known, dict[str, Wanted]()
    start = line.least(np.where(known, line.at, np.nan))[line.patients]
    at_first = known & (line.baseline | ~(line.at > start))
    named = {name for name, record in table.records.items() if record.described.role == "summary"}
    for name in (n for n in table.records if n not in {*taken, *named, *settings.derived}):
        filled, limits = entered(table, name), settings.column(name).plausible
        having, early = (len(set(line.patients[filled & own])) for own in (known, at_first))
        trait = early >= (1 - SLIPS) * having and _is_constant(table, name, line, known)
        wanted[name] = Wanted(name, rule.main, trait, limits)
        is_number = table.records[name].type == "number"
        if rule.main not in ("first", "last") and (trait or not is_number):
            wanted[name] = wanted[name]._replace(how="last")
        for further, how in rule.further(name).items() if is_number else ():
            if further not in named and (trait or name in unused):
                continue
            if further in table.records and further not in named:
                mend = FileWords(
                    f'Rename it, or take "{how}" out of take = [...].',
                    f'Rename it, or do not take the "{how}" of each column.',
                )
                raise InputError(f'The table already has a column "{further}".', mend)
            wanted[further] = Wanted(name, how, limits=limits)
    return wanted


def _with_further(settings: Settings, wanted: dict[str, Wanted]) -> Settings:
    """Each further summary has the settings of its column, as far as they apply to it."""
    columns = dict(settings.columns)
    for name, (source, how, *_) in wanted.items():
        if name != source:
            own = settings.column(source)
            if how not in LEVELS:
                kept = {"unit": summary_unit(own.unit, how), "analyte": False, "blank": own.blank}
                own = type(own)(**kept)
            stated = settings.column(name)
            changes = {key: getattr(stated, key) for key in stated.model_fields_set}
            columns[name] = own.model_copy(update={"required": False, "label": None} | changes)
    return settings.model_copy(update={"columns": columns})


def _passed_over(table: Table, line: Timeline) -> list[str]:
    lines = []
    if untimed := int((np.isnan(line.at) & ~line.known).sum()):
        lines.append(counted(untimed, "with no time were not used.", "row"))
    if any(record.unreadable for record in table.records.values()):
        lines.append(unreadable_summary(table.records))
    return lines


def _at_the_moment(rows: StudyRows, line: Timeline, ends: dict[Kind, Floats]) -> StudyRows:
    """The patients for whom the score could have been used."""
    has_rows = np.isin(np.arange(len(line.moment)), line.patients[line.known])
    steps = [
        *(
            (kind, np.isfinite(line.moment) & (end.round(9) <= line.moment))
            for kind, end in ends.items()
        ),
        (Kind.NO_START, np.isnan(line.moment) & ~line.started),
        (Kind.MISSED_VISIT, np.isnan(line.moment)),
        (Kind.NOTHING_IN_TIME, ~has_rows),
    ]
    for kind, leaves in steps:
        rows = rows.keep(~leaves[rows.positions], kind)
    if not len(rows.positions):
        raise InputError(
            "No patient is still followed, and has a row, by the moment of use.",
            FileWords(
                "Check until, start and left under [data], and the unit of the rows' times.",
                "Check the moment of use, the start, when patients left, and the unit of the rows' "
                "times.",
            ),
            setting=Setting(UNTIL),
        )
    return rows
