"""The public `Study` and `Results`: run, save, display in a notebook."""

from graftwise.api.results import Results
from graftwise.api.study import Study

__all__ = ["Results", "Study"]
