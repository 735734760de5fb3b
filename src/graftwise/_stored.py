"""Opening the small files of JSON and TOML: settings, models and results."""

import json
import re
import tomllib
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

from graftwise._records import FORMAT
from graftwise.errors import InputError

LARGEST = 200_000_000  # bytes


def read_text(path: Path, kind: str) -> str:
    try:
        if path.stat().st_size > LARGEST:
            cause = f"{path} is over {LARGEST // 10**6} MB, so it is not a {kind}."
            raise InputError(cause, file=path)
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot open the {kind} {path}: {error.strerror}.", file=path) from None
    except UnicodeDecodeError:
        mend = f"If it is the {kind}, save it as UTF-8."
        raise InputError(f"{path} is not UTF-8 text.", mend, file=path) from None


def read_json(path: Path, kind: str) -> dict[str, Any]:
    """The content of a stored JSON file. Loading runs no code."""
    try:
        content = json.loads(read_text(path, kind))
    except (json.JSONDecodeError, RecursionError):
        content = None
    if not isinstance(content, dict) or "format" not in content:
        mend = "Give the one from a run folder."
        raise InputError(f"{path} is not a {kind}, or is damaged.", mend, file=path)
    _check_format(content, path)
    return content


def read_optional_json(path: Path) -> dict[str, Any]:
    """A JSON file that its folder can do without, so an absent or damaged one is empty.

    One of a later format is still refused, or it would be ignored and then written over.
    """
    try:
        content = json.loads(read_text(path, "stored file"))
    except (ValueError, RecursionError):
        return {}
    if not isinstance(content, dict):
        return {}
    _check_format(content, path)
    return content


def read_toml(path: Path, kind: str) -> dict[str, Any]:
    text = read_text(path, kind)
    try:
        content = deepcopy(_parsed(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}.",
            'Put a code with a point in quotes, as in "0.5" = "slight".'
            if re.search(r"[{,]\s*-?\d+\.\d+\s*=", text)
            else "Put text in straight quotes, write decimals with a point, and write a path with "
            "/ between its folders.",
            file=path,
        ) from None
    _check_format(content, path)
    return content


@lru_cache(16)  # a page of the app reads its study file several times
def _parsed(text: str) -> dict[str, Any]:
    return tomllib.loads(text)


def _check_format(content: dict[str, Any], path: Path) -> None:
    number = content.get("format", FORMAT)
    if isinstance(number, int) and number > FORMAT:
        cause = f"{path.name} has format {number}, and this Graftwise reads up to {FORMAT}."
        raise InputError(cause, "Upgrade it.", file=path)
