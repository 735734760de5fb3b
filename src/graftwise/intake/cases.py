"""Who is in a study and what befell them: every step at which a row can leave."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from graftwise.errors import InputError, Message, Setting
from graftwise.intake.blanking import blank_codes
from graftwise.intake.decisions import (
    DROP,
    PATIENT,
    Decision,
    Kind,
    unless_kept,
)
from graftwise.intake.exclusions import named_patient, ruled_out
from graftwise.intake.fill_down import fill_down
from graftwise.intake.grades import offering_grades
from graftwise.intake.mixed_units import conversions
from graftwise.intake.moments import at_moments
from graftwise.intake.outcome import EventDefinition, read_outcome
from graftwise.intake.patients import Patients, find_patients
from graftwise.intake.reading import require
from graftwise.intake.repeated_rows import choose_rows
from graftwise.intake.rows import StudyRows
from graftwise.intake.summarised_rows import summarised
from graftwise.intake.time_units import with_time_units
from graftwise.modelfile.raw_rows import RawRows
from graftwise.outcomes.kinds import Outcome
from graftwise.questions import Question
from graftwise.settings.study import Settings
from graftwise.tables import Table
from graftwise.tables.settings import as_list


class Cases(NamedTuple):
    """Who is analysed and what befell them, before any predictor is judged."""

    rows: StudyRows
    outcome: Outcome
    definition: EventDefinition
    who: Patients
    left_out: dict[str, Decision]
    decided: list[Decision]


def find_cases(
    table: Table,
    settings: Settings,
    questions: list[Question],
    between: Callable[[], None] = lambda: None,
) -> Cases:
    """The steps at which rows can leave a study. None leaves after them."""
    _check_names(table, settings)
    between()
    table, blanked = blank_codes(table, settings, questions)
    blanked += conversions(table, settings)
    between()
    left_out = ruled_out(table, settings)
    rows, who, filled = patients_rows(table, settings, left_out, questions)
    between()
    rows = _filled_enough(rows, {*left_out, *who.identifiers})
    rows, outcome, definition = with_outcome(rows)
    questions += [offering_grades(definition.question, rows)] if definition.question else []
    rows, decided = with_time_units(rows, questions)
    left_out |= unless_kept(Kind.IDENTIFIER, who.identifiers) | named_patient(rows.settings)
    return Cases(rows, outcome, definition, who, left_out, [*filled, *decided, *blanked])


def _filled_enough(rows: StudyRows, left_out: Collection[str]) -> StudyRows:
    """Without the rows that lack too many predictors. The outcome plays no part in this."""
    plan = rows.settings.prepare
    if plan.max_row_missing is None:
        return rows
    kinds = {name: record.type for name, record in rows.table.records.items()}
    names = [n for n, kind in kinds.items() if kind in ("number", "category") and n not in left_out]
    blank = rows.frame[names].isna()
    # Tests that are seldom done must not count against a row.
    blank = blank.loc[:, blank.mean() <= (1 if plan.max_missing is None else plan.max_missing)]
    sparse = (blank.mean(axis=1) > plan.max_row_missing).to_numpy()
    setting = Setting(("prepare", "max_row_missing"))
    return rows.keep(~sparse, Kind.TOO_MANY_BLANKS, f"{plan.max_row_missing:.0%}", setting)


def with_outcome(rows: StudyRows) -> tuple[StudyRows, Outcome, EventDefinition]:
    """The rows whose outcome is known, and that outcome."""
    settings = rows.settings
    outcome, definition = read_outcome(rows, settings.outcome)
    known = outcome.recorded()
    why = Kind.NO_OUTCOME_OR_TIME if settings.outcome.time else Kind.NO_OUTCOME
    return rows.keep(known, why), outcome.subset(known), definition


def _check_names(table: Table, settings: Settings) -> None:
    require(table, settings.outcome.column, "the outcome", ("outcome", "column"))
    check_roles(table, settings)
    for name in settings.data.drop:
        require(table, name, "dropping", DROP)
    for name in settings.data.predictors:
        require(table, name, "a predictor", ("data", "predictors"))
    for name in settings.data.markers:
        require(table, name, "a marker", ("data", "markers"))
    for name in settings.columns:
        require(table, name, "its settings", ("columns", name))
    for name in (*settings.prepare.stable, *settings.prepare.named_blanks):
        require(table, name, "its settings", ("prepare",))


def check_roles(table: Table, settings: Settings) -> None:
    patient = settings.data.patient
    require(table, patient, "the patient's identifier", PATIENT)
    require(table, settings.data.centre, "the centre", ("data", "centre"))
    for key in ("order", "start", "left"):
        for name in as_list(getattr(settings.data, key)):
            require(table, name, "the times of a patient's rows", ("data", key))
    if patient and patient == settings.outcome.column:
        mend = Message("Name another column with ", Setting(PATIENT), ".")
        raise InputError("The outcome cannot also be the identifier.", mend, column=patient)


def patients_rows(
    table: Table,
    settings: Settings,
    left_out: dict[str, Decision],
    questions: list[Question],
    used: Collection[str] = (),
    raw: RawRows | None = None,
) -> tuple[StudyRows, Patients, list[Decision]]:
    """The rows that pass the filters and count for their patient, and whose they are.

    Rows with no outcome are still here, since a patient's may be on another of their rows.
    """
    table, filled = fill_down(table, settings, questions)
    rows = (StudyRows.of if settings.data.summarises else StudyRows.filtered)(table, settings)
    outcome = read_outcome(rows, settings.outcome)[0]
    y, known = np.full(len(rows.positions), np.nan), outcome.recorded()
    target = outcome.subset(known).targets()[0]
    y[known] = np.where(target.observed, target.y, np.nan)
    patients = find_patients(rows, y, left_out, used)
    questions += filter(None, [patients.question])
    if settings.data.moment:
        rows, decided = at_moments(rows, patients)
        return rows, patients, [*filled, *decided]
    if settings.data.summarises:
        rows, patients, decided = summarised(rows, patients, outcome, left_out, questions, raw)
        return rows, patients, [*filled, *decided]
    return choose_rows(rows, patients, outcome, questions), patients, filled
