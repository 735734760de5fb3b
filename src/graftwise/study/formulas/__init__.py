"""The formulas of a study file. They are parsed against a whitelist, and never run as code."""

from graftwise.study.formulas.evaluate import ends, evaluate, holds, numbers, with_span
from graftwise.study.formulas.parse import Formula, parse

__all__ = ["Formula", "ends", "evaluate", "holds", "numbers", "parse", "with_span"]
