"""Networks evolved for two objectives at once."""

from graftwise.models.pareto.estimator import LossNetwork, ParetoNetwork

__all__ = ["LossNetwork", "ParetoNetwork"]
