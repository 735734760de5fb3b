"""A bedside points score that holds up on a small cohort.

`fitting` runs the steps. The `teacher`, an `additive` model blended with a random forest, gives
each patient a smoothed risk; where a few `exact` rules explain the outcomes, it sees only those.
`trends` settles which way each variable may score, `selection` chooses the variables, `rules` cuts
them into bands, and `points` makes the points whole. Both choices are made by `subsets`.

`joint` gives one card a risk for every time or grade. It puts such an outcome on a `ladder`, which
`models.follow_up` builds from censored times.

A card that starts from an `existing_score` takes its `added_rules` from the outcomes, unsmoothed.
"""

from graftwise.models.point_score.estimator import PointScore
from graftwise.models.point_score.joint import OrdinalScore, SurvivalScore

__all__ = ["OrdinalScore", "PointScore", "SurvivalScore"]
