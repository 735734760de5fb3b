"""The rows still in a study, with a count of those that left at each step."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from graftwise._records import Record
from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError, Setting, concerning
from graftwise.formulas import holds, parse
from graftwise.intake.decisions import Decision, Kind, TableEvidence, column_setting
from graftwise.intake.reading import plausible_values, sources
from graftwise.intake.sentences import why_rows_left
from graftwise.settings.study import Settings
from graftwise.tables import Table


class FlowStep(Record):
    """A count is None where it is hidden."""

    label: str  # why rows were removed; the first step removes none
    removed: int | None
    rows: int | None  # those left


@dataclass(frozen=True)
class StudyRows:
    table: Table
    settings: Settings
    positions: Ints  # in the table
    decisions: tuple[Decision, ...] = ()  # one for each step at which rows could leave

    @classmethod
    def filtered(cls, table: Table, settings: Settings) -> Self:
        """Those that pass the study's filters."""
        rows = cls(table, settings, np.arange(len(table.frame)))
        for label, text in settings.filters.items():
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
        steps = [FlowStep(label="In the table", removed=0, rows=len(self.table.frame))]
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
                    "Correct it; or make it blank, or list it under missing = [...], to leave the "
                    "row out.",
                    column=name,
                    row=cells[0].row,
                    setting=column_setting(name, "missing", [cells[0].text]),
                )
