"""Files such as .DS_Store, which the user never made and usually cannot see."""

import tomllib
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from pathlib import PurePath


@cache
def _patterns() -> list[str]:
    return tomllib.loads((files("graftwise.saving") / "litter.toml").read_text("utf-8"))["names"]


def is_litter(name: str | PurePath) -> bool:
    """Whether a name, or any step of a relative path, is one that the system leaves about."""
    steps = PurePath(name).parts
    return any(fnmatchcase(step.lower(), pattern) for step in steps for pattern in _patterns())
