"""Which of a model's targets a table is judged at: those of `ask`, less what `narrowed` leaves out.

A validation judges a model at all its horizons or grades, unless `[outcome]` says otherwise.

| Under `[outcome]` | The model is judged |
| --- | --- |
| `time = "months"`, `time_unit = "months"` | At the same horizons, converted |
| `horizon = [365, 730]` | At these times, in the table's unit, up to the model's last horizon |
| `grades = ["none", "mild", ["severe", "fatal"]]` | With these values for the model's grades |
| `main = 365` | With this horizon or grade as the main one |
| `column = "dead"`, `horizon = 365` | On a yes or a no, at that horizon |
| `column = "major"`, `event = "yes"`, `main = 3` | On a yes or a no, for grade 3 or worse |

Days, weeks, months and years can be converted. Times within 0.5% are one, so 12 months stand for
365 days. Grades run from the mildest, and must be as many as the model's. A yes/no outcome must
say which target it stands for, and needs `time = ""` if the table has the model's time column too.
A model of one target that is judged at another horizon, or at none, gets a warning.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graftwise._types import Ints
from graftwise._words import plain
from graftwise.errors import FileWords, InputError, Message, Setting, concerning, listing
from graftwise.intake.outcome import FEWEST_AT_RISK, FEWEST_EVENTS, check_horizon
from graftwise.intake.targets import HORIZON, MAIN, sides
from graftwise.modelfile.model import Model
from graftwise.modelfile.targets import TargetName, Targets
from graftwise.outcomes.kinds import DAYS_IN, Graded, Outcome, TimeToEvent
from graftwise.outcomes.target import Target
from graftwise.settings.grades import place_of
from graftwise.settings.outcome import OutcomeSettings
from graftwise.tables.settings import as_list

ALIKE = 0.005  # two times that differ by less than this share are one, as 12 months and 365 days
NOT_ASKED = "the outcome here was not defined for it"
GRADES = Setting(("outcome", "grades"), placeholder="[...]")


@dataclass(frozen=True)
class Scope:
    """It is empty for a model of one target."""

    names: tuple[TargetName, ...] = ()  # as the model knows the outcome's targets, main first
    asked: TargetName | None = None  # the main one, before any was left out
    per_unit: float = 1.0  # the model's units of time in one of the table's
    left_out: dict[TargetName, str] = field(default_factory=dict)  # each with the reason

    @property
    def places(self) -> list[float]:
        return [name.at for name in self.names] or [1.0]


@concerning("outcome")
def ask(model: Model, outcome: dict[str, Any], own: OutcomeSettings) -> Scope:
    """Complete `outcome`, which is the mapping's `own` laid over the model's, with its targets."""
    if not (targets := model.targets):
        if len(own.horizons) > 1 or (own.grades and not model.origin.outcome.grades):
            raise InputError(
                "The model gives one risk only, so it cannot be judged at several targets.",
                FileWords(
                    "Give one horizon, or define a yes or a no, under [outcome].",
                    "Give one horizon, or define a yes or a no.",
                ),
            )
        if own.event or own.expression or own.time:
            outcome.pop("grades", None)
        if own.horizon or not (outcome.get("grades") or outcome.get("horizon")):
            outcome.pop("main", None)
        return Scope()
    stored = model.origin.outcome
    is_inherited = not (own.expression or own.column not in (None, stored.column))
    stated = {key: outcome.pop(key, None) for key in ("horizon", "grades", "main")}
    if targets.unit:
        scope = _horizons(targets, outcome, own, stored if is_inherited else own)
    else:
        scope = _grades(targets, outcome, own, stated, is_inherited)
    unasked = dict.fromkeys((name for name in targets.names if name not in scope.names), NOT_ASKED)
    return replace(scope, asked=scope.names[0], left_out=unasked)


def _horizons(
    targets: Targets, outcome: dict[str, Any], own: OutcomeSettings, stored: OutcomeSettings
) -> Scope:
    unit, theirs = targets.unit or "", outcome["time_unit"]
    if own.grades:
        raise InputError("The model's risks are for times, and not for grades.", "Remove grades.")
    if unit != theirs and not {unit, theirs} <= DAYS_IN.keys():
        cause = f'The model\'s times are in {unit}, and "{theirs}" cannot be converted to that.'
        raise InputError(cause, f"Give the time in {unit}, as a formula if need be.")
    per_unit = 1.0 if unit == theirs else DAYS_IN[theirs] / DAYS_IN[unit]

    def named(time: float) -> TargetName:
        slack = ALIKE * (unit != theirs)
        alike = [n for n in targets.names if math.isclose(n.at, time * per_unit, rel_tol=slack)]
        if not alike and time * per_unit > (last := targets.names[-1]).at:
            raise InputError(
                f"The model has no risk at {plain(time)} {theirs}, since its curve ends at "
                f"{last.label}.",
                f"Give horizons of at most {plain(converted(last.at, per_unit))} {theirs}.",
                setting=Setting(HORIZON),
            )
        return alike[0] if alike else TargetName.horizon(round(time * per_unit, 6), unit)

    times = [*as_list(own.horizon or ())] or [converted(at, per_unit) for at in targets.places]
    if own.main is not None:
        main = [time for time in times if _is_time(own.main, time)]
        if not main:
            listed = ", ".join(map(plain, times))
            cause = f"{own.main} is not one of the horizons."
            raise InputError(cause, f"Choose from {listed}.", setting=Setting(MAIN))
        times = [main[0], *(time for time in times if time != main[0])]
    if not outcome.get("time"):
        if own.main is None and len(times) > 1:
            times = [] if stored.time or own.horizon else [*as_list(stored.horizon or ())]
            if len(times) != 1:
                choices = tuple(converted(at, per_unit) for at in targets.places)
                raise InputError(
                    f"The model has risks {targets.words(*targets.names)}, and this outcome is a "
                    "yes or a no, with no follow-up time.",
                    Message(
                        FileWords(
                            "Say which time it is for, under [outcome] in a mapping file: ",
                            "Say which time it is for, with ",
                        ),
                        Setting(HORIZON, choices=choices),
                        ".",
                    ),
                )
        for key in ("competing", "competing_label") if not own.competing else ():
            outcome.pop(key, None)  # the model's own has no meaning without a time
        return Scope((named(times[0]),), per_unit=per_unit)
    found = {named(time): time for time in reversed(times)}
    first = named(times[0]) if own.main is not None else nearest(list(found), targets.main_name)
    names = (first, *sorted(found.keys() - {first}, key=lambda name: name.at))
    outcome |= {"horizon": sorted(found.values()), "main": plain(found[first])}
    return Scope(names, per_unit=per_unit)


def converted(time: float, per_unit: float) -> float:
    """In the table's unit, and whole or a half if it nearly is: 365 days are 12 months."""
    if per_unit == 1:
        return time
    exact = time / per_unit
    near = round(2 * exact) / 2
    return near if math.isclose(near, exact, rel_tol=ALIKE) else float(f"{exact:.4g}")


