"""Parse arguments, call the library, show progress."""

import atexit
import gc
import os
import re
import sys
import warnings
from contextlib import suppress

from graftwise.cli.commands import app
from graftwise.cli.options import READING
from graftwise.errors import InputError
from graftwise.saving import disk_is_full

_READING = re.compile(rf"\b({'|'.join(READING)}) = ")


def main() -> None:
    atexit.register(gc.freeze)  # or a last collection delays the exit by most of a second
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        try:
            app(prog_name="graftwise")
        finally:
            with suppress(BrokenPipeError):
                sys.stdout.flush()  # or a full disk is found only on the way out
    except OSError as error:
        if not disk_is_full(error):
            raise
        sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115  (what it holds cannot be written)
        place = error.filename or "the output or a working file"
        print(f"Error: Cannot write {place}: the disk is full. Free some space.", file=sys.stderr)
        sys.exit(2)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        if "[data]" in str(error) and (setting := _READING.search(str(error))):
            print(f"Without a study file, use --{setting[1].replace('_', '-')}.", file=sys.stderr)
        sys.exit(2)
