"""From a table and a study's settings to the rows and columns that will be modelled."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.errors import InputError, suggestion
from graftwise.prepare.variables import count_patients
from graftwise.splits import canonical_order, row_keys
from graftwise.study.identifiers import Grouping, Kind, find_grouping, group_by, group_copies
from graftwise.study.outcome import Outcome, check_events, column_outcome
from graftwise.study.predictors import choose_predictors, find_identifiers
from graftwise.study.results import FlowStep
from graftwise.study.settings import Settings
from graftwise.tables import ColumnOptions, ReadOptions, Table, load_table, table_from_frame
from graftwise.validation.engine import Sample

FEW_EVENTS = 30


@dataclass(frozen=True)
class Cohort:
    table: Table
    positions: Ints  # of the sample's rows in the table
    sample: Sample
    outcome: Outcome
    grouping: Grouping
    flow: list[FlowStep]
    left_out: dict[str, str]  # with the reason
    warnings: list[str]


def read_data(data: Path | pd.DataFrame, settings: Settings) -> Table:
    file = settings.data
    columns = {
        name: ColumnOptions(
            **own.model_dump(include={"type", "missing", "decimal", "date_order", "unit"}),
            levels=own.levels or None,
            negative_as_zero=own.negative_as_zero,
        )
        for name, own in settings.columns.items()
    }
    options = ReadOptions(
        **file.model_dump(
            include={"encoding", "sheet", "header_row", "separator", "decimal", "date_order"}
        ),
        missing=file.missing,
        columns=columns,
        skip=tuple({*file.drop, file.patient or ""} - {settings.outcome.column, ""}),
    )
    if isinstance(data, pd.DataFrame):
        return table_from_frame(data, options)
    return load_table(data, options)


def assemble(table: Table, settings: Settings) -> Cohort:
    """Settle the outcome, the patients and the predictors, and say what was left out."""
    _check_names(table, settings)
    outcome = column_outcome(table, settings.outcome.column, settings.outcome.event)
    kept = np.flatnonzero(~np.isnan(outcome.y))
    flow = [FlowStep(label="In the table", removed=0, rows=len(outcome.y))]
    if blank := len(outcome.y) - len(kept):
        flow.append(FlowStep(label="Outcome not recorded", removed=blank, rows=len(kept)))
    y, left_out = outcome.y[kept], _declared(settings)
    offered = table.frame.drop(columns=list(left_out)).iloc[kept]

    identifiers = find_identifiers(offered, y, settings)
    left_out |= dict.fromkeys(identifiers, "It is an identifier.")
    offered = offered.drop(columns=list(identifiers))
    grouping = _grouping(table, kept, y, identifiers, settings)
    if grouping.patients is None and offered.shape[1]:
        copies = group_copies(offered)
        grouping = grouping if copies.patients is None else copies
    events, others = (count_patients(y == side, grouping.patients) for side in (1, 0))
    check_events(events, others, settings.validation.folds)

    choice = choose_predictors(offered, table.records, y, grouping.patients, settings)
    left_out |= choice.left_out
    _check_predictors(list(choice.predictors), left_out, settings)
    warnings = choice.warnings
    if min(events, others) < FEW_EVENTS:
        warnings.append(
            f"Only {min(events, others)} patients {'had' if events <= others else 'were spared'} "
            "the event. Another cohort of this size could give a very different card."
        )
    frame = pd.DataFrame(choice.predictors)
    keys = row_keys([*(frame[name] for name in sorted(frame)), y])
    order, patients = canonical_order(keys, grouping.patients)
    sample = Sample(frame[sorted(frame)].iloc[order].reset_index(drop=True), y[order], patients)
    return Cohort(table, kept[order], sample, outcome, grouping, flow, left_out, warnings)


def _check_names(table: Table, settings: Settings) -> None:
    named = [
        ("the outcome", settings.outcome.column),
        ("the patient's identifier", settings.data.patient),
        *(("dropping", name) for name in settings.data.drop),
        *(("its settings", name) for name in settings.columns),
    ]
    for purpose, name in named:
        if name is not None and name not in table.records:
            raise InputError(
                f'There is no column "{name}" for {purpose}. {suggestion(name, table.records)}'
            )
    if settings.data.patient == settings.outcome.column:
        raise InputError("The outcome cannot also be the identifier. Give --id another column.")


def _declared(settings: Settings) -> dict[str, str]:
    """The columns that the study itself rules out."""
    unknown = [name for name, own in settings.columns.items() if own.known_at_prediction is False]
    reasons = dict.fromkeys(settings.data.drop, "The study drops it.")
    reasons |= dict.fromkeys(unknown, "It is not known when the score would be used.")
    if settings.data.patient:
        reasons[settings.data.patient] = "It is an identifier."
    return reasons | {settings.outcome.column: "It is the outcome."}


def _grouping(
    table: Table, kept: Ints, y: np.ndarray, identifiers: dict[str, Kind], settings: Settings
) -> Grouping:
    if settings.data.patient:
        return group_by(table.text(settings.data.patient).iloc[kept], table.rows[kept])
    # Dropping an identifier from the predictors does not make its repeats different patients.
    dropped = {
        name: _as_numbers(table.frame[name].iloc[kept])
        for name in settings.data.drop
        if name != settings.outcome.column
    }
    found = identifiers | {
        name: kind
        for name, kind in find_identifiers(pd.DataFrame(dropped), y, settings).items()
        if table.text(name).iloc[kept].str.strip().ne("").all()
    }
    cells = [(table.text(name).iloc[kept], kind) for name, kind in found.items()]
    return find_grouping(cells, table.rows[kept])


def _as_numbers(text: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return numbers if numbers.count() == text.count() else text


def _check_predictors(names: list[str], left_out: dict[str, str], settings: Settings) -> None:
    for name, own in settings.columns.items():
        if own.required and name in left_out:
            raise InputError(
                f'"{name}" is required, but cannot be a predictor. {left_out[name]} '
                "Stop requiring it, or mend the column."
            )
    if not names:
        reasons = "".join(f"\n  {name}: {why}" for name, why in list(left_out.items())[:12])
        raise InputError(
            "No column is left to predict from. Add what is known when the score would be used, "
            f"or take a column back with --keep.{reasons}"
        )
