"""A risk equation found by genetic programming.

`fitting` runs the steps. `tuning` picks the mutation rates, `evolution` breeds `trees` of rules for
their `fitness`, `reduction` shortens the winner, and `shrinkage` scales it into an `equation`.
"""

from graftwise.models.symbolic.estimator import SymbolicScore

__all__ = ["SymbolicScore"]
