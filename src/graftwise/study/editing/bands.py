"""An item's cut-points and points as the user gives them, and the checks that they must pass."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from graftwise._words import band_labels, plain
from graftwise.errors import InputError, Message, Setting, listing, suggestion
from graftwise.modelfile.card import Item
from graftwise.prepare.bins import MOST_CUTS
from graftwise.prepare.variables import RARE, Variable, count_patients
from graftwise.study.editing.learning import whole_steps
from graftwise.study.editing.rows import Rows
from graftwise.tables import match_level

CUTS, POINTS = (Setting(("edits", key), placeholder="[...]") for key in ("cuts", "points"))
MOST_POINTS = 100
BLANK = "blank"
GivenPoints = Mapping[str, int] | Sequence[int]


def checked_cuts(
    rows: Rows, variable: Variable, given: Sequence[float], old: Sequence[float] = ()
) -> tuple[float, ...]:
    """The cut-points, if every band that is new has `RARE` patients."""
    name, cuts = variable.name, tuple(given)

    def refuse(cause: str, mend: str) -> InputError:
        return InputError(cause, mend, column=name, setting=CUTS)

    if variable.levels:
        mend: str = Message(
            f"Give points to its levels, {listing(variable.labels)}, with ", POINTS, "."
        )
        raise refuse(f'"{name}" is a category, so it takes no cut-points.', mend)
    if not 1 <= len(cuts) <= MOST_CUTS:
        raise refuse(f'"{name}" needs from 1 to {MOST_CUTS} cut-points.', "Or drop the item.")
    if (np.diff(cuts) <= 0).any():
        mend = "List each once, the lowest first, and write decimals with a point."
        raise refuse(f'The cut-points of "{name}" do not rise: {numbers(cuts)}.', mend)
    band, before = variable.band(rows.values(variable, to_learn=True), cuts), band_labels(old)
    for place, label in enumerate(band_labels(cuts)):
        if label not in before and count_patients(band == place, rows.sample.patients) < RARE:
            raise refuse(
                f'Fewer than {RARE} patients have "{name}" {label}.',
                f"A cut-point needs {RARE} on each side. Check its unit, or move it.",
            )
    return cuts


def recut(rows: Rows, item: Item, cuts: tuple[float, ...]) -> Item:
    """With as many bands as before, the points stay. Else a band keeps most of its patients'."""
    if len(cuts) == len(item.cuts):
        return replace(item, cuts=cuts)
    values = rows.values(item.variable, to_learn=True)
    counts = np.zeros((len(cuts) + 2, len(item.cuts) + 2))
    np.add.at(counts, (item.variable.band(values, cuts), item.variable.band(values, item.cuts)), 1)
    points = tuple(item.points[old] for old in counts[:-1, :-1].argmax(axis=1))
    return replace(item, cuts=cuts, points=points)


def divided(rows: Rows, item: Item, old: Item, others: Sequence[Item]) -> Item:
    """Where a new cut-point divides a band, the half with more events gets further points."""
    band = item.variable.band(rows.values(item.variable, to_learn=True), item.cuts)
    trend = set(np.sign(np.diff(old.points)).tolist())
    for place, cut in enumerate(item.cuts):
        points = list(item.points)
        if cut in old.cuts or points[place] != points[place + 1]:
            continue
        inside = np.isin(band, (place, place + 1))
        upper = inside * ((band > place) - (band[inside] > place).mean())
        step = int(whole_steps(rows, [upper], [*others, item])[0])
        points[place + (step > 0)] += abs(step)
        if not step or (len(trend) == 1 and (np.diff(points) * min(trend) < 0).any()):
            raise InputError(
                f'These patients do not show which points "{item.variable.name}" should have on '
                f"each side of {plain(cut)}.",
                Message("Give them with ", POINTS, f". So far they are {numbers(item.points)}."),
                column=item.variable.name,
            )
        item = replace(item, points=tuple(points))
    return item


def with_points(item: Item, given: GivenPoints) -> Item:
    """From the points of every band in order, or those of the bands that are named."""
    name, variable = item.variable.name, item.variable
    labels = list(variable.labels or item.band_labels())
    if not isinstance(given, Mapping):
        if not variable.ordered or len(given) != len(labels):
            cause = f'"{name}" has {len(labels)} bands, and {len(given)} points were given.'
            mend = f"Give one for each of {listing(labels)}."
            if not variable.ordered:
                cause = f'The levels of "{name}" have no order.'
                mend = f"Name each level whose points change: {listing(labels)}."
            raise InputError(cause, mend, column=name, setting=POINTS)
        given = dict(zip(labels, given, strict=True))
    if any(not 0 <= own <= MOST_POINTS for own in given.values()):
        mend = "For a band that protects, give points to the others."
        cause = f'The points of "{name}" must be whole numbers from 0 to {MOST_POINTS}.'
        raise InputError(cause, mend, column=name, setting=POINTS)
    points, blank = list(item.points), item.blank
    for label, own in given.items():
        if (place := _place(label, labels, variable)) is None and not variable.levels:
            place = _place(label, band_labels(item.cuts), variable)
        if place is not None:
            points[place] = own
        elif label == BLANK and variable.blanks:
            blank = own
        else:
            mend = suggestion(label, labels) if variable.levels else f"It has {listing(labels)}."
            mend = "A blank gives a range of risks, and never points." if label == BLANK else mend
            raise InputError(f'"{name}" has no band "{label}".', mend, column=name, setting=POINTS)
    return replace(item, points=tuple(points), blank=blank)


def _place(label: str, labels: list[str], variable: Variable) -> int | None:
    if variable.levels:
        level = label if label in labels else match_level(label, variable.levels)
        return None if level is None else labels.index(level)
    keys = [re.sub(r"\s", "", own).replace(">=", "≥") for own in (label, *labels)]
    return keys[1:].index(keys[0]) if keys[0] in keys[1:] else None


def check_divides(rows: Rows, item: Item) -> None:
    """Refuse an item that gives all but a few patients the same points."""
    points = item.score(rows.values(item.variable, to_learn=True))
    known = ~np.isnan(points) & (rows.weight > 0)
    apart = (known & (points != own) for own in set(item.choices))
    if min(count_patients(own, rows.sample.patients) for own in apart) < RARE:
        raise InputError(
            f'"{item.variable.name}" would give everyone the same points, or all but a few.',
            "Give its bands different points, or drop it.",
            column=item.variable.name,
            setting=POINTS,
        )


def numbers(values: Sequence[float]) -> str:
    return ", ".join(map(plain, values))
