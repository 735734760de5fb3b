"""Declare a command's flags, and word the library's settings as those of the running command.

A setting for which that command has no flag keeps the wording of the settings file.
"""

import re
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from inspect import signature
from typing import Any

from typer.models import OptionInfo

from graftwise.errors import Message, Setting
from graftwise.questions import AND

running: ContextVar[Callable[..., None]] = ContextVar("running")  # the command


class SettingOption(OptionInfo):
    """One of Typer's options, which knows the settings that it gives."""

    sets: Sequence[str] = ()


def flag(metavar: str | None, help: str, *sets: str, default: Any = None, **more: Any) -> Any:
    """An option, to be a parameter's default. With ``default=...`` it is required.

    `sets` are the dotted keys of the settings that it gives, if not the one of its own name. A *
    in a key stands for a name that the user types, as in ``--role NAME=COL``.
    """
    option = SettingOption(default=default, param_decls=(), metavar=metavar, help=help, **more)
    option.sets = sets
    return option


def worded(text: str) -> Message:
    """An error, a warning or a note, for the user of the running command."""
    parts = list(Message(text).reworded(_as_flag).parts)
    for place in range(1, len(parts) - 1):  # so that an answer's flags can be pasted together
        if parts[place] == AND and all(str(parts[place + n]).startswith("--") for n in (-1, 1)):
            parts[place] = " "
    return Message(*parts)


def _as_flag(setting: Setting) -> str | Setting:
    """Such as ``--event yes``, ``--role urgent=COL``, or ``--id`` where no value is known.

    A flag that takes one name at a time is repeated for each item of a list.
    """
    for name, parameter in signature(running.get()).parameters.items():
        option = parameter.default
        for key in (option.sets or [name]) if isinstance(option, SettingOption) else ():
            values = _values(setting, key.split("."), option.metavar or "")
            if values is None:
                continue
            written = f"--{name.replace('_', '-')}"
            if parameter.annotation is bool and setting.value is True:
                return written
            if isinstance(setting.value, list) and parameter.annotation == list[str] | None:
                return " ".join(f"{written} {_typed([str(item)])}" for item in setting.value)
            return f"{written} {_typed(values)}".rstrip()
    return setting


def _values(setting: Setting, path: list[str], metavar: str) -> list[str] | None:
    """What may follow a flag that sets `path`; None if it cannot give this setting."""
    if len(path) != len(setting.path):
        return None
    if any(own not in ("*", key) for own, key in zip(path, setting.path, strict=True)):
        return None
    values = [_joined(value) for value in setting.values]
    if "*" not in path:
        return values
    name = setting.path[path.index("*")]
    if "=" in metavar:
        return [f"{name}={value}" for value in values or [metavar.partition("=")[2]]]
    # A flag that takes only a name, as --keep does, can only switch its setting on.
    return [name] if setting.value is True else None


def _joined(value: Any, marks: str = ",+") -> str:
    """A list is written with commas, and one inside it, as of merged grades, with +."""
    if not isinstance(value, list):
        return str(value)
    return marks[0].join(_joined(item, marks[1:]) for item in value)


def _typed(values: list[str]) -> str:
    """Choices, and a value that needs it, go in double quotes, which every system's shell takes."""
    if len(values) == 1 and re.fullmatch(r"[\w.,+=/-]+", values[0]):
        return values[0]
    return " or ".join(f'"{value}"' for value in values)
