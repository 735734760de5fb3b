"""A history's numbers, each in one unit."""

import numpy as np

from graftwise._types import Bools, Floats
from graftwise._words import name_key
from graftwise.clinical import Analyte, analyte, unit_in_name
from graftwise.errors import InputError, Message, Setting, listing
from graftwise.matching.history.file import HistoryFile

# The unit in which a history holds each.
UNITS = {
    "age": "years",
    "height": "cm",
    "weight": "kg",
    "bilirubin": "mg/dL",
    "creatinine": "mg/dL",
    "inr": "ratio",
    "sodium": "mmol/L",
    "albumin": "g/dL",
}
FEW_FAULTS = 0.01  # the share of a column's values that may be unusable, and are then blanks
FEW_BLANKS = 0.1  # the share of people who may lack a value, in a column that is still used
HIGHEST_SCORE = 80  # an uncapped MELD stays under it, and 99 often stands for a blank


def few(lacking: Bools) -> bool:
    return not lacking.all() and lacking.sum() <= max(FEW_BLANKS * len(lacking), 1)


def numbers(file: HistoryFile, role: str, low: float, high: float, scale: float = 1) -> Floats:
    """A column times `scale`, which must then lie from `low` to `high`. NaN where it is absent."""
    if role not in file:
        return np.full(len(file), np.nan)
    name = file.columns[role]
    # Rounding undoes conversion error, as in the published scores.
    values = np.round(file.table.frame[name].to_numpy(float) * scale, 9)
    wrong = (values < low) | (values > high)
    wrong[[cell.position for cell in file.table.records[name].unreadable]] = True
    if wrong.sum() > FEW_FAULTS * (wrong | ~np.isnan(values)).sum():
        missing = Setting((file.section, "missing"), placeholder="[...]")
        file.refuse(
            wrong,
            role,
            lambda i: (
                f'"{file.cells(role)[i][:40]}" under {name} is not a number from '
                f"{low / scale:.4g} to {high / scale:.4g}."
            ),
            Message("Correct it, or list a code for a blank as ", missing, "."),
        )
    if wrong.any():
        first = file.table.rows[wrong.argmax()]
        file.note(
            wrong, f"{name} is unreadable or impossible, and was left blank (see row {first})"
        )
    return np.where(wrong, np.nan, values)


def measured(file: HistoryFile, role: str) -> Floats:
    """One of `UNITS`, converted."""
    known, wanted = analyte(role), UNITS[role]
    unit = _unit(file, role, known) if role in file else wanted
    if file.columns.get(role) == role and known.factor(unit, wanted) != 1:
        file.say(f"{role} was converted to {wanted}, which is its unit in any formula")
    return numbers(file, role, *known.possible(wanted), known.factor(unit, wanted))


def unit_key(file: HistoryFile, role: str) -> str:
    """The key under [units] that gives this column's unit, or that would."""
    own = f"donor_{role}" if file.kind == "donors" else role
    return next((key for key in (own, file.columns[role], role) if key in file.settings.units), own)


def _unit(file: HistoryFile, role: str, known: Analyte) -> str:
    name, given = file.columns[role], file.settings.units
    values = file.table.frame[name].to_numpy(float)
    values = values[values > 0]
    key = unit_key(file, role)
    setting = Setting(("units", key), words=f'{key} = "..." under [units]')
    choose = Message("Give its unit, one of ", listing(known.units), ", as ", setting, ".")
    if key in given and not known.unit_named(given[key]):
        raise InputError(f'"{given[key]}" is not a unit of {role}.', choose)
    said = (given.get(key), file.table.records[name].unit, unit_in_name(name, known))
    stated = [unit for text in said if text and (unit := known.unit_named(text))]
    if other := [unit for unit in stated if known.factor(unit, stated[0]) != 1]:
        cause = f"{name} is said to be in both {stated[0]} and {other[0]}."
        raise file.error(role, cause, "Correct the column's name, its cells or the setting.")
    if not len(values) or all(known.factor(unit, known.unit) == 1 for unit in known.units):
        return known.unit
    if mixed := known.mixed(values):
        cause = f"{name} seems to be in {mixed[0]}, but {mixed[2]:,} values look like {mixed[1]}."
        raise file.error(role, cause, "Convert them to one unit.")
    likely = [u for u in known.likely_units(values) if known.impossible(values, u).mean() < 0.02]
    middle = f"{name} (median {np.median(values):.4g})"
    if stated or role == "age":
        unit = stated[0] if stated else known.unit
        fits = any(known.factor(unit, other) == 1 for other in likely)
        if likely and not fits and len(np.unique(values)) >= 10:
            raise file.error(role, f"{middle} looks like {likely[0]}, not {unit}.", choose)
        return unit
    if not likely or (len(likely) > 1 and not known.stable):
        raise file.error(role, f"the unit of {middle} is not clear.", choose)
    file.say(f"{name} has no stated unit, and was read as {likely[0]} from its values")
    return likely[0]


def cold_hours(file: HistoryFile) -> Floats:
    name = file.columns.get("cold_hours", "")
    stated = name_key(name and (file.table.records[name].unit or name))
    return numbers(file, "cold_hours", 0, 48, 1 / 60 if "min" in stated else 1)


def check_units(files: list[HistoryFile]) -> None:
    """Refuse a unit for something that has none, which would otherwise be passed over."""
    own = [file.columns[role] for file in files for role in UNITS if role in file]
    keys = [*UNITS, "donor_age", "donor_height", "donor_weight"]
    further = [name for file in files for name in file.further({})]
    for key in files[0].settings.units:
        if key not in (*keys, *own, *further):
            raise InputError(
                f'A unit is given for "{key}", which is not a column.',
                f"Choose from {listing(keys, 11)}.",
                setting=Setting(("units", key)),
            )
