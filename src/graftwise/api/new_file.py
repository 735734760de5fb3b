"""A file that the user will go on to edit, and that is therefore never replaced."""

from pathlib import Path

from graftwise.errors import InputError


def check_new(out: Path) -> None:
    if out.exists():
        raise InputError(f"{out} exists, and is left as it is. Give --out another name.")


def write_new(out: Path, text: str) -> None:
    check_new(out)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write {out}: {error.strerror}. Give --out another place."
        ) from None
