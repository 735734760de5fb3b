"""A risk equation found by genetic programming."""

from graftwise.models.symbolic.estimator import SymbolicScore

__all__ = ["SymbolicScore"]
