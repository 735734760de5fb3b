"""Match a calculation's slots to a table's columns: what to suggest, and what to refuse.

A unit or a code is suggested only where the table leaves one reading. Otherwise it stays open.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import name_key, plain
from graftwise.api.calculations.catalogue import Calculation, Pick, Picks, Slot
from graftwise.clinical import match_analyte, unit_in_name
from graftwise.clinical.names import name_words, names_among
from graftwise.errors import InputError, listing
from graftwise.formulas import parse
from graftwise.formulas.values import Value
from graftwise.scores.reading import Measure, Number, Sex
from graftwise.settings.study import Settings
from graftwise.tables import Table
from graftwise.tables.levels import as_text

MOST_LEVELS = 24  # of a column whose values are matched one by one
# Every slot asks about every column.
_analyte, _words = lru_cache(4096)(match_analyte), lru_cache(4096)(name_words)


def fitting_columns(slot: Slot, table: Table) -> list[str]:
    """The columns of a type that can fill the slot."""
    return [name for name in table.records if fits(slot, name, table)]


def fits(slot: Slot, name: str, table: Table) -> bool:
    kind = table.records[name].type if name in table.records else None
    if slot.kind == "date":
        return kind == "date"
    if kind not in ("number", "category") or slot.kind in ("option", "limit"):
        return False
    if slot.kind == "choice":
        column = table.frame[name]  # its first rows rule most numbers out quickly
        return column.head(500).nunique() <= MOST_LEVELS and column.nunique() <= MOST_LEVELS
    return kind == "number" or _numbers(name, table) is not None


def _numbers(name: str, table: Table) -> Floats | None:
    """The known values, as a formula's arithmetic takes them; None if they are words."""
    try:
        values = Value.of(table.frame[name], table.records[name].coded).numbers()
    except InputError:
        return None
    known: Floats = values[~np.isnan(values)]
    return known


def cells_of(name: str, table: Table) -> list[str]:
    """The different values of a column that has few."""
    column = table.frame[name].dropna()
    return [as_text(cell) for cell in column.drop_duplicates().sort_values()]


def fitting_scores(slot: Slot, table: Table, settings: Settings) -> list[str]:
    """The study's scores to beat that can supply the slot, as MELD does for BAR."""
    key, found = slot.input and slot.input.computed_by, []
    for label, text in settings.beat.items():
        with suppress(InputError):
            found += [label] * (parse(text, label, table.records).tree.operation == key)
    return found


def suggest(calculation: Calculation, table: Table, settings: Settings) -> dict[str, Pick]:
    """A pick for each slot that just one column is named for."""
    picks: dict[str, Pick] = {}
    for slot in calculation.slots:
        named = [name for name in table.records if _is_named(slot, name, table, settings)]
        named = [name for name in named if fits(slot, name, table)]
        taken = {pick.column for pick in picks.values()}
        if len(named) == 1 and named[0] not in taken:
            picks[slot.name] = pick_of(slot, named[0], table, settings)
        elif not named and len(scores := fitting_scores(slot, table, settings)) == 1:
            picks[slot.name] = Pick(score=scores[0])
    return picks


def _is_named(slot: Slot, name: str, table: Table, settings: Settings) -> bool:
    if not (item := slot.input):
        return False
    stated = settings.columns.get(name)
    label = (stated and stated.label) or table.records[name].label or ""
    if name_key(name) in {name_key(own) for own in item.keywords}:
        return not item.of_donor or item.name != "height" or "donor" in name.casefold()
    words = {*_words(name), *_words(label)}
    if bool(words & {"donor", "don"}) != item.of_donor or item.name == "age_at_listing":
        return False
    if isinstance(item, Measure):
        said = stated.analyte if stated else None
        known = _analyte(name, label or None) if said is None else None
        return item.analyte.key == (known.key if known else said)
    spelt = {name_key(own) for own in (*item.keywords, item.name)}
    return any(names_among(_words(text), spelt, {"score"}) for text in (name, label))


def pick_of(slot: Slot, name: str, table: Table, settings: Settings) -> Pick:
    """This column in the slot, with its unit and the meaning of its values, where they are sure."""
    if slot.kind == "choice":
        return Pick(name, levels=levels_read(slot, name, table))
    units = [own for own in slot.units if not _unit_fault(slot, name, own, table, settings)]
    if isinstance(item := slot.input, Measure):
        usual = [own for own in units if own not in item.analyte.entry.get("rare", ())] or units
        units = list({item.analyte.factor(own, usual[0]): own for own in usual[::-1]}.values())
    return Pick(name, units[0] if len(units) == 1 else None)


def keyword_for(slot: Slot, pick: Pick) -> str:
    """The keyword under which a published score is given the pick."""
    if pick.unit:
        return slot.units[pick.unit]
    if isinstance(slot.input, Sex):  # 1 means female only in a column that is called so
        return "female" if name_key(pick.column) == "female" else "sex"
    return slot.input.keywords[0] if slot.input else slot.name


def levels_read(slot: Slot, name: str, table: Table) -> dict[str, str]:
    """The level that the score itself takes each of the column's values for, where it does."""
    cells = cells_of(name, table)
    if not slot.input:
        return {}
    # Grades with no 0 among them may be counted from 1.
    if isinstance(slot.input, Number) and "0" not in cells and any(map(str.isdigit, cells)):
        return {}
    places, _ = slot.input.read(keyword_for(slot, Pick(name)), pd.Series(cells, dtype=object))
    levels = list(slot.levels)
    return {c: levels[int(p)] for c, p in zip(cells, places, strict=True) if not np.isnan(p)}


