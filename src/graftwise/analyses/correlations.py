"""Spearman's correlation of each numeric predictor with a continuous outcome."""

from dataclasses import replace

import numpy as np

from graftwise import stats
from graftwise._records import Record
from graftwise.analyses.base import Analysis, Context, Skipped
from graftwise.analyses.common.columns import candidates, code_column
from graftwise.formulas import Formula, numbers, parse
from graftwise.intake.cohort import Cohort
from graftwise.intake.reading import sources
from graftwise.stats.performance import StoredEstimate

PAIRS = 10  # the fewest patients with both values


class Options(Record):
    """Spearman's correlation of each numeric predictor and marker with an amount, with p before and
    after Bonferroni's correction. It runs only on request.
    """

    amount: str | None = None
    """A column or a formula. By default it is the amount that the outcome compares with a limit,
    such as `ebl / weight` in `ebl / weight >= 80`. Without either, the analysis is skipped.
    """
    label: str | None = None
    """The amount's name in the report."""


class Correlation(Record):
    name: str
    label: str
    part: bool  # whether the amount is computed from it
    rows: int | None  # None if few rows lack a value
    rho: StoredEstimate
    p: float
    adjusted_p: float  # Bonferroni's


class Result(Record):
    amount: str
    correlations: list[Correlation]  # from the most positive to the most negative


def check(cohort: Cohort, options: Options) -> None:
    if options.amount:
        cohort.rows.compute(numbers, options.amount, "The amount under [analyses.correlations]")


def analyse(context: Context, options: Options) -> Result:
    cohort, table = context.cohort, context.cohort.table
    formula = parse(options.amount, "The amount", table.records) if options.amount else None
    if (formula := formula or _compared(cohort)) is None:
        raise Skipped(
            "The outcome does not compare an amount with a limit. Set amount under "
            "[analyses.correlations] to a column or a formula."
        )
    amount = numbers(formula, table.frame, coded=table.coded)[cohort.positions]
    disclosure, tests = cohort.sample.disclosure, []
    for name in candidates(cohort, markers=True):
        column = code_column(cohort, name)
        both = column.known & np.isfinite(amount)
        if not column.levels and disclosure.size(both) >= max(PAIRS, disclosure.fewest):
            test = stats.spearman(column.values[both], amount[both])
            alone = disclosure.few(column.known & ~both)  # would follow from its count of blanks
            rows = None if alone else disclosure.count(both)
            if not np.isnan(test.p):
                tests.append((column, rows, test))
    if not tests:
        raise Skipped(f"No numeric predictor varies with {formula.text} in {PAIRS} patients.")
    tests.sort(key=lambda found: -found[2].statistic)
    adjusted = stats.bonferroni([test.p for _, _, test in tests])
    parts = sources(formula.columns, table, context.settings)
    named = cohort.label(formula.text) if formula.text in table.records else formula.text
    return Result(
        amount=options.label or named,
        correlations=[
            Correlation(
                name=column.name,
                label=column.label,
                part=column.name in parts,
                rows=rows,
                rho=test.effect,
                p=test.p,
                adjusted_p=p,
            )
            for (column, rows, test), p in zip(tests, adjusted, strict=True)
        ],
    )


def _compared(cohort: Cohort) -> Formula | None:
    """The amount in an outcome such as `ebl / weight >= 80`, on whichever side it stands."""
    settings = cohort.rows.settings
    text = settings.outcome.expression or settings.derived.get(settings.outcome.column or "")
    if not text:
        return None
    records = cohort.table.records
    amount = next((s for s in parse(text, "The outcome", records).sides() if s.columns), None)
    if amount is None:
        return None
    if amount.tree.operation == "Column" and records[amount.columns[0]].type != "number":
        return None
    return replace(amount, text=amount.text.replace("`", ""))


ANALYSIS = Analysis("Correlations with a continuous outcome", analyse, Options, Result, check=check)
