"""What the results mean, in sentences for a surgeon.

`stats.claims` decides what the figures allow one to say, and these modules word it. The report and
the terminal show the same `Verdict`, for a model that was built here or one that was given.
"""

from graftwise.report.verdict.claim import Claim, Verdict
from graftwise.report.verdict.counts import cohort_size
from graftwise.report.verdict.overall import judge

__all__ = ["Claim", "Verdict", "cohort_size", "judge"]
