"""What a run rested on, so that its methods can be written from what actually ran."""

import hashlib
import json
import platform
from collections.abc import Iterable, Mapping
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field

from graftwise._records import Record
from graftwise.intake.cohort import Cohort
from graftwise.prepare.preparation import Preparation
from graftwise.settings.outcome import OutcomeSettings

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")


class Constraints(Record):
    """What the study laid down, as against what was learned from the data. Keys name columns."""

    outcome: OutcomeSettings = OutcomeSettings()
    filters: dict[str, str | None] = Field(default_factory=dict)  # None if it may name a patient
    moment: str | None = None  # the column that makes it a landmark study
    listed: bool = False  # whether the study listed its predictors
    dropped: tuple[str, ...] = ()
    derived: dict[str, str] = Field(default_factory=dict)
    meanings: dict[str, str] = Field(default_factory=dict)  # which result each column is
    plausible: dict[str, tuple[float, float]] = Field(default_factory=dict)
    beat: dict[str, str] = Field(default_factory=dict)
    # By model: its `[models.KEY]` table, and what it took from the study's `[columns]`.
    options: dict[str, dict[str, Any]] = Field(default_factory=dict)


class Provenance(Record):
    checksum: str  # SHA-256 of the data file, or of a frame written as CSV
    versions: dict[str, str]
    recipe: str | None = None
    preparation: Preparation = Preparation()
    tuning: dict[str, str] = Field(default_factory=dict)  # by model, what its fit to everyone chose
    constraints: Constraints = Constraints()


def constraints(cohort: Cohort, models: Mapping[str, Any]) -> Constraints:
    """`models` are the estimators. Each is credited only with the keywords that it takes."""
    settings, private = cohort.rows.settings, cohort.private_filters
    own = {name: c for name, c in settings.columns.items() if name in cohort.sample.frame}
    by_column = {
        "directions": {name: c.direction for name, c in own.items() if c.direction},
        "cut_points": {name: c.cut_points for name, c in own.items() if c.cut_points},
        "required": [name for name, c in own.items() if c.required],
        "reference_ranges": {name: c.reference for name, c in own.items() if c.reference},
    }
    options = {
        key: {k: v for k, v in by_column.items() if v and k in model.get_params(deep=False)}
        | settings.models.options(key)
        for key, model in models.items()
    }
    return Constraints(
        outcome=settings.outcome.model_copy(
            update={"event": cohort.outcome.event or settings.outcome.event}
        ),
        filters={k: None if k in private else text for k, text in settings.filters.items()},
        moment=settings.data.moment,
        listed=bool(settings.data.predictors),
        dropped=settings.data.drop,
        derived={k: text for k, text in settings.derived.items() if k in cohort.sample.frame},
        meanings=cohort.meanings,
        plausible={name: c.plausible for name, c in own.items() if c.plausible},
        beat=settings.beat,
        options=json.loads(json.dumps({k: v for k, v in options.items() if v}, default=str)),
    )


def checksum(data: Path | pd.DataFrame) -> str:
    if isinstance(data, pd.DataFrame):
        return hashlib.sha256(data.to_csv(index=False, lineterminator="\n").encode()).hexdigest()
    with data.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versions(models: Iterable[Any]) -> dict[str, str]:
    found = {"Python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    if any(model.uses_xgboost for model in models):
        found["xgboost"] = import_module("xgboost").__version__
    return found
