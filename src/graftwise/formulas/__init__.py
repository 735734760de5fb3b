"""The formulas of a study file. They are parsed against a whitelist, and never run as code."""

from graftwise.formulas.evaluate import ends, evaluate, holds, numbers, with_span
from graftwise.formulas.parse import Formula, parse

__all__ = ["Formula", "ends", "evaluate", "holds", "numbers", "parse", "with_span"]
