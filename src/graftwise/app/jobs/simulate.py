"""The job that replays a waiting list's history."""

from pathlib import Path
from typing import TYPE_CHECKING

from graftwise._paths import user_path
from graftwise._stored import read_toml
from graftwise.app.jobs.uses import model_in
from graftwise.app.jobs.work import Work
from graftwise.errors import InputError

if TYPE_CHECKING:
    from graftwise.app.workspace import Workspace


def table_in(workspace: "Workspace", folder: Path, name: str) -> Path:
    """A file that a simulation names, if it is there, and in the workspace."""
    if not (file := workspace.within(folder / user_path(name))).is_file():
        raise InputError(f'The file "{file.name}" is no longer in this folder.', "Add it again.")
    return file


def model_of(workspace: "Workspace", folder: Path, policy: str) -> Path | None:
    """The file of a policy's model, if it has one. Nothing of it lies outside the workspace."""
    from graftwise.matching.preparation.definitions import model_file

    if not (named := model_file(policy, folder)):
        return None
    file = workspace.within(named)
    usual = model_in(file if file.is_dir() else workspace.within(named.parent))
    if file.is_dir() or file == usual.resolve():
        return usual
    if file.suffix.lower() == ".toml" and "derived_from" in read_toml(file, "model file"):
        cause = "This model refers to another file, which the app does not follow."
        raise InputError(cause, "Add it under Use a model, and then choose it here.")
    return file


def perform(work: Work) -> None:
    from graftwise.api.simulate import Simulation
    from graftwise.app.workspace import Workspace
    from graftwise.matching.history.settings import TABLES

    simulation, workspace = Simulation(work.settings, folder=work.folder), Workspace(work.root)
    for name in filter(None, (getattr(simulation.settings, kind) for kind in TABLES)):
        table_in(workspace, work.folder, name)
    for policy in simulation.settings.policies.values():
        model_of(workspace, work.folder, policy)
    work.progress("Reading the files")
    results = simulation.run(work.jobs, progress=work.progress, resume=work.out)
    work.progress("Drawing the figures, and writing the report")
    results.save(work.out)
