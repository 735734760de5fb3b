"""Refuse a place that output must not go to, and write files that are never replaced."""

import os
from pathlib import Path

from graftwise.errors import OUTPUT, InputError, Message
from graftwise.saving import staged


def bad_output(cause: str, instead: str) -> InputError:
    """The error for a place that will not do. `instead` is what would, such as "a new folder"."""
    return InputError(cause, Message("Give ", OUTPUT, f" {instead}."))


def check_writable(out: Path) -> None:
    nearest = next(parent for parent in out.resolve().parents if parent.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise bad_output(f"Cannot write in {nearest}.", "another place")


def check_new(out: Path, suffix: str | None = None) -> None:
    if suffix and out.suffix.lower() != suffix:
        raise bad_output(f"{out} will not do.", f"a name that ends in {suffix}")
    if out.exists():
        raise bad_output(f"{out} exists, and is left as it is.", "another name")


def write_new(out: Path, text: str) -> None:
    """For a file that the user will go on to edit."""
    check_new(out)
    with staged(out, parents=True) as draft:
        draft.write_text(text, encoding="utf-8")
