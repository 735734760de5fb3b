"""Measures of a risk score's performance, as pure functions of arrays.

>>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).estimate
0.75
"""

from graftwise.stats import influence
from graftwise.stats._logistic import CLIP
from graftwise.stats.calibration import Calibration, calibration, calibration_curve
from graftwise.stats.decision import NetBenefit, net_benefit
from graftwise.stats.discrimination import (
    Auc,
    DelongTest,
    RocCurve,
    auc,
    delong_test,
    delong_test_unpaired,
    roc_curve,
)
from graftwise.stats.intervals import Estimate, clopper_pearson, wilson
from graftwise.stats.losses import brier, log_loss
from graftwise.stats.resampling import bootstrap, bootstrap_auc
from graftwise.stats.survival import (
    Curve,
    CurvePoints,
    KaplanMeier,
    censoring_weights,
    cumulative_incidence,
    kaplan_meier,
    net_benefit_at_horizon,
    observed_expected_at_horizon,
)
from graftwise.stats.thresholds import Classification, Youden, at_threshold, youden_threshold

__all__ = [
    "CLIP",
    "Auc",
    "Calibration",
    "Classification",
    "Curve",
    "CurvePoints",
    "DelongTest",
    "Estimate",
    "KaplanMeier",
    "NetBenefit",
    "RocCurve",
    "Youden",
    "at_threshold",
    "auc",
    "bootstrap",
    "bootstrap_auc",
    "brier",
    "calibration",
    "calibration_curve",
    "censoring_weights",
    "clopper_pearson",
    "cumulative_incidence",
    "delong_test",
    "delong_test_unpaired",
    "influence",
    "kaplan_meier",
    "log_loss",
    "net_benefit",
    "net_benefit_at_horizon",
    "observed_expected_at_horizon",
    "roc_curve",
    "wilson",
    "youden_threshold",
]
