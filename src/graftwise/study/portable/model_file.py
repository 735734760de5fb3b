"""The model file: a fitted model as plain JSON, and the risks that it gives."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from graftwise._records import Record
from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.models.card import Card
from graftwise.study.portable.columns import Column
from graftwise.study.portable.equations import LinearParameters, NetworkParameters
from graftwise.study.portable.inputs import enter, read_inputs
from graftwise.study.portable.prediction import Prediction, score_patients
from graftwise.study.portable.scores import ScoreParameters
from graftwise.study.portable.trees import TreeParameters
from graftwise.study.stored import read_json
from graftwise.tables import ReadOptions
from graftwise.validation.performance import Interval

NOTICE = "Research use only. Not a medical device."
Parameters = ScoreParameters | LinearParameters | TreeParameters | NetworkParameters


class Use(Record):
    """Whom the risk is for."""

    population: str
    moment: str
    outcome: str
    horizon: str
    notice: str = NOTICE


class Validated(Record):
    """How the procedure that built the model did on patients held out from it."""

    method: str
    rows: int
    events: int
    signal: bool
    auc: Interval
    brier: Interval
    in_the_large: Interval
    slope: Interval
    sensitivity: Interval
    specificity: Interval
    warnings: list[str]


class Model(Record):
    """A fitted model, as `load_model` gives it.

    model = load_model("run/model.json")
    model.predict(frame)  # risk, risk_low, risk_high, note; and a score's points
    """

    format: Literal[1] = 1
    graftwise: str
    title: str
    simulated: bool
    use: Use
    columns: list[Column]
    parameters: Parameters = Field(discriminator="kind")
    threshold: float  # a risk at or above it is called positive
    performance: Validated

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        self.parameters.check(self.columns)
        return self

    @property
    def kind(self) -> str:
        """One of "score", "linear", "trees" and "network"."""
        return self.parameters.kind

    @property
    def card(self) -> Card:
        """The points card, which only a score has."""
        if not isinstance(self.parameters, ScoreParameters):
            raise AttributeError(f'A model of the kind "{self.kind}" has no card.')
        return self.parameters.card(self.columns)

    def assess(
        self,
        data: pd.DataFrame | str | os.PathLike[str],
        options: ReadOptions | None = None,
        units: Mapping[str, str] | None = None,
    ) -> Prediction:
        """`predict`, with the table as it was read and a summary of what was flagged."""
        table = read_inputs(self.columns, data, options or ReadOptions())
        entries = enter(self.columns, table, units or {})
        return score_patients(self.parameters, self.columns, table, entries)

    def predict(
        self, data: pd.DataFrame | str | os.PathLike[str], units: Mapping[str, str] | None = None
    ) -> pd.DataFrame:
        """A row for each row of a frame or file: a score's points, risk, risk_low, risk_high, note.

        Where a value is blank and not scored, unknown or implausible, `risk` is NaN and the two
        limits give the possible range. A row with nothing in it has neither. `units`, such as
        ``{"bilirubin": "µmol/L"}``, names the unit of any column that needs converting.
        """
        risks = self.assess(data, units=units).risks
        return risks.set_axis(data.index) if isinstance(data, pd.DataFrame) else risks

    def predict_proba(self, data: pd.DataFrame | str | os.PathLike[str]) -> Floats:
        """Always a number, as scikit-learn expects: what cannot be scored counts as typical."""
        risk = self.assess(data).filled
        return np.column_stack([1 - risk, risk])

    def cautions(self) -> list[str]:
        """What must be said wherever its risks are shown."""
        lines = ["This model was built on simulated patients."] if self.simulated else []
        if not self.performance.signal:
            lines.append("No signal was found in validation: these risks should not be relied on.")
        return [*lines, *self.performance.warnings, self.use.notice]

    def to_json(self) -> str:
        return self.model_dump_json(indent=None if self.kind == "trees" else 1) + "\n"

    def __str__(self) -> str:
        names = ", ".join(column.name for column in self.columns) or "no variable"
        body = self.card if self.kind == "score" else f'A "{self.kind}" model of {names}'
        return f"{self.title}\n{body}\n{self.use.notice}"


def load_model(path: str | os.PathLike[str]) -> Model:
    """``load_model("run/model.json")``, or the run folder itself. Loading runs no code."""
    file = Path(path).expanduser()
    file = file / "model.json" if file.is_dir() else file
    content = read_json(file, "model file")
    if "parameters" not in content:
        raise InputError(f"{file} is not a model file. Give the model.json of a run folder.")
    return Model.checked(content, file.name)
