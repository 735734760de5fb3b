"""Editing the card of a finished run."""

import os
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from graftwise.api.destinations import bad_output, check_destination
from graftwise.api.earlier_run import EarlierRun
from graftwise.api.results import Results
from graftwise.api.study import checked_jobs
from graftwise.errors import InputError
from graftwise.modelfile.card import Card
from graftwise.settings.edits import CardEdit
from graftwise.study.results import Editing
from graftwise.study.run import Run
from graftwise.validation.workers import Progress, Signal, Workers

if TYPE_CHECKING:
    from graftwise.study.editing.costs import Judged

Points = Sequence[int] | Mapping[str, int]


class Edit:
    """Changes to the card of a run folder.

        edit = Edit("run").drop("age").change("bilirubin", cuts=[2, 5]).add("albumin")
        print(edit.card())
        edit.cost().against_parent.auc   # in a fraction of a fit's time
        edit.run().save("run-edited")

    Each change gives a new `Edit`, and leaves the old one as it was. They share what was read, so
    it is quick to try many. `data` is the run's table, if it is no longer where it was.
    """

    def __init__(
        self,
        run: str | os.PathLike[str],
        data: pd.DataFrame | str | os.PathLike[str] | None = None,
    ) -> None:
        self._earlier = EarlierRun(run, data)
        self.edits: tuple[CardEdit, ...] = ()  # those of this round

    def drop(self, column: str) -> Self:
        """Take an item off the card."""
        return self._with(drop=column)

    def add(
        self,
        column: str,
        cuts: Sequence[float] | None = None,
        points: Points | None = None,
        *,
        instead_of: str | None = None,
    ) -> Self:
        """Put an item on the card, or swap one for it. What is not given is learned."""
        return self._with(add=column, cuts=cuts, points=points, instead_of=instead_of)

    def change(
        self, column: str, cuts: Sequence[float] | None = None, points: Points | None = None
    ) -> Self:
        """Give an item other cut-points, other points, or both.

        `cuts` lists them all. `points` has those of every band from the lowest value upwards, or
        those of the bands that it names, as in ``{"≥ 5": 3}`` or ``{"yes": 2}``.
        """
        return self._with(change=column, cuts=cuts, points=points)

    def groups(self, totals: Sequence[int], names: Sequence[str] | None = None) -> Self:
        """Set the total at which each risk group after the first starts. With none, learn them."""
        return self._with(groups=totals, names=names)

    def _with(self, **given: Any) -> Self:
        number = max((edit.round for edit in self._earlier.settings.edits), default=0) + 1
        content = {k: v.tolist() if hasattr(v, "tolist") else v for k, v in given.items()}
        own = copy(self)
        own.edits = (*self.edits, CardEdit.checked({"round": number} | content, "The edit"))
        return own

    def card(self) -> Card:
        """The card as it now stands, with the risk of each total."""
        return self._judged(Workers())[0].card

    def cost(self) -> Editing:
        """The history, and the validated AUC and paired cost of each round. It writes nothing."""
        return self._judged(Workers())[1]

    def _judged(self, workers: Workers) -> tuple["Judged", Editing]:
        edits = [*self._earlier.settings.edits, *self.edits]
        return self._earlier.editor(edits, workers).judged(edits)

    def check_destination(self, folder: str | os.PathLike[str]) -> Path:
        out = check_destination(folder)
        if self._earlier.folder.is_relative_to(out):
            cause = f"{folder} holds the run that is being edited, and an edit never replaces it."
            raise bad_output(cause, "another folder")
        return out

    def run(
        self,
        jobs: int | None = None,
        *,
        progress: Progress | None = None,
        cancel: Signal | None = None,
    ) -> "EditResults":
        """Every figure of the edited card, ready to be saved. The keywords are a study's."""
        if not self.edits:
            raise InputError(
                "No edit was given.", "Drop, add or change an item, or set the groups."
            )
        earlier, jobs = self._earlier, checked_jobs(jobs)
        edits = [*earlier.settings.edits, *self.edits]
        editor = earlier.editor(edits, Workers(jobs, progress, cancel=cancel))
        # What is left takes less time than workers take to start.
        run = editor.run(edits, Workers(1, progress, cancel=cancel), earlier.checksum)
        return EditResults(run, self, earlier.table_to_keep(), jobs)


class EditResults(Results):
    """A study's `Results`, for the edited card. `findings.editing` has its history and costs."""

    def __init__(self, run: Run, edit: Edit, data: Path | pd.DataFrame, jobs: int) -> None:
        super().__init__(run, data, jobs)
        self._edit = edit

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write a new run folder. It cannot be the one that was edited."""
        return super().save(self._edit.check_destination(folder))
