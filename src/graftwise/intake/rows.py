"""The rows still in a study, with a count of those that left at each step."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from graftwise._records import Record
from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError
from graftwise.formulas import holds, parse
from graftwise.intake.reading import plausible_values, sources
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
    flow: tuple[FlowStep, ...]

    @classmethod
    def filtered(cls, table: Table, settings: Settings) -> Self:
        """Those that pass the study's filters."""
        count = len(table.frame)
        start = FlowStep(label="In the table", removed=0, rows=count)
        rows = cls(table, settings, np.arange(count), (start,))
        for label, text in settings.filters.items():
            source = f'The filter "{label}"'
            passed = rows.compute(holds, text, source)
            unknown = np.isnan(passed)
            rows = rows.keep(passed != 0, f"Failed the filter: {label}", always=True)
            rows = rows.keep(~unknown[passed != 0], f"Blank for the filter: {label}")
            if not len(rows.positions):
                raise InputError(f"{source} leaves no row. Check its values and their units.")
        return rows

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.table.frame.iloc[self.positions]

    @property
    def numbers(self) -> Ints:
        """As the file numbers them."""
        return self.table.rows[self.positions]

    def keep(self, kept: Bools, reason: str, always: bool = False) -> Self:
        step = FlowStep(label=reason, removed=int((~kept).sum()), rows=int(kept.sum()))
        flow = (*self.flow, step) if step.removed or always else self.flow
        return replace(self, positions=self.positions[kept], flow=flow)

    def compute(self, how: Callable[..., Floats], text: str, source: str) -> Floats:
        """A formula that decides who is analysed or what befell them, so no cell may be lost."""
        formula = parse(text, source, self.table.records)
        formula.check_columns(self.table.records)
        if not formula.columns:
            raise formula.fault(
                "it names no column, so it is the same for everyone. Write a condition such as "
                "status == 1, with no quotes around the column's name."
            )
        self.refuse_unreadable(formula.columns, f"an input of {text}")
        frame = plausible_values(self.table, self.settings)
        return how(formula, frame, spans=self.table.spans)[self.positions]

    def refuse_unreadable(self, names: Collection[str], role: str) -> None:
        kept = set(self.positions.tolist())
        for name in sorted(sources(names, self.table, self.settings)):
            if cells := [c for c in self.table.records[name].unreadable if c.position in kept]:
                more = f" {len(cells) - 1} more cells are like it." if len(cells) > 1 else ""
                raise InputError(
                    f'{name}, row {cells[0].row}: cannot read "{cells[0].text}" as {role}.{more} '
                    "Correct it; or make it blank, or list it under missing = [...], to leave the "
                    "row out."
                )
