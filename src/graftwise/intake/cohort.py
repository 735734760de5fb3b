"""From a table and a study's settings to the rows and columns that will be modelled."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.clinical import same_unit
from graftwise.errors import InputError
from graftwise.formulas import parse
from graftwise.intake.bounds import find_bounds
from graftwise.intake.exclusions import IDENTIFIER, check_anonymous, ruled_out
from graftwise.intake.existing import read_scores
from graftwise.intake.follow_up import check_horizon
from graftwise.intake.identifiers import (
    Grouping,
    Kind,
    find_grouping,
    group_by,
    group_copies,
    is_patient,
)
from graftwise.intake.measures import Measure
from graftwise.intake.outcome import EventDefinition, check_events, read_outcome
from graftwise.intake.predictors import choose_predictors, find_identifiers
from graftwise.intake.reading import plausible_values, require
from graftwise.intake.rows import StudyRows
from graftwise.outcomes.kinds import Outcome
from graftwise.prepare.variables import count_patients
from graftwise.settings.study import Settings
from graftwise.splits import canonical_order, row_keys
from graftwise.tables import Table
from graftwise.validation.sample import Sample

FEW_EVENTS = 30
_BRACKETED = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]+)[)\]]")


@dataclass(frozen=True)
class Cohort:
    rows: StudyRows  # in the sample's order; its frame has every column, predictor or not
    sample: Sample  # the candidate predictors
    outcome: EventDefinition
    grouping: Grouping
    left_out: dict[str, str]  # with the reason
    measures: dict[str, Measure]
    doubts: dict[str, str]  # about a column's values
    existing: pd.DataFrame  # the scores to beat
    warnings: list[str]

    @property
    def table(self) -> Table:
        return self.rows.table

    @property
    def positions(self) -> Ints:
        return self.rows.positions

    @property
    def private_filters(self) -> list[str]:
        """The filters that look at an identifier, and so may name a patient."""
        settings, records = self.rows.settings, self.table.records
        named = {name for name, why in self.left_out.items() if why == IDENTIFIER}
        used = {
            label: parse(text, label, records).columns for label, text in settings.filters.items()
        }
        return [label for label, names in used.items() if named.intersection(names)]

    def label(self, name: str) -> str:
        """Without a unit in brackets: pages add the unit, and the calculator can change it."""
        label = self.rows.settings.column(name).label or self.table.records[name].label or name
        if (unit := self.unit(name)) and (parts := _BRACKETED.fullmatch(label)):
            measure = self.measures.get(name)
            if same_unit(parts[2], unit) or (measure and measure.analyte.unit_named(parts[2])):
                return parts[1]
        return label

    def unit(self, name: str) -> str | None:
        """As the study or the file states it."""
        measure, declared = self.measures.get(name), self.rows.settings.column(name).unit
        if measure and measure.belied:
            return declared
        return declared or self.table.records[name].unit or (measure.unit if measure else None)

    def compute(self, how: Callable[..., Floats], text: str, source: str) -> Floats:
        """A column or formula for the sample's rows, by `formulas.numbers` or `holds`."""
        frame = plausible_values(self.table, self.rows.settings)
        formula = parse(text, source, self.table.records)
        return how(formula, frame, spans=self.table.spans)[self.positions]


def assemble(table: Table, settings: Settings) -> Cohort:
    """Settle the outcome, the patients and the predictors, and say what was left out."""
    _check_names(table, settings)
    left_out = ruled_out(table, settings)
    rows = _filled_enough(StudyRows.filtered(table, settings), left_out)
    rows, outcome, definition = with_outcome(rows, settings)
    target = outcome.targets()[0]
    y, follow_up, seen = target.y, target.follow_up, target.observed
    offered = rows.frame.drop(columns=list(left_out))

    identifiers = find_identifiers(offered[seen], y[seen], settings)
    offered = offered.drop(columns=list(identifiers))
    identifiers |= _dropped_identifiers(rows, left_out, seen, y)
    left_out |= dict.fromkeys(identifiers, IDENTIFIER)
    check_anonymous(table, settings, [n for n, why in left_out.items() if why == IDENTIFIER])
    grouping = find_patients(rows, identifiers, offered)
    check_horizon(target, grouping.patients, settings.outcome.time_unit)
    events, others = (count_patients(seen & (y == side), grouping.patients) for side in (1, 0))
    check_events(events, others, settings.validation.folds)

    ever = (follow_up.status == 1).astype(float) if follow_up else None
    choice = choose_predictors(offered, rows, np.where(seen, y, np.nan), grouping.patients, ever)
    left_out |= choice.left_out
    _check_predictors(list(choice.predictors), left_out, settings)
    if min(events, others) < FEW_EVENTS:
        choice.warnings.append(
            f"Only {min(events, others)} patients {'had' if events <= others else 'were spared'} "
            "the event. Another cohort of this size could give a very different model."
        )
    frame = pd.DataFrame(choice.predictors)[sorted(choice.predictors)]
    spans, rows = find_bounds(frame, rows)
    bounded = [span.wide.astype(float) for span in spans.values()]
    keys = row_keys([*(frame[name] for name in frame), *bounded, *outcome.columns()])
    order, patients = canonical_order(keys, grouping.patients)
    frame = frame.iloc[order].reset_index(drop=True)
    spans = {name: span.take(order) for name, span in spans.items()}
    sample = Sample(frame, outcome.subset(order), patients, settings.suppress_below, spans)
    rows = replace(rows, positions=rows.positions[order])
    existing = read_scores(rows, sample)
    return Cohort(
        rows,
        sample,
        definition,
        grouping,
        left_out,
        choice.measures,
        choice.doubts,
        existing,
        choice.warnings,
    )


