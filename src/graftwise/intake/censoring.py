"""What a study's censoring was found to depend on, and how large that made the weights."""

import math

import numpy as np

from graftwise._records import Record
from graftwise.errors import listing
from graftwise.intake.cohort import Cohort
from graftwise.stats.censoring import Method


class CensoringWeights(Record):
    """The weights that were learned on everyone. Each training set learned its own."""

    method: Method
    depends_on: list[str]  # labels, in the order found; none if the weights are Kaplan-Meier's
    # These two are at the main horizon. A patient who stands in for nobody has a weight of 1.
    heaviest: int | None  # rounded up, and without the few greatest, which are single patients'
    effective_rows: int  # so many rows of equal weight would give as precise a mean (Kish)

    @classmethod
    def of(cls, cohort: Cohort) -> "CensoringWeights | None":
        sample, columns = cohort.sample, cohort.table.records
        if not sample.follow_up:
            return None
        censoring = sample.target.censoring()
        weight = censoring.weights(sample.follow_up.horizon)
        ends = sample.disclosure.ends(np.where(weight > 0, weight, np.nan))
        labels = (cohort.label(name) if name in columns else name for name in censoring.depends_on)
        return cls(
            method=cohort.rows.settings.validation.censoring,
            depends_on=list(dict.fromkeys(labels)),
            heaviest=math.ceil(round(ends[1], 9)) if ends else None,
            effective_rows=round(weight.sum() ** 2 / (weight @ weight)),
        )

    def explained(self) -> str:
        """What the weights allow for, and what they still assume."""
        if self.method == "kaplan-meier":
            return "As was asked, this assumes that being lost to follow-up is unrelated to risk."
        unseen = "If patients left for a reason that the predictors miss, risks can be biased."
        if not self.depends_on:
            return f"No predictor clearly told who was censored, so none alters a weight. {unseen}"
        most = f"all but a few weights are {self.heaviest:,} or less, and " if self.heaviest else ""
        return (
            f"Who was censored depended on {listing(self.depends_on)}, so patients like them take "
            f"more of the weight: {most}together they count as {self.effective_rows:,} rows of "
            f"equal weight. {unseen}"
        )
