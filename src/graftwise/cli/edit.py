"""The command that edits a finished card."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from graftwise.cli import options
from graftwise.cli.flags import flag
from graftwise.errors import InputError

Number = TypeVar("Number", int, float)
_NAMED = re.compile(r"\s*(.+?)\s*:\s*(-?\d+)\s*(?:,|$)")


def edit(
    run: Annotated[Path, typer.Argument(help="The run folder of a points card.")],
    drop: list[str] | None = flag("COL", "Take an item off the card.", "edits.drop"),
    add: list[str] | None = flag(
        "COL",
        "Add an item. Its cut-points and points are learned, unless --cuts and --points give them.",
        "edits.add",
    ),
    swap: list[str] | None = flag("OLD=NEW", "Add an item in place of another."),
    cuts: list[str] | None = flag(
        "COL=2,5",
        "Give all of an item's cut-points. If there are as many as before, its points stay.",
        "edits.cuts",
    ),
    points: list[str] | None = flag(
        "COL=0,1,3",
        "Give the points of every band, lowest first, as whole numbers from 0 to 100. To "
        'change some bands only, name them, as in ward=ICU:2,medical:0 or "bili=>= 5:3".',
        "edits.points",
    ),
    groups: str | None = flag(
        "3,6",
        'The total at which each risk group after the first starts, or "learned" to learn them.',
        "edits.groups",
    ),
    group_names: str | None = flag(
        "NAME,...", "The names of the risk groups, lowest first.", "edits.names"
    ),
    data: Path | None = flag(
        "FILE", "The table that the run was fitted to, if it has moved or private/ is gone."
    ),
    jobs: int | None = options.JOBS,
    out: Path = flag("DIR", "The new run folder.", default=...),
) -> None:
    """Change a finished card, and see what that costs.

    The options that name a column can be repeated. The new run's figures allow for the search that
    found the card, and for the edits' having been chosen after seeing the data.
    """
    swaps = options.pairs(swap, "--swap")
    cut_texts = options.pairs(cuts, "--cuts")
    new_cuts = {name: _numbers(text, float, "--cuts") for name, text in cut_texts.items()}
    new_points = {k: _points(v) for k, v in options.pairs(points, "--points").items()}
    totals = [] if groups in (None, "learned") else _numbers(groups or "", int, "--groups")
    if group_names is not None and groups is None:
        raise InputError("--group-names needs --groups.", "Give totals, or --groups learned.")
    if not (drop or add or swaps or new_cuts or new_points or groups):
        mend = "Give --drop, --add, --swap, --cuts, --points or --groups."
        raise InputError("No edit was given.", mend)
    from graftwise.api.edit import Edit
    from graftwise.cli.progress import showing_progress

    asked = Edit(run, data)
    asked.check_destination(out)
    for name in drop or ():
        asked = asked.drop(name)
    added = [*((new, old) for old, new in swaps.items()), *((new, None) for new in add or ())]
    # Changes come first, so that an added item's points are learned beside them.
    for name in dict.fromkeys([*new_cuts, *new_points]):
        if name not in dict(added):
            asked = asked.change(name, new_cuts.get(name), new_points.get(name))
    for name, old in added:
        asked = asked.add(name, new_cuts.get(name), new_points.get(name), instead_of=old)
    if groups:
        names = [name.strip() for name in group_names.split(",")] if group_names else None
        asked = asked.groups(totals, names)
    showing_progress(lambda progress: asked.run(jobs, progress=progress), out)


def _numbers(text: str, kind: Callable[[str], Number], option: str) -> list[Number]:
    try:
        return [kind(part) for part in text.split(",")]
    except ValueError:
        what = "whole numbers" if kind is int else "numbers"
        cause = f'{option} takes {what} with commas between them, and not "{text}".'
        raise InputError(cause) from None


def _points(text: str) -> list[int] | dict[str, int]:
    if ":" in text and not _NAMED.sub("", text):
        return {band: int(points) for band, points in _NAMED.findall(text)}
    return _numbers(text, int, "--points")
