"""What a run found: the content of `results.json`. It holds no patient's data."""

import os
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny, WrapValidator, model_validator

from graftwise._paths import user_path
from graftwise._records import FORMAT, Format, Record
from graftwise._stored import read_json
from graftwise.analyses.catalogue import ANALYSES
from graftwise.errors import InputError, Message
from graftwise.intake.censoring import CensoringWeights
from graftwise.intake.rows import FlowStep
from graftwise.modelfile.development import Distribution, FollowUpMix, Overlap, UpdateMethod
from graftwise.modelfile.edits import EditRecord
from graftwise.modelfile.lines import Link
from graftwise.modelfile.model import IntendedUse
from graftwise.modelfile.targets import TargetName
from graftwise.modelfile.validated import Validated
from graftwise.settings.catalogue import NOUNS
from graftwise.stats.claims import IN_DOUBT, Rival, may_be_reversed
from graftwise.stats.performance import NOTHING, Difference, Performance, StoredEstimate
from graftwise.study.gain import Gain
from graftwise.study.provenance import Provenance
from graftwise.study.targets import Fading, TargetFindings
from graftwise.validation.overall import Overall
from graftwise.validation.totals import TotalBand

UPDATED = "updated"  # the key of an updated model
# Until it is stored, a `Message` keeps the settings that it names, for a front end to reword.
Sentence = Annotated[str, WrapValidator(lambda v, as_str: v if type(v) is Message else as_str(v))]


class ValidationDesign(Record):
    """How the delivered model was validated."""

    folds: int
    repeats: int
    grouped_by: str | None  # the identifier whose rows stayed together
    threshold: str  # the policy, in words
    effort: str
    widening: float  # what learning multiplied the variance of the delivered model's AUC by

    def words(self, of: str = "") -> str:
        times = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return f"{self.folds}-fold cross-validation{of}{times}"


class ColumnSummary(Record):
    """What was done to a column."""

    name: str
    label: str
    type: str
    unit: str | None
    left_out: str | None  # the reason, or None for a candidate predictor
    in_model: bool
    missing: int | None  # among the rows analysed, unreadable cells included; None if hidden
    unreadable: int | None
    notes: list[str]


class ListedDecision(Record):
    """Something that was decided from the table, with its evidence."""

    text: str
    overruled_by: str | None  # a line of a study file


class ComparedPredictor(Record):
    """A predictor where the model was built, and here."""

    label: str
    unit: str | None
    levels: list[str]
    there: Distribution | None
    here: Distribution
    difference: float | None  # standardised, here less there; unsigned for over two levels
    in_model: bool = True


class ComparedRisk(Record):
    """The risk of one horizon or grade, where the model was built and here. None is not known."""

    name: TargetName
    there: float | None
    here: StoredEstimate | None


class LeftOut(Record):
    """A target of the model that was not judged."""

    name: TargetName
    reason: str


class ComparedScore(Record):
    """How an existing score was set beside a given model."""

    formula: str
    fitted_here: bool  # whether the curve that gave it risks was; or else it came with the model
    both_fitted: Difference | None  # the model less the score, once each has a curve fitted here


class Update(Record):
    how: UpdateMethod
    intercept: float | None  # of the line through the old log-odds, where there is one
    slope: float | None
    freedom: float | None  # a refit's prior SD, in log-odds, for each term's own change
    link: Link = "logit"  # the scale of that line, which is the main target's
    knots: int = 1  # the times or grades at which the baseline was learned again
    uninformed: list[TargetName] = Field(default_factory=list)  # the model's targets beyond those


class ExternalFindings(Record):
    """What only an external validation finds."""

    title: str  # the judged model's
    checksum: str  # of its file
    source: str | None
    gives_risk: bool
    same_file: bool  # whether the model has learned from this very table,
    same_patients: bool  # and from some of these patients, in this table or another
    overlap: Overlap  # only with "none" are these figures external, or held out
    grounds: str = ""  # how that is known
    earlier: Validated | None  # its latest fair figures before these
    inherited: bool = False  # whether they are those of a model that it came from
    rows_there: int | None
    rate_there: float | None
    patients_there: int | None = None
    events_there: int | None = None
    follow_up_there: FollowUpMix | None = None
    follow_up: FollowUpMix | None = None
    scores: dict[str, ComparedScore] = Field(default_factory=dict)
    # For a model with several targets: those that were judged, the main one, and the others.
    risks: list[ComparedRisk] = Field(default_factory=list)
    main: TargetName | None = None
    left_out: list[LeftOut] = Field(default_factory=list)
    observed: StoredEstimate
    predicted: float | None  # the mean risk
    case_mix: list[ComparedPredictor]
    ranged: int | None  # rows with only a range of risks, which a published model leaves out
    auc_in_full: StoredEstimate | None  # without them, where they were kept
    update: Update | None

    @model_validator(mode="before")
    @classmethod
    def _of_format_1(cls, content: Any) -> Any:
        if not isinstance(content, dict) or "overlap" in content:
            return content
        unsure = "unknown" if content.get("same_file") or content.get("source") else "none"
        return content | {"overlap": "some" if content.get("same_patients") else unsure}


class EditRound(Record):
    """The card as it was after a round of edits."""

    round: int  # 0 for the card that the search found
    items: int
    auc: StoredEstimate
    change: Difference | None  # this card minus the one before it


class EditedTarget(Record):
    """What all the edits cost at one horizon or grade."""

    name: TargetName
    original_auc: StoredEstimate
    auc: StoredEstimate
    change: Difference
    gain_withheld: bool


