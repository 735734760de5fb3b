"""The results of a simulation: read them, and save them as a run folder."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
import tomlkit

from graftwise._paths import user_path, way_to
from graftwise.api.destinations import check_destination, replacing
from graftwise.api.sendable import write_checksums
from graftwise.matching.benefit import model as benefit
from graftwise.matching.history.settings import TABLES, SimulationSettings
from graftwise.matching.preparation.definitions import Definition, model_file
from graftwise.report.simulation.verdict import summary_lines
from graftwise.study.simulation.results import SimulationFindings
from graftwise.study.simulation.run import SimulationRun
from graftwise.tables import write_csv

if TYPE_CHECKING:  # it brings in matplotlib
    from graftwise.report.simulation.page import SimulationReport

SETTINGS = "private/simulation.toml"  # it names files and dates


class Source(NamedTuple):
    text: str  # of the simulation file
    settings: SimulationSettings
    folder: Path  # that its paths start from
    policies: Sequence[Definition]
    notes: Sequence[str]


class SimulationResults:
    """What `Simulation.run` gives.

    Attributes:
        findings: The content of `results.json`, such as `findings.verdict.gains`.
        benefit: The model of benefit, or None if the history had too few deaths.
        replays: The exact totals of each replay and policy. They are patient data.
    """

    def __init__(self, run: SimulationRun, source: Source) -> None:
        self._source = source
        self.findings: SimulationFindings = run.findings
        self.benefit: benefit.BenefitModel | None = run.benefit
        self.replays: pd.DataFrame = run.replays  # the totals of each replay and policy

    def to_dict(self) -> dict[str, Any]:
        """The content of `results.json`."""
        return self.findings.model_dump(mode="json")

    def to_html(self) -> str:
        """The report, as one self-contained page."""
        return self._report.page()

    @cached_property
    def _report(self) -> "SimulationReport":
        from graftwise.report.simulation.page import SimulationReport

        return SimulationReport(self.findings)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the run folder. An earlier run there is replaced only once this one is whole.

        It holds `report.html` with its `tables/` and `figures/`, `results.json`, and `benefit.json`
        if that could be fitted. In `private/` are the totals of each replay, the reader's notes,
        and a `simulation.toml` that repeats the run.

        Args:
            folder: Where to write it.

        Returns:
            The folder's full path.
        """
        out = check_destination(folder)
        settings, inputs = self._settings(out / SETTINGS)
        texts = {
            "results.json": self.findings.model_dump_json(indent=1) + "\n",
            SETTINGS: settings,
            "private/notes.txt": "".join(f"{note}\n" for note in self._source.notes),
        }
        if self.benefit:
            texts[benefit.FILE] = self.benefit.to_json()
        with replacing(out, keep=inputs) as new:
            (new / "private").mkdir()
            for name, text in texts.items():
                (new / name).write_text(text, "utf-8")
            write_csv(self.replays, new / "private" / "replays.csv")
            self._report.write(new)
            write_checksums(new)
        return out

    def _settings(self, place: Path) -> tuple[str, list[Path]]:
        """The simulation file as it must read at `place`, and the tables that it names."""
        text, settings, folder, policies, _ = self._source
        document: Any = tomlkit.parse(text)
        tables = {k: folder / user_path(own) for k in TABLES if (own := getattr(settings, k))}
        for key, file in tables.items():
            document[key] = way_to(file, place)
        for policy in policies:
            written = settings.policies[policy.name]
            if policy.model and (model := model_file(written, folder)):
                head, colon, rest = written.partition(":")
                before = f"{head}: " if colon and model == folder / user_path(rest.strip()) else ""
                document["policies"][policy.name] = before + way_to(model, place)
        document["seed"] = settings.seed
        return tomlkit.dumps(document), [file.resolve() for file in tables.values()]

    def summary(self) -> list[str]:
        """The check against history and the verdict in a few lines, for a terminal."""
        return summary_lines(self.findings)

    def __repr__(self) -> str:
        return "\n".join(self.summary())
