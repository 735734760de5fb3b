"""How a resample chooses the risk at which a patient is called positive."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from graftwise import stats
from graftwise._records import Record
from graftwise._types import Floats
from graftwise.errors import FileWords

FLOOR = 0.6  # the candidaemia paper's least specificity


class ThresholdPolicy(Record):
    """How the risk that counts as a positive result is chosen.

    A model has one threshold. If none meets the policy, Youden's is used, and the report says so.
    """

    policy: Literal["youden", "true-skill", "sensitivity", "fixed"] = "youden"
    """`"youden"` makes the sum of sensitivity and specificity greatest. `"sensitivity"` takes the
    highest threshold whose sensitivity is at least `at`. `"true-skill"` makes the same sum greatest
    among thresholds with sensitivity ≥ specificity ≥ `at`. `"fixed"` takes the risk `at` itself.
    """
    at: float | None = Field(None, gt=0, le=1)
    """The share that the policy needs, such as `0.9` for 90%. For `"true-skill"` it is 0.6 unless
    set, and `"youden"` takes none.
    """

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.at is None and self.policy in ("sensitivity", "fixed"):
            raise ValueError(
                FileWords(
                    f'the policy "{self.policy}" needs a share, such as at = 0.2.',
                    "that way of choosing it needs a share.",
                )
            )
        if self.at is not None and self.policy == "youden":
            raise ValueError(
                FileWords(
                    'at = ... needs policy = "fixed", "sensitivity" or "true-skill".',
                    "Youden's threshold takes no share.",
                )
            )
        return self

    def choose(self, y: Floats, risk: Floats, weight: Floats) -> tuple[float, bool]:
        """The threshold, and whether it meets the policy. If none does, Youden's stands in."""
        if self.policy == "fixed" and self.at:
            return self.at, True
        chosen = None
        if self.policy == "sensitivity":
            chosen = stats.sensitivity_threshold(y, risk, self.at or 1.0, weight)
        elif self.policy == "true-skill":
            chosen = stats.skill_threshold(y, risk, weight, floor=self.at or FLOOR)
        met = chosen is not None or self.policy == "youden"
        least = stats.youden_threshold(y, risk, weight).threshold if chosen is None else chosen
        # Halfway down to the next risk: a card's total must not sit on the threshold itself.
        below = risk[risk < least].max(initial=0.0)
        return max(float(least + below) / 2, math.nextafter(below, 1)), met

    def picks_best(self, qualified: bool) -> bool:
        """Whether its threshold is the one that did best, as Youden's is when it stands in."""
        return self.policy in ("youden", "true-skill") or not qualified

    def __str__(self) -> str:
        at = f"{100 * (self.at or FLOOR):g}%"
        return {
            "youden": "the greatest Youden index",
            "true-skill": f"the best true skill with sensitivity ≥ specificity ≥ {at}",
            "sensitivity": f"the highest threshold with a sensitivity of at least {at}",
            "fixed": f"a fixed risk of {at}",
        }[self.policy]


YOUDEN = ThresholdPolicy()
