"""One unit for each test: the others are converted, or the test is refused."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from graftwise._words import toml_key
from graftwise.clinical import Analyte, analyte, analytes, match_analyte, same_unit
from graftwise.cohort.log import CohortLog
from graftwise.cohort.sections.results import LabTest
from graftwise.errors import InputError, Setting
from graftwise.tables.numerals import is_unit, unit_key

NameAndUnit = tuple[int, str]  # a code for the test's name in the file, and the unit or ""


@dataclass(frozen=True)
class FoundTest:
    """A test that has results. `number` is its place among those asked for."""

    key: str
    number: int
    label: str
    analyte: str | None
    has_usual_unit: bool  # one that the analyte is known in, or none
    unit: str | None
    results: int
    converted: int


def convert_units(
    key: str,
    number: int,
    test: LabTest,
    counts: Mapping[NameAndUnit, int],
    log: CohortLog,
    table: str,
) -> tuple[FoundTest, dict[NameAndUnit, float]]:
    """The test in its one unit, and the factors that lead there, with NaN for a unit to ignore."""
    known = known_analyte(key, test)
    unit, factors, assumed = _factors(key, test, known, counts)
    for pair, factor in factors.items():
        read_as = "ignored" if np.isnan(factor) else f"× {factor:g} to {unit or 'itself'}"
        log.reading(table, f"unit of {key}", pair[1], counts[pair], read_as)
    label = test.label or (known.label if known else key)
    log.warn(assumed, f"{label} results without a unit", "They took the test's own.")
    usual = not unit or bool(known and known.unit_named(unit))
    # A cell that is no unit is raw text, which stays out of what is sent on.
    shown = unit if unit and (usual or test.unit or is_unit(unit)) else None
    used = [pair for pair in counts if not np.isnan(factors[pair])]
    results = sum(counts[pair] for pair in used)
    converted = sum(counts[pair] for pair in used if factors[pair] != 1)
    found = FoundTest(
        key, number, label, known.key if known else None, usual, shown, results, converted
    )
    return found, factors


def known_analyte(key: str, test: LabTest) -> Analyte | None:
    if test.analyte or any(one.key == key for one in analytes()):
        return analyte(test.analyte or key)
    return match_analyte(key)


def _same(a: str, b: str) -> bool:
    return same_unit(a, b) or unit_key(a) == unit_key(b)


def _factors(
    key: str, test: LabTest, known: Analyte | None, counts: Mapping[NameAndUnit, int]
) -> tuple[str, dict[NameAndUnit, float], int]:
    """The unit, the factors, and how many results had no unit and took their test's only one."""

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
            if len(own) == 1:
                found = own.pop()
            elif not stated or (known and len(known.units) == 1):
                found = 1.0
            assumed += count if stated else 0
        if found is None:
            seen = [f'"{u}" ({n:,})' for u, n in stated.most_common(8)]
            if blanks:
                seen.append(f"no unit ({blanks:,})")
            stray = f'"{unit}"' if unit else "a result with no unit"
            raise InputError(
                f'{key} comes in {", ".join(seen)}, and {stray} cannot be converted to "{target}".',
                f'Under [tests.{toml_key(key)}], set unit = "{target}" and factors = {{ "{unit}" = '
                f'NUMBER }}, or leave those results out with ignore_units = ["{unit}"].',
                setting=Setting(("tests", key, "factors")),
            )
        factors[name, unit] = found
    return named(target), factors, assumed
