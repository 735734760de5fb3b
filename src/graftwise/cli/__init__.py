"""The command line: parse arguments, call `api`, and show what comes back.

`commands` lists the commands, which the other modules define from the shared `options`. Errors and
notes name settings, and `flags` words each as the flag that the running command has for it.
"""

import atexit
import gc
import os
import sys
import warnings
from contextlib import suppress

from graftwise.cli.commands import app
from graftwise.cli.flags import worded
from graftwise.errors import InputError, message_of
from graftwise.saving import disk_is_full


def main() -> None:
    # Fits keep to one thread, and idle ones would spin on the cores that the workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # or collections take a fifth of the time that imports do
    atexit.register(gc.freeze)  # or a last collection delays the exit by most of a second
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {worded(message_of(message))}\n"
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
        print(f"Error: {worded(error.message)}", file=sys.stderr)
        sys.exit(2)
