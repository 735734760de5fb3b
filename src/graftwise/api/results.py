"""The results of a study: read them, show them in a notebook, save them as a run folder."""

import html
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from graftwise._paths import user_path
from graftwise.api.destinations import check_destination, replacing
from graftwise.api.sendable import write_checksums
from graftwise.modelfile import own_rows
from graftwise.modelfile.model import Model
from graftwise.report.verdict.terminal import summary_lines
from graftwise.settings.study_file import study_texts
from graftwise.stats.performance import Performance
from graftwise.study.results import Findings
from graftwise.study.run import Run
from graftwise.tables import write_parquet

if TYPE_CHECKING:  # it brings in matplotlib
    from graftwise.report.report import Report

OWN_DATA = "private/data.parquet"


class Results:
    """What `Study.run` gives. As the last line of a notebook cell, it shows the report.

    Attributes:
        models: Each model's validated figures, by key, as in `models["score"].auc.estimate`.
        model: The delivered model, as `load_model` would give it.
        other_models: The further models that the study lists under `save`, by key.
        rows: The number of rows that were studied.
        events: The number of them with the event.
        signal: Whether the lower limit of the delivered model's AUC is above 0.5.
        findings: All of `results.json`, as records. `findings.targets` has each horizon or grade,
            and `findings.analyses` has each analysis.
        held_out: A frame of each row's held-out risk under each model. This is patient data.
    """

    def __init__(self, run: Run, data: Path | pd.DataFrame, jobs: int = 1) -> None:
        self._run, self._data, self._jobs = run, data, jobs
        # The run folder gets a copy of any dictionary, so that no file has to say where it was.
        self._dictionary: dict[str, bytes] = {}
        if named := run.settings.data.dictionary:
            path = user_path(named)
            self._dictionary[f"private/dictionary{path.suffix}"] = path.read_bytes()
        self.findings: Findings = run.findings
        self.model: Model = run.model
        self.other_models: dict[str, Model] = run.others
        self.models: dict[str, Performance] = run.findings.models
        self.rows: int = run.findings.rows
        self.events: int = run.findings.events
        self.signal: bool = run.findings.signal
        # Each row's held-out risk under each model: patient data, which stays in private/.
        self.held_out: pd.DataFrame = run.private["held-out-risks"]

    def to_dict(self) -> dict[str, Any]:
        """The content of `results.json`."""
        return self.findings.model_dump(mode="json")

    def to_html(self) -> str:
        """The report, as one self-contained page."""
        return self._report.page()

    @cached_property
    def _report(self) -> "Report":
        from graftwise.report.report import Report

        return Report(self.findings, self.model, self._jobs)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the run folder, with the report, the calculator and the model file.

        Args:
            folder: Where to write. An earlier run there is replaced only once this one is whole,
                and a folder that is not a run is never overwritten.

        Returns:
            The path of the folder.
        """
        out, data = check_destination(folder), self._data
        with replacing(out, keep=[data.resolve()] if isinstance(data, Path) else []) as new:
            self._write(new, self._study_texts(out))
            for name, content in self._dictionary.items():
                (new / name).write_bytes(content)
            if isinstance(data, pd.DataFrame):
                write_parquet(data, new / OWN_DATA)
        return out

    def _study_texts(self, out: Path) -> dict[str, str]:
        """The study file names its table by a path only where that lies within the folder."""
        elsewhere, file = None, OWN_DATA
        if isinstance(self._data, Path):
            if (data := self._data.resolve()).is_relative_to(out):
                file = data.relative_to(out).as_posix()
            else:
                elsewhere, file = data, data.name
        settings = self._run.settings.updated(
            {"data": {"file": file, "dictionary": next(iter(self._dictionary), None)}}
        )
        return study_texts(settings, self._run.private_filters, elsewhere, out)

    def _write(self, folder: Path, settings: dict[str, str]) -> None:
        """`settings` holds the files that repeat the run, by name."""
        stored = {f"models/{key}.json": model for key, model in self.other_models.items()}
        texts = {
            name: own.model_dump_json() + "\n" for name, own in (stored | self._run.files).items()
        }
        texts["model.json"] = self.model.to_json()
        texts["results.json"] = self.findings.model_dump_json(indent=1) + "\n"
        if cohorts := self.model.own_rows.read():
            texts[own_rows.FILE] = own_rows.StoredRows(cohorts=cohorts).model_dump_json() + "\n"
        (folder / "private").mkdir()
        for name, text in (texts | settings).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        self._report.write(folder, self.other_models, self._run.private)
        write_checksums(folder)

    def summary(self) -> list[str]:
        """The verdict, the model and the main figures in a few lines, for a terminal."""
        return summary_lines(self.findings, self.model)

    def __repr__(self) -> str:
        return "\n".join(self.summary())

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        page = html.escape(self.to_html())
        style = "width: 100%; height: 900px; border: 0"
        return f'<iframe title="Graftwise report" sandbox style="{style}" srcdoc="{page}"></iframe>'
