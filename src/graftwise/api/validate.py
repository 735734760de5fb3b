"""Validate a model on another hospital's table, and update it."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import tomlkit

from graftwise._paths import user_path
from graftwise.api.destinations import bad_output, check_destination, replacing
from graftwise.api.results import Results
from graftwise.errors import FileWords, InputError, Message, Setting
from graftwise.intake.reading import table_source
from graftwise.modelfile.development import UpdateMethod
from graftwise.modelfile.loading import load_model, model_path
from graftwise.modelfile.mapping import Mapping, MappingSource, mapping_content
from graftwise.modelfile.model import Model
from graftwise.report.intake_summary import reading_summary
from graftwise.settings.study import merged
from graftwise.study.external.cohort import ExternalTable, read_cohort
from graftwise.study.external.run import Request, ranking, run_validation
from graftwise.study.external.updating import check_update
from graftwise.study.provenance import checksum
from graftwise.study.run import Run
from graftwise.validation.workers import Signal, Workers

if TYPE_CHECKING:
    from graftwise.api.exports import RawExports

MAPPING = "private/mapping.toml"  # its filters may name patients


class Validation:
    """An external validation: a finished model, judged on patients whom it has not seen.

        results = Validation("run", "ours.xlsx", mapping="ours.toml", update="slope").run()
        results.save("validation")

    The keywords are laid over the mapping.

    Args:
        model: A model, or the path of its `model.json`, its run folder or a typed-in model.
        data: A data frame, the path of a table, or a folder of raw exports. A folder needs a model
            whose own table was built by a cohort file.
        outcome: The outcome's column, if it is not named as in the model's study.
        event: The value of that column that is the event.
        id: The column that names the patient. Rows that share it count as one patient.
        mapping: A mapping file, or its content as nested dictionaries.
        beat: Existing scores to compare the model with, as in `{"MELD": "meld"}`.
        new_patients: Whether the model learned from none of these patients, for where that cannot
            be checked.
        update: How to update the model for these patients. `"intercept"` shifts its log-odds,
            `"slope"` also stretches them, and `"refit"` estimates a card's points or an equation's
            coefficients again.
        units: Your unit for any column to convert, such as `{"bilirubin": "µmol/L"}`.
        seed: The seed of the resampling.
        reading: How to read the file, with the keys of a mapping's `[data]`.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str],
        data: pd.DataFrame | str | os.PathLike[str],
        outcome: str | None = None,
        *,
        event: str | float | None = None,
        id: str | None = None,
        mapping: MappingSource = None,
        beat: dict[str, str] | None = None,
        new_patients: bool | None = None,
        update: UpdateMethod | None = None,
        units: dict[str, str] | None = None,
        seed: int | None = None,
        reading: dict[str, Any] | None = None,
    ) -> None:
        self.data = table_source(data)
        self.file = None if isinstance(model, Model) else model_path(model).resolve()
        self.model = model if isinstance(model, Model) else load_model(model)
        self.update, self.map_file = update, None
        if update is not None:
            check_update(self.model, update)
        if isinstance(mapping, str | os.PathLike):
            self.map_file = user_path(mapping).resolve()
        base, self.source = mapping_content(mapping)
        own = base.get("outcome")
        if outcome and isinstance(own, dict) and own.get("column") != outcome:
            base["outcome"] = {k: v for k, v in own.items() if k not in ("expression", "event")}
        options = {
            "seed": seed,
            "new_patients": new_patients,
            "beat": beat,
            "data": (reading or {}) | {"patient": id},
            "outcome": {"column": outcome, "event": event},
            "columns": {name: {"unit": unit} for name, unit in (units or {}).items()},
        }
        self.exports: RawExports | None = None
        if isinstance(self.data, Path) and self.data.is_dir():
            from graftwise.api import exports

            self.exports = exports.RawExports.of(self.model, self.data, mapping, options)
        content = self.exports.mapping if self.exports else merged(base, options)
        self.mapping = Mapping.checked(content, self.source)
        policy = self.mapping.threshold
        if policy and not update and (policy.policy != "fixed" or not self.model.gives_risk):
            mend = FileWords(
                'Give a model with risks policy = "fixed" and at = ..., or add ',
                "Fix the threshold in advance, or choose ",
            )
            raise InputError(
                f"{self.source}: a threshold chosen on these patients would flatter the model.",
                Message(mend, Setting(("update",)), "."),
                setting=Setting(("threshold", "policy"), "fixed"),
                file=self.map_file,
            )

    def check_destination(self, folder: str | os.PathLike[str]) -> Path:
        out = check_destination(folder)
        if self.file and self.file.is_relative_to(out):
            cause = f"{folder} holds the model being validated, and a run replaces it whole."
            raise bad_output(cause, "another folder")
        if self.exports and self.exports.hospital.folder.resolve().is_relative_to(out):
            cause = f"{folder} holds the exports, and a run folder is made to be sent on."
            raise bad_output(cause, "another folder")
        if self.file and (rows := self.model.own_rows.file) and rows.is_relative_to(out):
            cause = (
                f"{folder} holds the model that this one came from, and a run replaces it whole."
            )
            raise bad_output(cause, "another folder")
        return out

    def check(self) -> ExternalTable:
        """Read one table as `run` would, and raise what it would ask. Nothing is measured."""
        return read_cohort(ranking(self.model), self.data, self.mapping, self.source)

    def run(
        self, *, say: Callable[[str], None] | None = None, cancel: Signal | None = None
    ) -> "ValidationResults":
        """Read the table, and judge the model on it.

        Args:
            say: A function that is told how the table was read. It may be given quoted cells.
            cancel: A signal that stops the work, as for a study.

        Returns:
            A study's `Results`. Its `models` has the given model under its own key, any update
            under `"updated"`, and each score to beat under its label. `model` is the updated model,
            or else the given one with its new figures. `findings.signal` is about the given model,
            and `findings.external` has Table 1, the `overlap` and any targets that were `left_out`.
            `save` writes a run folder, which cannot be the one that holds the model.
        """
        built = self.exports.for_validation() if self.exports else None
        if built and say:
            for line in built.messages:
                say(line)
        data = built.table if built else self.data
        assessed = read_cohort(ranking(self.model), data, self.mapping, self.source)
        if built:
            cohort = replace(assessed.cohort, built=built.record, meanings=built.record.meanings)
            assessed = replace(assessed, cohort=cohort)
        if say:
            lines = *reading_summary(assessed.cohort), *assessed.prediction.messages
            for line in (*lines, *assessed.rivals.details):
                say(line)
        text = self.file.read_bytes() if self.file else self.model.to_json().encode()
        sums = hashlib.sha256(text).hexdigest(), checksum(data)
        request = Request(self.model, self.mapping, self.update, *sums)
        run = run_validation(request, assessed, Workers(cancel=cancel))
        if built:
            run = replace(run, private=run.private | {"cohort": built.table})
        return ValidationResults(run, self)


class ValidationResults(Results):
    """`models` has the given model under its own key, and any update under "updated".

    `model` is the updated model if there is one, and else the given one with its new figures.
    """

    def __init__(self, run: Run, asked: Validation) -> None:
        super().__init__(run, asked.data)
        self._asked = asked

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the run folder. An earlier run there is replaced only once this one is whole."""
        asked, out = self._asked, self._asked.check_destination(folder)
        inputs = [path.resolve() for path in (asked.data, asked.map_file) if isinstance(path, Path)]
        mapping = asked.mapping.model_dump(exclude_unset=True, exclude_none=True, by_alias=True)
        if asked.exports:
            mapping |= asked.exports.hospital.local
        with replacing(out, keep=inputs) as new:
            self._write(new, {MAPPING: tomlkit.dumps(mapping)})
        return out
