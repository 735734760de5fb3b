"""Parse arguments, call the library, show progress."""

import atexit
import gc
import re
import sys

from graftwise.cli.commands import app
from graftwise.cli.options import READING
from graftwise.errors import InputError

_READING = re.compile(rf"\b({'|'.join(READING)}) = ")


def main() -> None:
    atexit.register(gc.freeze)  # or a last collection delays the exit by most of a second
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="graftwise")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        if "[data]" in str(error) and (setting := _READING.search(str(error))):
            print(f"Without a study file, use --{setting[1].replace('_', '-')}.", file=sys.stderr)
        sys.exit(2)
