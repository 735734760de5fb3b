"""The models in the workspace: those of runs and of updates, and those that were sent."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import Depends

from graftwise.api.model_copies import SAVED, TYPED, model_file
from graftwise.app.jobs.uses import model_in
from graftwise.app.pages import TheWorkspace
from graftwise.app.workspace import NotFound, StudyFolder, Workspace, folders_with, key_of
from graftwise.errors import InputError
from graftwise.matching.benefit.model import FILE as BENEFIT
from graftwise.matching.benefit.model import BenefitModel, load_benefit
from graftwise.matching.evidence.stored import Evidence, load_run
from graftwise.modelfile.loading import load_model
from graftwise.modelfile.model import Model

SENT = "sent-models"
OF_BENEFIT = "Transplant benefit"


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    study: StudyFolder | None = None  # if it is a study's run

    @property
    def key(self) -> str:
        return key_of(self.path.parent) + key_of(self.path)

    @property
    def url(self) -> str:
        return f"/models/{self.key}"

    @property
    def was_sent(self) -> bool:
        return self.path.parent.name == SENT

    @property
    def added(self) -> datetime:
        return datetime.fromtimestamp(self.path.stat().st_mtime)

    @property
    def model(self) -> Model:
        return _model(*self._version())

    @property
    def for_offers(self) -> tuple[Model, Evidence]:
        """At its main target, with what it has earned the right to do."""
        return _for_offers(*self._version())

    @property
    def benefit(self) -> BenefitModel | None:
        """A simulation's model, which only ranks. Such a folder has no `model`."""
        return _benefit(*self._version()) if model_file(self.path).name == BENEFIT else None

    @property
    def simulated(self) -> bool:
        return (self.benefit or self.model).simulated

    @property
    def title(self) -> str:
        try:
            return OF_BENEFIT if self.benefit else self.model.title
        except InputError:
            return "A model that cannot be opened"

    def _version(self) -> tuple[Path, int]:
        file = model_in(self.path)
        return file, file.stat().st_mtime_ns if file.exists() else 0


@lru_cache(32)
def _model(file: Path, changed: int) -> Model:
    return load_model(file)


@lru_cache(4)
def _benefit(file: Path, changed: int) -> BenefitModel:
    return load_benefit(file)


@lru_cache(4)
def _for_offers(file: Path, changed: int) -> tuple[Model, Evidence]:
    return load_run(file)


def sent_models(workspace: Workspace) -> list[ModelFolder]:
    """The latest first."""
    shelf = workspace.within(workspace.path / SENT)
    folders = {*folders_with(shelf, SAVED), *folders_with(shelf, TYPED)}
    return [ModelFolder(own) for own in sorted(folders, key=lambda own: -own.stat().st_mtime_ns)]


def models_of(study: StudyFolder) -> list[ModelFolder]:
    return [ModelFolder(run, study) for run in study.runs() if (run / SAVED).is_file()]


def _found(workspace: TheWorkspace, model_key: str) -> ModelFolder:
    """Any folder two steps down that holds a model, which takes in a validation's updated one."""
    studies = {study.path: study for study in workspace.studies()}
    for parent in workspace.path.iterdir():
        if model_key.startswith(key_of(parent)) and not parent.is_symlink():
            for folder in (*folders_with(parent, SAVED), *folders_with(parent, TYPED)):
                if (own := ModelFolder(folder, studies.get(parent))).key == model_key:
                    return own
    raise NotFound


TheModel = Annotated[ModelFolder, Depends(_found)]  # for an address with {model_key}
