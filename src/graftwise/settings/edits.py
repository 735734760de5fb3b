"""The `[[edits]]` of a study file: changes that are made to the card once it has been found."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StrictInt, model_validator

from graftwise._records import Record
from graftwise.tables.settings import as_list

ACTIONS = ("drop", "add", "change", "groups")


class CardEdit(Record):
    """One change: to `drop`, `add` or `change` the item of a column, or to set the risk `groups`.

    `cuts` are all of the item's cut-points. `points` has those of every band from the lowest value
    upwards, or names the bands whose points change. What an added item is not given is learned.
    The edits of one `round` were made together, and their cost is reported together.
    """

    round: int = Field(1, ge=1)
    drop: str | None = None
    add: str | None = None
    instead_of: str | None = None  # the item that an added one replaces
    change: str | None = None
    cuts: Annotated[tuple[float, ...], BeforeValidator(as_list)] | None = None
    points: dict[str, StrictInt] | tuple[StrictInt, ...] | None = None
    groups: tuple[StrictInt, ...] | None = None  # the total at which each later group starts
    names: tuple[str, ...] | None = None  # of those groups

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if sum(getattr(self, action) is not None for action in ACTIONS) != 1:
            raise ValueError("give each edit exactly one of drop, add, change and groups.")
        has_bands = self.cuts is not None or self.points is not None
        if has_bands and self.add is None and self.change is None:
            raise ValueError("cuts and points go with add or change.")
        if self.change is not None and not has_bands:
            raise ValueError("change needs cuts, points or both.")
        if self.instead_of is not None and self.add is None:
            raise ValueError("instead_of goes with add.")
        if self.names is not None and self.groups is None:
            raise ValueError("names go with groups.")
        return self


def in_rounds(edits: Sequence[CardEdit]) -> Sequence[CardEdit]:
    if (rounds := [edit.round for edit in edits]) != sorted(rounds):
        raise ValueError("list the edits in the order of their rounds. With none, an edit is of 1.")
    return edits
