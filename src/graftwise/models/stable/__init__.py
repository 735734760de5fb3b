"""Logistic regression on the variables that backward elimination keeps, split after split.

`selection` draws the splits and counts what they keep. `elimination` runs one split, through the
compiled `kernel`, and `estimator` fits the features that proved stable, and shrinks them.
"""

from graftwise.models.stable.estimator import StableLogistic

__all__ = ["StableLogistic"]
