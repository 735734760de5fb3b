"""The unit of a follow-up time that the study leaves unsaid: shown by the table, or asked.

A follow-up time is taken in the unit that its heading names, or that its fractions show: days that
were divided by 365.25 are years. It is taken as days if it runs past 360, or if the horizon is 14,
21, 28, 30, 45, 90 or over 120. A horizon of 24, 48 or 72 may be in hours, so it rules that out.
Otherwise the check asks, and `time_unit` answers.
"""

from dataclasses import replace

import numpy as np

from graftwise._types import Floats
from graftwise._words import plain
from graftwise.errors import Setting, concerning
from graftwise.formulas import numbers, parse
from graftwise.intake.decisions import Decision, Kind, TableEvidence
from graftwise.intake.event import WORDS
from graftwise.intake.rows import StudyRows
from graftwise.intake.vocabulary import mentions
from graftwise.outcomes.kinds import DAYS_IN
from graftwise.questions import Answer, Question

LONGEST = {"years": 60, "months": 600}  # nobody is followed for longer
ONLY_DAYS = 360  # a longer time would be over thirty years of months
DAY_HORIZONS = (14, 21, 28, 30, 45, 90)  # nobody predicts over so many months or years
HOUR_HORIZONS = (24, 48, 72)


def with_time_units(rows: StudyRows, questions: list[Question]) -> tuple[StudyRows, list[Decision]]:
    """The rows, with any unit that the table shows added to their settings."""
    settings, decided = rows.settings, []
    timed = (
        ("outcome", settings.outcome, settings.outcome.main_horizon),
        ("follow_up", settings.follow_up, None),
    )
    for section, own, horizon in timed:
        if not own or not own.time or "time_unit" in own.model_fields_set:
            continue
        with concerning(section):
            found = judge_time_unit(rows, section, own.time, horizon)
        if isinstance(found, Question):
            questions += [found] if found not in questions else []
        elif found:
            decided.append(found)
            settings = settings.updated({section: {"time_unit": found.evidence.value}})
    return replace(rows, settings=settings), decided


def judge_time_unit(
    rows: StudyRows, section: str, time: str, horizon: float | None
) -> Decision | Question | None:
    """For the time under `[section]`. None means that it is plainly in days, the default."""
    times = rows.compute(numbers, time, "The follow-up time")
    times = times[times > 0]
    if not len(times):
        return None
    setting = Setting((section, "time_unit"))
    for unit, why in (
        (_unit_of_fractions(times), "its values are whole days divided into that unit"),
        (unit_in_heading(rows, time), "its heading says so"),
    ):
        if unit and times.max() <= LONGEST.get(unit, np.inf):
            evidence = TableEvidence(unit, (why,))
            return None if unit == "days" else Decision(Kind.TIME_UNIT, time, evidence, setting)
    if _fits_only_days(times, horizon):
        return None
    fitting = [unit for unit in ("years", "months") if times.max() <= LONGEST[unit]]
    units = [*fitting, "weeks", "days", "hours"]
    answers = tuple(Answer(u.capitalize(), (Setting(setting.path, u),)) for u in units)
    seen = f"Its longest is {plain(float(f'{times.max():.3g}'))}"
    seen += f", and the horizon is {plain(horizon)}." if horizon else "."
    column = time if time in rows.table.records else None
    return Question("time unit", f'What unit is the time "{time}" in?', seen, answers, column)


def _unit_of_fractions(times: Floats) -> str | None:
    """Days that were divided by 365.25 still show it, unless they were then rounded."""
    fractions = np.unique(times[times % 1 != 0])
    if len(fractions) < 20:
        return None
    divisors = {
        "weeks": (7,),
        "months": (DAYS_IN["months"], 30.4, 30.44, 30),
        "years": (365.25, 365),
    }
    for unit, lengths in divisors.items():
        for length in lengths:
            days = fractions * length
            # One decimal times 30 is whole by chance, so such times show nothing.
            if np.mean(np.abs(days - days.round()) < 0.02) > 0.98 and _has_decimals(fractions):
                return unit
    return None


def _has_decimals(values: Floats) -> bool:
    return bool(np.mean(np.abs(values - values.round(2)) > 1e-9) > 0.5)


def unit_in_heading(rows: StudyRows, time: str) -> str | None:
    records = rows.table.records
    if time not in records and any(sign in time for sign in "/*"):  # it converts its columns
        return None
    found = set()
    for name in parse(time, "The follow-up time", records).columns:
        record, own = records[name], rows.settings.column(name)
        heading = " ".join(filter(None, [name, own.label, record.label, own.unit, record.unit]))
        if record.type == "date":
            found.add("days")
        else:
            found |= {
                unit for unit, words in WORDS["time_units"].items() if mentions(heading, words)
            }
    return found.pop() if len(found) == 1 else None


def _fits_only_days(times: Floats, horizon: float | None) -> bool:
    if horizon in HOUR_HORIZONS:
        return False
    return times.max() > ONLY_DAYS or horizon in DAY_HORIZONS or (horizon or 0) > 120
