"""The tables of a run's `private/` folder: each patient's risks, and the counts that are hidden."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from graftwise.intake.cohort import Cohort
from graftwise.outcomes.target import CENSORED
from graftwise.study.results import ColumnSummary
from graftwise.validation.engine import Resampled
from graftwise.validation.totals import TotalBand


def private_tables(
    cohort: Cohort,
    resampled: Resampled,
    columns: Sequence[ColumnSummary],
    totals: Sequence[TotalBand],
) -> dict[str, pd.DataFrame]:
    """By name. `columns` and `totals` are exact. A table with no lines is left out."""
    lines: dict[str, list[dict[str, Any]]] = {
        "flow": [step.model_dump() for step in cohort.rows.flow],
        "rows-left-out": [
            {"row": row} for row in np.setdiff1d(cohort.table.rows, cohort.rows.numbers)
        ],
        "columns": [own.model_dump() | {"notes": " ".join(own.notes)} for own in columns],
        "unreadable-cells": [
            {"column": name, "row": cell.row, "text": cell.text}
            for name, record in cohort.table.records.items()
            for cell in record.unreadable
        ],
        "risk-by-total": [_line(band) for band in totals],
    }
    tables = {name: pd.DataFrame(own) for name, own in lines.items() if own}
    return tables | {"held-out-risks": _held_out(cohort, resampled)}


def _held_out(cohort: Cohort, resampled: Resampled) -> pd.DataFrame:
    sample = cohort.sample
    risks: dict[str, Any] = {"row": cohort.rows.numbers}
    if cohort.grouping.column:
        risks["patient"] = cohort.table.text(cohort.grouping.column).to_numpy()[cohort.positions]
    risks["event"] = pd.array(np.where(sample.strata == CENSORED, np.nan, sample.y), dtype="Int64")
    for key, held in resampled.held_out.items():
        risks[f"{key}_risk" if key in risks else key] = pd.DataFrame(held.risk).mean().to_numpy()
    return pd.DataFrame(risks).sort_values("row", ignore_index=True)


def _line(band: TotalBand) -> dict[str, Any]:
    line = band.model_dump(include={"first", "last", "rows", "predicted"})
    line["observed"] = band.observed.estimate
    for name in ("sensitivity", "specificity", "ppv", "npv") if band.from_first else ():
        value, low, high = getattr(band.from_first, name).model_dump().values()
        line |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return line
