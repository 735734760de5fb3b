"""Measures of performance, tests and regressions, as functions of arrays.

The measures score predictions that are already made, and their intervals treat those as fixed. So
give them patients who played no part in fitting the model or in choosing its threshold.

>>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).estimate
0.75

Every function keeps to these conventions:

- Intervals are 95%, tests are two-sided, and a difference is the first minus the second.
- Columns are matched by position, never by a pandas index. A missing value raises `InputError`, and
  so does a `y` that has only one class. A result that the data cannot give is NaN.
- A value at or above a threshold is positive.
- `sample_weight` is for sampling or censoring weights, and not for counts of rows. Its scale does
  not matter, and a weight of 0 removes the row.
- With `sample_weight` or `groups`, variances are sandwich estimates, which are cluster-robust given
  groups. They treat the weights as known, and run small with only a few dozen patients.
- Times are 0 or more. An event comes before a censoring at the same time, and an event on the day
  of a horizon counts. A horizon is refused if it lies beyond all follow-up and the last patient was
  censored.
- Times that differ only by rounding error are ties, as in R's `survival`. The tolerance is 1.5 ×
  10⁻⁸ of the mean time, or 1.5 × 10⁻⁸ itself if that is more.
"""

from graftwise.stats import influence
from graftwise.stats.at_horizon import (
    censoring_weights,
    net_benefit_at_horizon,
    observed_expected_at_horizon,
)
from graftwise.stats.calibration import Calibration, brier, calibration, calibration_curve, log_loss
from graftwise.stats.comparing_curves import LogRank, gray_test, log_rank
from graftwise.stats.competing_risks import cause_specific_risk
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
from graftwise.stats.hazards import Cox, cox, fine_gray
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
    cumulative_incidence,
    kaplan_meier,
    restricted_mean,
    reverse_kaplan_meier,
)
from graftwise.stats.thresholds import (
    Youden,
    sensitivity_threshold,
    skill_threshold,
    threshold_table,
    youden_threshold,
)
from graftwise.stats.two_by_two import (
    Classification,
    Skill,
    at_threshold,
    post_test_probability,
    skill,
    true_skill,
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
