"""A model's validated performance, as it is stored. Nothing here belongs to one patient."""

from typing import Any, Self

from pydantic import model_validator

from graftwise._records import Record
from graftwise._rounding import finite
from graftwise.stats import Estimate


class StoredEstimate(Record):
    """An `Estimate` as results hold it: JSON has no NaN or infinity, so these become None.

    A record's field of this type can be given the `Estimate` itself.
    """

    estimate: float | None
    low: float | None
    high: float | None

    @model_validator(mode="before")
    @classmethod
    def _from_estimate(cls, value: Any) -> Any:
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

    threshold: float | None  # None for a published model that has none
    qualified: float  # the share of resamples with a threshold that met the policy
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
    """The rows that lack a value, and so get a range. A count is None where it is hidden."""

    rows: int | None
    most: bool  # whether they are the greater part
    straddling: int | None  # those whose range lies on both sides of the threshold
    complete: Complete | None  # None if there are too few rows of either kind


class Performance(Record):
    """A blank counts as typical in these figures. `blanks` is None if no row has one."""

    label: str
    rows: int | None  # those it could score; None if that is all but a few patients'
    auc: StoredEstimate
    brier: StoredEstimate
    brier_skill: StoredEstimate = NOTHING  # format 1 did not store it
    log_loss: StoredEstimate  # risks are clipped at stats.CLIP
    in_the_large: StoredEstimate  # the calibration intercept, with the slope fixed at 1
    slope: StoredEstimate
    ici: StoredEstimate
    observed_expected: StoredEstimate | None = None  # in an external validation
    at_threshold: AtThreshold
    difference: Difference | None  # None for the delivered model
    roc: Roc
    calibration: CalibrationCurve
    decision: DecisionCurve
    risk_by_outcome: RiskByOutcome
    blanks: Blanks | None = None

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
