"""A file that the user will go on to edit, and that is therefore never replaced."""

from pathlib import Path

from graftwise.errors import InputError
from graftwise.saving import staged


def check_new(out: Path) -> None:
    if out.exists():
        raise InputError(f"{out} exists, and is left as it is. Give --out another name.")


def write_new(out: Path, text: str) -> None:
    check_new(out)
    with staged(out, parents=True) as draft:
        draft.write_text(text, encoding="utf-8")
