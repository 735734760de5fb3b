"""A whole run for an edited card, from the run that found it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from graftwise.analyses.base import Context
from graftwise.analyses.catalogue import ANALYSES, Outputs, run_analyses
from graftwise.errors import InputError, Message, Setting
from graftwise.intake.cohort import Cohort
from graftwise.modelfile.card import Card, Points
from graftwise.modelfile.model import Model
from graftwise.models.cards import CardModel
from graftwise.settings.catalogue import MODELS
from graftwise.settings.edits import CardEdit
from graftwise.stats.performance import NOTHING, Difference
from graftwise.study.editing.changes import Round, apply_edits
from graftwise.study.editing.costs import Judge, Judged
from graftwise.study.editing.groups import check_groups, regrouped
from graftwise.study.editing.rows import Rows
from graftwise.study.folds import FOLDS, Folds
from graftwise.study.results import EditedTarget, Editing, EditRound, Findings
from graftwise.study.run import Run, conclude, estimators, measure, resolved, run_study
from graftwise.validation.across import counted
from graftwise.validation.engine import Resampled, fit_everyone
from graftwise.validation.overall import Overall, overall
from graftwise.validation.summary import difference, held_out_risks
from graftwise.validation.workers import Workers, repeatable

# These need only the card and held-out risks, so they are made again for the edited card.
REPEATED = {
    *("risk_groups", "moments", "subgroups", "thresholds", "homogeneity", "survival"),
    *("table_one", "grades", "pathogens", "correlations", "regression"),
}
# These are about the search or the other models, which no edit changes.
CARRIED = {
    *("sample_size", "stability", "sizes", "optimism", "importance", "markers"),
    *("symbolic", "stable", "pareto"),
}
# Any other would give figures that a reader would take for the edited card's.
LEFT_OUT = (
    "It needs the models to be fitted again, which would not repeat the edits. The run that was "
    "edited has it for the original card."
)
REPLAYED = ", with the later edits made to the card of each fold"


@dataclass(frozen=True)
class Searched:
    """What an edit needs of the run before it, which may have been edited itself."""

    findings: Findings
    model: Model
    others: Mapping[str, Model]
    folds: Folds

    @classmethod
    def of(cls, run: Run) -> Self:
        folds = run.files[FOLDS]
        assert isinstance(folds, Folds)
        return cls(run.findings, run.model, run.others, folds)


class Editor:
    """One search's card, to edit in any number of ways. It remembers each card's figures."""

    def __init__(self, cohort: Cohort, searched: Searched) -> None:
        self.cohort, self.searched, folds = cohort, searched, searched.folds
        policy, seed = cohort.rows.settings.threshold, cohort.rows.settings.seed
        with repeatable():
            self.judge = Judge(cohort.sample, folds.found, folds.splits(), policy, seed)
        self._judged: dict[Points, Judged] = {}

    def judged(self, edits: Sequence[CardEdit]) -> tuple[Judged, Editing]:
        """The edited card with its validation, and the history with the cost of each round."""
        original = self.searched.folds.card
        with repeatable():
            rounds = checked_edits(self.cohort, original, edits, self.judge.main.rows)
            cards = [self._judge(card) for card in (original, *(own.card for own in rounds))]
        last, names = cards[-1], {variable.name for variable in original.variables}
        added = [own.name for own in last.card.variables if own.name not in names]
        numbers, analyses = [0, *(own.number for own in rounds)], self.searched.findings.analyses
        return last, Editing(
            history=[record for own in rounds for record in own.history],
            rounds=[
                EditRound(
                    round=number,
                    items=len(own.card.items),
                    auc=own.auc,
                    change=before and own.minus(before),
                )
                for number, own, before in zip(numbers, cards, [None, *cards], strict=False)
            ],
            against_original=last.minus(cards[0]),
            credited=last.credited,
            discounted=[name for name in added if name not in last.credited],
            gain_withheld=last.targets[0].gain_withheld,
            carried=[key for key in analyses if key in CARRIED],
            targets=self._by_target(cards[0], last) if len(last.targets) > 1 else [],
        )

    def card(self, edits: Sequence[CardEdit]) -> Points:
        """The points alone, whether or not the risk groups suit them."""
        original = self.searched.folds.card
        with repeatable():
            rounds = apply_edits(self.cohort, self.judge.main.rows, original, edits)
        return rounds[-1].card if rounds else original

    def _by_target(self, first: Judged, last: Judged) -> list[EditedTarget]:
        found, shown = [], counted(self.cohort.sample)
        for name, old, new, is_shown in zip(
            self.cohort.targets, first.targets, last.targets, shown, strict=True
        ):
            before, after, change = old.auc, new.auc, new.minus(old)
            if not is_shown:  # in full, they would tell its number of events
                before, after = before.rounded(), after.rounded()
                change = Difference(auc=change.auc.rounded(), brier=NOTHING, log_loss=NOTHING)
            found.append(
                EditedTarget(
                    name=name,
                    original_auc=before,
                    auc=after,
                    change=change,
                    gain_withheld=new.gain_withheld,
                )
            )
        return sorted(found, key=lambda own: own.name.at)

    def _overall(self, edited: dict[str, Overall], resampled: Resampled) -> dict[str, Overall]:
        """Luck that is withheld at every target can remain between them, so C gains nothing."""
        key, first = self.searched.findings.delivered, self._judge(self.searched.folds.card)
        risks, fits = (
            {**resampled.risks, key: first.held_out},
            {**resampled.fits, key: first.finals},
        )
        before = overall(replace(resampled, risks=risks, fits=fits), key)
        risen = [
            name
            for name, own in edited[key]
            if own and (own.c.estimate or 0) > (getattr(before[key], name).c.estimate or 1)
        ]

        def as_before(model: str, name: str) -> object:
            old, new = (getattr(found[model], name) for found in (before, edited))
            return old.model_copy(update={"difference": new.difference and old.difference})

        return {
            model: own.model_copy(update={name: as_before(model, name) for name in risen})
            for model, own in edited.items()
        }

    def _judge(self, card: Points) -> Judged:
        if card not in self._judged:
            self._judged[card] = self.judge(card, self.searched.folds.screened)
        return self._judged[card]

    def run(
        self, edits: Sequence[CardEdit], workers: Workers, checksum: str, brief: bool = False
    ) -> Run:
        """`edits` are all of them, from the card that the search found.

        A `brief` run has the whole model file and the verdict's headline, but is not to be saved.
        """
        before, (last, editing) = self.searched, self.judged(edits)
        cohort = regrouped(self.cohort, edits)
        context = self._context(cohort, last, workers, brief)
        outputs = self._outputs(context, {"risk_groups"} if brief else REPEATED)
        run = conclude(context, outputs, checksum)
        provenance = before.findings.provenance.model_copy(update={"checksum": checksum})
        found: dict[str, object] = {"editing": editing, "provenance": provenance}
        if len(last.card.items) == 1 < len(before.folds.card.items):
            found["gain"] = None  # if it is the existing score alone, its rules were taken away
        if run.findings.overall and not (last.proven or brief):
            found["overall"] = self._overall(run.findings.overall, context.resampled)
        findings = run.findings.model_copy(update=found)
        model, figures = run.model, run.model.performance
        assert figures
        tables = tuple(dict.fromkeys([*before.model.origin.tables, *model.origin.tables]))
        changes = {
            "edits": tuple(editing.history),
            "performance": figures.model_copy(update={"method": figures.method + REPLAYED}),
            "origin": model.origin.model_copy(update={"tables": tables}),
        }
        listed = [edit.model_dump(exclude_none=True) for edit in edits]
        return replace(
            run,
            settings=resolved(self.cohort).updated({"edits": listed}),
            findings=findings,
            model=model.model_copy(update=changes),
            others=dict(before.others),
            files=run.files | {FOLDS: before.folds},
        )

    def _context(self, cohort: Cohort, card: Judged, workers: Workers, brief: bool) -> Context:
        settings, others = cohort.rows.settings, self.searched.folds.others
        key = settings.models.deliver
        resampled = Resampled(
            cohort.sample,
            self.judge.splits,
            {key: card.held_out} | {other: own.risks() for other, own in others.items()},
            {key: card.finals} | {other: own.fits() for other, own in others.items()},
            settings.threshold,
        )
        models, before = estimators(cohort), self.searched.findings.models
        if brief and len(card.targets) == 1:
            # Of the other models' figures, the verdict needs only the differences anew.
            alone = replace(resampled, risks={key: card.held_out}, fits={key: card.finals})
            context = measure(cohort, alone, models, workers)
            with repeatable():
                for other in others:
                    gap = difference(*(held_out_risks(resampled, own) for own in (key, other)))
                    context.performance[other] = before[other].model_copy(
                        update={"difference": gap}
                    )
            return context
        context = measure(cohort, resampled, models, workers)
        for other in others:
            blanks = {"blanks": before[other].blanks}
            context.performance[other] = context.performance[other].model_copy(update=blanks)
        return context

    def _outputs(self, context: Context, repeated: Collection[str]) -> Outputs:
        before = self.searched.findings
        again = run_analyses(
            {key: own for key, own in ANALYSES.items() if key in repeated}, context
        )
        results = {k: own for k, own in before.analyses.items() if k in CARRIED} | again.results
        skipped = dict.fromkeys(before.analyses.keys() - CARRIED, LEFT_OUT) | before.skipped
        skipped = {key: why for key, why in skipped.items() if key not in REPEATED} | again.skipped
        return replace(
            again,
            results={key: results[key] for key in ANALYSES if key in results},
            skipped={key: skipped[key] for key in ANALYSES if key in skipped},
        )


def checked_edits(
    cohort: Cohort, original: Card, edits: Sequence[CardEdit], rows: Rows | None = None
) -> list[Round]:
    """The card after each round. This raises whatever is wrong with an edit, and is quick."""
    rounds = apply_edits(cohort, rows or Rows(cohort.sample), original, edits)
    check_groups(cohort, edits, {0: original} | {own.number: own.card for own in rounds})
    return rounds


def search(cohort: Cohort) -> Card:
    """The card that the study finds, without its validation."""
    settings = cohort.rows.settings
    key = settings.models.deliver
    if not isinstance(model := estimators(cohort)[key], CardModel):
        raise not_a_card(key)
    (fitted,) = fit_everyone({key: model}, cohort.sample, settings.threshold, settings.seed)[key]
    card: Card = fitted.model.shifted_card_
    return card


def run_edited_study(cohort: Cohort, workers: Workers, checksum: str) -> Run:
    """A study whose file lists edits: the search, its validation, and then the edits."""
    edits = cohort.rows.settings.edits
    checked_edits(cohort, search(cohort), edits)
    searched = Searched.of(run_study(cohort, workers, checksum))
    return Editor(cohort, searched).run(edits, workers, checksum)


def not_a_card(key: str) -> InputError:
    deliver = Setting(("models", "deliver"), "score")
    return InputError(
        f"Only a points card can be edited, and this study delivers another model: {MODELS[key]}.",
        Message("Fit it with ", deliver, "."),
    )


def is_alike(one: Points, other: Points) -> bool:
    """Whether two cards give everyone the same points."""

    def lines(card: Points) -> dict[str, object]:
        return {i.variable.name: (i.variable.labels, i.cuts, i.choices) for i in card.items}

    return lines(one) == lines(other)
