"""The setting that puts a column of two units into one."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise._words import plain


class MixedUnits(Record):
    """Which of a known test's values are in a second unit, and the unit to convert them to.

    The check offers this setting where the values show it. Give either `above` or `below`.

    ```toml
    [columns.creatinine]
    mixed_units = { above = 15, unit = "µmol/L", to = "mg/dL" }
    ```
    """

    above: float | None = Field(None, gt=0)
    """The values above this one, as they are written, are converted."""
    below: float | None = Field(None, gt=0)
    """The positive values below this one, as they are written, are converted."""
    unit: str
    """The unit that those values are in."""
    to: str
    """The unit of the other values, and so of the whole column once it is converted."""

    @model_validator(mode="after")
    def _one_side(self) -> Self:
        if (self.above is None) == (self.below is None):
            raise ValueError("give either above or below, to say which values are converted.")
        return self

    @property
    def side(self) -> str:
        """Such as "above 15"."""
        return f"above {plain(self.above)}" if self.above else f"below {plain(self.below or 0)}"

    def covers(self, values: Floats) -> Bools:
        return (values > (self.above or 0)) & (values < (self.below or np.inf))
