"""The `simulate` command, and its demo."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graftwise.cli import options, output
from graftwise.cli.flags import flag

if TYPE_CHECKING:
    from graftwise.api.simulate import Simulation


def simulate(
    file: Annotated[Path, typer.Argument(help="A simulation.toml.")],
    out: Path = options.run_folder("simulation-run"),
    seed: int | None = options.SEED,
    jobs: int | None = options.JOBS,
    scheduler: str | None = flag("ADDRESS", "Replay on this Dask cluster."),
) -> None:
    """Replay a waiting list's history under several policies."""
    from graftwise.api.simulate import Simulation

    _run_and_save(Simulation(file, seed=seed), out, jobs, scheduler)


def _run_and_save(
    simulation: "Simulation", out: Path, jobs: int | None, scheduler: str | None = None
) -> None:
    from graftwise.cli.progress import showing_progress

    run = partial(simulation.run, jobs, say=output.say, scheduler=scheduler, resume=out)
    showing_progress(lambda progress: run(progress=progress), out)
