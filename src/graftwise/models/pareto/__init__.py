"""Networks evolved for two objectives at once.

`regularisation` chooses a weight decay. `evolution` then alternates `mutation` and selection,
scored by the compiled `kernel`, and `estimator` keeps the `network` at each end of the front.
"""

from graftwise.models.pareto.estimator import LossNetwork, ParetoNetwork

__all__ = ["LossNetwork", "ParetoNetwork"]
