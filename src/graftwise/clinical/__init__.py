"""Clinical knowledge, kept in data files.

`catalogue` makes each entry of analytes.toml an `Analyte`, which knows its units and ranges.
`names` finds the analyte that a column's name stands for, and `scales` the score or vital sign.
`units` reads a unit however it is spelt, and `organisms` a culture's result.
"""

from graftwise.clinical.catalogue import Analyte, analyte, analytes
from graftwise.clinical.names import match_analyte, unit_in_name
from graftwise.clinical.units import same_unit

__all__ = ["Analyte", "analyte", "analytes", "match_analyte", "same_unit", "unit_in_name"]
