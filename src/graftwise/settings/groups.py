"""The `[groups]` table: the user's own names and limits for the risk groups."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from graftwise._records import Record
from graftwise.tables.settings import as_list

MOST_GROUPS = 6  # as many curves as can be told apart
USUAL_NAMES = {
    2: ("low", "high"),
    3: ("low", "intermediate", "high"),
    4: ("low", "intermediate", "high", "very high"),
}
GroupName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]
_LISTED = BeforeValidator(as_list)


class GroupSettings(Record):
    """Your own risk groups. Without this table, three groups are learned from the data.

    Give the limits as `totals` or as `risks`, but not both. There can be 2 to 6 groups.

    ```toml
    [groups]
    names = ["standard care", "enhanced", "intensive"]
    totals = [8, 15]  # 7 or less, 8 to 14, and 15 or more
    ```
    """

    names: Annotated[tuple[GroupName, ...], _LISTED] = ()
    """The groups' names, from the lowest risk to the highest, of up to 40 characters each. Up to
    four groups have usual names by default. Three names with no limits rename the learned groups.
    """
    totals: Annotated[tuple[Annotated[int, Field(gt=-1e6, lt=1e6)], ...], _LISTED] = ()
    """The total of points at which each group after the first starts. It needs a points card, so
    fit once to see the card.
    """
    risks: Annotated[tuple[float, ...], _LISTED] = ()
    """The risk at which each group after the first starts, such as `[0.1, 0.3]`. On a card, each
    becomes the first total that reaches it.
    """

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.totals and self.risks:
            raise ValueError("give the limits as totals or as risks, but not both.")
        if not all(0 < risk < 1 for risk in self.risks):
            raise ValueError("write each risk as a share between 0 and 1, such as 0.1 for 10%.")
        if any(low >= high for low, high in pairwise(self.limits)):
            raise ValueError("the limits must rise: each is where the next group starts.")
        count = len(self.limits or (0, 0)) + 1
        if count > MOST_GROUPS:
            raise ValueError(f"there can be {MOST_GROUPS} groups at most. Give fewer limits.")
        if len(self.labels) != count:
            raise ValueError(
                f"give {count} names, from the lowest risk to the highest. A limit is where a "
                "group starts, and the first group needs none."
                if self.limits
                else "learned groups take 3 names. For another number, give totals or risks too."
            )
        if len({name.casefold() for name in self.labels}) < count:
            raise ValueError("give each group a name of its own.")
        return self

    @property
    def limits(self) -> tuple[float, ...]:
        return self.totals or self.risks

    @property
    def labels(self) -> tuple[str, ...]:
        """The names that were given, or else the usual ones."""
        return self.names or USUAL_NAMES.get(len(self.limits or (0, 0)) + 1, ())