def _is_time(text: str, time: float) -> bool:
    try:
        return math.isclose(float(text), time, rel_tol=1e-9)
    except ValueError:
        return False


def _grades(
    targets: Targets,
    outcome: dict[str, Any],
    own: OutcomeSettings,
    stated: dict[str, Any],
    is_inherited: bool,
) -> Scope:
    """`stated` has the mapping's grades and main one, or else those of the model's own study."""
    keys = [name.key for name in targets.names]
    if own.time or own.horizon:
        cause = "The model's risks are for grades, and not for times."
        raise InputError(cause, "Remove time and horizon.")
    if not own.grades and (own.event or own.expression or (is_inherited and not stated["grades"])):
        main = own.main or (stated["main"] if is_inherited and not stated["grades"] else None)
        if main is None:
            raise InputError(
                f"The model has risks {targets.words(*targets.names)}, and this outcome is a yes "
                "or a no.",
                Message(
                    FileWords(
                        "Say which grade a yes starts at, under [outcome] in a mapping file: ",
                        "Say which grade a yes starts at, with ",
                    ),
                    Setting(MAIN, choices=tuple(keys)),
                    ".",
                ),
            )
        return Scope((targets.named(main),))
    grades = OutcomeSettings(grades=stated["grades"] or [targets.mildest, *keys]).grades or ()
    if len(grades) != len(targets.grades):
        raise InputError(
            f"The model has {len(targets.grades)} grades ({listing(targets.grades, 12)}), and the "
            f"mapping lists {len(grades)}.",
            "List what this table calls each of them, from the mildest. Values that make one grade "
            'go in a list of their own, as in ["III", "IV"].',
            setting=GRADES,
        )
    place = targets.main_place + 1 if own.main is None else place_of(own.main, grades)
    if not place:
        worse = listing((grade[0] for grade in grades[1:]), 12)
        cause = f'"{own.main}" is not a grade above the mildest.'
        raise InputError(cause, f"Choose from {worse}.", setting=Setting(MAIN))
    outcome.pop("event", None)
    outcome |= {"grades": grades, "main": grades[place][0]}
    return Scope(tuple(sorted(targets.names, key=lambda name: name.at != place)))


