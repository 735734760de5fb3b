"""Directives for mkdocstrings, and a check that what they will show is described."""

import inspect
from collections.abc import Sequence
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from pydantic import BaseModel

from .docstrings import attributes, docstring, listed, ours
from .page import Page, paragraphs


def _check_call(page: Page, name: str, thing: Any, described: dict[str, str]) -> None:
    for parameter in inspect.signature(thing).parameters:
        if parameter not in ("self", "cls") and not parameter.startswith("_"):
            page.described(f"{name}({parameter})", described.get(parameter))


def _check_function(page: Page, name: str, function: Any) -> None:
    page.described(name, docstring(function))
    _check_call(page, name, function, listed(function, "parameters"))


def _check_class(page: Page, name: str, kind: type, members: Sequence[str], made: bool) -> None:
    page.described(name, docstring(kind))
    fields = {key: text for own in ours(kind)[::-1] for key, text in attributes(own).items()}
    start = vars(kind).get("__init__")
    if made and (start or not issubclass(kind, BaseException)):
        shown = {key: fields[key] for key in members if key in fields}
        described = listed(kind, "parameters", "attributes") | listed(start, "parameters")
        for base in ours(kind)[1:]:
            if f"`{base.__name__}`" in docstring(kind):  # it refers the reader there
                described |= listed(base, "parameters")
        _check_call(page, name, kind, shown | described)
    for member in members:
        own = None if member in fields else inspect.getattr_static(kind, member)
        if own is None:
            page.described(f"{name}.{member}", fields[member])
        elif isinstance(own, property | cached_property):
            page.described(f"{name}.{member}", docstring(own))
        else:
            _check_function(page, f"{name}.{member}", getattr(kind, member))


def _own_members(kind: type) -> list[str]:
    """Its described fields, and the public methods and properties that it defines itself."""
    callables = (property, cached_property, classmethod, staticmethod)
    methods = [
        name
        for name, own in vars(kind).items()
        if not name.startswith(("_", "model_"))
        and (inspect.isfunction(own) or isinstance(own, callables))
    ]
    return [*(name for name, text in attributes(kind).items() if text), *methods]


def api(
    page: Page,
    name: str,
    members: str | None = None,
    *,
    made: bool | None = None,
    level: int = 2,
) -> str:
    """One class, function or constant. `made` says whether users call the class themselves."""
    module, _, last = name.rpartition(".")
    thing = getattr(resolve_name(module), last)
    page.names.add(name)
    options = [f"heading_level: {level}"]
    if inspect.isclass(thing):
        shown = _own_members(thing) if members is None else members.split()
        made = not issubclass(thing, BaseModel | tuple) if made is None else made
        _check_class(page, name, thing, shown, made)
        none = ["members: false", "inherited_members: false"]
        options += [f"members: [{', '.join(shown)}]"] if shown else none
        options += [] if made else ["merge_init_into_class: false"]
    elif inspect.ismodule(thing):
        options.append("members: false")
    elif callable(thing):
        _check_function(page, name, thing)
        if thing.__module__ == name:  # mkdocstrings would show the module of the same name
            options.append(f"heading: {name}")
            name = f"{name}.{last}"
    return "\n".join([f"::: {name}", "    options:", *(f"      {own}" for own in options)])


def api_of(page: Page, module: str, level: int = 2) -> str:
    """Each name in a module's `__all__` that the page has not shown yet, functions first."""
    from graftwise.scores import Score

    found = resolve_name(module)
    # A published score is an object and no function, and the page of formulas lists them all.
    names = [own for own in found.__all__ if not isinstance(getattr(found, own), Score)]
    names.sort(key=lambda own: not inspect.isroutine(getattr(found, own)))
    new = [f"{module}.{own}" for own in names if f"{module}.{own}" not in page.names]
    return paragraphs(*(api(page, own, made=False, level=level) for own in new))
