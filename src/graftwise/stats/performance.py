"""A model's validated performance, as it is stored. Nothing here belongs to one patient."""

import math
from typing import Self

from graftwise._records import Record
from graftwise.stats import Estimate


class Interval(Record):
    """An estimate with 95% limits. Whatever is undefined, such as 0/0, is None."""

    estimate: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, value: Estimate) -> Self:
        numbers = (value.estimate, value.low, value.high)
        estimate, low, high = (float(n) if math.isfinite(n) else None for n in numbers)
        return cls(estimate=estimate, low=low, high=high)


NOTHING = Interval(estimate=None, low=None, high=None)


class Roc(Record):
    """The folds' ROC curves, averaged at fixed false-positive rates."""

    false_positive_rate: list[float]
    true_positive_rate: list[float]


class Group(Record):
    """Patients of like predicted risk."""

    rows: int
    predicted: float
    observed: Interval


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
    sensitivity: Interval
    specificity: Interval
    ppv: Interval
    npv: Interval
    lr_positive: Interval
    lr_negative: Interval
    accuracy: Interval
    f1: Interval


class Difference(Record):
    """The delivered model minus this one, on the same patients and splits."""

    auc: Interval
    brier: Interval
    log_loss: Interval


class Complete(Record):
    """The figures among patients who have every value that the model needs."""

    auc: Interval
    slope: Interval
    sensitivity: Interval
    specificity: Interval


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
    auc: Interval
    brier: Interval
    log_loss: Interval  # risks are clipped at stats.CLIP
    in_the_large: Interval  # the calibration intercept, with the slope fixed at 1
    slope: Interval
    ici: Interval
    observed_expected: Interval | None = None  # in an external validation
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
