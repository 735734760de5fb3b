"""Word the library's settings as the flags of the command that is running.

An option gives the setting of its own name, as --seed gives `seed`, unless its annotation holds a
`Sets`. A setting for which the command has no option keeps the wording of the settings file.
"""

import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from inspect import signature
from typing import NamedTuple, get_args

from typer.models import OptionInfo

from graftwise.errors import Message, Setting

running: ContextVar[Callable[..., None]] = ContextVar("running")  # the command


class Sets(NamedTuple):
    """Marks an option with the dotted key that it sets. A * stands for a name that it is given."""

    key: str


class CommandFlag(NamedTuple):
    name: str
    metavar: str
    path: tuple[str, ...]

    def gives(self, setting: Setting) -> bool:
        if len(self.path) != len(setting.path):
            return False
        # A flag that takes only a name, as --keep does, can only switch its setting on.
        if "*" in self.path and "=" not in self.metavar and setting.value is not True:
            return False
        return all(own in ("*", key) for own, key in zip(self.path, setting.path, strict=True))

    def wording(self, setting: Setting) -> str:
        """Such as ``--event yes``, ``--role urgent=COL``, or ``--id`` where no value is known."""
        values = [",".join(v) if isinstance(v, list) else str(v) for v in setting.values]
        if "*" in self.path:
            name = setting.path[self.path.index("*")]
            _, paired, placeholder = self.metavar.partition("=")
            values = [f"{name}={value}" for value in values or [placeholder]] if paired else [name]
        if len(values) > 1:
            return f"{self.name} " + " or ".join(f'"{value}"' for value in values)
        return " ".join([self.name, *map(_quoted, values)])


def worded(text: str) -> Message:
    """An error, a warning or a note, for the user of the running command."""
    return Message(text).reworded(_word)


def _word(setting: Setting) -> str | Setting:
    flag = next((flag for flag in _flags() if flag.gives(setting)), None)
    return flag.wording(setting) if flag else setting


def _flags() -> Iterator[CommandFlag]:
    for name, parameter in signature(running.get()).parameters.items():
        marks = get_args(parameter.annotation)
        keys = [mark.key for mark in marks if isinstance(mark, Sets)] or [name]
        for option in (mark for mark in marks if isinstance(mark, OptionInfo)):
            flag = f"--{name.replace('_', '-')}"
            for key in keys:
                yield CommandFlag(flag, option.metavar or "", tuple(key.split(".")))


def _quoted(value: str) -> str:
    """In double quotes, which every system's shell takes, if it needs any."""
    return value if re.fullmatch(r"[\w.,=/-]+", value) else f'"{value}"'
