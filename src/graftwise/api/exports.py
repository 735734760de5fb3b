"""A folder of a hospital's raw exports, as the table that a model expects."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graftwise._paths import user_path
from graftwise.api.built import described
from graftwise.cohort import CohortFile, Extract
from graftwise.cohort.definition.parts import READING, Content
from graftwise.cohort.definition.run import Hospital, rebuild
from graftwise.errors import InputError, Message, Setting
from graftwise.formulas import parse
from graftwise.intake.built import BuildRecord
from graftwise.modelfile.columns import with_sources
from graftwise.modelfile.definition import Definition
from graftwise.modelfile.mapping import Mapping, MappingSource, mapping_content
from graftwise.modelfile.model import Model
from graftwise.settings.study import merged, section

NOW = Setting(("now",), placeholder='"2025-01-31 08:00"')
# The columns whose times show that the exports were taken no sooner. An end may only be planned.
_HAPPENED = ("time", "reported", "start", "left", "death")


@dataclass(frozen=True)
class RawExports:
    """A mapping file for exports has two parts: a cohort file's keys, and a table's `mapping`."""

    model: Model
    definition: Definition
    hospital: Hospital
    mapping: dict[str, Any]

    @classmethod
    def of(
        cls, model: Model, folder: Path, mapping: MappingSource, options: dict[str, Any]
    ) -> "RawExports":
        """`options` are laid over the mapping, in the words of a table's mapping file."""
        if not (definition := model.origin.definition):
            raise InputError(
                f"{folder} is a folder, and this model does not say how to build a table from one.",
                "Give a table. Only a model that was fitted to the unchanged table of a cohort "
                "file can read raw exports.",
                file=folder,
            )
        content, source = mapping_content(mapping)
        content = merged(content, options)
        ours = CohortFile.model_fields.keys() - {"title", "format"}
        local = {key: content.pop(key) for key in list(content) if key in ours}
        data = dict(section(content, "data"))
        local |= {key: data.pop(key) for key in READING if key in data}
        if data.get("patient"):
            cause = "Each of the exports names its own column of patients."
            raise InputError(cause, 'Give patient = "COLUMN" under each table, in a mapping file.')
        columns, tests = dict(section(content, "columns")), dict(section(local, "tests"))
        for name, own in list(columns.items()):  # a unit is that of the results, before any summary
            test = definition.columns[name].test if name in definition.columns else name
            if (
                test in section(definition.cohort, "tests")
                and isinstance(own, dict)
                and "unit" in own
            ):
                given = tests.get(test, {})
                tests[test] = (given if isinstance(given, dict) else {"names": given}) | own
                local["tests"] = tests
                del columns[name]
        simulated = {"simulated": True} if local.get("simulated") is True else {}
        content |= {"data": data | simulated, "columns": columns}
        kept = {
            name: parse(own.source, f"[columns.{name}]", [own.source]).columns
            for name, own in Mapping.checked(content, source).columns.items()
            if own.source and name not in definition.columns
        }
        is_file = mapping is not None and not isinstance(mapping, dict)
        beside = user_path(mapping).parent if is_file else Path()  # type: ignore[arg-type]
        return cls(model, definition, Hospital(folder, local, source, beside, kept), content)

    def for_validation(self) -> "BuiltTable":
        origin = self.model.origin
        needed = {*with_sources(self.model.columns), *origin.columns, *_outcome_inputs(self.model)}
        return self._built(needed, [set(with_sources([own])) for own in origin.beside()], True)

    def for_scoring(self, now: object = None) -> "BuiltTable":
        """Without the rows whose moment is after `now`: by default, the exports' last time."""
        given = None if now is None else _time(now)
        built = self._built(set(with_sources(self.model.columns)), [], False)
        end = given or _latest(built.extract)
        due = (built.table["origin"] <= end).to_numpy()
        messages = list(built.messages)
        if not due.all():
            how = (
                ""
                if given
                else Message(", the last time in the exports. If they were taken later, give ", NOW)
            )
            when = f"Rows left out: {(~due).sum():,}. Their moment is after {end:%Y-%m-%d %H:%M}"
            messages.append(Message(when, how, "."))
        if not due.any():
            said = (Message("\n", line) for line in messages)
            raise InputError("No patient in these exports can be given a risk yet.", Message(*said))
        return replace(built, table=built.table[due].reset_index(drop=True), messages=messages)

    def _built(self, needed: set[str], wanted: list[set[str]], follow: bool) -> "BuiltTable":
        found, notes, ignored, hints, blank = rebuild(
            self.definition, self.hospital, needed, wanted, follow
        )
        built = {name: own for name, own in self.definition.columns.items() if name in found.table}
        record = described(found, self.definition.model_copy(update={"columns": built}))
        # Windows make each of their summaries for each of their tests.
        spare = [f.name for f in found.features if f.summary and f.name not in built]
        table = found.written.drop(columns=spare).assign(**dict.fromkeys(blank, np.nan))
        messages = [*found.log.private_notes, *(f"Warning: {w}" for w in found.log.warnings)]
        if ignored:
            messages.append(
                f"The model's own definition stands. Not used from {self.hospital.source}: "
                f"{'; '.join(dict.fromkeys(ignored))}."
            )
        messages += [*(own.line for own in found.log.doubts()[:12]), *hints]
        if not follow:  # a validation tells these with the rest of its notes and its flow
            steps = (*record.entry[1:], *record.flow[1:])
            messages += [
                *notes,
                *(f"Rows left out: {own.removed:,}. {own.label}." for own in steps),
            ]
        return BuiltTable(table, found, record.model_copy(update={"notes": tuple(notes)}), messages)


@dataclass(frozen=True)
class BuiltTable:
    table: pd.DataFrame
    extract: Extract
    record: BuildRecord
    messages: list[str]  # for the user alone: they may quote cells


def _outcome_inputs(model: Model) -> set[str]:
    """The columns that its outcome may name. Only those that the index table gave matter here."""
    origin, own = model.origin, model.origin.outcome
    texts = (own.condition, own.time, *own.competing_events.values(), *origin.derived.values())
    named = (parse(text, "The outcome").columns for text in texts if text)
    return {own.column or ""}.union(*named)


def _time(now: object) -> pd.Timestamp:
    try:
        found = pd.to_datetime(str(now), format="ISO8601")
    except ValueError:
        found = None
    if found is None or pd.isna(found) or found.tzinfo:
        raise InputError(
            f'"{now}" is no time on the hospital\'s clock.', Message("Give ", NOW, ".")
        )
    return found


def _latest(found: Extract) -> pd.Timestamp:
    """The last time that the exports record.

    One that is still to come is a slip or a plan, and does not count. But where all dates have been
    moved into the future, to hide who the patients are, today's date says nothing.
    """
    tables: dict[str, Content] = {h: dict(own) for h, own in found.settings.files.items()}
    seen = [
        own
        for (heading, column), own in found.log.latest.items()
        if column in (tables[heading].get(key) for key in _HAPPENED)
    ]
    is_moved = (found.table["origin"] > pd.Timestamp.now() + pd.Timedelta(days=366)).mean() > 0.5
    latest = max((own.any if is_moved else own.past for own in seen), default=0)
    return pd.Timestamp(max(latest, 0), unit="us")
