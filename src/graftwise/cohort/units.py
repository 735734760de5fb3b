"""One unit for each test: the others are converted, or the test is refused."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from graftwise._words import toml_key
from graftwise.clinical import Analyte, analyte, analytes, match_analyte, same_unit
from graftwise.cohort.settings import Test
from graftwise.errors import InputError
from graftwise.tables.numerals import unit_key


@dataclass(frozen=True)
class Conversion:
    """`factors` is by (the test's name in the file, the unit), and NaN for a unit to ignore."""

    unit: str | None
    factors: dict[tuple[int, str], float]
    assumed: int  # results without a unit, given the only one that their test has


def known_analyte(key: str, test: Test) -> Analyte | None:
    if test.analyte or any(one.key == key for one in analytes()):
        return analyte(test.analyte or key)
    return match_analyte(key)


def _same(a: str, b: str) -> bool:
    return same_unit(a, b) or unit_key(a) == unit_key(b)


def settle_units(key: str, test: Test, counts: Mapping[tuple[int, str], int]) -> Conversion:
    """`counts` has the results of each name and unit, where "" is no unit."""
    known = known_analyte(key, test)

    def named(unit: str) -> str:
        return (known and known.unit_named(unit)) or unit

    def factor(unit: str, target: str) -> float | None:
        for written, given in test.factors.items():
            if _same(written, unit):
                return given
        if _same(unit, target):
            return 1.0
        if known and known.unit_named(unit) and known.unit_named(target):
            return known.factor(unit, target)
        return None

    kept = {k: n for k, n in counts.items() if not any(_same(k[1], u) for u in test.ignore_units)}
    stated: Counter[str] = Counter()
    for (_, unit), count in kept.items():
        stated[named(unit)] += count
    blanks = stated.pop("", 0)
    target = test.unit or min(stated, key=lambda unit: (-stated[unit], unit), default="")
    factors, assumed = dict.fromkeys(counts, np.nan), 0
    for (name, unit), count in kept.items():
        found = factor(unit, target)
        if found is None and not unit:
            own = {factor(u, target) for n, u in kept if n == name and u}
            sole = known is not None and len(known.units) == 1
            found = own.pop() if len(own) == 1 else 1.0 if sole or not stated else None
            assumed += count if stated else 0
        if found is None:
            seen = [f'"{u}" ({n:,})' for u, n in stated.most_common(8)]
            seen += [f"no unit ({blanks:,})"] * bool(blanks)
            heading = f"[tests.{toml_key(key)}]"
            raise InputError(
                f"{key} comes in {', '.join(seen)}, and "
                f"""{f'"{unit}"' if unit else "a result with no unit"} cannot be converted to """
                f'"{target}". Under {heading}, set unit = "{target}" and factors = {{ "{unit}" = '
                f'NUMBER }}, or leave those results out with ignore_units = ["{unit}"].'
            )
        factors[name, unit] = found
    return Conversion(named(target) or None, factors, assumed)
