"""A finished run, as the screens of its card need it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends

from graftwise.app.jobs.run_files import AGAIN, check_within, table_of
from graftwise.app.pages import TheStudy
from graftwise.app.screens.runs.entries import Entry
from graftwise.app.workspace import StudyFolder, run_name
from graftwise.errors import InputError
from graftwise.modelfile.model import Model
from graftwise.study.results import Findings

ADDRESS = "/studies/{study_key}/runs/{run_key}/card"


@dataclass(frozen=True)
class OpenedRun:
    study: StudyFolder
    folder: Path
    findings: Findings
    model: Model

    @property
    def url(self) -> str:
        return self.study.run_url(self.folder)

    @property
    def name(self) -> str:
        return run_name(self.folder)

    @property
    def values(self) -> dict[str, Any]:
        """What every page of the card is given."""
        return {"study": self.study, "step": "runs", "run": self, "simulated": self.model.simulated}

    def table(self) -> Path:
        return table_of(self.folder, self.study.workspace.path)

    def obstacle(self) -> InputError | None:
        """Why its card cannot be changed, as far as that is known without reading the table."""
        if self.findings.external:
            cause = "This run validates a model that was built elsewhere."
            return InputError(cause, "Work on the card in the run that built it.")
        if self.model.key != "score" and self.model.kind != "score":
            return InputError(
                "Only a points card has items to change, and this run delivers another kind of "
                f"model: {self.findings.performance.label}.",
                "On the Run screen, choose the points card as the model to deliver, and run again.",
            )
        if self.findings.format == 1:
            return InputError(
                f"This run was made by Graftwise {self.findings.graftwise}, which searched for "
                "cards in another way. The cost of a change can only be measured by repeating "
                "that search, and without it the figures would be too good.",
                AGAIN,
            )
        try:
            self.table()
        except InputError as error:
            return error
        return None


def opened(study: StudyFolder, folder: Path) -> OpenedRun:
    check_within(folder, study.workspace.path)
    return OpenedRun(study, folder, *Entry(study, folder, None, is_saved=True).contents)


def _named(study: TheStudy, run_key: str) -> OpenedRun:
    return opened(study, study.run(run_key))


TheRun = Annotated[OpenedRun, Depends(_named)]
