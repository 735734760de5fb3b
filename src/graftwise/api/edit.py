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
from graftwise.api.running import checked_jobs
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
    """Changes to the card of a finished run, with figures that allow for their having been chosen.

    Each change gives a new `Edit`, and leaves the old one as it was. They share the table once it
    has been read, so it is quick to try many.

        edit = Edit("run").drop("age").change("bilirubin", cuts=[2, 5]).add("albumin")
        print(edit.card())
        print(edit.cost().against_parent.auc)
        edit.run().save("run-edited")

    A fit keeps the cards of its folds in `private/folds.json`. If that is missing, or the study
    file has changed, the search is repeated, which takes as long as a fit. If it then finds another
    card, as it does for a run of format 1, the edit is refused.

    Args:
        run: The run folder of a points card, which may itself have been edited.
        data: The run's table, if it is no longer where it was. One that was sorted or saved again
            will do while `private/` is there, but not one with other patients or values.
    """

    def __init__(
        self,
        run: str | os.PathLike[str],
        data: pd.DataFrame | str | os.PathLike[str] | None = None,
    ) -> None:
        self._earlier = EarlierRun(run, data)
        self.edits: tuple[CardEdit, ...] = ()  # those of this round

    def drop(self, column: str) -> Self:
        """Take an item off the card. One item must be left.

        Args:
            column: The item's column.

        Returns:
            A new `Edit`.
        """
        return self._with(drop=column)

    def add(
        self,
        column: str,
        cuts: Sequence[float] | None = None,
        points: Points | None = None,
        *,
        instead_of: str | None = None,
    ) -> Self:
        """Put an item on the card, or swap one for it.

        What is not given is learned beside the other items: up to three round or conventional
        cut-points, in the direction of the variable's own trend. An item that was dropped comes
        back as it was.

        Args:
            column: A column that the study offered to its search.
            cuts: Its cut-points. Each band needs 5 patients.
            points: Its points, as for `change`.
            instead_of: The column whose item it replaces.

        Returns:
            A new `Edit`.
        """
        return self._with(add=column, cuts=cuts, points=points, instead_of=instead_of)

    def change(
        self, column: str, cuts: Sequence[float] | None = None, points: Points | None = None
    ) -> Self:
        """Give an item other cut-points, other points, or both.

        The existing score that a card starts from can be dropped, but not changed.

        Args:
            column: The item's column.
            cuts: All of its cut-points. With as many as before, its points stay. Where one is
                removed, the joined band keeps the points that most of its patients had. Where one
                is added, the riskier half gets the further points that the data show.
            points: Whole numbers from 0 to 100. A list has those of every band, from the lowest
                value upwards. A dictionary names the bands that change, as in `{"≥ 5": 3}` or
                `{"yes": 2}`. Levels without an order must be named, and `"blank"` can be only if
                blanks are scored.

        Returns:
            A new `Edit`.
        """
        return self._with(change=column, cuts=cuts, points=points)

    def groups(self, totals: Sequence[int], names: Sequence[str] | None = None) -> Self:
        """Set the risk groups.

        Stated totals must be given again if the card's highest total changes.

        Args:
            totals: The total at which each group after the first starts. If empty, they are
                learned.
            names: The names of the groups, from the lowest risk.

        Returns:
            A new `Edit`.
        """
        return self._with(groups=totals, names=names)

    def _with(self, **given: Any) -> Self:
        number = max((edit.round for edit in self._earlier.settings.edits), default=0) + 1
        content = {k: v.tolist() if hasattr(v, "tolist") else v for k, v in given.items()}
        own = copy(self)
        own.edits = (*self.edits, CardEdit.checked({"round": number} | content, "The edit"))
        return own

    def card(self) -> Card:
        """Give the card as it now stands.

        Returns:
            The card, with the risk of each total. Print it to read it.
        """
        return self._judged(Workers())[0].card

    def cost(self) -> Editing:
        """Validate the edited card, without writing anything.

        Returns:
            What `results.json` has under `editing`. `rounds` has the AUC of the original card and
            of each round of edits. `against_parent` and `against_original` are the paired changes
            in AUC, Brier score and log-loss, as the edited card less the earlier one. `credited`
            lists the columns whose new items counted in full, and `discounted` the added ones that
            did not. `gain_withheld` says whether a gain was left out, and `targets` has each
            horizon or grade.
        """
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
        """Work out every figure of the edited card.

        Args:
            jobs: The number of processes, as for a study.
            progress: A function that is told of each step, as for a study.
            cancel: A signal that stops the work, as for a study.

        Returns:
            A study's `Results`, whose `save` writes a new run folder. It cannot be the one that was
            edited.
        """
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
