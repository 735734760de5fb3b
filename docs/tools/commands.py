"""The commands and their options, from the Typer app."""

import inspect
from typing import Any

from typer.main import get_command

from graftwise.cli.commands import app
from graftwise.cli.options import READING

from .docstrings import summary
from .page import Page, entry, heading, paragraphs, table

_READING = "Options for reading a table"


def _option(page: Page, command: str, option: Any) -> str:
    name = option.name.upper()
    if option.param_type_name == "option":
        name = option.opts[0] if option.is_flag else f"{option.opts[0]} {option.metavar or 'N'}"
    default = getattr(option.default, "as_posix", lambda: option.default)()
    usual = "required" if option.required else f"default `{default}`" if default else ""
    return entry(name, [usual], page.described(f"graftwise {command} {name}", option.help))


def _usage(name: str, command: Any) -> str:
    words = [f"graftwise {name}"]
    for own in command.params:
        if own.param_type_name == "argument":
            words.append(own.name.upper() if own.required else f"[{own.name.upper()}]")
        elif own.required:
            words.append(f"{own.opts[0]} {own.metavar or 'N'}")
    return f"```text\n{' '.join(words)} [OPTIONS]\n```"


def commands(page: Page) -> str:
    """A table of the commands, then each one, then the options for reading that they share."""
    every: dict[str, Any] = get_command(app).commands  # type: ignore[attr-defined]
    rows = [(f"[`{name}`](#{name})", summary(own.callback)) for name, own in every.items()]
    parts = [table(["Command", "What it does"], rows)]
    reading: dict[str, str] = {}
    also = f"It also takes the [{_READING.lower()}](#{_READING.lower().replace(' ', '-')})."
    for name, command in every.items():
        options = {own.name: _option(page, name, own) for own in command.params}
        shared = {key: options.pop(key) for key in READING if key in options}
        reading |= shared
        about = page.described(f"graftwise {name}", inspect.cleandoc(command.help or ""))
        parts += [heading(2, name), about, _usage(name, command), "\n".join(options.values())]
        parts.append(also if shared else "")
    return paragraphs(*parts, heading(2, _READING), "\n".join(reading.values()))
