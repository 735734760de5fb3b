"""The `[[edits]]` of a study file: changes that are made to the card once it has been found."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StrictInt, model_validator

from graftwise._records import Record
from graftwise.tables.settings import as_list

ACTIONS = ("drop", "add", "change", "groups")


class CardEdit(Record):
    """One change to the card. Each has exactly one of `drop`, `add`, `change` and `groups`.

    `graftwise edit` writes these, so that the study file repeats the search and then the edits.

    ```toml
    [[edits]]
    drop = "stage"

    [[edits]]
    change = "bili"
    cuts = [1, 2, 5]
    points = [0, 2, 5, 7]
    ```
    """

    round: int = Field(1, ge=1)
    """Edits of one round were made together, and their cost is reported together. List the rounds
    in order.
    """
    drop: str | None = None
    """The column whose item is taken off the card."""
    add: str | None = None
    """The column that is put on the card. Its `cuts` and `points` are learned unless they are
    given.
    """
    instead_of: str | None = None
    """The column whose item the added one replaces."""
    change: str | None = None
    """The column whose item gets new `cuts`, new `points` or both."""
    cuts: Annotated[tuple[float, ...], BeforeValidator(as_list)] | None = None
    """All of the item's cut-points."""
    points: dict[str, StrictInt] | tuple[StrictInt, ...] | None = None
    """The points of every band, from the lowest value upwards. As a table, such as `{ "≥ 5" = 7 }`,
    it names only the bands that change.
    """
    groups: tuple[StrictInt, ...] | None = None
    """The total at which each risk group after the first starts."""
    names: tuple[str, ...] | None = None
    """The names of those groups, from the lowest risk."""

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
