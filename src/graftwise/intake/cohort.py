"""From a table and a study's settings to the rows and columns that will be modelled."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.clinical import same_unit
from graftwise.errors import InputError, Message, Setting
from graftwise.formulas import parse
from graftwise.intake import sentences
from graftwise.intake.analytes import AnalyteColumn
from graftwise.intake.built import BuildRecord
from graftwise.intake.cases import find_cases
from graftwise.intake.centre import find_centre
from graftwise.intake.coded_categories import with_categories
from graftwise.intake.decisions import (
    DROP,
    LEAKS,
    Decision,
    column_setting,
    keeping,
)
from graftwise.intake.event_name import mid_sentence
from graftwise.intake.exclusions import check_anonymous, identifiers_among
from graftwise.intake.mixed_units import still_mixed
from graftwise.intake.moments import for_censoring
from graftwise.intake.outcome import EventDefinition
from graftwise.intake.patients import Grouping
from graftwise.intake.predictors import choose_predictors, find_bounds
from graftwise.intake.rows import StudyRows
from graftwise.intake.scores_to_beat import read_scores
from graftwise.intake.starting_score import StartingScore, check_offered, check_way, with_start
from graftwise.intake.targets import check_targets, sides, target_names
from graftwise.modelfile.targets import TargetName
from graftwise.outcomes.kinds import Graded
from graftwise.questions import Question, unanswered
from graftwise.settings.study import Settings
from graftwise.splits import canonical_order, row_keys
from graftwise.tables import Table
from graftwise.validation.sample import Sample

FEW_EVENTS = 30
_BRACKETED = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]+)[)\]]")


@dataclass(frozen=True)
class Cohort:
    """A study's patients, ready to be modelled, and all that was decided on the way."""

    rows: StudyRows  # in the sample's order; its frame has every column, predictor or not
    sample: Sample  # the candidate predictors
    outcome: EventDefinition
    grouping: Grouping
    left_out: dict[str, Decision]  # the columns that are no predictors
    analytes: dict[str, AnalyteColumn]
    doubts: dict[str, Decision] = field(default_factory=dict)  # about a column's values
    existing: pd.DataFrame = field(default_factory=pd.DataFrame)  # the scores to beat
    warnings: list[str] = field(default_factory=list)
    decided: list[Decision] = field(default_factory=list)  # whatever else the table showed
    questions: list[Question] = field(default_factory=list)
    stated: Settings | None = None  # as they were before the table settled any of them
    start: StartingScore | None = None  # the existing score that the card starts from
    built: BuildRecord | None = None  # if the table came from a hospital's exports
    meanings: dict[str, str] = field(default_factory=dict)  # such as "the first since admission"
    cautions: list[str] = field(default_factory=list)  # for its user, and not for the report

    @property
    def decisions(self) -> list[Decision]:
        """All of them: on the rows, the event, the patients, and then the columns."""
        found = [*self.rows.decisions, self.outcome.decision, *self.decided]
        if self.grouping.decision:
            found.append(self.grouping.decision)
        found += self.left_out.values()
        found += (measure.unit_decision(name) for name, measure in self.analytes.items())
        return [*found, *self.doubts.values()]

    @property
    def targets(self) -> tuple[TargetName, ...]:
        """In the sample's order, so the main one is first. A yes/no outcome has no names."""
        names, own = target_names(self.rows.settings.outcome, self.outcome), self.sample.outcome
        return tuple(name for name in names if not isinstance(own, Graded) or name.at in own.rungs)

    @property
    def identifiers(self) -> set[str]:
        return identifiers_among(self.left_out)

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
        used = {
            label: parse(text, label, records).columns for label, text in settings.filters.items()
        }
        return [label for label, names in used.items() if self.identifiers.intersection(names)]

    def label(self, name: str) -> str:
        """With which of a patient's values it is, as in "Highest CRP in the first 24 hours"."""
        reduction = self.rows.reduction
        if not reduction or not (own := reduction.columns.get(name)):
            return self.plain_label(name)
        if name != own.source and self.rows.settings.column(name).label:
            return self.plain_label(name)
        return reduction.rule.worded(own.how, mid_sentence(self.plain_label(own.source)))

    def plain_label(self, name: str) -> str:
        """Without a unit in brackets: pages add the unit, and the calculator can change it."""
        label = self.rows.settings.column(name).label or self.table.records[name].label or name
        if (unit := self.unit(name)) and (parts := _BRACKETED.fullmatch(label)):
            measure = self.analytes.get(name)
            if same_unit(parts[2], unit) or (measure and measure.analyte.unit_named(parts[2])):
                return parts[1]
        return label

    def unit(self, name: str) -> str | None:
        """As the study or the file states it."""
        measure, declared = self.analytes.get(name), self.rows.settings.column(name).unit
        if measure and measure.belied:
            return declared
        return declared or self.table.records[name].unit or (measure.unit if measure else None)


