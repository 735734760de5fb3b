"""Checks of the options that several estimators share."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TypeVar, cast

import numpy as np

from graftwise.errors import InputError, listing, suggestion
from graftwise.models.base import Training
from graftwise.prepare.bins import MOST_CUTS
from graftwise.prepare.variables import Variable

EFFORTS = ("default", "paper")
_DIRECTIONS: dict[str | int, int] = {"up": 1, "down": -1, 1: 1, -1: -1}
_Entry = TypeVar("_Entry")


def check_whole(option: str, value: object, most: int = 10**9, least: int = 1) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or not least <= cast(int, value) <= most:
        span = f"from {least} to {most:,}" if most < 10**9 else f"of {least} or more"
        raise InputError(f"{option} is {value!r}.", f"Give a whole number {span}.")


def check_choice(option: str, value: object, choices: Iterable[str]) -> None:
    if value not in (choices := list(choices)):
        raise InputError(f"{option} is {value!r}.", f"Choose from {listing(choices)}.")


def check_column(option: str, name: str, data: Training) -> None:
    if name not in data.columns:
        mend = suggestion(name, data.columns)
        raise InputError(f'{option}: there is no column "{name}".', mend, column=name)


def by_column(
    option: str, given: Mapping[str, _Entry] | None, data: Training
) -> Mapping[str, _Entry]:
    """An option that has an entry for some of the columns."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"{option} must be a table, with an entry for each column.")
    for name in given or {}:
        check_column(option, name, data)
    return given or {}


def checked_directions(given: Mapping[str, str | int] | None, data: Training) -> dict[str, int]:
    """Each direction as 1 for "up" or -1 for "down"."""
    directions = {}
    for name, direction in by_column("directions", given, data).items():
        if not isinstance(direction, str | Integral) or direction not in _DIRECTIONS:
            raise InputError(
                f'The direction of "{name}" is {direction!r}.', 'Use "up" or "down".', column=name
            )
        if any(v.name == name and not has_order(v) for v in data.variables):
            raise InputError(
                f'"{name}" has a direction, but its levels have no order.',
                "Give their order, or remove the direction.",
                column=name,
            )
        directions[name] = _DIRECTIONS[direction]
    return directions


def checked_cuts(
    given: Mapping[str, Sequence[float]] | None, data: Training
) -> dict[str, Sequence[float]]:
    cuts = {}
    for name, points in by_column("cut_points", given, data).items():
        values = np.atleast_1d(points)
        if values.dtype.kind not in "iuf" or not np.isfinite(values).all():
            raise InputError(f'The cut-points of "{name}" must be numbers, such as [2, 3.5].')
        if not 1 <= len(values) <= MOST_CUTS:
            raise InputError(f'Give "{name}" from 1 to {MOST_CUTS} cut-points.')
        if any(v.name == name and v.levels and not v.coded for v in data.variables):
            raise InputError(
                f'"{name}" is a category, so it takes no cut-points.', "Remove them.", column=name
            )
        cuts[name] = values.tolist()
    return cuts


def has_order(variable: Variable) -> bool:
    return variable.ordered or (not variable.other and {*variable.levels} <= {"no", "yes"})
