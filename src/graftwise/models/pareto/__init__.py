"""Networks evolved for two objectives at once."""

from graftwise.models.pareto.estimator import ParetoNetwork

__all__ = ["ParetoNetwork"]