def assemble(table: Table, settings: Settings) -> Cohort:
    """The cohort that a study is run on. It raises the questions, if there are any."""
    cohort = examine(table, settings)
    if cohort.questions:
        raise unanswered(cohort.questions)
    return cohort


def examine(table: Table, settings: Settings, between: Callable[[], None] = lambda: None) -> Cohort:
    """Settle the outcome, the patients and the predictors, and say what was left out.

    A step that has a question goes on with its likeliest answer, so that all are found at once.
    `between` is called between the slow steps.
    """
    questions = list(table.questions)
    try:
        return replace(_examine(table, settings, questions, between), stated=settings)
    except InputError:
        if questions:  # the fault may lie in an answer that was only supposed
            raise unanswered(questions) from None
        raise


def _examine(
    table: Table, settings: Settings, questions: list[Question], between: Callable[[], None]
) -> Cohort:
    table, settings, start = with_start(table, settings)
    rows, outcome, definition, who, left_out, decided = find_cases(
        table, settings, questions, between
    )
    target = outcome.targets()[0]
    y, seen = target.y, target.observed
    offered = rows.frame.drop(columns=list(left_out))
    rows, centres = find_centre(offered, rows, questions)
    settings, left_out = rows.settings, left_out | centres
    offered = offered.drop(columns=list(centres))

    check_anonymous(table, settings, left_out)
    grouping = who.grouping(rows)
    check_targets(outcome, grouping.patients, settings)
    events, others = sides(target, grouping.patients)

    known = np.where(seen, y, np.nan)
    offered, coded = with_categories(offered, rows, known, grouping.patients, questions)
    names = target_names(settings.outcome, definition)[1:]
    beside = {name.label: own for name, own in zip(names, outcome.targets()[1:], strict=True)}
    between()
    chosen = choose_predictors(offered, rows, target, grouping.patients, beside)
    leaks = {name: own for name, own in chosen.left_out.items() if own.kind in LEAKS}
    questions[:] = [own for own in questions if own.column not in leaks] + chosen.questions
    questions += list(still_mixed(chosen.columns, rows.table, settings, questions))
    left_out |= chosen.left_out
    if start:
        check_offered(start, left_out)
    _check_predictors(chosen.columns, left_out, settings)
    warnings = sentences.warnings(leaks.values(), list(chosen.doubts))
    if settings.data.take and not settings.data.until:
        warnings.append(sentences.LATE_VALUES)
    if min(events, others) < FEW_EVENTS:
        warnings.append(
            f"Only {min(events, others)} patients {'had' if events <= others else 'were spared'} "
            "the event. Another cohort of this size could give a very different model."
        )
    frame = pd.DataFrame(chosen.columns)[sorted(chosen.columns)]
    spans, rows = find_bounds(frame, rows)
    bounded = [span.wide.astype(float) for span in spans.values()]
    keys = row_keys([*(frame[name] for name in frame), *bounded, *outcome.columns()])
    order, patients = canonical_order(keys, grouping.patients)
    frame = frame.iloc[order].reset_index(drop=True)
    spans = {name: span.take(order) for name, span in spans.items()}
    sample = Sample(frame, outcome.subset(order), patients, settings.suppress_below, spans)
    rows = replace(rows, positions=rows.positions[order])
    existing = read_scores(rows, sample)
    if start:
        check_way(start, existing, rows, sample)
    return Cohort(
        rows,
        with_baseline(sample, rows, frame, existing),
        definition,
        grouping,
        left_out,
        chosen.analytes,
        doubts=chosen.doubts,
        existing=existing,
        start=start,
        warnings=warnings,
        decided=[*decided, *coded],
        questions=questions,
    )


def with_baseline(sample: Sample, rows: StudyRows, *known: pd.DataFrame) -> Sample:
    """With the columns that were `known` at the start as those on which censoring may depend."""
    settings = rows.settings
    if not any(settings.data.moment in frame for frame in known):
        known += (for_censoring(rows),)
    if not (settings.outcome.time or settings.follow_up):
        return sample
    is_asked = settings.validation.censoring == "predictors"
    return sample.censored_by(*known) if is_asked else sample.censored_by()


def _check_predictors(
    names: Collection[str], left_out: dict[str, Decision], settings: Settings
) -> None:
    reasons = {name: sentences.why_left_out(decision) for name, decision in left_out.items()}
    for name, own in settings.columns.items():
        if own.required and name in left_out:
            raise InputError(
                f'"{name}" is required, but cannot be a predictor. {reasons[name]}',
                "Stop requiring it, or mend the column.",
                column=name,
                setting=column_setting(name, "required", False),
            )
    if not names:
        listed = "".join(f"\n  {name}: {why}" for name, why in list(reasons.items())[:12])
        mend = "Add what is known when the score would be used, or take a column back with "
        raise InputError(
            "No column is left to predict from.",
            Message(mend, keeping("NAME"), ".", listed),
            setting=Setting(DROP),
        )
