"""The two compiled functions through which the replay consults a `Rule`.

A plain Python loop may call them too. `match` never imports this module.
"""

from graftwise._kernels import kernel
from graftwise._types import Bools, Floats, Ints
from graftwise.matching.policies.rule import Rule


@kernel
def score(
    rule: Rule, donor: int, candidates: Ints, rows: Ints, waited: Floats, out: Floats
) -> None:
    """Write each candidate's score, never NaN, to `out`. Higher goes first.

    `rows` are their latest updates, and `waited` their days since listing. Call it once an offer.
    """
    for k in range(len(candidates)):
        out[k] = rule.tables[rows[k]]


@kernel
def reorder(
    rule: Rule, donor: int, candidates: Ints, rows: Ints, waited: Floats, urgent: Bools, out: Ints
) -> None:
    """Write to `out` the positions of a shortlist, given in the usual order, as it is offered."""
    for k in range(len(candidates)):
        out[k] = k
