"""Clinical knowledge, kept in data files: analytes with their names, units and ranges."""

from graftwise.clinical.catalogue import analyte, analytes
from graftwise.clinical.measurement import Analyte
from graftwise.clinical.names import match_analyte, unit_in_name
from graftwise.clinical.units import same_unit

__all__ = ["Analyte", "analyte", "analytes", "match_analyte", "same_unit", "unit_in_name"]
