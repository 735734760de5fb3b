"""What a study's content rests on one of its derived columns, and taking that column out."""

from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import suppress
from typing import Any

from graftwise.errors import InputError, Setting
from graftwise.formulas import parse
from graftwise.settings.study import START_FROM
from graftwise.tables.settings import as_list

# Lists that may lose a column without changing what the rest of them mean.
_LISTS = (("data", "drop"), ("data", "predictors"), ("prepare", "stable"))
_ROLES = ("patient", "order", "start", "left", "fill_down", "moment", "centre", "markers")
_OUTCOME = ("column", "expression", "event", "time", "competing")
_PLACES = (
    *(("derived",), ("filters",), ("beat",), ("analyses",), ("edits",), START_FROM),
    *(("data", key) for key in _ROLES),
    *((table, key) for table in ("outcome", "follow_up") for key in _OUTCOME),
    ("prepare", "scored_blanks"),
)


def uses_of(name: str, content: Mapping[str, Any]) -> list[Setting]:
    """Each setting that names this column, alone or in a formula."""
    found = [
        Setting(path)
        for place in _PLACES
        for path, text in _texts(_at(content, place), place)
        if path != ("derived", name) and name in _names(text)
    ]
    if list(as_list(_at(content, ("data", "predictors")))) == [name]:  # none would mean all
        found.append(Setting(("data", "predictors")))
    return list(dict.fromkeys(found))


def remove_column(name: str, content: MutableMapping[str, Any]) -> None:
    """Take out a derived column that has no `uses_of`, with what the study says of it."""
    for table in ("derived", "columns"):
        content.get(table, {}).pop(name, None)
    for table, key in _LISTS:
        if name in (listed := as_list(_at(content, (table, key)))):
            content[table][key] = [own for own in listed if own != name]


def rename_column(name: str, new: str, content: MutableMapping[str, Any]) -> None:
    """Move what the study says of a derived column that has no `uses_of` to its `new` name."""
    if name in content.get("columns", {}):
        content["columns"][new] = content["columns"].pop(name)
    for table, key in _LISTS:
        if name in (listed := as_list(_at(content, (table, key)))):
            content[table][key] = [new if own == name else own for own in listed]


def offer_column(name: str, formula: str, content: MutableMapping[str, Any]) -> None:
    """If the study lists its predictors, add a new column that is made only of those."""
    listed = list(as_list(_at(content, ("data", "predictors"))))
    sources = _names(formula) - {formula} or {formula}
    if listed and sources <= set(listed):
        content["data"]["predictors"] = [*listed, name]


def _at(content: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        content = content.get(key, ()) if isinstance(content, Mapping) else ()
    return content


def _texts(content: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(content, str):
        yield path, content
    elif isinstance(content, Mapping):
        for key, part in content.items():
            yield from _texts(part, (*path, key))
    elif isinstance(content, list | tuple):
        for part in content:
            yield from _texts(part, path)


def _names(text: str) -> set[str]:
    with suppress(InputError):
        return {text, *parse(text, "").columns}
    return {text}
