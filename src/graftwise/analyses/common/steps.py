"""The step of a number that its odds or hazard ratio is given for, such as 10 years of age."""

import numpy as np

from graftwise._rounding import round_below
from graftwise._types import Floats
from graftwise._words import plain
from graftwise.analyses.common.columns import code_column
from graftwise.intake.cohort import Cohort
from graftwise.settings.columns import Step

# A customary step is kept while it lies between these multiples of the patients' spread.
LEAST, MOST = 0.2, 2.0
_UNITLESS = ("ratio", "pH")


def natural_step(cohort: Cohort, name: str) -> float:
    """One grade, or the analyte's customary step if it suits these patients.

    Any other number takes a round step that patients commonly differ by, so that no ratio reads
    1.00 because of its unit.
    """
    column = code_column(cohort, name)
    values = column.values[column.known]
    if len(column.grades) > 1 and name not in cohort.analytes:
        gap = round_below(np.diff(column.grades).min())
        return max(gap, 1.0) if np.ptp(column.grades) >= 1 else gap
    if ends := cohort.sample.disclosure.ends(column.values):
        values = values.clip(*ends)
    if not len(values) or not np.ptp(values):
        return 1.0
    spread = max(np.ptp(np.quantile(values, [0.25, 0.75])), values.std() / 2)
    if measure := cohort.analytes.get(name):
        for step in measure.analyte.steps(measure.unit or measure.likely[0]):
            if LEAST * spread <= step <= MOST * spread:
                return step
    step = round_below(spread)
    return step if (values % 1).any() else max(step, 1.0)


def in_steps(values: Floats, step: Step) -> Floats:
    return np.log2(values) if step == "doubling" else values / step


def step_words(step: Step, unit: str | None) -> str:
    """
    >>> [step_words(*own) for own in [(10, "years"), (1, "years"), (50, "10⁹/L"), (0.1, "ratio")]]
    ['per 10 years', 'per year', 'per 50 × 10⁹/L', 'per 0.1']
    """
    if step == "doubling":
        return "per doubling"
    if not unit or unit in _UNITLESS:
        return f"per {plain(step)}"
    if unit == "%":  # "per 10%" would read as a relative change
        unit = "percentage points"
    if step == 1 and unit.endswith(
        ("years", "months", "weeks", "days", "hours", "points", "units")
    ):
        return f"per {unit[:-1]}"
    return f"per {plain(step)} {'× ' if unit[0].isdigit() else ''}{unit}"
