"""A simulation: a waiting list's history, and the policies to replay it under."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import tomlkit

from graftwise._paths import user_path
from graftwise._stored import read_text, read_toml
from graftwise.api.destinations import check_destination
from graftwise.api.running import checked_jobs, workers_for
from graftwise.matching.history.read import read_history
from graftwise.matching.history.records import History
from graftwise.matching.history.settings import SimulationSettings
from graftwise.validation.workers import Progress, Signal

if TYPE_CHECKING:
    from graftwise.api.simulation_results import SimulationResults
    from graftwise.matching.preparation.definitions import Definition


class Simulation:
    """A waiting list's history, and the allocation policies to replay it under.

    ```python
    results = Simulation("simulation.toml").run()
    results.findings.policies["Benefit"].life_years.estimate
    results.save("run")
    ```

    Args:
        source: A simulation file, or its content as a dictionary.
        folder: Where the paths in a dictionary start from. A file's paths start from the file.
        seed: A seed to use in place of the file's.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | Mapping[str, Any] | SimulationSettings,
        *,
        folder: str | os.PathLike[str] = ".",
        seed: int | None = None,
    ) -> None:
        name, place, text = "The settings", user_path(folder), None
        if isinstance(source, SimulationSettings):
            content = source.model_dump(exclude_unset=True)
        elif isinstance(source, Mapping):
            content = dict(source)
        else:
            file = user_path(source)
            name, place, content = file.name, file.parent, read_toml(file, "simulation file")
            text = read_text(file, "simulation file")
        own = {} if seed is None else {"seed": seed}
        self.settings, self.folder = SimulationSettings.checked(content | own, name), place
        # The run keeps the file as it was written, with its comments.
        given = self.settings.model_dump(exclude_unset=True, exclude_none=True)
        self._text = tomlkit.dumps(given) if text is None else text

    def check(self) -> History:
        """Read the four tables and check the policies, without fitting anything.

        Returns:
            The history as it was read. Its `notes` say what the reader had to decide.

        Raises:
            InputError: If a table, a policy or a setting needs mending.
        """
        return self._read()[0]

    def _read(self) -> "tuple[History, list[Definition]]":
        history = read_history(self.settings, self.folder)
        # Only now, so that a bad file is reported without waiting for numba.
        from graftwise.matching.preparation.benefit_columns import check_benefit_columns
        from graftwise.matching.preparation.definitions import define
        from graftwise.study.simulation.own_patients import with_new_patients

        check_benefit_columns(self.settings.benefit_columns, history)
        policies = define(self.settings.policies, history, self.folder)
        return history, with_new_patients(policies, history)

    def run(
        self,
        jobs: int | None = None,
        *,
        say: Callable[[str], None] | None = None,
        progress: Progress | None = None,
        scheduler: str | None = None,
        resume: str | os.PathLike[str] | None = None,
        cancel: Signal | None = None,
    ) -> "SimulationResults":
        """Fit the models and replay the history. Nothing is saved until you call `save`.

        Args:
            jobs: The number of workers. The results do not depend on it.
            say: A function that is given each note on how the tables were read.
            progress: A function that is given the name of a step, its tasks done and its tasks in
                all.
            scheduler: The address of a Dask cluster to work on.
            resume: The run folder that the results will be saved to. Finished refits are kept in
                it until then, and are reused after an interruption.
            cancel: A `threading.Event` that stops the run when it is set.

        Returns:
            The check against history, the verdict, the model of benefit and the report.
        """
        jobs = checked_jobs(jobs)
        if resume is not None:
            check_destination(resume)  # before the tables, which are slow to read
        history, policies = self._read()
        if say:
            for note in history.notes:
                say(note)
        from graftwise.api.simulation_results import SimulationResults, Source
        from graftwise.study.simulation.run import run_simulation

        with workers_for(jobs, progress, scheduler, resume, cancel) as workers:
            run = run_simulation(history, self.settings, policies, workers)
        source = Source(self._text, self.settings, self.folder.resolve(), policies, history.notes)
        return SimulationResults(run, source)
