"""What an outcome's targets are called, and whether a cohort is large enough to judge each."""

from collections.abc import Iterator

import numpy as np

from graftwise._types import Ints
from graftwise._words import plain
from graftwise.errors import InputError, Message, Setting
from graftwise.intake.grades import check_grades, fewest_beside
from graftwise.intake.outcome import EventDefinition, check_events, check_horizon, fewest_events
from graftwise.modelfile.targets import TargetName
from graftwise.outcomes.kinds import Graded, Outcome
from graftwise.outcomes.target import Target
from graftwise.prepare.variables import count_patients
from graftwise.settings.outcome import OutcomeSettings
from graftwise.settings.study import Settings

HORIZON, MAIN = ("outcome", "horizon"), ("outcome", "main")


def target_names(own: OutcomeSettings, definition: EventDefinition) -> tuple[TargetName, ...]:
    """In the order of `Outcome.targets`, so the main one is first. A yes/no outcome has none."""
    if not own.grades:
        return tuple(TargetName.horizon(at, own.time_unit) for at in own.horizons)
    places = sorted(range(1, len(own.grades)), key=lambda place: place != own.main_grade)
    return tuple(
        TargetName(at=at, key=own.grades[at][0], label=definition.grades[at]) for at in places
    )


def sides(target: Target, patients: Ints | None) -> tuple[int, int]:
    """The patients with the event, and those known to be without it."""
    had, spared = (count_patients(target.strata == side, patients) for side in (1, 0))
    return had, spared


def check_targets(outcome: Outcome, patients: Ints | None, settings: Settings) -> None:
    """Refuse a study in which any target could not be learned and judged in every fold."""
    own, folds, targets = settings.outcome, settings.validation.folds, outcome.targets()
    if isinstance(outcome, Graded) and own.grades:
        places = range(len(own.grades))
        counts = np.array([count_patients(outcome.place == k, patients) for k in places])
        check_grades(own.column or "", own.grades, counts, fewest_beside(folds))
    elif len(targets) > 1:
        if faults := list(_horizon_faults(targets, patients, settings)):
            raise faults[0].replace(others=faults[1:])
    else:
        check_horizon(targets[0], patients, own.time_unit)
    try:
        check_events(*sides(targets[0], patients), folds)
    except InputError as error:
        keys = [*map(plain, own.horizons)] if own.time else []
        if isinstance(outcome, Graded):
            keys = [outcome.grades[int(rung)] for rung in outcome.rungs]
        pairs = zip(keys, targets, strict=False)
        able = [key for key, one in pairs if min(sides(one, patients)) >= fewest_events(folds)]
        if not able:
            raise
        which = f"grade, {keys[0]} or worse" if own.grades else f"horizon, {keys[0]}"
        mend = Message(
            f"That is at the main {which}. The others need fewer, so make another the main one: ",
            Setting(MAIN, choices=tuple(able)),
            ".",
        )
        raise InputError(error.cause, mend) from None


def _horizon_faults(
    targets: list[Target], patients: Ints | None, settings: Settings
) -> Iterator[InputError]:
    own, fewest = settings.outcome, fewest_beside(settings.validation.folds)
    for horizon, target in sorted(zip(own.horizons, targets, strict=True), key=lambda p: p[0]):
        setting, (had, spared) = Setting(HORIZON, placeholder="[...]"), sides(target, patients)
        try:
            check_horizon(target, patients, own.time_unit)
        except InputError as error:
            latest = error.setting and plain(error.setting.value)
            mend = Message("Take it out of ", setting, f", or put one of at most {latest} there.")
            yield InputError(error.cause, mend)
            continue
        if min(had, spared) < fewest:
            who, better = ("had", "a later") if had < spared else ("were spared", "an earlier")
            yield InputError(
                f"Only {min(had, spared)} patients {who} the event by the horizon of "
                f"{plain(horizon)} {own.time_unit}, and each horizon needs {fewest}.",
                Message("Take it out of ", setting, f", or put {better} one there."),
            )
