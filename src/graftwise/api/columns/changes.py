"""The settings that a user's choice about some columns comes to."""

from collections.abc import Collection, Sequence
from typing import Any

from graftwise._words import counted
from graftwise.errors import InputError, listing
from graftwise.intake import analytes
from graftwise.intake.decisions import DROP, column_setting
from graftwise.prepare.bins import MOST_CUTS
from graftwise.settings.study import Settings
from graftwise.tables import Table
from graftwise.tables.levels import YES_NO, level_key

# By the path of each key, its new value; None removes it.
Changes = dict[tuple[str, ...], Any]
PREDICTORS = ("data", "predictors")
KNOWN = "known_at_prediction"


def not_known(names: Collection[str]) -> Changes:
    """Rule these out with all that is derived from them, which dropping them would not do."""
    return {("columns", name, KNOWN): False for name in names}


def offered(names: Collection[str], settings: Settings) -> Changes:
    """Take back whatever the study says against these columns, and leave them to the check.

    It never vouches for one, since that would let a leak through.
    """
    changes: Changes = {
        ("columns", name, KNOWN): None
        for name in names
        if settings.column(name).known_at_prediction is False
    }
    data = settings.data
    if (drop := [name for name in data.drop if name not in names]) != list(data.drop):
        changes[DROP] = drop  # though empty, since it may overrule a recipe's
    undropped = data.model_copy(update={"drop": tuple(drop)})
    if data.predictors and (unlisted := [name for name in names if not undropped.offers(name)]):
        changes[PREDICTORS] = [*data.predictors, *unlisted]
    return changes


def vouched(name: str, settings: Settings) -> Changes:
    """Use a column though it looks like a leak or an identifier."""
    return offered([name], settings) | {("columns", name, KNOWN): True}


def labelled(
    name: str, levels: Sequence[tuple[str, str]], ordered: bool | None, missing: Collection[str]
) -> Changes:
    """Make a column a category, given each code with its label, in order.

    Nothing is assumed. Once levels are stated, the check no longer looks among them for a code
    that means "missing", and a card joins only neighbours unless they have no order.
    """
    blank = set(map(level_key, missing))
    kept = {code: label.strip() for code, label in levels if level_key(code) not in blank}
    if bare := [code for code, label in kept.items() if not label]:
        mend = 'Give each value a label, or list it among the codes for "missing".'
        cause = f"There is no label for {listing(bare)}."
        raise InputError(cause, mend, column=name, setting=column_setting(name, "levels"))
    if ordered is None and len(kept) > 2:
        cause = "Say whether these values have an order, as none, mild and severe do."
        raise InputError(cause, column=name, setting=column_setting(name, "ordered"))
    are_words = all(code == label for code, label in kept.items())
    return {
        ("columns", name, "levels"): list(kept) if are_words else kept,
        ("columns", name, "ordered"): False if ordered is False else None,
    }


def check_column(before: Table, after: Table, settings: Settings, name: str) -> None:
    """Refuse settings that would lose a column's values, or stop a run later.

    `after` is the table as `settings` read it.
    """
    own, record, column = settings.column(name), after.records[name], after.frame[name]

    def fault(key: str, cause: str, mend: str) -> InputError:
        return InputError(cause, mend, column=name, setting=column_setting(name, key))

    lost = len(record.unreadable) - len(before.records[name].unreadable)
    if lost > 0 and lost > column.count():
        key = "levels" if own.levels else "unit" if own.unit and not own.type else "type"
        cause = counted(lost, f'could not be read that way, such as "{record.unreadable[0].text}".')
        raise fault(key, cause, "Choose what suits its values.")
    if own.plausible:
        column = analytes.within(column, own.plausible)[0]
    if record.type == "number":
        analytes.recognise(name, column.to_numpy(), record, own)
    if len(own.cut_points) > MOST_CUTS:
        raise fault("cut_points", "There are too many.", f"Give up to {MOST_CUTS} cut-points.")
    if record.type == "category":
        if own.cut_points:
            raise fault("cut_points", "A category takes no cut-points.", "Remove them.")
        if own.direction and not (column.cat.ordered or {*column.cat.categories} <= {*YES_NO}):
            mend = "Give their order, or leave the direction open."
            raise fault("direction", "Its values have no order, so it can have no direction.", mend)