def nearest(names: list[TargetName], wanted: TargetName) -> TargetName:
    return min(names, key=lambda name: (abs(math.log(name.at / wanted.at)), name.at))


def narrowed(
    scope: Scope, outcome: Outcome, patients: Ints | None, unit: str
) -> tuple[Scope, Outcome]:
    """Without the targets that cannot be judged. If none can, it raises the main one's fault."""
    targets = outcome.targets()
    faults = [next(_faults(target, patients, unit), None) for target in targets]
    if fault := faults[0] if all(faults) or not scope.names else None:
        raise fault[1]
    if len(scope.names) < 2:
        return scope, outcome.main_only()
    assert scope.asked and isinstance(outcome, TimeToEvent | Graded)
    rung = dict(zip(scope.names, outcome.rungs, strict=True))
    lost = {name: fault[0] for name, fault in zip(scope.names, faults, strict=True) if fault}
    main = nearest([name for name in scope.names if name not in lost], scope.asked)
    names = (main, *sorted(rung.keys() - {main, *lost}, key=lambda name: name.at))
    scope = replace(scope, names=names, left_out=scope.left_out | lost)
    return scope, outcome.with_rungs([rung[name] for name in names])


def _faults(target: Target, patients: Ints | None, unit: str) -> Iterator[tuple[str, InputError]]:
    """Each as a reason that can be sent on, and as an error. The one to act on comes first."""
    events, others = sides(target, patients)
    small = InputError(
        f"Too few patients: of those whom the model can score, {events} had the event and "
        f"{others} did not. A validation needs {FEWEST_EVENTS} of each, and about 100 of each "
        "to be precise.",
        "Add patients, or fill in blanks.",
    )
    by_then = " by then" if target.follow_up else ""
    if events < FEWEST_EVENTS:
        yield f"fewer than {FEWEST_EVENTS} of these patients had the event{by_then}", small
    try:
        check_horizon(target, patients, unit)
    except InputError as error:
        yield f"fewer than {FEWEST_AT_RISK} of these patients were followed for so long", error
    if others < FEWEST_EVENTS:
        yield f"fewer than {FEWEST_EVENTS} of these patients were without the event{by_then}", small


def check_graded(outcome: Outcome, own: OutcomeSettings) -> None:
    """A column of 0 and 1 must not pass for the two mildest grades, unless the user says so."""
    if isinstance(outcome, Graded) and not own.grades and len(np.unique(outcome.place)) == 2:
        raise InputError(
            f"The outcome has two values here, where the model has {len(outcome.grades)} grades.",
            Message(
                "If it is a yes or a no, give its event, and the grade that it starts at as ",
                Setting(MAIN),
                ". If these are grades, list them all with ",
                GRADES,
                ".",
            ),
        )
