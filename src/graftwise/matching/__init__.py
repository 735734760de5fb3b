"""Who is offered an organ, and why.

`policies` decides the order, on arrays alone. `offer` feeds a policy from the two files that
`reading` has read, under the user's `settings`, and words its reasons. `evidence` is what a study
must show before its model may change the order.

For a simulation, `history` reads a registry's four tables, `benefit` fits its two survival models,
`preparation` makes each policy ready, and `replay` plays the history again under it.
"""

from graftwise.matching.policies.decisions import Margins
from graftwise.matching.policies.published_rule import choose

__all__ = ["Margins", "choose"]
