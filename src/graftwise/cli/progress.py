"""Show a long run's steps in the terminal."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
)

from graftwise._paths import CHECKPOINTS
from graftwise.cli.output import announce
from graftwise.validation import workers


class _Results(Protocol):
    def save(self, folder: Path) -> Path: ...
    def summary(self) -> list[str]: ...


Results = TypeVar("Results", bound=_Results)


def showing_progress(run: Callable[[workers.Progress], Results], out: Path) -> Results:
    """Run and save, with a bar for each step, and then print the summary."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    bar = Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
    steps: dict[str, TaskID] = {}

    def advance(step: str, done: int, total: int) -> None:
        bar.start()
        if step not in steps:
            steps[step] = bar.add_task(step)
        bar.update(steps[step], completed=done, total=total)

    try:
        results = run(advance)
        advance("Writing the report", 0, 1)
        results.save(out)
        advance("Writing the report", 1, 1)
    except KeyboardInterrupt:
        if (out / CHECKPOINTS).is_dir():
            bar.console.print("Stopped. Run the same command again to resume.")
        raise
    finally:
        if bar.live.is_started:
            bar.stop()
    announce(results.summary(), out)
    return results
