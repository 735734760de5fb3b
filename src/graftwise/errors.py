"""What is raised when the user's input needs mending.

The library does not know whether its user has a study file, a command line or a screen. So an error
names the `Setting` that would mend it, and each front end words that setting in its own terms.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from graftwise._words import toml_key, toml_value


@dataclass(frozen=True)
class Setting:
    """A key of a settings file, or a keyword in Python, with the value to give it if that is known.

    >>> print(Setting(("outcome", "event"), "yes"))
    event = "yes" under [outcome]

    Attributes:
        path: The tables that hold the key, and then the key.
        value: The value that would mend the fault, if it is known.
        choices: The possible values, where the user must pick one.
        placeholder: What is shown for a value that is not known.
        words: The whole wording, for something that no file holds.
    """

    path: tuple[str, ...]
    value: Any = None
    _: KW_ONLY
    choices: tuple[Any, ...] = ()
    placeholder: str = '"..."'
    words: str | None = None

    @property
    def key(self) -> str:
        """The path as a dotted key, such as ``outcome.event``."""
        return ".".join(map(toml_key, self.path))

    @property
    def values(self) -> tuple[Any, ...]:
        """The value, or else the choices."""
        return self.choices if self.value is None else (self.value,)

    def __str__(self) -> str:
        *tables, name = map(toml_key, self.path)
        values = " or ".join(map(toml_value, self.values)) or self.placeholder
        place = f" under [{'.'.join(tables)}]" if tables else ""
        return self.words or f"{name} = {values}{place}"


OUTPUT = Setting(("out",), words="the output")  # the file or folder that is to be written


class FileWords(str):
    """Text that tells how to write a settings file. `plainly` is for a user who writes none.

    It keeps that wording only as a whole cause or mend, or as a part of a `Message`.

    >>> FileWords("Remove it from [beat].", "Remove that score.").plainly
    'Remove that score.'
    """

    plainly: str | Setting

    def __new__(cls, text: str, plainly: str | Setting = "") -> Self:
        words = super().__new__(cls, text)
        words.plainly = plainly
        return words


class Message(str):
    """Text that remembers the settings that it names, so that a front end can reword them.

    It is made of parts, each text or a `Setting`, and is never a template. As a string, it words
    its settings for a settings file. To add to one, make another: `+` would give plain text.

    >>> Message("Set ", Setting(("seed",), 1), ".")
    'Set seed = 1.'
    """

    parts: tuple[str | Setting, ...]

    def __new__(cls, *parts: str | Setting) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        nested = (part.parts if isinstance(part, Message) else (part,) for part in parts)
        message.parts = tuple(part for own in nested for part in own)
        return message

    @property
    def settings(self) -> list[Setting]:
        return [part for part in self.parts if isinstance(part, Setting)]

    def reworded(self, word: Callable[[Setting], str | Setting]) -> "Message":
        """With what `word` makes of each setting in its place."""
        return Message(*(word(part) if isinstance(part, Setting) else part for part in self.parts))

    def under(self, table: str) -> "Message":
        """For a file that keeps the settings of [data] under another table, such as [labs]."""
        return self.reworded(lambda setting: _moved(setting, table))


def message_of(warning: Warning | str) -> str:
    """A warning's own message, since `str` would forget the settings that it names."""
    given = warning.args[0] if isinstance(warning, Warning) and warning.args else warning
    return given if isinstance(given, Message) else str(warning)


def _moved(setting: Setting, table: str) -> Setting:
    first, *rest = setting.path
    return replace(setting, path=(table, *rest)) if first == "data" else setting


class InputError(ValueError):
    """A table, a setting or an argument needs mending. This is a kind of `ValueError`.

    Its text says what is wrong and what to do about it, and names settings as a study file writes
    them. The command line shows the same error with its own flags in their place. A program should
    test the attributes below, since the wording may change.

    Attributes:
        cause: What is wrong. This is the first part of the text.
        mend: What to do about it. This is the rest of the text, and may be empty.
        column: The column at fault, or None.
        row: The row at fault, numbered as in the user's file, or None.
        file: The file at fault, or None.
        setting: The `Setting` to correct, or None. By default it is the first that the mend names.
        others: Further errors that were found at the same time, such as a second misspelt key.
        questions: Each `Question` that must be answered before a run, if that is what stopped it.
    """

    def __init__(
        self,
        cause: str,
        mend: str = "",
        *,
        column: str | None = None,
        row: int | None = None,
        setting: Setting | None = None,
        file: str | Path | None = None,
        others: Sequence["InputError"] = (),
        questions: Sequence[Any] = (),
    ) -> None:
        self.cause, self.mend = Message(cause), Message(mend)
        self.column = column
        self.row = None if row is None else int(row)
        self.setting = setting or next(iter(self.mend.settings), None)
        self.file = None if file is None else str(file)
        self.others = tuple(others)
        self.questions = tuple(questions)
        super().__init__(str(self.message))

    @property
    def message(self) -> Message:
        """The whole text."""
        further = (Message("\n", other.message) for other in self.others)
        return Message(self.cause, " " if self.mend else "", self.mend, *further)

    @property
    def each(self) -> tuple["InputError", ...]:
        """This fault alone, and then the `others`."""
        return self.replace(others=()), *self.others

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, for a caller that knows more of where the fault lies."""
        names = ("cause", "mend", "column", "row", "setting", "file", "others", "questions")
        return type(self)(**{name: getattr(self, name) for name in names} | changes)

    def under(self, table: str) -> Self:
        """See `Message.under`."""
        setting = self.setting and _moved(self.setting, table)
        cause, mend = self.cause.under(table), self.mend.under(table)
        return self.replace(cause=cause, mend=mend, setting=setting)


@contextmanager
def concerning(*path: str) -> Iterator[None]:
    """Lay an error in this block to the setting at `path`, unless it names one itself."""
    try:
        yield
    except InputError as error:
        error.setting = error.setting or Setting(path)
        raise


class AmbiguousDates(InputError):
    """A column holds dates, but does not show the order of their day and month."""


class NoRows(InputError):
    """A table has a header, and nothing below it."""


class TooRare(InputError):
    """A required variable varies too little among the rows at hand for a model to use it."""


class Cancelled(Exception):
    """A run was stopped by the `cancel` signal that it was given."""


class CellWarning(UserWarning):
    """Some cells were not understood, and the message says what became of them."""


def check_known(kind: str, name: Any, known: Collection[Any], *setting: str) -> None:
    """Refuse a name that is not among the `known`. `setting` is the path of its key."""
    if name not in known:
        cause, mend = f'There is no {kind} "{name}".', suggestion(str(name), known)
        raise InputError(cause, mend, setting=Setting(setting) if setting else None)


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
