"""`benefit.json`: both survival models and their refits. Opening it loads no compiled code."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from graftwise._records import FORMAT, Format, Record
from graftwise._stored import read_json
from graftwise.errors import InputError
from graftwise.matching.benefit.curves import Fit, Form
from graftwise.matching.benefit.support import Support
from graftwise.stats.performance import StoredEstimate

FILE = "benefit.json"


class BenefitFit(Record):
    waiting: Fit  # survival with no transplant, ever
    graft: Fit  # survival with this graft, which its loss ends too


class ModelCheck(Record):
    """One of the two models, on patients that it was not fitted to, for death within `days`."""

    model: Literal["waiting", "graft"]
    days: float
    auc: StoredEstimate
    slope: StoredEstimate  # of calibration
    observed_to_expected: StoredEstimate
    # The share of the "observed" deaths that are only expected ones, of recipients whose like
    # were never left waiting. So far, the check is of one model against another.
    inferred: float = 0.0


class BenefitModel(Record):
    """The two survival models behind transplant benefit. Its levels, round times and ranges each
    rest on at least `suppress_below` patients.
    """

    format: Format = FORMAT
    kind: Literal["benefit"] = "benefit"
    simulated: bool = False
    """Whether it was fitted to an invented history."""
    horizons: tuple[Annotated[float, Field(gt=0)], ...] = Field(min_length=1)
    """The years over which life is counted. The first is the main one."""
    waiting: Form
    """The terms and periods of survival without a transplant."""
    graft: Form
    """The terms and periods of survival with a graft."""
    fit: BenefitFit
    """The coefficients of both models."""
    refits: tuple[BenefitFit, ...] = Field(min_length=2)
    """The same, for each resample of the patients."""
    support: Support
    """The kinds of candidate and donor that the history held."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for fit in (self.fit, *self.refits):
            if not (self.waiting.suits(fit.waiting) and self.graft.suits(fit.graft)):
                raise ValueError("the coefficients do not suit the terms.")
        return self

    @property
    def followed(self) -> float:
        """The years that both models saw. A longer horizon rests on an assumption."""
        return min(self.waiting.followed, self.graft.followed)

    @property
    def candidate_columns(self) -> list[str]:
        """Some of meld (or meld_na or meld_3), urgent, sodium, albumin, age, female, cancer and
        retransplant, in the units of a `History`, and then any further columns."""
        terms = (*self.waiting.terms, *self.graft.terms)
        return list(dict.fromkeys(term.column for term in terms if not term.donor))

    @property
    def donor_columns(self) -> list[str]:
        """Some of age and dcd, and then any further columns."""
        return list(dict.fromkeys(term.column for term in self.graft.terms if term.donor))

    @property
    def text_columns(self) -> set[str]:
        """The further columns that hold levels. All the others hold numbers, with 1 for yes."""
        terms = (*self.waiting.terms, *self.graft.terms)
        return {term.column for term in terms if term.level is not None}

    def to_json(self) -> str:
        """The text of `FILE`."""
        return self.model_dump_json() + "\n"


def load_benefit(run: Path) -> BenefitModel:
    """Open a stored model of benefit.

    Args:
        run: A simulation's folder, or its `benefit.json`.
    """
    file = run / FILE if run.is_dir() else run
    if run.is_dir() and not file.is_file():
        cause = f"{run} has no model of transplant benefit, which would be in {FILE}."
        mend = "Give the folder of a simulation whose history had enough deaths to fit one."
        raise InputError(cause, mend, file=run)
    content = read_json(file, "model of transplant benefit")
    if content.get("kind") != "benefit":
        cause = f"{file} is not a model of transplant benefit."
        raise InputError(cause, f"Give a simulation's folder, or its {FILE}.", file=file)
    try:
        return BenefitModel.checked(content, file.name)
    except InputError as error:
        mend = "Get a fresh copy from the simulation that made it."
        raise InputError(f"{error}\nThe file is damaged.", mend, file=file) from None
