"""New patients' values in the model's unit, or a refusal where they are plainly in another."""

import numpy as np

from graftwise import clinical
from graftwise._types import Floats
from graftwise.errors import InputError, Message, Setting, listing
from graftwise.formulas.values import tidy
from graftwise.modelfile.columns import Column
from graftwise.tables import levels
from graftwise.tables.numerals import unit_key

FEWEST = 5  # values from which a column's unit can be judged; fewer are flagged one by one
SAME = "same"
DOUBTED = "same, as the file states"  # the model's unit, for values that look like another's
STRAYS = 0.05  # the share of a column that may be impossible through slips alone


def _same(a: str, b: str) -> bool:
    return clinical.same_unit(a, b) or unit_key(levels.tidy(a)) == unit_key(levels.tidy(b))


def _factor(column: Column, unit: str) -> float | None:
    """What the model's values are multiplied by to be in `unit`, if that is known."""
    if unit in (SAME, DOUBTED) or (column.unit and _same(unit, column.unit)):
        return 1.0
    known = column.known_analyte()
    ours, theirs = (known and u and known.unit_named(u) for u in (column.unit, unit))
    return known.factor(ours, theirs) if known and ours and theirs else None


def converted(column: Column, values: Floats, unit: str) -> Floats:
    """Values in a `settled_unit`, in the model's. An open end stays infinite."""
    factor = _factor(column, unit) or np.nan
    return values if factor == 1 else np.where(np.isinf(values), values, tidy(values / factor))


def foreign_units(column: Column) -> list[str]:
    """For a model that states no unit: those that its training values cannot have been in."""
    return [] if column.unit else list(_lookalikes(column))


def settled_unit(
    column: Column, values: Floats, stated: str | None, given: str | None, strict: bool = False
) -> str:
    """The unit in which to read the values: the one that the user has `given`, or the model's.

    `stated` is the unit that the file shows. `strict` refuses what would be `DOUBTED`.
    """
    if given:
        _check_given(column, stated, given)
        return given
    if stated and _is_another(column, stated):
        raise _refusal(column, f"is given in {stated}", stated)
    known = values[~np.isnan(values)]
    if other := _looks_like(column, known):
        if not strict and _is_believed(column, known, stated):
            return DOUBTED
        raise _refusal(column, f"looks like {other}", other)
    judged = len(known) >= FEWEST and column.usual
    if judged and column.plausible and _share(known, column.plausible) < 0.5:
        raise _refusal(column, "is mostly implausible, as if in another unit", None)
    return SAME


def _check_given(column: Column, stated: str | None, given: str) -> None:
    if (factor := _factor(column, given)) is None:
        choices = [*filter(None, [column.unit]), *(u.name for u in column.other_units), SAME]
        raise InputError(
            f'Cannot convert "{column.name}" from {given}.',
            f"Choose from {listing(choices)}, or convert the column yourself.",
            column=column.name,
        )
    if stated and given != SAME and _factor(column, stated) != factor:
        raise InputError(
            f'"{column.name}" is given in {stated}, and not in {given}.',
            "Name the unit that the file shows, or correct the file.",
            column=column.name,
        )


def _is_another(column: Column, unit: str) -> bool:
    if column.unit:
        return _factor(column, unit) != 1
    return any(_same(unit, foreign) for foreign in foreign_units(column))


def _is_believed(column: Column, known: Floats, stated: str | None) -> bool:
    """Whether values that look like another unit's are to be scored all the same, with a flag.

    A few very sick patients can look like that. So they are believed if the cells or the header
    state the model's unit, and the values are possible in it.
    """
    analyte = column.known_analyte()
    stated = stated or (clinical.unit_in_name(column.name, analyte) if analyte else None)
    if not (stated and column.plausible and _factor(column, stated) == 1):
        return False
    impossible = ((known < column.plausible[0]) | (known > column.plausible[1])).sum()
    return bool(impossible <= max(1, STRAYS * len(known)))


def _share(values: Floats, limits: tuple[float, float], factor: float = 1.0) -> float:
    return float(np.mean((values >= limits[0] * factor) & (values <= limits[1] * factor)))


def _looks_like(column: Column, known: Floats) -> str | None:
    """Another unit that a column's values fit, where they do not fit the model's."""
    if len(known) < FEWEST:
        return None
    if not (usual := column.usual):
        return _unlike(column, known)
    if not column.plausible:
        return None
    fits = {unit: _share(known, usual, factor) for unit, factor in _lookalikes(column).items()}
    best = max(fits, key=lambda unit: fits[unit], default=None)
    return best if best and fits[best] >= 0.6 and _share(known, usual) < 0.25 else None


def _unlike(column: Column, values: Floats) -> str | None:
    """For a published model, which has no training values: a far-off unit that alone fits."""
    known = column.known_analyte()
    if not known or not (ours := column.unit and known.unit_named(column.unit)):
        return None
    likely = known.likely_units(values)
    near = any(1 / 4 < known.factor(ours, unit) < 4 for unit in likely)
    return None if near else next(iter(likely), None)


def _lookalikes(column: Column) -> dict[str, float]:
    """Units far enough from the model's that no sicker cohort would be taken for them."""
    known = column.known_analyte()
    if not known or not column.usual:
        return {}
    likely = known.likely_units(np.linspace(*column.usual, 9)[1:5])
    ours = known.unit_named(column.unit) if column.unit else next(iter(likely), None)
    factors = {unit: known.factor(ours, unit) for unit in known.units} if ours else {}
    return {unit: factor for unit, factor in factors.items() if not 1 / 4 < factor < 4}


def _refusal(column: Column, problem: str, unit: str | None) -> InputError:
    usual = f", where most values were {column.span(column.usual)}" if column.usual else ""
    conversion = Message("Convert it.")
    if unit and _factor(column, unit):
        conversion = Message("To convert it, add ", _unit_setting(column, unit), ".")
    return InputError(
        f'"{column.name}" {problem}, unlike the data that the model was built on{usual}.',
        Message(conversion, " If its unit is the model's, add ", _unit_setting(column, SAME), "."),
        column=column.name,
    )


def _unit_setting(column: Column, unit: str) -> Setting:
    return Setting(("units", column.name), unit, words=f'units={{"{column.name}": "{unit}"}}')
