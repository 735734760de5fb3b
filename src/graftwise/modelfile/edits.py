"""What was changed on a card after its study had seen the data."""

from typing import Literal

from graftwise._records import Record

EditKind = Literal["drop", "add", "swap", "cuts", "points", "groups"]
EDITED = "This card was edited by hand after the data had been seen."


class EditRecord(Record):
    """One line of a card's history."""

    round: int
    """Edits of one round were made together."""
    kind: EditKind
    """What was changed."""
    column: str | None
    """The item's column. An edit of the risk groups has none."""
    sentence: str
    """The change in words."""
