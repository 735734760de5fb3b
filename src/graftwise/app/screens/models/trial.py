"""What the library makes of a use as it stands: what it would ask or refuse, or what it found."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from graftwise.api.match import match
from graftwise.api.validate import Validation
from graftwise.app.jobs import Order
from graftwise.app.jobs.uses import for_readers, model_in, offer_options
from graftwise.errors import InputError
from graftwise.modelfile.loading import load_model
from graftwise.report.intake_summary import reading_summary

KEPT = 16
_trials: dict[tuple[Any, str], "Trial"] = {}
_ONE_AT_A_TIME = threading.RLock()  # quick changes to a large table would fill the memory


@dataclass(frozen=True)
class Trial:
    error: InputError | None = None
    counts: dict[str, int] = field(default_factory=dict)  # by what they count
    notes: list[str] = field(default_factory=list)


def known_trial(order: Order) -> Trial | None:
    return _trials.get((order.files["model"], order.arguments["inputs"]))


def try_latest(order_now: Callable[[], Order]) -> None:
    """Choices that were changed again while they waited their turn are never tried."""
    with _ONE_AT_A_TIME:
        trial_of(order_now())


def trial_of(order: Order) -> Trial:
    if trial := known_trial(order):
        return trial
    with _ONE_AT_A_TIME:
        if not (trial := known_trial(order)):
            try:
                trial = {"validate": _validate, "score": _score, "rank": _rank}[order.task](order)
            except InputError as error:
                trial = Trial(error.replace())  # without the frames, which hold the table
            _trials[order.files["model"], order.arguments["inputs"]] = trial
            for key in list(_trials)[:-KEPT]:
                del _trials[key]
        return trial


def _validate(order: Order) -> Trial:
    model, table = model_in(order.files["model"]), order.files["table"]
    asked = {"mapping": order.settings["mapping"], "update": order.arguments["update"]}
    found = Validation(model, table, **asked).check()
    cohort, main = found.cohort, next(iter(found.cohort.targets), None)
    event = f"With {cohort.outcome.label}" + (f" ({main.label})" if main else "")
    counts = {"Rows that count": len(cohort.sample.y), event: int(cohort.sample.y.sum())}
    notes = [*reading_summary(cohort), *found.prediction.messages, *found.rivals.details]
    return Trial(None, counts, notes)


def _score(order: Order) -> Trial:
    model = load_model(model_in(order.files["model"]))
    found = model.assess(order.files["table"], mapping=order.settings["mapping"])
    counts = {
        "Scored in full": int(found.exact.sum()),
        "With a range only": int((~found.exact & ~found.untouched).sum()),
        "With no value": int(found.untouched.sum()),
    }
    flagged = map(for_readers(model), found.messages)
    return Trial(None, counts, [*found.table.notes, *found.table.console_notes, *flagged])


def _rank(order: Order) -> Trial:
    files = model_in(order.files["model"]), order.files["donor"], order.files["table"]
    options = offer_options(order.settings["match"])
    found = match(*files, mapping=order.settings["mapping"], **options)
    counts = {"Donors": len(found.chosen), "Candidates": found.table.candidate.nunique()}
    return Trial(None, counts, found.warnings)
