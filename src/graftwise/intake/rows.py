"""The rows still in a study, with a count of those that left at each step."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from graftwise._records import Record
from graftwise._types import Bools, Floats, Ints
from graftwise.errors import FileWords, InputError, Setting, concerning
from graftwise.formulas import holds, parse
from graftwise.intake.decisions import Decision, Kind, TableEvidence, column_setting
from graftwise.intake.reading import plausible_values, sources
from graftwise.intake.sentences import why_rows_left
from graftwise.repeats.one_row import Wanted
from graftwise.settings.repeated_rows import RowRule
from graftwise.settings.study import Settings
from graftwise.tables import Table


class FlowStep(Record):
    """A count is None where it is hidden."""

    label: str  # why rows were removed; the first step removes none
    removed: int | None
    rows: int | None  # those left


@dataclass(frozen=True)
class Reduction:
    """How each patient's rows became one."""

    rule: RowRule  # with what the table showed of whatever the study left unsaid
    was_needed: bool = True  # whether any patient had several
    columns: dict[str, Wanted] = field(default_factory=dict)  # the summaries of what changes
    visits: tuple[str, ...] = ()  # up to the moment, if that is a visit
    # For each follow-up time, in its unit: how much of it had passed by each patient's moment.
    elapsed: dict[str, Floats] = field(default_factory=dict)
    travels: bool = True  # the first of several episodes is no rule for new patients


@dataclass(frozen=True)
class StudyRows:
    table: Table
    settings: Settings
    positions: Ints  # in the table
    decisions: tuple[Decision, ...] = ()  # one for each step at which rows could leave
    reduction: Reduction | None = None

    @classmethod
    def of(cls, table: Table, settings: Settings) -> Self:
        return cls(table, settings, np.arange(len(table.frame)))

    @classmethod
    def filtered(cls, table: Table, settings: Settings) -> Self:
        """Those that pass the study's filters."""
        return cls.of(table, settings).passing_filters()

    def passing_filters(self) -> Self:
        rows = self
        for label, text in self.settings.filters.items():
            source, setting = f'The filter "{label}"', Setting(("filters", label))
            with concerning(*setting.path):
                passed = rows.compute(holds, text, source)
            unknown = np.isnan(passed)
            rows = rows.keep(passed != 0, Kind.FAILED_FILTER, label, setting)
            rows = rows.keep(~unknown[passed != 0], Kind.BLANK_FOR_FILTER, label, setting)
            if not len(rows.positions):
                mend = "Check its values and their units."
                raise InputError(f"{source} leaves no row.", mend, setting=setting)
        return rows

    @property
    def flow(self) -> list[FlowStep]:
        """The steps from the whole table to these rows."""
        whole = len(self.positions) + sum(own.evidence.count for own in self.decisions)
        steps = [FlowStep(label="In the table", removed=0, rows=whole)]
        for decision in self.decisions:
            seen, label = decision.evidence, why_rows_left(decision)
            steps.append(FlowStep(label=label, removed=seen.count, rows=seen.total))
        return steps

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.table.frame.iloc[self.positions]

    @property
    def numbers(self) -> Ints:
        """As the file numbers them."""
        return self.table.rows[self.positions]

    def keep(self, kept: Bools, why: Kind, value: str = "", setting: Setting | None = None) -> Self:
        """Only the rows marked. A rule that the study set is recorded even if it removes none."""
        if kept.all() and why not in (Kind.FAILED_FILTER, Kind.TOO_MANY_BLANKS):
            return self
        evidence = TableEvidence(value, count=int((~kept).sum()), total=int(kept.sum()))
        decisions = (*self.decisions, Decision(why, None, evidence, setting))
        return replace(self, positions=self.positions[kept], decisions=decisions)

    def merged_from(self, count: int) -> Self:
        """With the step at which `count` rows of a file became those of this table."""
        seen = TableEvidence(count=count - len(self.positions), total=len(self.positions))
        step = (Decision(Kind.GATHERED_ROWS, None, seen),) if seen.count else ()
        return replace(self, decisions=(*step, *self.decisions))

    def from_the_moment(self, time: str, values: Floats) -> Floats:
        """A follow-up time, counted from the moment of use. It is blank if it ended before."""
        if not self.reduction or time not in self.reduction.elapsed:
            return values
        later = (values - self.reduction.elapsed[time][self.positions]).round(9)
        return np.where(values < 0, values, np.where(later > 0, later, np.nan))

    def compute(self, how: Callable[..., Floats], text: str, source: str) -> Floats:
        """A formula that decides who is analysed or what befell them, so no cell may be lost."""
        formula = parse(text, source, self.table.records)
        formula.check_columns(self.table.records)
        if not formula.columns:
            raise formula.fault(
                "it names no column, so it is the same for everyone.",
                "Write a condition such as status == 1, with no quotes around the column's name.",
            )
        self.refuse_unreadable(formula.columns, f"an input of {text}")
        frame = plausible_values(self.table, self.settings)
        return how(formula, frame, spans=self.table.spans, coded=self.table.coded)[self.positions]

    def refuse_unreadable(self, names: Collection[str], role: str) -> None:
        kept = set(self.positions.tolist())
        for name in sorted(sources(names, self.table, self.settings)):
            if cells := [c for c in self.table.records[name].unreadable if c.position in kept]:
                more = f" {len(cells) - 1} more cells are like it." if len(cells) > 1 else ""
                raise InputError(
                    f'{name}, row {cells[0].row}: cannot read "{cells[0].text}" as {role}.{more}',
                    FileWords(
                        "Correct it; or make it blank, or list it under missing = [...], to leave "
                        "the row out.",
                        "Correct it; or make it blank, or list it as a code for a blank, to leave "
                        "the row out.",
                    ),
                    column=name,
                    row=cells[0].row,
                    setting=column_setting(name, "missing", [cells[0].text]),
                )
