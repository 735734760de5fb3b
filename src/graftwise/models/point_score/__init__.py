"""A bedside points score that holds up on a small cohort.

`fitting` runs the steps. The `teacher`, an `additive` model blended with a random forest, gives
each patient a smoothed risk. `candidates` lists the rules on offer, `search` finds the few that
best reproduce those risks (with `screen` and `patterns`), and `points` gives them whole points.
"""

from graftwise.models.point_score.estimator import PointScore

__all__ = ["PointScore"]
