"""The values that a column cannot have, where it is a known analyte, score or vital sign."""

import numpy as np

from graftwise._types import Floats
from graftwise.clinical.scales import match_scale
from graftwise.intake.analytes import recognise
from graftwise.intake.codes import CONVENTIONAL
from graftwise.settings.columns import ColumnSettings
from graftwise.tables import ColumnRecord


def possible_range(
    name: str, values: Floats, record: ColumnRecord, own: ColumnSettings
) -> tuple[float, float] | None:
    """The widest that any fitting unit or way of scoring allows. `values` has no blanks."""
    plain = values[~np.isin(values, [0, *CONVENTIONAL])]
    if own.analyte is False or not len(plain):
        return None
    # Piles of codes or zeros must not hide what the other values are.
    usual = values[(values >= plain.min()) & (values <= plain.max())]
    if len(np.unique(usual)) < 3:
        return None
    return _of_analyte(name, usual, record, own) or _of_scale(name, usual, record, own)


def _of_analyte(
    name: str, values: Floats, record: ColumnRecord, own: ColumnSettings
) -> tuple[float, float] | None:
    if values.max() <= 5 and not (values % 1).any():  # the points that it earns in a score
        return None
    measure = recognise(name, values, record, own)
    if not measure or measure.belied:
        return None
    analyte, ranges = measure.analyte, [measure.possible]
    units = [] if measure.unit else measure.likely
    units = [unit for unit in units if unit not in analyte.entry.get("rare", ())]
    if mixed := analyte.mixed(values[~np.isin(values, list(CONVENTIONAL))]):  # it is asked about
        units += mixed[:2]
    ranges += map(analyte.possible, units)
    return float(f"{np.min(ranges):.3g}"), float(f"{np.max(ranges):.3g}")


def _of_scale(
    name: str, values: Floats, record: ColumnRecord, own: ColumnSettings
) -> tuple[float, float] | None:
    label = own.label or record.label
    low, high = np.quantile(values, [0.05, 0.95])
    fitting, widest = match_scale(name, label, (low, high)), match_scale(name, label, None)
    if not fitting or not widest:
        return None
    # Another way of scoring may start lower, which matters only if the values run down to it.
    reaches = ((values != 0) & (values < fitting.low + 2)).any()
    return widest.low if reaches else fitting.low, widest.high
