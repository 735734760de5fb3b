"""The tables of a run's `private/` folder: each patient's risks, and the exact counts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graftwise.intake.cohort import Cohort
from graftwise.outcomes.target import CENSORED
from graftwise.study.results import ColumnSummary
from graftwise.validation.engine import Resampled
from graftwise.validation.target_totals import totals_at_targets
from graftwise.validation.totals import CardTotals, TotalBand


def private_tables(
    cohort: Cohort,
    resampled: Resampled,
    columns: Sequence[ColumnSummary],
    totals: Sequence[TotalBand],
    card: CardTotals | None = None,
) -> dict[str, pd.DataFrame]:
    """Each patient's risks, and the exact counts, for `private/`. An empty table is left out.

    With the `card` behind the `totals`, these have every target's risks.
    """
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
    if card and totals and len(cohort.targets) > 1:
        key = cohort.rows.settings.models.deliver
        exact = replace(resampled, sample=cohort.sample.unguarded())
        others = zip(
            cohort.targets[1:], totals_at_targets(exact, key, card, totals)[1:], strict=True
        )
        for name, own in others:
            for line, band in zip(lines["risk-by-total"], own.bands, strict=True):
                line[f"predicted_{name.key}"] = band.predicted
                line[f"observed_{name.key}"] = band.observed.estimate
    tables = {name: pd.DataFrame(own) for name, own in lines.items() if own}
    return tables | {"held-out-risks": _held_out(cohort, resampled)}


def _held_out(cohort: Cohort, resampled: Resampled) -> pd.DataFrame:
    """The columns of any target but the main one end in its key, as `event_365` does."""
    risks: dict[str, Any] = {"row": cohort.rows.numbers}
    if cohort.grouping.column:
        risks["patient"] = cohort.table.text(cohort.grouping.column).to_numpy()[cohort.positions]
    for place, end in enumerate(["", *(f"_{own.key}" for own in cohort.targets[1:])]):
        sample = cohort.sample.at(place)
        event = np.where(sample.strata == CENSORED, np.nan, sample.y)
        risks[f"event{end}"] = pd.array(event, dtype="Int64")
        for key, held in resampled.risks.items():
            if place < held.risk.shape[-1]:  # a given model may have but one target
                name = f"{key}_risk{end}" if key + end in risks else key + end
                risks[name] = pd.DataFrame(held.risk[..., place]).mean().to_numpy()
    return pd.DataFrame(risks).sort_values("row", ignore_index=True)


def _line(band: TotalBand) -> dict[str, Any]:
    line = band.model_dump(include={"first", "last", "rows", "predicted"})
    line["observed"] = band.observed.estimate
    for name in ("sensitivity", "specificity", "ppv", "npv") if band.from_first else ():
        value, low, high = getattr(band.from_first, name).model_dump().values()
        line |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return line
