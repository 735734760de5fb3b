"""Tables about the cohort itself, in counts that can be sent on."""

import numpy as np

from graftwise._types import Floats
from graftwise.models.card import Card
from graftwise.prepare.variables import Variable, encode, learn_variable
from graftwise.stats import influence
from graftwise.study.intake import Cohort
from graftwise.study.results import ColumnFate, TotalBand
from graftwise.study.settings import Settings
from graftwise.validation.curves import pool_small
from graftwise.validation.performance import Interval
from graftwise.validation.pooling import Pooled

BAND = 10  # the fewest patients behind an observed risk


def total_bands(card: Card, cohort: Cohort, weight: Floats) -> list[TotalBand]:
    """Predicted and observed risk by total, among the rows that the card can score in full."""
    sample = cohort.sample
    values = encode([item.variable for item in card.items], sample.frame, training=True)
    totals, counted = card.totals(values), weight > 0
    for item, column in zip(card.items, values.T, strict=True):
        counted &= ~np.isnan(item.score(column))
    share = (1 / np.bincount(sample.patients))[sample.patients] * counted
    if share.sum() < BAND:
        return []
    possible = np.array(card.possible_totals())
    place = np.searchsorted(possible, totals).clip(max=len(possible) - 1)
    band = pool_small(np.bincount(place, share, len(possible)), max(BAND, share.sum() ** 0.55))
    bands = []
    for b in range(band[-1] + 1):
        inside = weight * counted * (band[place] == b)
        rows = int(np.count_nonzero(inside))
        observed = Pooled([influence.mean(sample.y, inside)], sample.patients, 1.0)
        bands.append(
            TotalBand(
                first=possible[band == b][0],
                last=possible[band == b][-1],
                rows=rows,
                predicted=np.average(card.risk(totals), weights=inside),
                observed=Interval.of(observed.proportion(rows)),
            )
        )
    return bands


def column_fates(cohort: Cohort, in_model: set[str], settings: Settings) -> list[ColumnFate]:
    fates, analysed = [], set(cohort.positions.tolist())
    for name, record in cohort.table.records.items():
        own, notes, kind = settings.column(name), list(record.notes), record.type
        column = cohort.table.frame[name].iloc[cohort.positions]
        if name in cohort.sample.frame:
            column = cohort.sample.frame[name]
            variable = learn_variable(name, column, cohort.sample.patients)
            kind = "category" if variable and variable.levels else kind
            notes += _handling(variable, column.nunique(), column.isna().any()) if variable else []
        unreadable = [cell.row for cell in record.unreadable if cell.position in analysed]
        if unreadable:
            rows = ", ".join(map(str, unreadable[:10])) + (
                " and more" if len(unreadable) > 10 else ""
            )
            notes.append(f"Cells that could not be read count as blank: row {rows}.")
        fates.append(
            ColumnFate(
                name=name,
                label=own.label or record.label or name,
                type=kind,
                unit=own.unit or record.unit,
                left_out=cohort.left_out.get(name),
                in_model=name in in_model,
                missing=column.isna().sum(),
                unreadable=len(unreadable),
                notes=notes,
            )
        )
    return fates


def _handling(variable: Variable, distinct: int, has_blanks: bool) -> list[str]:
    notes = []
    if variable.levels:
        notes.append(f"{len(variable.levels)} level{'s' * (len(variable.levels) > 1)}.")
        if (rare := distinct - len(variable.levels)) > 0:
            fate = "pooled" if variable.other else "too few to learn from, and treated as blank"
            notes.append(f"Rare levels ({rare}) are {fate}.")
    if variable.blanks:
        notes.append("Blanks are common enough to be scored.")
    elif has_blanks:
        notes.append("Blanks are too few to be scored; validation gave them a typical value.")
    return notes
