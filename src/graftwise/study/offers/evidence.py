"""`allocation.json`: whether a run's model may pass over a sicker patient, and its refits."""

import hashlib
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from graftwise._records import FORMAT, Format, Record
from graftwise.errors import InputError
from graftwise.study.offers.sides import Sides
from graftwise.study.portable.columns import Column
from graftwise.study.portable.features import FeatureParameters, require
from graftwise.study.portable.model_file import Model, Parameters, load_model
from graftwise.study.portable.scores import ScoreParameters
from graftwise.study.stored import read_json

FILE = "allocation.json"
ADDITIVE = (
    "This model is additive: but for variables of the pair, it orders candidates alike for every "
    "donor. It favours the fitter recipient, and does not find the better match."
)


class Scorer(Record):
    columns: tuple[int, ...]  # places in `Evidence.columns`
    parameters: Parameters = Field(discriminator="kind")


class Refit(Record):
    risk: Scorer
    loss: Scorer | None  # a Pareto network's MS end


class Evidence(Record):
    format: Format = FORMAT
    model: str  # the `fingerprint` of the model that it speaks for
    earned: bool
    why: str
    sides: Sides = Sides()
    columns: list[Column] = Field(default_factory=list)
    loss: Scorer | None = None  # the delivered network's MS end
    refits: list[Refit] = Field(default_factory=list)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for scorer in (self.loss, *(s for refit in self.refits for s in (refit.risk, refit.loss))):
            if scorer:
                require(all(0 <= c < len(self.columns) for c in scorer.columns), "the columns")
                scorer.parameters.check(self.columns_of(scorer))
        return self

    def columns_of(self, scorer: Scorer) -> list[Column]:
        return [self.columns[c] for c in scorer.columns]


def fingerprint(parameters: Parameters) -> str:
    """Defaults are left out, so that a field added in a later version changes nothing."""
    return hashlib.sha256(parameters.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def is_additive(parameters: Parameters) -> bool:
    return parameters.kind not in ("trees", "network")


def without_imputation(parameters: Parameters) -> Parameters:
    """The same risks for complete rows, and a range wherever a value is blank."""
    if isinstance(parameters, ScoreParameters):
        items = [item.model_copy(update={"blank": None}) for item in parameters.items]
        return parameters.model_copy(update={"items": items})
    if isinstance(parameters, FeatureParameters):
        return parameters.model_copy(update={"scored_blanks": (), "chain": None})
    return parameters


def load_run(run: Path) -> tuple[Model, Evidence]:
    """A run folder's model and its evidence. A run without any has earned nothing."""
    model = load_model(run)
    file, own = (run if run.is_dir() else run.parent) / FILE, fingerprint(model.parameters)
    if not file.is_file():
        why = (
            "The model was not tested against a donor-only model. To test it, set allocation = "
            "true under [analyses], and run the study again."
        )
        return model, Evidence(model=own, earned=False, why=why)
    evidence = Evidence.checked(read_json(file, "file of allocation evidence"), FILE)
    if evidence.model != own:
        raise InputError(f"{file} belongs to another model. Keep a run's files together.")
    return model, evidence
