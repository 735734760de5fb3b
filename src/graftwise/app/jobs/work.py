"""What a task is given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Work:
    """An `Order`, with its paths checked. A task opens no path but these.

    It needs no signal to stop, since cancelling ends the whole process. So it must write through
    `graftwise.saving`, and be fit to start again after being cut short at any point.
    """

    root: Path  # the workspace
    folder: Path
    place: Path | None  # the order's `out`
    files: dict[str, Path]
    settings: dict[str, Any]
    arguments: dict[str, Any]
    jobs: int  # the number of workers that are kept ready
    send: Callable[[str, Any], None]

    @property
    def out(self) -> Path:
        if self.place is None:
            raise LookupError("The order has no output.")
        return self.place

    def progress(self, step: str, done: int = 0, total: int = 1) -> None:
        """Say which step is going on. It fits the library's `progress`."""
        self.send("step", {"name": step, "done": int(done), "total": int(total)})

    def share(self, **early: Any) -> None:
        """Give screens some plain data, as `Job.early`, until the job ends."""
        self.send("early", early)
