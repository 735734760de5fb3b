"""What was changed on a card after its study had seen the data."""

from typing import Literal

from graftwise._records import Record

EditKind = Literal["drop", "add", "swap", "cuts", "points", "groups"]
EDITED = "This card was edited by hand after the data had been seen."


class EditRecord(Record):
    """One line of a card's history."""

    round: int  # edits of one round were made together
    kind: EditKind
    column: str | None  # None for risk groups
    sentence: str  # such as "Age was removed."
