"""Changing a settings file, key by key, so that its other keys and its comments stay."""

import threading
import tomllib
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit import TOMLDocument

from graftwise._stored import read_text, read_toml
from graftwise.errors import InputError
from graftwise.saving import staged
from graftwise.settings.study import section

_EDITING = threading.RLock()  # one server has a workspace, so its threads are the only writers


def put(content: MutableMapping[str, Any], path: Sequence[str], value: Any) -> None:
    """Set one key of a settings file. None removes it, with any table that this leaves empty."""
    first, *rest = path
    if rest and not isinstance(content.get(first, {}), MutableMapping):
        cause = f'In the study file, "{first}" is a value where a group of settings should be.'
        raise InputError(cause, "Correct it in a text editor.")
    if not rest:
        if value is None:
            content.pop(first, None)
        else:
            content[first] = value
    elif value is not None and first in content:
        put(content[first], rest, value)
    elif value is not None:
        # Whole, since tomlkit loses what is added later to a table whose parent is in two places.
        new: dict[str, Any] = {}
        put(new, rest, value)
        content[first] = new
    elif first in content:
        put(content[first], rest, None)
        if not content[first]:
            del content[first]


def put_in_list(
    content: MutableMapping[str, Any],
    path: tuple[str, str],
    item: str,
    on: bool,
    key: Callable[[str], object] = str,
) -> None:
    """Add an item to a list of a settings file, or take out all that have its `key`."""
    listed = content.get(path[0], {}).get(path[1], [])
    listed = listed if isinstance(listed, list) else [listed]
    others = [own for own in listed if key(str(own)) != key(item)]
    put(content, path, others + [item] * on or None)


def filters_in(content: Mapping[str, Any]) -> dict[str, str]:
    return {str(label): str(text) for label, text in section(dict(content), "filters").items()}


def put_filters(content: MutableMapping[str, Any], filters: dict[str, str]) -> None:
    """Their order is that of the flow of patients, so those after a renamed one are put again."""
    before, after = filters_in(content), list(filters)
    same = next((n for n, key in enumerate(before) if after[n : n + 1] != [key]), len(before))
    for label in list(before)[same:]:
        del content["filters"][label]
    for place, (label, text) in enumerate(filters.items()):
        if place >= same or before[label] != text:
            put(content, ("filters", label), text)
    if before and not filters:
        put(content, ("filters",), None)


@contextmanager
def editing(file: Path, kind: str) -> Iterator[TOMLDocument]:
    """Change a settings file, keeping its comments. An error in the block changes nothing."""
    with _EDITING:
        before = read_text(file, kind)
        read_toml(file, kind)  # a file that is not TOML gets the library's message
        document = tomlkit.parse(before)
        yield document
        if (after := tomlkit.dumps(document)) != before:
            _check_faithful(after, document, kind)
            with staged(file) as draft:
                draft.write_text(after, encoding="utf-8")


def _check_faithful(text: str, document: TOMLDocument, kind: str) -> None:
    """Beside dotted keys, tomlkit can write a table so that it takes in the keys that follow."""
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(text) == document.unwrap():
            return
    raise InputError(
        f"The {kind} is laid out in a way that the app cannot change safely, so it is unchanged.",
        "In a text editor, put each group of settings under a heading of its own.",
    )