def faults(
    calculation: Calculation, picks: Picks, table: Table, settings: Settings
) -> dict[str, str]:
    """By slot, what must be put right before the picks can make a formula."""
    found, taken = {}, {}
    for slot in calculation.slots:
        pick = picks.get(slot.name, Pick())
        if fault := _fault(slot, pick, table, settings):
            found[slot.name] = fault
        elif pick.column in taken and not slot.optional and calculation.key != "product":
            found[slot.name] = f'"{pick.column}" is already chosen above. Choose another column.'
        if pick.column is not None:
            taken[pick.column] = slot
    return found


def _fault(slot: Slot, pick: Pick, table: Table, settings: Settings) -> str | None:
    if slot.kind == "limit":
        with suppress(ValueError):
            if math.isfinite(float(pick.constant or "")):
                return None
        return "Type a number, such as 130 or 1.5."
    if pick.constant is not None or slot.kind == "option":
        return None if pick.constant in slot.constants else "Choose one from the list."
    if pick.score is not None:
        is_there = pick.score in fitting_scores(slot, table, settings)
        return None if is_there else "That score has been changed or removed. Choose again."
    if (name := pick.column) is None:
        return None if slot.optional else "Choose its column."
    if not fits(slot, name, table):
        return f'"{name}" cannot be used here. Choose another column.'
    if slot.kind == "choice":
        open_cells = [
            c for c in cells_of(name, table) if pick.levels.get(c) not in ("", *slot.levels)
        ]
        return f"Say what is meant by {listing(open_cells)}." if open_cells else None
    if not slot.units:
        return _range_fault(slot, name, keyword_for(slot, Pick(name)), table)
    if pick.unit and pick.unit in slot.units:
        return _unit_fault(slot, name, pick.unit, table, settings)
    refusals = [_unit_fault(slot, name, unit, table, settings) for unit in slot.units]
    if all(refusals):
        return refusals[0]
    return f"Choose its unit. The values ({summary(name, table)}) do not settle it."


def _unit_fault(slot: Slot, name: str, unit: str, table: Table, settings: Settings) -> str | None:
    item, known = slot.input, _numbers(name, table)
    if not isinstance(item, Measure) or known is None:
        return _range_fault(slot, name, slot.units[unit], table)
    likely = item.analyte.likely_units(known)
    same = [other for other in item.analyte.units if item.analyte.factor(other, unit) == 1]
    seen = f'The values of "{name}" ({summary(name, table)})'
    if likely and not set(same) & set(likely):
        mend = f"Choose {likely[0]}." if likely[0] in slot.units else "Convert the column first."
        return f"{seen} look like {likely[0]}, not {unit}. {mend}"
    stated = _stated_unit(item, name, table, settings)
    # A heading that the values belie is no evidence.
    if stated and stated not in same and (not likely or stated in likely):
        return f'"{name}" is given in {stated}, not {unit}. Choose that, or correct its unit.'
    try:
        return _range_fault(slot, name, slot.units[unit], table)
    except InputError:  # the score's own test of a whole column
        return f"{seen} look like {likely[0]}, not {unit}. Choose {likely[0]}."


def _stated_unit(item: Measure, name: str, table: Table, settings: Settings) -> str | None:
    stated = settings.column(name).unit or table.records[name].unit
    return item.analyte.unit_named(stated) if stated else unit_in_name(name, item.analyte)


def _range_fault(slot: Slot, name: str, keyword: str, table: Table) -> str | None:
    known = _numbers(name, table)
    if not slot.input or known is None or not len(known):
        return None
    if np.isnan(slot.input.read(keyword, pd.Series(known))[0]).mean() <= 0.5:
        return None
    return (
        f'Most values of "{name}" ({summary(name, table)}) are not possible here: it takes '
        f"{slot.input.expected(keyword)}. Check the column{' and its unit' * bool(slot.units)}."
    )


def summary(name: str, table: Table) -> str:
    """Such as "median 17, from 2.5 to 640", by which a user can tell a unit."""
    if (known := _numbers(name, table)) is None or not len(known):
        return ""
    middle, low, high = (plain(float(f"{v:.3g}")) for v in np.quantile(known, [0.5, 0, 1]))
    return f"median {middle}, from {low} to {high}"


def cautions(calculation: Calculation, picks: Picks, table: Table) -> Iterator[str]:
    """What is odd about sound picks, and may yet be right."""
    for slot in calculation.slots:
        pick = picks.get(slot.name, Pick())
        if not isinstance(item := slot.input, Measure) or (name := pick.column) is None:
            continue
        other, known = _analyte(name, table.records[name].label), _numbers(name, table)
        if other and other != item.analyte:
            yield f'"{name}" is used as "{slot.label}", but its name says "{other.label}".'
        elif known is not None and (mixed := item.analyte.mixed(known)):
            yield (
                f'"{name}" seems to mix units: {mixed[2]:,} values look like {mixed[1]}, and the '
                f"rest like {mixed[0]}. Convert them in the table."
            )
        elif known is not None and not item.analyte.likely_units(known):
            yield f'The values of "{name}" ({summary(name, table)}) are unusual for "{slot.label}".'
