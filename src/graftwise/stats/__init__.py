"""Measures of performance, tests and regressions, as pure functions of arrays.

Each function checks what it is given (`_checks`), computes on plain arrays, and returns a frozen
record, most often an `Estimate`. `influence` is the unchecked layer that resampling uses, `newton`
fits every likelihood, and `performance` and `claims` hold the figures as they are stored.

>>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).estimate
0.75
"""

from graftwise.stats import influence
from graftwise.stats.calibration import Calibration, brier, calibration, calibration_curve, log_loss
from graftwise.stats.competing_risks import cause_specific_risk, gray_test
from graftwise.stats.counts import (
    chi_square,
    compare_counts,
    fisher,
    standardised_difference_of_counts,
)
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
from graftwise.stats.hazards import Cox, LogRank, cox, fine_gray, log_rank
from graftwise.stats.intervals import Estimate, clopper_pearson, wilson
from graftwise.stats.measurements import (
    kruskal_wallis,
    mann_whitney,
    shapiro_wilk,
    spearman,
    standardised_difference,
    welch,
    welch_from_summary,
)
from graftwise.stats.odds import CLIP
from graftwise.stats.paired import Nemenyi, corrected_t_test, friedman, nemenyi, wilcoxon
from graftwise.stats.planning import SampleSize, sample_size
from graftwise.stats.pooling import RandomEffects, random_effects
from graftwise.stats.regression import Logistic, logistic
from graftwise.stats.regression_terms import Term
from graftwise.stats.resampling import bootstrap, bootstrap_auc
from graftwise.stats.rubins_rules import rubin
from graftwise.stats.significance import Significance, bonferroni
from graftwise.stats.survival import (
    Curve,
    CurvePoints,
    KaplanMeier,
    censoring_weights,
    cumulative_incidence,
    kaplan_meier,
    net_benefit_at_horizon,
    observed_expected_at_horizon,
    restricted_mean,
    reverse_kaplan_meier,
)
from graftwise.stats.thresholds import (
    Classification,
    Skill,
    Youden,
    at_threshold,
    post_test_probability,
    sensitivity_threshold,
    skill,
    skill_threshold,
    threshold_table,
    true_skill,
    youden_threshold,
)

__all__ = [
    "CLIP",
    "Auc",
    "Calibration",
    "Classification",
    "Cox",
    "Curve",
    "CurvePoints",
    "DelongTest",
    "Estimate",
    "KaplanMeier",
    "LogRank",
    "Logistic",
    "Nemenyi",
    "NetBenefit",
    "RandomEffects",
    "RocCurve",
    "SampleSize",
    "Significance",
    "Skill",
    "Term",
    "Youden",
    "at_threshold",
    "auc",
    "bonferroni",
    "bootstrap",
    "bootstrap_auc",
    "brier",
    "calibration",
    "calibration_curve",
    "cause_specific_risk",
    "censoring_weights",
    "chi_square",
    "clopper_pearson",
    "compare_counts",
    "corrected_t_test",
    "cox",
    "cumulative_incidence",
    "delong_test",
    "delong_test_unpaired",
    "fine_gray",
    "fisher",
    "friedman",
    "gray_test",
    "influence",
    "kaplan_meier",
    "kruskal_wallis",
    "log_loss",
    "log_rank",
    "logistic",
    "mann_whitney",
    "nemenyi",
    "net_benefit",
    "net_benefit_at_horizon",
    "observed_expected_at_horizon",
    "post_test_probability",
    "random_effects",
    "restricted_mean",
    "reverse_kaplan_meier",
    "roc_curve",
    "rubin",
    "sample_size",
    "sensitivity_threshold",
    "shapiro_wilk",
    "skill",
    "skill_threshold",
    "spearman",
    "standardised_difference",
    "standardised_difference_of_counts",
    "threshold_table",
    "true_skill",
    "welch",
    "welch_from_summary",
    "wilcoxon",
    "wilson",
    "youden_threshold",
]
