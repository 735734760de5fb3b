"""`allocation.json`: whether a run's model may pass over a sicker patient, and its refits."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from graftwise._records import FORMAT, Format, Record
from graftwise._stored import read_json
from graftwise.errors import InputError
from graftwise.matching.evidence.donor_or_recipient import ColumnSides
from graftwise.matching.evidence.usual_livers import LIVERS
from graftwise.modelfile.columns import Column, require
from graftwise.modelfile.loading import load_model
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.modelfile.parameters.features import FeatureParameters

FILE = "allocation.json"
MOST_TRUST = 3.0  # validation may scale a timid model's interactions up by this much
ADDITIVE = (
    "The model is additive: it adds the donor's risk to the recipient's, so an organ suits every "
    "candidate alike. It can show who is fitter, but not who is the better match."
)
TYPED_IN = "The model was typed in, so no validation has shown that donor and recipient interact."
UNTESTED = (
    "The model was not tested for interaction between donor and recipient. To test it, set "
    "allocation = true under [analyses], and run the study again."
)
OUTDATED = (
    "The evidence for allocation is from an earlier release, which did not test whether donor and "
    "recipient interact, so it earns nothing. To test that, run the study again."
)


class StoredFit(Record):
    """A fitted model's parameters, and the columns that they read."""

    columns: tuple[int, ...]  # places in `Evidence.columns`
    parameters: Parameters = Field(discriminator="kind")


class StoredRefit(Record):
    """One bootstrap refit: its model of risk, and its loss network if it has one."""

    risk: StoredFit
    loss: StoredFit | None  # the network that gives a Pareto fit's loss index


class Trust(Record):
    """The factor on each output's interactions that validation bore out; 0 if it showed none."""

    survival: float = Field(0.0, ge=0, le=MOST_TRUST)
    loss: float = Field(0.0, ge=0, le=MOST_TRUST)


class Evidence(Record):
    """Whether a run's model may pass over a sicker patient, and the refits for an offer."""

    format: Format = FORMAT
    model: str
    """A hash of the parameters of the model that it speaks for."""
    earned: bool
    """Whether the model passed the test. A file of format 1 earns nothing until its study is run
    again.
    """
    why: str
    """The reason, in words."""
    shown: Trust = Trust()
    """How far validation bore out the model's interactions."""
    usual: dict[str, tuple[float, ...] | tuple[str, ...]] = Field(default_factory=dict)
    """For each of the donor's columns, rounded quantiles or common levels, from which the usual
    livers are made up.
    """
    sides: ColumnSides = ColumnSides()
    columns: list[Column] = Field(default_factory=list)
    loss: StoredFit | None = None
    """The network that gives the loss index, for a Pareto fit."""
    refits: list[StoredRefit] = Field(default_factory=list)
    """The model fitted again to bootstrap samples. Refits of forests and boosted trees keep their
    first trees, up to 200,000 nodes in all.
    """

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for fit in (self.loss, *(s for refit in self.refits for s in (refit.risk, refit.loss))):
            if fit:
                require(all(0 <= c < len(self.columns) for c in fit.columns), "the columns")
                fit.parameters.check(self.columns_of(fit))
        require(all(len(own) in (0, LIVERS) for own in self.usual.values()), "the usual livers")
        return self

    @property
    def trust(self) -> tuple[float, float]:
        current = self.earned and self.format > 1
        return (self.shown.survival, self.shown.loss) if current else (0.0, 0.0)

    @property
    def may_reorder(self) -> bool:
        return any(self.trust)

    @property
    def reason(self) -> str:
        """Why the model may, or may not, change the order."""
        return self.why if self.format > 1 else OUTDATED

    def columns_of(self, fit: StoredFit) -> list[Column]:
        return [self.columns[c] for c in fit.columns]


def fingerprint(parameters: Parameters) -> str:
    """Defaults are left out, so that a field added in a later version changes nothing."""
    return hashlib.sha256(parameters.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def is_additive(parameters: Parameters, columns: Iterable[Column], sides: ColumnSides) -> bool:
    """Whether it is a card or a fitted equation, with no variable that mixes the two sides."""
    return parameters.kind in ("score", "linear") and not any(map(sides.mixes, columns))


def without_imputation(parameters: Parameters) -> Parameters:
    """The same risks for complete rows, and a range wherever a value is blank."""
    if isinstance(parameters, CardParameters):
        items = [item.model_copy(update={"blank": None}) for item in parameters.items]
        return parameters.model_copy(update={"items": items})
    if isinstance(parameters, FeatureParameters):
        return parameters.model_copy(update={"scored_blanks": (), "chain": None})
    return parameters


def load_run(run: Path) -> tuple[Model, Evidence]:
    """A run folder's model and its evidence. A run without any has earned nothing.

    Of several horizons or grades it is the main one's, since the evidence is for that.
    """
    model = load_model(run)
    model = model.at(model.targets.main) if model.targets else model
    file, own = (run if run.is_dir() else run.parent) / FILE, fingerprint(model.parameters)
    if model.source or not file.is_file():
        additive = is_additive(model.parameters, model.columns, ColumnSides())
        why = TYPED_IN if model.source else ADDITIVE if additive else UNTESTED
        return model, Evidence(model=own, earned=False, why=why)
    content = read_json(file, "file of allocation evidence")
    try:
        evidence = Evidence.checked(content, FILE)
    except InputError as error:
        mend = "Get a fresh copy from the run that made it."
        raise InputError(f"{error}\nThe file is damaged.", mend, file=file) from None
    if evidence.model != own:
        mend = "Keep a run's files together."
        raise InputError(f"{file} belongs to another model.", mend, file=file)
    return model, evidence
