"""How long each patient was followed, and what ended it."""

import numpy as np

from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.errors import InputError, Setting
from graftwise.formulas import holds, numbers
from graftwise.intake.rows import StudyRows
from graftwise.outcomes.target import Target

FEWEST_AT_RISK = 20  # patients still followed at the horizon; they stand in for all the censored


def read_times(
    rows: StudyRows, time: str, event: Floats, competing: str | None
) -> tuple[Floats, Ints]:
    """Each row's time and status. The time is NaN wherever any of the three is not known."""
    times = rows.compute(numbers, time, "The follow-up time")
    rival = rows.compute(holds, competing, "The competing event") if competing else 0 * event
    if len(early := np.flatnonzero(times < 0)):
        raise InputError(
            f"Row {rows.numbers[early[0]]}: the follow-up time {time} is {plain(times[early[0]])} "
            f"({len(early)} rows are below 0).",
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


def check_horizon(target: Target, patients: Ints | None, unit: str) -> None:
    """Refuse a horizon to which too few were followed. By default each row is a patient."""
    if not (follow_up := target.follow_up) or target.observed.all():
        return
    patients = np.arange(len(target.y)) if patients is None else patients
    longest = np.zeros(patients.max() + 1)
    np.maximum.at(longest, patients, follow_up.time)
    if (at_risk := int((longest >= follow_up.horizon).sum())) < FEWEST_AT_RISK:
        latest = np.sort(longest)[-min(FEWEST_AT_RISK, len(longest))]
        raise InputError(
            f"Only {at_risk} patients are still at risk at the horizon of "
            f"{plain(follow_up.horizon)} {unit}, and {FEWEST_AT_RISK} are needed to stand in for "
            "the censored.",
            f"Set a horizon of at most {plain(latest)}, in the time's own unit.",
            setting=Setting(("outcome", "horizon"), float(latest)),
        )
