"""Whether the further columns that a simulation names may enter the models of benefit."""

from collections.abc import Sequence

import pandas as pd

from graftwise.errors import InputError, Message, Setting, suggestion
from graftwise.matching.history.records import MELDS, History
from graftwise.matching.history.values import UNITS
from graftwise.matching.preparation.values import Values, donors_name

# An offer reads each of these in the history's own way, whatever a further column held.
_OWN = (*UNITS, *MELDS, "female", "cancer", "retransplant", "urgent", "dialysis", "dcd")


def check_benefit_columns(names: Sequence[str], history: History) -> None:
    """Benefit is a policy too, so it may know no more at an offer than a formula may."""
    for name in names:
        try:
            _check(name, history)
        except InputError as error:
            cause = Message(f'The models of benefit cannot use "{name}": ', error.cause)
            setting = Setting(("benefit_columns",))
            raise error.replace(cause=cause, column=name, setting=setting) from None


def _check(name: str, history: History) -> None:
    tables = {"listing": history.listings, "row": history.updates, "donor": history.donors}
    found = {owner: own.extra[name] for owner, own in tables.items() if name in own.extra}
    if not found and name not in _OWN:
        if name in history.transplants.extra:
            raise InputError("it is in the transplants, so it is not known at the offer.")
        known = [heading for own in tables.values() for heading in own.extra]
        cause = "the listings, updates and donors have no such further column."
        raise InputError(cause, suggestion(name, known) if known else "Leave it out.")
    values = Values(history)
    # A listing's "status" or "days_on_list" would pass for the history's own, but tells its end.
    owners = [values.require(donors_name(name) if own == "donor" else name).owner for own in found]
    if name in _OWN or owners != list(found):
        raise InputError(
            "its name is that of one of the history's own columns, or of another file's.",
            'If it is known at the offer, give it another heading, such as "donor_sodium".',
        )
    if any(map(pd.api.types.is_datetime64_any_dtype, found.values())):
        raise InputError("it holds dates.", "Leave it out.")
