"""A look at a card while it is being edited. It holds no patient's data."""

from graftwise._records import Record
from graftwise.modelfile.model import Model
from graftwise.settings.edits import CardEdit
from graftwise.stats.performance import Difference
from graftwise.study.results import Editing


class Preview(Record):
    """The card after a change. Its figures are those that saving it would give."""

    edits: tuple[CardEdit, ...]  # all of this round, to go on from
    sentence: str  # what the change did
    regrouped: bool  # whether it left the groups' stated totals meaningless, so they were learned
    change: Difference  # this card less the one before the change
    model: Model
    editing: Editing
    allowances: tuple[str, ...]  # what the figures leave out, since the edits were chosen
    headline: str  # of the verdict
