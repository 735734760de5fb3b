"""Another hospital's table as a cohort, with the given model's risk for each row."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from graftwise._types import Bools, Floats, Ints
from graftwise._words import plain
from graftwise.analyses.catalogue import check_options
from graftwise.formulas import parse
from graftwise.intake.analytes import recognise
from graftwise.intake.blanking import blank_codes
from graftwise.intake.cases import check_roles, patients_rows, with_outcome
from graftwise.intake.cohort import Cohort, with_baseline
from graftwise.intake.decisions import Kind, unless_kept
from graftwise.intake.exclusions import (
    check_anonymous,
    check_scores_to_beat,
    future,
    inputs_of,
    named_patient,
)
from graftwise.intake.identifiers import is_patient
from graftwise.intake.mixed_units import conversions, settle_units
from graftwise.intake.patients import Patients
from graftwise.intake.reading import read_columns, sources, with_derived
from graftwise.modelfile.check import Check
from graftwise.modelfile.columns import with_sources
from graftwise.modelfile.inputs import reading
from graftwise.modelfile.mapping import MappedColumn, Mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.prediction import Prediction
from graftwise.modelfile.risks import Risks
from graftwise.modelfile.targets import Targets
from graftwise.outcomes.kinds import Graded, Outcome, TimeToEvent
from graftwise.settings.columns import ColumnSettings
from graftwise.settings.study import Settings
from graftwise.splits import canonical_order, row_keys
from graftwise.study.external.beside import Beside, for_the_model, read_beside
from graftwise.study.external.mapping import settings_for, with_outcome_named
from graftwise.study.external.predictors import as_the_model_had_it, assess
from graftwise.study.external.raw_rows import beside_reduced, raw_rows_for
from graftwise.study.external.refocus import moved_risk, refocused
from graftwise.study.external.rivals import Rivals, gather, own_scores
from graftwise.study.external.scope import Scope, check_graded, narrowed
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
    scope: Scope
    risks: Floats  # rows x the sample's targets
    values: Floats  # the model's columns, encoded
    unknown: Bools  # the values that the model cannot use
    exact: Bools  # the rows that have one risk, and not a range
    limits: tuple[Floats, Floats]  # each row's least and greatest possible risk
    beside: Beside
    rivals: Rivals
    # For every row of the file, in its order and before any filter: its values, and its patient.
    everyone: pd.DataFrame
    patients: Ints
    inputs: dict[str, str | None]  # the columns of the frame that the model reads, and their units

    @property
    def risk(self) -> Floats:
        """Of the main target, as `prediction` and `limits` are."""
        return self.risks[:, 0]


def read_cohort(
    model: Model, data: Path | pd.DataFrame, mapping: Mapping, source: str
) -> ExternalTable:
    # How the columns are to be read depends on which ones the table has.
    names = list(load_table(data, mapping.data.read_options(only=())).records)
    if raw := raw_rows_for(model, data, mapping, names):
        added = *(raw.values.records if raw.values else ()), *raw.wanted
        mapping, names = raw.mapping, list(dict.fromkeys([*names, *added]))
    given = with_outcome_named(model, mapping, names)
    check = Check(model.columns, for_the_model(model, given, names), names)
    given = given.model_copy(update={"columns": given.columns | _resolved(check)})
    mapping = check.mapping.model_copy(update={"beat": own_scores(model, given)})
    settings, scope = settings_for(model, mapping, names, source)
    check_options(settings, source)
    known = [*names, *settings.derived]
    used = {name for asked in reading(model.columns) for name in mapping.inputs(asked, known)}
    table = read_columns(data, settings, used)
    table = with_derived(raw.within(table) if raw else table, settings)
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
    deciding, inputs = deciding.intersection(table.records), sources(used, table, settings)
    # A filter could take out one of two units before the model sees them.
    table = settle_units(table, settings, check.questions, sorted(deciding & inputs))
    table, blanked = blank_codes(table, settings, check.questions, sorted(deciding - inputs))
    blanked += conversions(table, settings)
    left_out = future(table, settings) | named_patient(settings)
    check_scores_to_beat(table, settings, left_out)
    rows, who, filled = patients_rows(table, settings, left_out, check.questions, inputs, raw)
    table, settings = rows.table, rows.settings
    rows, outcome, definition = with_outcome(rows)
    check.questions += filter(None, [*table.questions, definition.question])
    found = assess(model, check, assessed := rows)
    kept = found.exact if model.source else ~found.untouched
    rows = rows.keep(kept, Kind.NO_EXACT_RISK if model.source else Kind.NO_PREDICTORS)
    outcome = outcome.subset(kept)
    check_graded(outcome, mapping.outcome)
    narrowed(scope, outcome, None, settings.outcome.time_unit)  # before an empty table is grouped

    left_out |= unless_kept(Kind.IDENTIFIER, who.identifiers)
    formulas = {f"from {name}": c.source for name, c in mapping.columns.items() if c.source}
    printed = settings.model_copy(update={"derived": settings.derived | formulas})
    check_anonymous(table, printed, left_out)
    frame = rows.frame.drop(columns=list(left_out))
    grouping = who.grouping(rows)
    scope, outcome = narrowed(scope, outcome, grouping.patients, settings.outcome.time_unit)
    rows = replace(rows, settings=_as_judged(rows.settings, model, mapping, scope, outcome))
    if scope.names and (judged := refocused(model, scope.names[0])) is not model:
        model, found = judged, assess(judged, check, assessed)

    keys = row_keys([*found.values[kept].T, *outcome.columns()])
    order, patients = canonical_order(keys, grouping.patients)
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
    risks = risks_at(model.targets, found.found, scope.places)[at]
    arrays = scope, risks, found.values[at], found.unknown[at], found.exact[at]
    low, high = found.risks[["risk_low", "risk_high"]].to_numpy(float)[at].T
    if rows.reduction and rows.reduction.was_needed and settings.data.summarises:
        beside = beside_reduced(model, cohort, given)
    else:
        beside = read_beside(model, data, given, names, cohort.rows.numbers)
    rivals = gather(model, given, cohort, beside, scope)
    cohort = replace(cohort, existing=pd.DataFrame(rivals.values, cohort.sample.frame.index))
    known_then = _at_the_start(model, found.values[at], found.filled[at]), cohort.existing
    cohort = replace(cohort, sample=with_baseline(cohort.sample, cohort.rows, *known_then))
    everyone = as_the_model_had_it(model, check, rows)
    whose = _whose(rows.table, who)
    units = _units(model, mapping, frame, found.values[at])
    read = {name: units.get(name) for name in described if name in used}
    return ExternalTable(cohort, found, *arrays, (low, high), beside, rivals, everyone, whose, read)


def risks_at(targets: Targets | None, found: Risks, places: ArrayLike) -> Floats:
    """Rows x places, from what a model's parameters found."""
    return targets.risks(found, places).filled if targets else found.filled[:, None]


