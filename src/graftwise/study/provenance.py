"""What a run rested on, so that its methods can be written from what actually ran."""

import hashlib
import platform
from collections.abc import Iterable
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field

from graftwise._records import Record
from graftwise.prepare.preparation import Preparation

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")


class Provenance(Record):
    checksum: str  # SHA-256 of the data file, or of a frame written as CSV
    versions: dict[str, str]
    recipe: str | None = None
    preparation: Preparation = Preparation()
    tuning: dict[str, str] = Field(default_factory=dict)  # by model, what its fit to everyone chose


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
