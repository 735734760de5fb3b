"""How a study asks for its predictors to be screened and filled."""

from typing import Literal, Self

from pydantic import Field, model_validator

from graftwise._records import Record


class Preparation(Record):
    """The `[prepare]` table. But for `max_row_missing`, all is learned from each training set."""

    max_row_missing: float | None = Field(None, ge=0, lt=1)  # share of a row's predictors
    max_missing: float | None = Field(None, ge=0, lt=1)  # share of a column's rows
    min_prevalence: float | None = Field(None, gt=0, lt=0.5)  # share off the commonest value
    impute: Literal["median", "shapiro", "chained", "neighbours"] = "median"
    imputations: int = Field(1, ge=1, le=50)
    stable: tuple[str, ...] = ()  # "shapiro" fills them with the mean, as height and weight
    scored_blanks: bool | tuple[str, ...] = False  # columns whose being blank may be learned from

    @property
    def named_blanks(self) -> tuple[str, ...]:
        """The columns that `scored_blanks` lists by name."""
        return () if isinstance(self.scored_blanks, bool) else self.scored_blanks

    def scores_blank(self, name: str) -> bool:
        return self.scored_blanks is True or name in self.named_blanks

    @model_validator(mode="after")
    def _draws_differ(self) -> Self:
        if self.imputations > 1 and self.impute not in ("chained", "neighbours"):
            raise ValueError('several imputations need impute = "chained" or "neighbours".')
        return self
