"""What commands print. Beside a table on stdout, all else goes to stderr."""

import sys
from pathlib import Path
from typing import IO

from graftwise.cli.flags import worded
from graftwise.errors import InputError


def protect(out: Path | None, *inputs: Path) -> None:
    if out and out.exists() and any(file.exists() and out.samefile(file) for file in inputs):
        raise InputError(f"--out would overwrite {out}, which is an input.", "Give another name.")


def say(*lines: str) -> None:
    for line in lines:
        print(worded(line), flush=True)


def tell(*lines: str) -> None:
    """As `say`, but on stderr."""
    for line in lines:
        print(worded(line), file=sys.stderr)


def place(out: Path | None) -> Path | IO[str]:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    return out or sys.stdout


def announce(summary: list[str], out: Path) -> None:
    say("", *summary, "")
    print(f"Report:     {out / 'report.html'}")
    if (calculator := out / "calculator.html").is_file():
        print(f"Calculator: {calculator}")
    print(f"The folder can be sent on once you remove {out / 'private'}.")
