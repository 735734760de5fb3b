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
    """The number of folds."""
    repeats: int
    """The number of times that the patients were dealt into folds."""
    grouped_by: str | None
    """The identifier whose rows stayed together."""
    threshold: str
    """The threshold's policy, in words."""
    effort: str
    widening: float
    """The factor by which the variance of the delivered model's AUC was raised to allow for
    learning.
    """

    def words(self, of: str = "") -> str:
        times = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return f"{self.folds}-fold cross-validation{of}{times}"


class ColumnSummary(Record):
    """What was done to a column."""

    name: str
    """Its name in the table."""
    label: str
    type: str
    unit: str | None
    left_out: str | None
    """The reason that it was left out. It is null for a candidate predictor."""
    in_model: bool
    """Whether the delivered model uses it."""
    missing: int | None
    """The number of analysed rows without a value, including unreadable cells."""
    unreadable: int | None
    notes: list[str]


class ListedDecision(Record):
    """Something that was decided from the table, with its evidence."""

    text: str
    """The decision, as the report words it."""
    overruled_by: str | None
    """The line of a study file that would overrule it."""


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

    title: str
    """The title of the model that was judged."""
    checksum: str
    """The checksum of its file."""
    source: str | None
    gives_risk: bool
    same_file: bool
    """Whether the model learned from this very table."""
    same_patients: bool
    """Whether it learned from some of these patients, in this table or another."""
    overlap: Overlap
    """Whether the patients were new to it. The figures are external only with `"none"`."""
    grounds: str = ""
    """How that is known."""
    earlier: Validated | None
    """The model's latest fair figures before these."""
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
    """The share of these patients with the event."""
    predicted: float | None
    """Their mean predicted risk."""
    case_mix: list[ComparedPredictor]
    """Each predictor where the model was built, and here."""
    ranged: int | None  # rows with only a range of risks, which a published model leaves out
    auc_in_full: StoredEstimate | None  # without them, where they were kept
    update: Update | None
    """How the model was updated, if it was."""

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
    """Each edit, in order."""
    rounds: list[EditRound]
    """The card's size and AUC after each round of edits. Round 0 is the card that the search found.
    """
    against_original: Difference
    """What all the edits changed in the AUC, Brier score and log-loss."""
    credited: list[str]  # columns whose new item did better than choosing could explain
    discounted: list[str]  # added columns that did not
    gain_withheld: bool
    """Whether a gain that choosing could explain was left out of the figures."""
    carried: list[str]
    """The analyses that still describe the card as the search found it."""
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
    """Every figure of a study's report. `load_results` reads the file, and `Results.findings` holds
    the same.

    A figure with a 95% interval is an object with `estimate`, `low` and `high`. A figure or count
    is null where it is undefined, or hidden for privacy. With several horizons or grades, every key
    but `targets`, `overall` and `fading` is about the main one.
    """

    format: Format = FORMAT
    """The number of the file's format."""
    graftwise: str
    """The release that wrote it."""
    title: str
    simulated: bool
    """Whether the study declared its data to be simulated."""
    seed: int
    use: IntendedUse
    rows: int
    """The number of rows that were analysed."""
    patients: int
    """The number of patients that those rows belong to."""
    events: int
    """The number of rows with the event."""
    patients_with_event: int | None = None
    """The number of patients with the event in any of their rows. Format 1 did not count them."""
    patients_without_event: int | None = None
    """The number of patients with a row that is known to be without it."""
    censored: int
    """The number of rows whose follow-up ended before the horizon."""
    rate: float
    """The share of rows with the event, allowing for censoring."""
    censoring: CensoringWeights | None = None  # for an outcome with a time. Not in format 1
    prevalence: float | None = None
    """The prevalence that the study stated, if it is a case-control sample."""
    estimand: str
    """A sentence that says what a risk means."""
    signal: bool
    """Whether the lower limit of the delivered model's AUC is above 0.5."""
    delivered: str
    """The key of the delivered model in `models`."""
    design: ValidationDesign
    """How the models were validated."""
    warnings: list[Sentence]
    """What a reader must know before trusting the figures."""
    notes: list[str]
    """How the table was read."""
    decisions: list[ListedDecision] = Field(default_factory=list)
    """What was decided from the table."""
    flow: list[FlowStep]
    """The rows that were left out at each step."""
    models: dict[str, Performance]
    """The validated figures of each model and each score to beat, by key."""
    existing: list[str]
    """The keys of `models` that are scores to beat."""
    reversals: dict[str, str] = Field(default_factory=dict)  # the line that turns a score round
    gain: Gain | None = None
    """What the card adds to the existing score that it starts from, if there is one."""
    totals: list[TotalBand]
    """The predicted and observed risk in each band of a card's totals."""
    targets: list[TargetFindings] = Field(default_factory=list)
    """The figures at each horizon or grade, in order. It is empty if there is only one."""
    overall: dict[str, Overall] = Field(default_factory=dict)
    """Each model's concordance over the whole follow-up, or over all the grades."""
    fading: Fading | None = None  # of a card with several targets
    columns: list[ColumnSummary]
    """What was done to each column."""
    provenance: Provenance
    """The data's checksum, the libraries' versions, and what the study laid down."""
    analyses: Annotated[dict[str, SerializeAsAny[Record]], BeforeValidator(_typed)]
    """The result of each analysis that ran, by its key in the study file."""
    skipped: dict[str, str]
    """The reason for each analysis that could not run."""
    external: ExternalFindings | None = None
    """What only `validate` finds. It is null in other runs."""
    editing: Editing | None = None
    """The edits and their cost. It is null unless the card was edited."""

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
    """Read the figures of a saved run, as `Results.findings` has them.

    Args:
        path: A run folder from `fit`, `edit` or `validate`, or its `results.json`.

    Returns:
        Every figure of the report, such as `findings.models["score"].auc.estimate`.
    """
    file = user_path(path)
    file = file / "results.json" if file.is_dir() else file
    content = read_json(file, "results file")
    if content.get("kind") == "simulation":
        cause = f"{file} is of a simulated waiting list, and not of a fitted score."
        raise InputError(cause, "Give a fit's folder, or use load_simulation in Python.", file=file)
    return Findings.checked(content, file.name)
