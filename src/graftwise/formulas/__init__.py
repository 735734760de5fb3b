"""The formulas of a study file, such as ``ebl / weight >= 80``. They are never run as code.

`parse` turns the text into a tree of whitelisted parts. `evaluate` works that out for all of a
table's rows at once, on `values` that know their kind, with the `functions` that act on them.
Where a cell is a bound, such as <20, `spans` gives the least and the most that the result could be.
`writing` makes a formula from its parts, and reads a simple one back.
"""

from graftwise.formulas.evaluate import ends, holds, numbers, with_span
from graftwise.formulas.parse import Formula, parse

__all__ = ["Formula", "ends", "holds", "numbers", "parse", "with_span"]
