"""A patient's first row as the moment of use, where that row came some time after the start.

With `rows = "first"`, filters are applied first, and so can choose the row. The moment of use is
that row's time, and a patient who had `left` by then is counted out. So is one whose follow-up had
ended, and the others' follow-up runs from that row, provided that rows are timed by numbers of a
known unit or by dates with a `start`. Numbers that mostly lie beyond follow-up, such as ages or
calendar years, only put rows in order.
"""

# A first row from after the event predicts nothing, and the days before a first row are no follow-
# up: nobody who has the row could have died in them.

from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise.errors import FileWords, InputError
from graftwise.formulas import numbers
from graftwise.intake.decisions import Kind
from graftwise.intake.patients import Patients
from graftwise.intake.row_times import unit_of_order
from graftwise.intake.rows import StudyRows
from graftwise.intake.time_units import with_time_units
from graftwise.questions import Question
from graftwise.repeats.timeline import timeline
from graftwise.tables.durations import days_in

IN_FOLLOW_UP = 0.5  # with fewer first rows inside it, they are timed by an age or a calendar


def from_the_first_row(rows: StudyRows, patients: Patients) -> StudyRows:
    """Those still followed at their row, with follow-up from then. `rows` has one for each."""
    assert rows.reduction
    table, data, rule = rows.table, rows.settings.data, rows.reduction.rule
    unit = unit_of_order(rows, rule.order)
    has_start = bool(rule.order and (unit or data.start))
    is_timed = has_start and (rows.settings.outcome.time or rows.settings.follow_up)
    if not (is_timed or data.left):
        return rows
    rule = rule.model_copy(update={"order_unit": unit, "start": data.start, "left": data.left})
    line = timeline(table, rule, pd.factorize(patients.codes)[0])
    at = np.where(line.at > 0, line.at, 0.0)
    ends, elapsed = {Kind.LEFT_BY_MOMENT: line.end[line.patients]}, {}
    unsettled: list[Question] = []  # the study asks these itself, later
    if is_timed and line.clocked:
        settings = with_time_units(rows, unsettled)[0].settings
        since = np.where(line.started[line.patients], at, 0.0)
        for own in (settings.follow_up, settings.outcome):
            if unsettled or not own or not own.time:
                continue
            days = np.full(len(at), np.nan)
            days[rows.positions] = rows.compute(numbers, own.time, "The follow-up time")
            days = (days * days_in(own.time_unit)).round(9)
            if (since < days).sum() < IN_FOLLOW_UP * (days > 0).sum():
                continue
            if since[rows.positions].any():
                elapsed[own.time] = since / days_in(own.time_unit)
            if own is settings.outcome:
                ends[Kind.NOT_FOLLOWED_AT_MOMENT] = np.where(since > 0, days, np.nan)
    rows = replace(rows, reduction=replace(rows.reduction, rule=rule, elapsed=elapsed))
    for kind, end in ends.items():
        gone = (end < at) | ((end == at) & (at > 0))  # a row at the very start came first
        rows = rows.keep(~gone[rows.positions], kind)
    if not len(rows.positions):
        raise InputError(
            "Every patient had left by their first row.",
            FileWords(
                "Check order, start and left under [data].",
                "Check the columns that give each row's time, the start, and when patients left.",
            ),
        )
    return rows
