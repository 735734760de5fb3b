"""Print, as JSON, the names that a user can reach in whichever Graftwise is on the path.

`old_manual.py` runs this on two releases and compares them. A name is a dotted path from a public
function, class or file, so it stays the same when a module moves.
"""

import inspect
import json
import pkgutil
import sys
import typing
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from typer.main import get_command

import graftwise
from graftwise.cli import app

PACKAGES = ["", ".stats", ".scores", ".cohort", ".matching", ".explain"]
FILES = ["Settings", "CohortFile", "Mapping", "MatchSettings", "Findings", "Evidence"]
DEEPEST = 5


def is_ours(thing: Any) -> bool:
    return str(getattr(thing, "__module__", "")).startswith("graftwise")


def hints(thing: Any) -> dict[str, Any]:
    with suppress(NameError, TypeError):  # a name that is imported only for type checking
        return typing.get_type_hints(thing)
    return {"return": graftwise.Results} if thing is graftwise.Study.run else {}


def within(path: str, kind: Any) -> Iterator[str]:
    """The members of each of our classes that an annotation mentions."""
    for part in typing.get_args(kind):
        yield from within(path, part)
    if not (inspect.isclass(kind) and is_ours(kind)) or path.count(".") > DEEPEST:
        return
    fields = {name: own.annotation for name, own in getattr(kind, "model_fields", {}).items()}
    fields = fields or hints(kind)
    members = {name for base in kind.__mro__ if is_ours(base) for name in vars(base)}
    for name in members | set(fields):
        if not name.startswith("_"):
            yield from within(f"{path}.{name}", fields.get(name))
            yield from reached(f"{path}.{name}", inspect.getattr_static(kind, name, None))


def reached(path: str, thing: Any) -> Iterator[str]:
    """A name, its parameters, and all that is reached through it."""
    yield path
    thing = getattr(thing, "fget", None) or getattr(thing, "func", thing)
    if not (callable(thing) and is_ours(thing)):
        return
    with suppress(ValueError):  # an exception has no signature
        yield from (f"{path}({name}" for name in inspect.signature(thing).parameters)
    yield from within(path, thing if inspect.isclass(thing) else hints(thing).get("return"))


def names() -> Iterator[str]:
    for package in PACKAGES:
        module = import_module(f"graftwise{package}")
        for name in module.__all__:
            yield from reached(f"{package}.{name}".lstrip("."), getattr(module, name))
    yield from reached("match", import_module("graftwise.api.match").match)
    for name, command in get_command(app).commands.items():
        yield from (f"{name} {flag}" for own in command.params for flag in own.opts)
    for found in pkgutil.walk_packages(graftwise.__path__, "graftwise."):
        own = vars(import_module(found.name))
        for name in FILES:
            if hasattr(own.get(name), "model_fields") and own[name].__module__ == found.name:
                yield from within(name, own[name])
        package, _, key = found.name.rpartition(".")
        for part in ("Options", "Result") if package.endswith(".analyses") else ():
            yield from within(f"analyses.{key}.{part}", own.get(part))
        for name, kind in own.items() if package == "graftwise.models" else ():
            if inspect.isclass(kind) and hasattr(kind, "fit") and kind.__module__ == found.name:
                yield from reached(f"models.{name}", kind)


if __name__ == "__main__":
    json.dump(sorted(set(names())), sys.stdout)