def _as_judged(
    settings: Settings, model: Model, mapping: Mapping, scope: Scope, outcome: Outcome
) -> Settings:
    """With the targets that are left. A fixed threshold follows the main one, if that moved."""
    if not (targets := model.targets):
        return settings
    own, policy, changes = settings.outcome, settings.threshold, dict[str, object]()
    if isinstance(outcome, TimeToEvent):
        changes = {"horizon": tuple(sorted(outcome.horizons)), "main": plain(outcome.horizons[0])}
    elif isinstance(outcome, Graded):
        changes = {"main": outcome.grades[outcome.main]}
    if policy.policy == "fixed" and policy.at:
        was = (mapping.threshold and scope.asked) or targets.main_name
        policy = policy.model_copy(
            update={"at": moved_risk(targets, policy.at, was, scope.names[0])}
        )
    return settings.model_copy(
        update={"outcome": own.model_copy(update=changes), "threshold": policy}
    )


def _units(
    model: Model, mapping: Mapping, frame: pd.DataFrame, values: Floats
) -> dict[str, str | None]:
    """By heading: the model's unit if it took the numbers as they stand, or else the mapping's."""
    units = {}
    for column, taken in zip(model.columns, values.T, strict=True):
        if (name := mapping.heading(column.name)) in frame and frame[name].dtype.kind == "f":
            same = (np.isnan(taken) | (taken == frame[name].to_numpy())).all()
            units[name] = column.unit if same else mapping.column(column.name).unit
    return units


def _at_the_start(model: Model, values: Floats, risk: Floats) -> pd.DataFrame:
    """The model's own columns and its risk. The table's others may date from after the start."""
    columns = {
        column.label: own if column.ordered else pd.Categorical(own)
        for column, own in zip(model.columns, values.T, strict=True)
    }
    return pd.DataFrame(columns | {"the predicted risk": risk})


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
