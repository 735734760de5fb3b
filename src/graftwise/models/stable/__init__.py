"""Logistic regression on the variables that backward elimination keeps, split after split."""

from graftwise.models.stable.estimator import StableLogistic

__all__ = ["StableLogistic"]
