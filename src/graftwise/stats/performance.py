"""A model's validated performance, as it is stored. Nothing here belongs to one patient."""

from typing import Any, Self

from pydantic import model_validator

from graftwise._records import Record
from graftwise._rounding import finite
from graftwise.stats import Estimate


class StoredEstimate(Record):
    """A figure with its 95% interval. JSON has no NaN or infinity, so these are stored as null."""

    estimate: float | None
    low: float | None
    high: float | None

    @model_validator(mode="before")
    @classmethod
    def _from_estimate(cls, value: Any) -> Any:
        """A field of this type can be given the `Estimate` itself."""
        if not isinstance(value, Estimate):
            return value
        return {name: finite(getattr(value, name)) for name in cls.model_fields}

    @classmethod
    def of(cls, value: Estimate) -> Self:
        return cls.model_validate(value)

    def rounded(self) -> "StoredEstimate":
        """In full, an AUC is a fraction whose denominator is the events times the others."""
        return StoredEstimate(**{name: number and round(number, 2) for name, number in self})


NOTHING = StoredEstimate(estimate=None, low=None, high=None)


class Roc(Record):
    """The folds' ROC curves, averaged at fixed false-positive rates."""

    false_positive_rate: list[float]
    true_positive_rate: list[float]


class Group(Record):
    """Patients of like predicted risk."""

    rows: int
    predicted: float
    observed: StoredEstimate


class CalibrationCurve(Record):
    """Observed against predicted risk: smoothed by lowess, with a band, and in groups."""

    risk: list[float]
    observed: list[float]
    low: list[float]
    high: list[float]
    groups: list[Group]


class DecisionCurve(Record):
    """Net benefit at each threshold. Treating nobody has none."""

    thresholds: list[float]
    net_benefit: list[float]
    low: list[float]
    high: list[float]
    treat_all: list[float]


class RiskByOutcome(Record):
    """The share of each outcome's patients between successive edges of predicted risk."""

    edges: list[float]
    events: list[float]
    non_events: list[float]


class AtThreshold(Record):
    """What the model does in new patients when it calls a risk of `threshold` or more positive."""

    threshold: float | None
    """The lowest risk that is positive. It is null for a published model that has none."""
    qualified: float
    """The share of resamples in which some threshold met the study's policy."""
    sensitivity: StoredEstimate
    specificity: StoredEstimate
    ppv: StoredEstimate
    npv: StoredEstimate
    lr_positive: StoredEstimate
    lr_negative: StoredEstimate
    accuracy: StoredEstimate
    f1: StoredEstimate


class Difference(Record):
    """The delivered model minus this one, on the same patients and splits."""

    auc: StoredEstimate
    brier: StoredEstimate
    log_loss: StoredEstimate


class Complete(Record):
    """The figures among patients who have every value that the model needs."""

    auc: StoredEstimate
    slope: StoredEstimate
    sensitivity: StoredEstimate
    specificity: StoredEstimate


class Blanks(Record):
    """The rows that lack a value, and so get a range of risks. A hidden count is null."""

    rows: int | None
    """The number of such rows."""
    most: bool
    """Whether they are the majority."""
    straddling: int | None
    """The number whose range lies on both sides of the threshold."""
    complete: Complete | None
    """The figures for the other rows. It is null if there are too few rows of either kind."""


class Performance(Record):
    """A model's figures in patients that it had not seen.

    Each measure has an `estimate`, and the 95% limits `low` and `high`. Any of them is null where
    it is undefined, or is hidden for privacy. A blank counts as a typical value in these figures.
    """

    label: str
    """The model's name in the report."""
    rows: int | None
    """The number of rows that it could score. It is null if that is all but a few patients'."""
    auc: StoredEstimate
    """The area under the ROC curve. Under cross-validation it is the mean of the folds' AUCs."""
    brier: StoredEstimate
    """The Brier score, which is the mean squared error of the risks."""
    brier_skill: StoredEstimate = NOTHING
    """The share of the Brier score that the model takes away, against giving everyone the event
    rate. It is also called the index of prediction accuracy. Format 1 did not store it.
    """
    log_loss: StoredEstimate
    """The mean negative log-likelihood, with risks held 1e-8 away from 0 and 1."""
    in_the_large: StoredEstimate
    """The calibration intercept with the slope fixed at 1. It is positive if risks are too low."""
    slope: StoredEstimate
    """The calibration slope. It is below 1 if risks are too extreme."""
    ici: StoredEstimate
    """The mean distance from a risk to the smoothed calibration curve."""
    observed_expected: StoredEstimate | None = None
    """The observed over the expected events. Only an external validation has it."""
    at_threshold: AtThreshold
    """Sensitivity, specificity and the like, at the model's threshold."""
    difference: Difference | None
    """The delivered model's figures minus this one's. It is null for the delivered model."""
    roc: Roc
    """The ROC curve."""
    calibration: CalibrationCurve
    """The calibration curve."""
    decision: DecisionCurve
    """The decision curve."""
    risk_by_outcome: RiskByOutcome
    """How the risks are spread among those with and without the event."""
    blanks: Blanks | None = None
    """How many rows lack a value, and the figures for the rest. It is null if none does."""

    @property
    def signal(self) -> bool:
        """Whether the AUC's lower limit is above chance."""
        return (self.auc.low or 0.0) > 0.5

    def emptied(self, *names: str) -> Self:
        """With nothing in these figures and curves."""

        def empty(own: Any) -> Record:
            if own is None or isinstance(own, StoredEstimate):
                return NOTHING
            return type(own)(**{field: [] for field, _ in own})

        return self.model_copy(update={name: empty(getattr(self, name)) for name in names})

    def without_threshold(self) -> Self:
        unknown = dict.fromkeys(AtThreshold.model_fields, NOTHING)
        none = AtThreshold(**unknown | {"threshold": None, "qualified": 0})
        return self.model_copy(update={"at_threshold": none})

    def without_outcomes(self) -> Self:
        """With no figure from which the number of events would follow."""
        kept: dict[str, Any] = {
            n: getattr(self, n).rounded() for n in ("auc", "slope", "brier_skill")
        }
        if gap := self.difference:
            kept["difference"] = Difference(auc=gap.auc.rounded(), brier=NOTHING, log_loss=NOTHING)
        hidden = ("brier", "log_loss", "in_the_large", "ici", "observed_expected")
        curves = ("roc", "calibration", "decision", "risk_by_outcome")
        return self.without_threshold().emptied(*hidden, *curves).model_copy(update=kept)