class Editing(Record):
    """What was changed after the search, and its cost. A difference is edited minus earlier."""

    history: list[EditRecord]
    rounds: list[EditRound]
    against_original: Difference
    credited: list[str]  # columns whose new item did better than choosing could explain
    discounted: list[str]  # added columns that did not
    gain_withheld: bool  # whether a gain that choosing could explain was left out of the figures
    carried: list[str]  # the analyses that describe the card as the search found it
    # With several targets, each in its order. All else is of the main one.
    targets: list[EditedTarget] = Field(default_factory=list)

    @property
    def original_auc(self) -> StoredEstimate:
        return self.rounds[0].auc

    @property
    def against_parent(self) -> Difference:
        """What the last round changed."""
        return self.rounds[-1].change or self.against_original


def _typed(results: dict[str, Any]) -> dict[str, Record]:
    return {key: ANALYSES[key].result.model_validate(result) for key, result in results.items()}


class Findings(Record):
    """The content of `results.json`: `Results.findings`, without the models or patients' risks."""

    format: Format = FORMAT
    graftwise: str  # the version that ran
    title: str
    simulated: bool
    seed: int
    use: IntendedUse
    rows: int
    patients: int
    events: int  # rows with the event
    patients_with_event: int | None = None  # in any of their rows; format 1 did not count them
    patients_without_event: int | None = None  # with a row known to be without it
    censored: int  # rows whose follow-up ended before the horizon
    rate: float  # the share with the event, allowing for censoring
    censoring: CensoringWeights | None = None  # for an outcome with a time. Not in format 1
    prevalence: float | None = None  # as stated, for a case-control sample
    estimand: str  # what a risk means
    signal: bool  # whether the delivered model's lower AUC limit exceeds 0.5
    delivered: str
    design: ValidationDesign
    warnings: list[Sentence]  # what a reader must know before trusting the figures
    notes: list[str]  # how the table was read
    decisions: list[ListedDecision] = Field(default_factory=list)
    flow: list[FlowStep]
    models: dict[str, Performance]
    existing: list[str]  # the keys of `models` that are scores to beat
    reversals: dict[str, str] = Field(default_factory=dict)  # the line that turns a score round
    gain: Gain | None = None  # over the existing score that the card starts from
    totals: list[TotalBand]
    # All else is of the main target. These are in their natural order, and empty if it is alone.
    targets: list[TargetFindings] = Field(default_factory=list)
    overall: dict[str, Overall] = Field(default_factory=dict)  # by model, for a time or grades
    fading: Fading | None = None  # of a card with several targets
    columns: list[ColumnSummary]
    provenance: Provenance
    analyses: Annotated[dict[str, SerializeAsAny[Record]], BeforeValidator(_typed)]
    skipped: dict[str, str]  # analyses that could not run, with the reason
    external: ExternalFindings | None = None  # if a given model was judged, and none was built
    editing: Editing | None = None  # if the card was edited after the search

    @property
    def performance(self) -> Performance:
        """The delivered model's."""
        return self.models[self.delivered]

    def label(self, column: str) -> str:
        return next((c.label for c in self.columns if c.name == column), column)

    @property
    def noun(self) -> str:
        return NOUNS.get(self.delivered, "model")

    @property
    def unit(self) -> str:
        """What `rows` and `events` count."""
        return "patient" if self.rows == self.patients else "row"

    def rivals(self) -> list[Rival]:
        """The scores to beat and the other models. An update is not a rival."""
        return [
            Rival.of(self.performance, self._evenly(key), key if key in self.existing else None)
            for key in self.models
            if key != self.delivered and (key in self.existing or not self.external)
        ]

    def _evenly(self, key: str) -> Performance:
        """A score whose risks were fitted here meets a given model that has had the same help."""
        own, score = self.models[key], self.external and self.external.scores.get(key)
        if not (score and score.both_fitted and own.difference):
            return own
        gap = score.both_fitted.model_copy(update={"auc": own.difference.auc})
        return own.model_copy(update={"difference": gap})

    def rivals_at(self, target: TargetFindings) -> list[Rival]:
        """Those that can be compared at a target beside the main one, with widened intervals."""
        found, scores = [], self.external.scores if self.external else {}
        for key, own in target.models.items():
            if not (gap := own.difference) or (self.external and key not in self.existing):
                continue
            if key in scores and scores[key].fitted_here:  # which flatters its risks
                gap = Difference(auc=gap.auc, brier=NOTHING, log_loss=NOTHING)
            own, score = own.model_copy(update={"difference": gap}), key in self.existing
            found.append(Rival.of(target.models[self.delivered], own, key if score else None))
        return [rival.among(len(self.targets) - 1) for rival in found if not rival.reversed]

    def in_doubt(self, key: str) -> bool:
        """Whether this is a score to beat that may point the wrong way."""
        return key in self.existing and may_be_reversed(self.models[key].auc)

    def name(self, key: str) -> str:
        """A model's label, with whatever sets its figures apart from the others'."""
        own, notes = self.models[key], []
        if own.rows != self.performance.rows:
            notes.append(f"{own.rows:,} rows" if own.rows else "all but a few rows")
        if self.in_doubt(key):
            notes.append(IN_DOUBT)
        label = key if key in self.existing else own.label
        return f"{label} ({'; '.join(notes)})" if notes else label


def load_results(path: str | os.PathLike[str]) -> Findings:
    """``load_results("run/results.json")``, or the run folder itself."""
    file = user_path(path)
    file = file / "results.json" if file.is_dir() else file
    content = read_json(file, "results file")
    if content.get("kind") == "simulation":
        cause = f"{file} is of a simulated waiting list, and not of a fitted score."
        raise InputError(cause, "Give a fit's folder, or use load_simulation in Python.", file=file)
    return Findings.checked(content, file.name)
