"""The kinds of job. A job file names one of these, and can name no other code.

A task takes a `Work`, and may return plain data, which becomes `Job.result`. It raises `InputError`
as the library does. Only the job process imports this module.
"""

from collections.abc import Callable
from typing import Any

from graftwise.app.jobs import card, fit, simulate, uses
from graftwise.app.jobs.work import Work

TASKS: dict[str, Callable[[Work], dict[str, Any] | None]] = {
    "fit": fit.perform,
    card.PREPARE: card.prepare,
    card.CHANGE: card.change,
    card.SAVE: card.save,
    card.COMPARE: card.compare,
    "validate": uses.validate,
    "score": uses.score,
    "rank": uses.rank,
    "simulate": simulate.perform,
}
