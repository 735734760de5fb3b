"""A risk equation found by genetic programming.

`fitting` runs the steps. `tuning` picks the mutation rates, `evolution` breeds sums of rules for
their `fitness`, `reduction` shortens the winner, and it is shrunk and written out as an `equation`.
"""

from graftwise.models.symbolic.estimator import SymbolicScore

__all__ = ["SymbolicScore"]
