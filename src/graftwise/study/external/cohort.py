"""Another hospital's table as a cohort, with the given model's risk for each row."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.analyses.catalogue import check_options
from graftwise.errors import InputError
from graftwise.formulas import parse
from graftwise.intake.analytes import recognise
from graftwise.intake.blanking import blank_codes
from graftwise.intake.cohort import Cohort, check_roles, patients_rows, with_outcome
from graftwise.intake.decisions import Kind, unless_kept
from graftwise.intake.exclusions import (
    check_anonymous,
    check_scores_to_beat,
    future,
    inputs_of,
    named_patient,
)
from graftwise.intake.identifiers import is_patient
from graftwise.intake.outcome import FEWEST_EVENTS, check_horizon
from graftwise.intake.patients import Patients
from graftwise.intake.reading import read_data, sources
from graftwise.modelfile.check import Check
from graftwise.modelfile.columns import with_sources
from graftwise.modelfile.inputs import reading
from graftwise.modelfile.mapping import MappedColumn, Mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.prediction import Prediction
from graftwise.prepare.variables import count_patients
from graftwise.settings.study import ColumnSettings
from graftwise.splits import canonical_order, row_keys
from graftwise.study.external.beside import Beside, for_the_model, read_beside
from graftwise.study.external.mapping import settings_for, with_outcome_named
from graftwise.study.external.predictors import as_the_model_had_it, assess
from graftwise.study.external.rivals import Rivals, gather, own_scores
from graftwise.tables import Table, load_table
from graftwise.tables.levels import identifier_keys
from graftwise.validation.sample import Sample


@dataclass(frozen=True)
class ExternalTable:
    """The table as a cohort, and what the given model makes of each row.

    The arrays are in the order of `cohort.sample`, whose frame has the table's own columns.
    """

    cohort: Cohort
    prediction: Prediction  # of the rows with an outcome, in the file's order
    risk: Floats
    values: Floats  # the model's columns, encoded
    unknown: Bools  # the values that the model cannot use
    exact: Bools  # the rows that have one risk, and not a range
    limits: tuple[Floats, Floats]  # each row's least and greatest possible risk
    beside: Beside
    rivals: Rivals
    # For every row of the file, in its order and before any filter: its values, and its patient.
    everyone: pd.DataFrame
    patients: Ints
    inputs: list[str]  # the columns of the frame that the model reads


def read_cohort(
    model: Model, data: Path | pd.DataFrame, mapping: Mapping, source: str
) -> ExternalTable:
    # How the columns are to be read depends on which ones the table has.
    names = list(load_table(data, mapping.data.read_options(only=())).records)
    given = with_outcome_named(model, mapping, names)
    check = Check(model.columns, for_the_model(model, given, names), names)
    given = given.model_copy(update={"columns": given.columns | _resolved(check)})
    mapping = check.mapping.model_copy(update={"beat": own_scores(model, given)})
    settings = settings_for(model, mapping, names, source)
    check_options(settings, source)
    known = [*names, *settings.derived]
    used = {name for asked in reading(model.columns) for name in mapping.inputs(asked, known)}
    table = read_data(data, settings, used)
    check_roles(table, settings)
    # The model judges its own columns. These decide who is counted, what befell them, and rivals.
    tested = (
        parse(text, f'The filter "{label}"', known).columns
        for label, text in settings.filters.items()
    )
    scored = (
        parse(text, f'The score to beat "{label}"', known).columns
        for label, text in settings.beat.items()
    )
    deciding = sources(inputs_of(settings.outcome, table).union(*tested, *scored), table, settings)
    deciding = deciding.intersection(table.records) - sources(used, table, settings)
    table, blanked = blank_codes(table, settings, check.questions, sorted(deciding))
    left_out = future(table, settings) | named_patient(settings)
    check_scores_to_beat(table, settings, left_out)
    inputs = sources(used, table, settings)
    rows, who, filled = patients_rows(table, settings, left_out, check.questions, inputs)
    rows, outcome, definition = with_outcome(rows, settings)
    check.questions += filter(None, [*table.questions, definition.question])
    found = assess(model, check, rows)
    kept = found.exact if model.source else ~found.untouched
    rows = rows.keep(kept, Kind.NO_EXACT_RISK if model.source else Kind.NO_PREDICTORS)
    outcome = outcome.subset(kept)
    target = outcome.targets()[0]
    y, seen = target.y, target.observed
    _check_size(y, seen, None)

    left_out |= unless_kept(Kind.IDENTIFIER, who.identifiers)
    formulas = {f"from {name}": c.source for name, c in mapping.columns.items() if c.source}
    printed = settings.model_copy(update={"derived": settings.derived | formulas})
    check_anonymous(table, printed, left_out)
    frame = rows.frame.drop(columns=list(left_out))
    grouping = who.grouping(rows)
    _check_size(y, seen, grouping.patients)

    keys = row_keys([*found.values[kept].T, *outcome.columns()])
    order, patients = canonical_order(keys, grouping.patients)
    check_horizon(target, grouping.patients, settings.outcome.time_unit)
    described = [name for name in frame if table.records[name].type in ("number", "category")]
    frame = frame[described].iloc[order].reset_index(drop=True)
    analytes = {
        name: recognise(name, frame[name].to_numpy(), table.records[name], ColumnSettings())
        for name in described
        if table.records[name].type == "number"
    }
    cohort = Cohort(
        rows=replace(rows, positions=rows.positions[order]),
        sample=Sample(frame, outcome.subset(order), patients, settings.suppress_below),
        outcome=definition,
        grouping=grouping,
        left_out=left_out,
        analytes={name: measure for name, measure in analytes.items() if measure},
        decided=[*filled, *blanked],
    )
    at = np.flatnonzero(kept)[order]
    arrays = found.filled[at], found.values[at], found.unknown[at], found.exact[at]
    low, high = found.risks[["risk_low", "risk_high"]].to_numpy(float)[at].T
    beside = read_beside(model, data, given, names, cohort.rows.numbers)
    rivals = gather(model, given, cohort, beside)
    cohort = replace(cohort, existing=pd.DataFrame(rivals.values, cohort.sample.frame.index))
    everyone = as_the_model_had_it(model, check, rows)
    whose = _whose(rows.table, who)
    read = [name for name in described if name in used]
    return ExternalTable(cohort, found, *arrays, (low, high), beside, rivals, everyone, whose, read)


def _whose(table: Table, who: Patients) -> Ints:
    """The patient of every row, even one that a filter left out. A blank is nobody else."""
    codes = who.codes
    if name := who.column or next(filter(is_patient, who.identifiers), None):
        keys = identifier_keys(table.text(name))
        codes = pd.factorize(keys.mask(keys == ""))[0]
    return np.where(codes < 0, -1 - np.arange(len(codes)), codes)


def _resolved(check: Check) -> dict[str, MappedColumn]:
    """The model's own columns, with the headings and units that the check found for them."""
    asked = with_sources(check.columns)
    return {name: own for name, own in check.mapping.columns.items() if name in asked}


def _check_size(y: Floats, seen: Bools, patients: np.ndarray | None) -> None:
    events, others = (count_patients(seen & (y == side), patients) for side in (1, 0))
    if min(events, others) < FEWEST_EVENTS:
        raise InputError(
            f"Too few patients: of those whom the model can score, {events} had the event and "
            f"{others} did not. A validation needs {FEWEST_EVENTS} of each, and about 100 of each "
            "to be precise.",
            "Add patients, or fill in blanks.",
        )
