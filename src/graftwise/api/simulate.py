"""A simulation: a waiting list's history, and the policies to replay it under."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graftwise._paths import user_path
from graftwise._stored import read_toml
from graftwise.matching.history.records import History
from graftwise.matching.history.settings import SimulationSettings
from graftwise.validation.workers import Progress, Signal

if TYPE_CHECKING:
    from graftwise.study.simulation.results import SimulationFindings


class Simulation:
    """A simulation file, or its content with paths relative to `folder`.

    results = Simulation("simulation.toml").run()
    results.findings.policies["Benefit"].life_years.estimate
    results.save("run")
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | Mapping[str, Any] | SimulationSettings,
        *,
        folder: str | os.PathLike[str] = ".",
        seed: int | None = None,
    ) -> None:
        name, self.folder = "The settings", user_path(folder)
        if isinstance(source, SimulationSettings):
            content = source.model_dump(exclude_unset=True)
        elif isinstance(source, Mapping):
            content = dict(source)
        else:
            file = user_path(source)
            name, self.folder, content = file.name, file.parent, read_toml(file, "simulation file")
        own = {} if seed is None else {"seed": seed}
        self.settings = SimulationSettings.checked(content | own, name)

    def check(self) -> History:
        """Read the files and check the policies, with no fitting. Raises `InputError`."""
        raise NotImplementedError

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
        """Fit and replay. The keywords are those of `Study.run`."""
        raise NotImplementedError


class SimulationResults:
    findings: "SimulationFindings"

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html, results.json, tables/, the benefit model and private/.

        `report.simulation.embedded.first_screen(load_simulation(folder))` shows it in a page,
        styled by `report.embedded.style_sheet()`.
        """
        raise NotImplementedError
