"""The `simulate` command, and its demo."""

import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graftwise.cli import options, output
from graftwise.cli.flags import flag

if TYPE_CHECKING:
    from graftwise.api.simulate import Simulation

DEMO = "waiting-list"
DEMO_CANDIDATES, DEMO_REPLAYS = 3_000, 100


def simulate(
    file: Annotated[Path, typer.Argument(help="A simulation file, such as simulation.toml.")],
    out: Path = options.run_folder("simulation-run"),
    seed: int | None = options.SEED,
    jobs: int | None = options.JOBS,
    scheduler: str | None = flag("ADDRESS", "Replay on this Dask cluster."),
) -> None:
    """Replay a waiting list's history under several policies."""
    from graftwise.api.simulate import Simulation

    _run_and_save(Simulation(file, seed=seed), out, jobs, scheduler)


def demo(out: Path, seed: int | None, jobs: int | None) -> None:
    """Every built-in policy on an invented registry, whose files are left as an example."""
    from graftwise.api.match import match
    from graftwise.api.simulate import Simulation
    from graftwise.cli.match import save_and_show
    from graftwise.matching.policies.names import built_ins
    from graftwise.study.simulated.registry import invented_registry
    from graftwise.tables import write_csv

    titles = {own.title: key for key, own in built_ins().items()}
    policies = {"MELD": "meld"} | titles  # the registry's own comes first
    more = {"replays": DEMO_REPLAYS, "seed": seed or 0, "policies": policies}
    registry, private = invented_registry(DEMO_CANDIDATES), out / "private"
    print("A simulated liver registry. None of its patients is real.")
    with tempfile.TemporaryDirectory() as folder:
        _run_and_save(Simulation(registry.write(Path(folder), **more)), out, jobs)
    print(
        f"\nIts files are an example to copy: graftwise simulate {registry.write(private, **more)}"
    )

    donor, waiting = private / "simulated_new_donor.csv", private / "simulated_waiting_list.csv"
    write_csv(registry.donor(), donor)
    write_csv(registry.waiting_list(), waiting)
    command = f"graftwise match {out} --policy benefit --donor {donor} --waitlist {waiting}"
    print(f"\nA simulated offer: {command}")
    save_and_show(match(out, donor, waiting, policy="benefit"), private / "offer")


def _run_and_save(
    simulation: "Simulation", out: Path, jobs: int | None, scheduler: str | None = None
) -> None:
    from graftwise.cli.progress import showing_progress

    run = partial(simulation.run, jobs, say=output.say, scheduler=scheduler, resume=out)
    showing_progress(lambda progress: run(progress=progress), out)
