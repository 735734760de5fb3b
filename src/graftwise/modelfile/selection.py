"""How often a model's variables were chosen again, when it was rebuilt on other samples."""

from typing import Annotated

from pydantic import Field

from graftwise._records import Record

SELDOM = 0.5  # a variable that fewer of the refits choose is marked on the card


class Selection(Record):
    """What the stability analysis found of the model's own variables, by their columns' names."""

    refits: int = Field(ge=1)
    """The number of bootstrap refits."""
    shares: dict[str, Annotated[float, Field(ge=0, le=1)]]
    """The share of them that chose each variable."""
    substitutes: dict[str, str] = Field(default_factory=dict)
    """The label of any variable that often took this one's place."""

    def seldom(self, name: str) -> bool:
        return self.shares.get(name, 1.0) < SELDOM
