"""A field's type and default, in the words of someone who writes TOML."""

import datetime
from collections import abc
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import tomlkit
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from .page import codes

_NOUNS: dict[Any, tuple[str, str]] = {
    str: ("text", "text"),
    Path: ("text", "text"),
    int: ("whole number", "whole numbers"),
    float: ("number", "numbers"),
    bool: ("true or false", "true or false"),
    datetime.date: ("date", "dates"),
    datetime.datetime: ("date and time", "dates and times"),
}
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
_LISTS = (list, tuple, set, frozenset, abc.Sequence, abc.Collection)
_TABLES = (dict, abc.Mapping)


def is_record(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel)


def in_words(kind: Any, many: bool = False, table: str = "table") -> str:
    """Such as "list of numbers". `table` is the format's word for a mapping."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is Annotated:
        bounds = "" if many else _bounds(parts[1:])
        return in_words(parts[0], many, table) + bounds
    if origin in (Union, UnionType):
        words = (in_words(own, many, table) for own in parts if own is not NoneType)
        return " or ".join(dict.fromkeys(words))
    if origin is Literal:
        return codes(map(as_toml, parts), " or ")
    if origin in _LISTS:
        if (origin is tuple and len(set(parts) - {...}) > 1) or not parts:
            return "lists" if many else "list"
        count = f"{len(parts)} " if origin is tuple and ... not in parts else ""
        return f"list{'s' * many} of {count}{in_words(parts[0], True, table)}"
    if origin in _TABLES and parts and parts[1] is not Any:
        return f"{table}{'s' * many} of {in_words(parts[1], True, table)}"
    if origin in _TABLES or is_record(kind):
        return table + "s" * many
    return _NOUNS.get(kind, ("any value", "values"))[many]


def _bounds(marks: abc.Iterable[Any]) -> str:
    flat = [own for mark in marks for own in getattr(mark, "metadata", [mark])]
    found = [
        f"{words} {getattr(mark, key):,}"
        for key, words in _BOUNDS.items()
        for mark in flat
        if getattr(mark, key, None) is not None
    ]
    return f" that is {' and '.join(found)}" if found else ""


def field_in_words(field: FieldInfo) -> str:
    return in_words(field.annotation) + _bounds(field.metadata)


def as_toml(value: Any) -> str:
    if isinstance(value, abc.Mapping):
        return "{ " + ", ".join(f"{key} = {as_toml(own)}" for key, own in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    return tomlkit.item(value).as_string()


def default_in_words(value: Any) -> str:
    """Nothing is said of a default that is absent or empty, or is a table with its own keys."""
    if value is None or isinstance(value, BaseModel) or value in ((), [], {}, ""):
        return ""
    return f"default `{as_toml(value)}`"


def records_in(kind: Any, steps: tuple[str, ...] = ()) -> list[tuple[type[BaseModel], str]]:
    """The records that a field holds, each with the way to it: "", ".NAME" or "[]"."""
    origin, parts = get_origin(kind), get_args(kind)
    if is_record(kind):
        return [(kind, "".join(steps))]
    if origin in _TABLES:
        return records_in(parts[1], (*steps, ".NAME"))
    steps = (*steps, "[]") if origin in _LISTS else steps
    inner = parts[:1] if origin is Annotated else parts
    return list(dict.fromkeys(found for own in inner for found in records_in(own, steps)))
