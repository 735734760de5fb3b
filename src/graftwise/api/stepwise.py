"""Editing a card one change at a time, with a look at the card and its cost after each."""

from collections.abc import Sequence

from graftwise.api.edit import Edit
from graftwise.errors import InputError
from graftwise.report.sections.edits import allowances
from graftwise.report.verdict import judge
from graftwise.settings.edits import CardEdit
from graftwise.study.editing.groups import check_groups, stated_totals
from graftwise.study.preview import Preview
from graftwise.validation.workers import Progress, Workers


class StepwiseEdit(Edit):
    """The changes form one round, as those of one `graftwise edit` do."""

    def after(self, edits: Sequence[CardEdit]) -> Edit:
        own: Edit = self
        for edit in edits:
            own = own._with(**edit.model_dump(exclude={"round"}, exclude_none=True))
        return own

    def prepare(self, progress: Progress | None = None) -> None:
        """Do the work that every change shares. It raises if the run cannot be edited."""
        self._earlier.editor(self._earlier.settings.edits, Workers(1, progress))

    def preview(
        self, earlier: Sequence[CardEdit], change: CardEdit, progress: Progress | None = None
    ) -> Preview:
        """What `change` makes of the card that the `earlier` changes of this round left."""
        run, workers = self._earlier, Workers(1, progress)
        before = [*run.settings.edits, *self.after(earlier).edits]
        edits = [*run.settings.edits, *self.after([*earlier, change]).edits]
        editor, place = run.editor(before, workers), len(before)
        old = editor.judged(before)[0]
        if regrouped := change.groups is None and self._outgrows_groups(edits, old.card.most):
            edits.append(CardEdit(round=edits[-1].round, groups=()))
        found = editor.run(edits, workers, run.checksum, brief=True)
        editing = found.findings.editing
        assert editing
        return Preview(
            edits=edits[len(run.settings.edits) :],
            sentence=editing.history[place].sentence,
            regrouped=regrouped,
            change=editor.judged(edits)[0].minus(old),
            model=found.model,
            editing=editing,
            allowances=tuple(allowances(found.findings, editing)),
            headline=judge(found.findings).headline,
        )

    def _outgrows_groups(self, edits: Sequence[CardEdit], most: int) -> bool:
        """Totals that were stated for a card of `most` points mean something else on another."""
        cohort = self._earlier.cohort
        if not stated_totals(cohort, edits):
            return False
        card = self._earlier.editor(edits, Workers()).card(edits)
        try:
            check_groups(cohort, edits, dict.fromkeys([0, *(own.round for own in edits)], card))
        except InputError:
            return True
        return card.most != most
