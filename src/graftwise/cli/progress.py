"""Show a long run's steps in the terminal."""

import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from graftwise._paths import CHECKPOINTS
from graftwise.cli.output import announce
from graftwise.report import preload
from graftwise.validation import workers

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class _Results(Protocol):
    def save(self, folder: Path) -> Path: ...
    def summary(self) -> list[str]: ...


Results = TypeVar("Results", bound=_Results)


class _Bars:
    """They appear with the first step, so that bad input does not wait for their library."""

    def __init__(self) -> None:
        self.steps: dict[str, TaskID] = {}
        self.is_loaded = False  # what the report needs

    @cached_property
    def shown(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            redirect_stdout=False,
        )
        bars.start()
        return bars

    def advance(self, step: str, done: int, total: int) -> None:
        if step not in self.steps:
            self.steps[step] = self.shown.add_task(step)
        self.shown.update(self.steps[step], completed=done, total=total)
        if total > 1 and not self.is_loaded:
            preload()  # now, while the workers have fits to get on with
            self.is_loaded = True


def showing_progress(run: Callable[[workers.Progress], Results], out: Path) -> Results:
    """Run and save, with a bar for each step, and then print the summary."""
    bars = _Bars()
    try:
        results = run(bars.advance)
        bars.advance("Writing the report", 0, 1)
        results.save(out)
        bars.advance("Writing the report", 1, 1)
    except KeyboardInterrupt:
        resumes = " Run the same command again to resume." * (out / CHECKPOINTS).is_dir()
        print(f"Stopped.{resumes}", file=sys.stderr)
        raise
    finally:
        if bars.steps:
            bars.shown.stop()
    announce(results.summary(), out)
    return results
