"""The library's messages in the app's words: a setting is named by its field and its screen.

A `Message` holds its settings as records. A sentence that a run stored holds them as a study file
would, in the one form that `Setting` writes, and they are read back from that.
"""

import re
import tomllib
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from graftwise._paths import data_file
from graftwise._words import plain
from graftwise.errors import FileWords, Message, Setting

WORDS = data_file("app/words.toml")
_TEXT = r'"(?:[^"\\\n]|\\.)*"'
_KEY = rf"(?:[\w-]+|{_TEXT})"
_VALUE = rf"(?:{_TEXT}|\[[^\]\n]*\]|[\w.-]*\w|\.\.\.)"
_TABLE = rf"\[(?P<table>[a-z_]+(?:\.{_KEY})*)\]"
_STORED = re.compile(
    rf"(?:(?P<key>{_KEY}) = (?P<value>{_VALUE}(?: or {_VALUE})*) )?(?<!\w)under {_TABLE}"
)
_SOURCE = re.compile(r"^(?:study\.toml|The (?:study|options|answer|settings for \w+)): (.)", re.M)
_VERB = re.compile(
    r"(?i)\b(?:set|write|use|add|(?P<again>run again with)|say so with) $|(?P<by> with )$"
)
_folders: set[str] = set()
ADDRESS: ContextVar[str | None] = ContextVar("address", default=None)  # of the page being made


def hide_folder(folder: Path) -> None:
    """From now on, a file in this folder is called by its name alone."""
    _folders.add(str(folder))


def worded(text: str) -> str:
    """An error, a warning or a note, for someone who has never seen a study file."""
    said = ""
    for part in _parts(text):
        said = _with_setting(said, part) if isinstance(part, Setting) else said + part
    for folder in sorted(_folders, key=len, reverse=True):
        # A study's own folder may have any name. Those inside it are the app's.
        said = re.sub(rf"{re.escape(folder)}[/\\](?:[^/\\\n:]+[/\\](?:[\w.-]+[/\\])*)?", "", said)
    return _SOURCE.sub(lambda found: found[1].upper(), said).strip(" ")


def screen_of(setting: Setting | None) -> str | None:
    """The step of a study at which this is set."""
    return (entry_of(setting).get("screen") or None) if setting else None


def entry_of(setting: Setting) -> dict[str, Any]:
    """Its words. One that has none of its own is called by its key, on its table's screen."""
    path, known = setting.path, WORDS["settings"]
    for size in range(len(path), 0, -1):
        named = ".".join((path[0], "*", *path[2:size])) if size > 1 else ""
        if found := known.get(".".join(path[:size])) or known.get(named):
            if size == len(path):
                return dict(found)
            return {"name": f'"{_spaced(path[size:])}" in {found["name"]}'} | {
                key: found[key] for key in found.keys() & {"screen"}
            }
    return {"name": f'"{_spaced(path)}"', "screen": ""}


def name_of(setting: Setting) -> str:
    return _filled(entry_of(setting)["name"], setting)


def value_of(setting: Setting) -> str:
    return _values(setting)


def instruction(setting: Setting) -> str:
    """What giving it its value does, such as: set the event to "yes"."""
    if deed := _deed(setting):
        return deed
    return f"set {name_of(setting)}" + (f" to {_values(setting)}" if setting.values else "")


def place_of(setting: Setting) -> str:
    """Such as " on the Outcome screen". That is not said there, or outside a study."""
    screen, address = entry_of(setting).get("screen"), ADDRESS.get()
    if address and (not address.startswith("/studies/") or screen in address.split("/")[3:4]):
        return ""
    if screen is None:
        return " in the study file"
    return screen and f" on the {WORDS['screens'][screen]} screen"


def _parts(text: str) -> Iterator[str | Setting]:
    """A message's texts and settings, without what concerns only a settings file."""
    for part in Message(text).parts:
        if isinstance(part, FileWords):
            plainly = part.plainly
            yield from [name_of(plainly)] if isinstance(plainly, Setting) else _parts(plainly)
        elif isinstance(part, str):
            yield from _read_back(part)
        elif not (part.words or "").endswith("."):  # else it is a whole sentence about a file
            yield part


def _read_back(text: str) -> Iterator[str | Setting]:
    for stored, words in WORDS["stored"].items():
        text = text.replace(stored, words)
    start = 0
    for found in _STORED.finditer(text):
        path = _path(f"{found['table']}.{found['key']}" if found["key"] else found["table"])
        if not path or path[0] not in WORDS["settings"]:
            continue  # the user's own text
        yield text[start : found.start()]
        start = found.end()
        if found["key"]:
            values = [_value(own) for own in re.findall(rf"(?:^| or )({_VALUE})", found["value"])]
            yield Setting(path, choices=tuple(own for own in values if own not in (None, "...")))
        else:
            yield place_of(Setting(path)).lstrip() or f"among {name_of(Setting(path))}"
    yield text[start:]


def _path(dotted: str) -> tuple[str, ...]:
    keys = re.findall(_KEY, dotted)
    return tuple(str(_value(key)) if key.startswith('"') else key for key in keys)


def _value(written: str) -> Any:
    try:
        return tomllib.loads(f"value = {written}")["value"]
    except tomllib.TOMLDecodeError:  # a placeholder
        return None


def _with_setting(before: str, setting: Setting) -> str:
    """The text so far and then the setting, which takes over a verb that leads up to it."""
    entry, place, verb = entry_of(setting), place_of(setting), _VERB.search(before)
    if "say" in entry and (setting.values or "{value}" not in entry["say"]):
        return before + _filled(entry["say"], setting)
    if not setting.values:
        if place and re.search(r"Name its \w+ with $", before):
            return before.removesuffix(" with ") + place
        if re.search(r"(?i)\bname [^.]* with $", before):
            before = before.removesuffix("with ") + "as "
        return before + name_of(setting) + place
    if not verb:
        is_deed = before.endswith((": ", ", and ", ", or ")) or not before
        told = instruction(setting) if is_deed else f"{name_of(setting)} set to {_values(setting)}"
        return before + told + place
    told = instruction(setting) + place + (", and run again" if verb["again"] else "")
    if verb["by"]:
        return f"{before[: verb.start()]}: {told}"
    return before[: verb.start()] + (told[0].upper() + told[1:] if verb[0][0].isupper() else told)


def _deed(setting: Setting) -> str | None:
    deed = entry_of(setting).get("do") if len(setting.values) == 1 else None
    if isinstance(deed, dict):
        deed = deed.get(str(setting.values[0]).lower())
    return deed and _filled(deed, setting)


def _filled(words: str, setting: Setting) -> str:
    name = setting.path[1] if len(setting.path) > 1 else ""
    if name == "NAME":  # the library's stand-in for any column
        words = words.replace('"{name}"', "the column")
    return words.format(name=name, value=_values(setting) if "{value}" in words else "")


def _values(setting: Setting) -> str:
    known = entry_of(setting).get("values", {})

    def shown(value: Any, joint: str = ", ") -> str:
        if isinstance(value, list | tuple):
            return joint.join(shown(own, " with ") for own in value) or "none"
        if isinstance(value, dict):
            return ", ".join(f"{shown(key)} as {shown(own)}" for key, own in value.items())
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, int | float):
            return plain(float(value))
        return str(known.get(value) or f'"{value}"')

    joint = " to " if setting.path[-1] in ("plausible", "reference") else ", "
    return " or ".join(shown(value, joint) for value in setting.values)


def _spaced(path: tuple[str, ...]) -> str:
    return " ".join(path).replace("_", " ")
