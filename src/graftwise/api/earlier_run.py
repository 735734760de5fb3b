"""A run folder, opened again with its table so that its card can be edited."""

import os
import zlib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from graftwise._paths import user_path
from graftwise._stored import read_optional_json
from graftwise.api.built import with_build
from graftwise.api.results import OWN_DATA
from graftwise.errors import InputError, Message, Setting
from graftwise.intake.cohort import Cohort, assemble
from graftwise.intake.dictionary.applied import read_described
from graftwise.intake.reading import table_source
from graftwise.modelfile.loading import load_model
from graftwise.settings.edits import CardEdit
from graftwise.settings.study import Settings
from graftwise.settings.study_file import read_study
from graftwise.study.editing.run import (
    Editor,
    Searched,
    checked_edits,
    is_alike,
    not_a_card,
    search,
)
from graftwise.study.folds import FOLDS, Folds, patients_digest, settings_digest
from graftwise.study.provenance import checksum
from graftwise.study.recipes import with_recipe
from graftwise.study.results import load_results
from graftwise.study.run import resolved, run_study
from graftwise.validation.workers import Workers

DATA = Setting(("data",), words="data=")
GIVE_DATA = Message("Give the table that the run was fitted to with ", DATA, ".")


class EarlierRun:
    def __init__(
        self, run: str | os.PathLike[str], data: pd.DataFrame | str | os.PathLike[str] | None
    ) -> None:
        self.folder = folder = user_path(run).resolve()
        if not all((folder / name).is_file() for name in ("results.json", "model.json")):
            mend = "Give the folder that a fit or an edit wrote. A model file alone is not enough."
            raise InputError(f"{run} is not a run folder.", mend, file=folder)
        self.findings, self.model = load_results(folder), load_model(folder)
        if self.findings.external:
            cause = (
                f"{run} validates a model that was built elsewhere, so it has no search to edit."
            )
            raise InputError(cause, "Edit the run that fitted the model.")
        if self.model.kind != "score":
            raise not_a_card(self.model.key)
        study = folder / "study.toml"
        content, file = read_study(study, needs_table=False)
        if data is None and file and file.is_file():
            data = file
        if data is None:
            where = f"is no longer at {file}" if file else "is named in private/, which is not here"
            raise InputError(f"The run's table {where}.", GIVE_DATA)
        self.table = table_source(data)
        self.settings = Settings.checked(with_recipe(content, None), study.name)
        self.folds = _read_folds(folder / FOLDS)
        self.checksum = checksum(self.table)
        self.cohort = self._cohort()
        self._editor: Editor | None = None

    def _cohort(self) -> Cohort:
        """A table that was saved again, or sorted, will do if its patients are still the same."""
        is_own_copy = isinstance(self.table, Path) and self.table == self.folder / OWN_DATA
        if is_own_copy:  # of a data frame, whose checksum is not that of any file
            self.checksum = self.findings.provenance.checksum
        is_same_file = self.checksum == self.findings.provenance.checksum
        try:
            cohort = assemble(*read_described(self.table, self.settings))
        except InputError as error:
            if is_same_file:
                raise
            raise _changed().replace(others=[error]) from None
        if not is_same_file and not (self.folds and self.folds.patients == patients_digest(cohort)):
            raise _changed()
        return with_build(cohort, self.table)

    def table_to_keep(self) -> Path | pd.DataFrame:
        """The new run must not depend on the old one's copy of a data frame."""
        is_own_copy = isinstance(self.table, Path) and self.table == self.folder / OWN_DATA
        return pd.read_parquet(self.table) if is_own_copy else self.table

    def editor(self, edits: Sequence[CardEdit], workers: Workers) -> Editor:
        """From the folds that the run kept, or else from its search, made again."""
        if self._editor is None:
            self._editor = Editor(self.cohort, self._searched(edits, workers))
        return self._editor

    def _searched(self, edits: Sequence[CardEdit], workers: Workers) -> Searched:
        cohort, folds = self.cohort, self.folds
        digests = patients_digest(cohort), settings_digest(resolved(cohort))
        if folds and (folds.patients, folds.settings) != digests:
            folds = None
        original = folds.card if folds else search(cohort)
        try:
            rounds = checked_edits(cohort, original, self.settings.edits)
        except InputError:
            raise self._unrepeatable() from None
        if not is_alike(rounds[-1].card if rounds else original, self.model.card):
            raise self._unrepeatable()
        if folds:
            saved = (key for key in self.settings.models.save if key != self.model.key)
            others = {key: load_model(self.folder / "models" / f"{key}.json") for key in saved}
            return Searched(self.findings, self.model, others, folds)
        checked_edits(cohort, original, edits)  # before the wait
        return Searched.of(run_study(cohort, workers, self.checksum))

    def _unrepeatable(self) -> InputError:
        why = f"Graftwise {self.findings.graftwise} searched in another way"
        if self.folds:
            why = "its study file or its model file has been changed"
        elif self.findings.format > 1:
            why = f"{FOLDS} is missing or damaged, and the study file or Graftwise has changed"
        return InputError(
            f"The search that found this card cannot be repeated: {why}. Without it, an edited "
            "card's figures would be too good.",
            f"Fit {self.folder / 'study.toml'} again, to another folder, and edit that run.",
        )


def _changed() -> InputError:
    mend = Message(GIVE_DATA, " For other patients, fit the study again, or validate the card.")
    return InputError("The table has changed since the run was fitted.", mend)


def _read_folds(path: Path) -> Folds | None:
    """None if the file is absent or damaged. The search can then be repeated."""
    content = read_optional_json(path)
    try:
        folds = Folds.checked(content, path.name)
        for model in folds.others.values():
            model.risks(), model.fits()
        return folds if folds.is_whole() else None
    except (ValueError, zlib.error):
        return None
