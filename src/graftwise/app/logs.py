"""What the server may print: never the text of an error or a warning, which may quote a cell."""

import logging
import sys
import threading
import traceback
import warnings
from pathlib import Path


def trace(error: BaseException) -> str:
    """Where an error arose, and its kind."""
    frames = traceback.extract_tb(error.__traceback__)
    places = (f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno} in {f.name}" for f in frames)
    return "\n".join([*places, type(error).__name__])


def report(error: BaseException | None) -> None:
    if error:
        print(f"Graftwise met a fault of its own, at:\n{trace(error)}", file=sys.stderr, flush=True)


class _Wordless(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        report(record.exc_info[1] if record.exc_info else None)


def keep_quiet() -> None:
    """For the rest of this process, and for every library in it."""
    logging.basicConfig(handlers=[_Wordless()], force=True)
    warnings.showwarning = lambda *_, **__: None
    threading.excepthook = lambda raised: report(raised.exc_value)
