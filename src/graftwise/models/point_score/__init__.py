"""A bedside points score that holds up on a small cohort."""

from graftwise.models.point_score.estimator import PointScore

__all__ = ["PointScore"]
