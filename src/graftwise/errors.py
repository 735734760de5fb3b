"""What is raised when the user's input needs mending."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The user's input is at fault. The message says what, where and what to do."""


class AmbiguousDates(InputError):
    """A column holds dates, but does not show the order of their day and month."""


class TooRare(InputError):
    """A required variable varies too little among the rows at hand for a model to use it."""


class CellWarning(UserWarning):
    """Some cells were not understood, and the message says what became of them."""


def suggestion(name: str, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or lists some when none is near."""
    names = {str(k).casefold(): str(k) for k in known}
    if near := get_close_matches(name.casefold(), names, n=1):
        return f'Did you mean "{names[near[0]]}"?'
    return f"Choose from {listing(names.values())}."


def listing(items: Iterable[object], most: int = 8) -> str:
    """The items in quotes, cut short when there are many."""
    quoted = [f'"{item}"' for item in items]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more
