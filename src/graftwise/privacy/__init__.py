"""What may be shown of a study's patients outside `private/`.

A run folder can be sent on without `private/`, so no patient's value or outcome may be read from
it, or worked out by subtraction. Every count, quantile, range and plotted point is therefore
asked of a `Disclosure`, which knows each row's patient and outcome. What may not be shown comes
back as None, or pooled with something else. The rules are:

1. Totals are exact: the rows, patients and events of the whole study.
2. A group is named or counted only if it has `FEWEST` patients. Rows do not count, since one
   patient can have many. A study's `suppress_below` raises the limit.
3. A group is divided by outcome only if `FEWEST` of it had the event and `FEWEST` did not.
   "None of the 8" tells 8 outcomes, so 0 is too few.
4. A hidden cell is never hidden alone, or the total would give it back. Nor is anything shown
   from which it follows, such as a percentage, an odds ratio or a p-value.
5. A quantile needs `FEWEST` patients on each side. A range leaves out the most extreme patients,
   and is rounded outwards. A mean and SD are withheld if a few values dominate them.
6. Two tables that divide the patients by the same thing divide them at the same places, since
   their difference is a table too.

    disclosure = cohort.sample.disclosure
    disclosure.count(on_dialysis)  # the rows, or None
    disclosure.quantiles(troponin, [0.25, 0.5, 0.75])  # or None
    disclosure.bands(totals)  # a band for each row, each fit to be divided by outcome

`docs/methods/privacy.md` says what the rules cannot promise.
"""

from graftwise.privacy.disclosure import Disclosure, Shown
from graftwise.privacy.pooling import FEWEST, hide_small, pool_neighbours, round_outwards, spaced

__all__ = [
    "FEWEST",
    "Disclosure",
    "Shown",
    "hide_small",
    "pool_neighbours",
    "round_outwards",
    "spaced",
]