def _filled_enough(rows: StudyRows, left_out: dict[str, str]) -> StudyRows:
    """Without the rows that lack too many predictors. The outcome plays no part in this."""
    plan = rows.settings.prepare
    if plan.max_row_missing is None:
        return rows
    kinds = {name: record.type for name, record in rows.table.records.items()}
    names = [n for n, kind in kinds.items() if kind in ("number", "category") and n not in left_out]
    blank = rows.frame[names].isna()
    # Tests that are seldom done must not count against a row.
    blank = blank.loc[:, blank.mean() <= (1 if plan.max_missing is None else plan.max_missing)]
    sparse = (blank.mean(axis=1) > plan.max_row_missing).to_numpy()
    return rows.keep(~sparse, f"Over {plan.max_row_missing:.0%} of predictors blank", always=True)


def with_outcome(rows: StudyRows, settings: Settings) -> tuple[StudyRows, Outcome, EventDefinition]:
    """The rows whose outcome is known, and that outcome."""
    outcome, definition = read_outcome(rows, settings.outcome)
    known = outcome.recorded()
    what = "Outcome or follow-up time" if settings.outcome.time else "Outcome"
    return rows.keep(known, f"{what} not recorded"), outcome.subset(known), definition


def _check_names(table: Table, settings: Settings) -> None:
    require(table, settings.outcome.column, "the outcome")
    check_roles(table, settings)
    for name in settings.data.drop:
        require(table, name, "dropping")
    for name in settings.data.markers:
        require(table, name, "a marker")
    for name in (*settings.columns, *settings.prepare.stable, *settings.prepare.named_blanks):
        require(table, name, "its settings")


def check_roles(table: Table, settings: Settings) -> None:
    require(table, settings.data.patient, "the patient's identifier")
    require(table, settings.data.centre, "the centre")
    if settings.data.patient and settings.data.patient == settings.outcome.column:
        raise InputError("The outcome cannot also be the identifier. Give --id another column.")


def _dropped_identifiers(
    rows: StudyRows, left_out: dict[str, str], seen: Bools, y: Floats
) -> dict[str, Kind]:
    """Dropping an identifier from the predictors does not make its repeats different patients."""
    settings = rows.settings
    # What defines the outcome shares it, as a patient's rows do, so there only the name can tell.
    names = {*settings.data.drop, *filter(is_patient, left_out)} - {settings.outcome.column}
    dropped = {name: _as_numbers(rows.frame[name])[seen] for name in sorted(names)}
    return find_identifiers(pd.DataFrame(dropped), y[seen], settings)


def find_patients(rows: StudyRows, identifiers: dict[str, Kind], values: pd.DataFrame) -> Grouping:
    """Which rows are one patient: by an identifier, or else as exact copies in `values`."""
    grouping = _grouping(rows, identifiers)
    if grouping.patients is None and values.shape[1]:
        copies = group_copies(values)
        return grouping if copies.patients is None else copies
    return grouping


def _grouping(rows: StudyRows, identifiers: dict[str, Kind]) -> Grouping:
    def written(name: str) -> pd.Series:
        return rows.table.text(name).iloc[rows.positions]

    if patient := rows.settings.data.patient:
        return group_by(written(patient), rows.numbers)
    found = [
        (written(name), kind)
        for name, kind in identifiers.items()
        if name not in rows.settings.data.drop or written(name).str.strip().ne("").all()
    ]
    return find_grouping(found, rows.numbers)


def _as_numbers(text: pd.Series) -> pd.Series:
    if text.dtype.kind in "fM":
        return text
    values = pd.to_numeric(text.astype(object), errors="coerce").astype(float)
    return values if values.count() == text.count() else text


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
