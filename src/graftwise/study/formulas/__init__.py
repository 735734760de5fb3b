"""The formulas of a study file. They are parsed against a whitelist, and never run as code."""

from graftwise.study.formulas.evaluate import evaluate, holds, numbers
from graftwise.study.formulas.parse import Formula, parse

__all__ = ["Formula", "evaluate", "holds", "numbers", "parse"]
