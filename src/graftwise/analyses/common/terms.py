"""From columns to the terms of a regression, and from its fit to ratios that can be shown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from graftwise._records import Record
from graftwise._rounding import finite, round_below
from graftwise._types import Bools, Floats
from graftwise._words import plain
from graftwise.analyses.common.columns import CodedColumn, check_columns, code_column
from graftwise.errors import InputError
from graftwise.intake.cohort import Cohort
from graftwise.privacy import Disclosure
from graftwise.stats import Term
from graftwise.stats.performance import NOTHING, StoredEstimate
from graftwise.stats.regression_terms import Problem

COMPLETE = 0.75  # the least share of rows that terms chosen by default must leave without a blank


class Ratio(Record):
    """An odds or hazard ratio. With a `problem` it has no figures."""

    name: str
    label: str
    contrast: str  # "per 10 years", or "ICU against general"
    ratio: StoredEstimate
    p: float | None
    problem: Problem | Literal["hidden"] | None


@dataclass(frozen=True)
class Contrast:
    column: CodedColumn
    words: str
    values: Floats
    hidden: bool = False  # whether its ratio would tell of a small cell

    def ratio(self, term: Term) -> Ratio:
        # Separation means an empty cell. The other problems tell of nobody.
        hidden = self.hidden and term.problem in (None, "separation")
        return Ratio(
            name=self.column.name,
            label=self.column.label,
            contrast=self.words,
            ratio=NOTHING if hidden else term.ratio,
            p=None if hidden else finite(term.p),
            problem="hidden" if hidden else term.problem,
        )


def exact_table(terms: Mapping[str, Contrast], fitted: Iterable[Term]) -> pd.DataFrame:
    """Every ratio, hidden or not, for `private/`."""
    ratios = [replace(terms[term.name], hidden=False).ratio(term) for term in fitted]
    return pd.DataFrame(
        {"variable": own.label, "contrast": own.contrast, **dict(own.ratio)}
        | {"p": own.p, "problem": own.problem}
        for own in ratios
    )


def separating_labels(terms: Mapping[str, Contrast], keys: Iterable[str]) -> list[str]:
    """The variables behind these terms, which separate the outcomes, unless they are hidden."""
    return list(dict.fromkeys(terms[key].column.label for key in keys if not terms[key].hidden))


def check_terms(cohort: Cohort, terms: Sequence[str], per: Mapping[str, float], of: str) -> None:
    check_columns(cohort, [*terms, *per], of)
    for name in per:
        if code_column(cohort, name).levels:
            cause = f'"{name}" is a category, so {of} takes no step for it under per.'
            raise InputError(cause, column=name)


def as_term(cohort: Cohort, name: str) -> CodedColumn:
    """The column, with blanks for a pooled level that is itself rare."""
    column = code_column(cohort, name)
    rest = column.values == len(column.levels) - 1
    if not column.pooled or cohort.sample.disclosure.enough(rest):
        return column
    values = np.where(rest, np.nan, column.values)
    return replace(column, values=values, levels=column.levels[:-1], pooled=False)


def complete(columns: Sequence[CodedColumn], rows: Bools) -> Bools:
    return np.logical_and.reduce([rows, *(column.known for column in columns)])


def affordable(
    columns: Sequence[CodedColumn], rows: Bools, outcomes: Sequence[Bools], each: float, most: int
) -> tuple[list[CodedColumn], list[str], list[str]]:
    """The columns in turn, while `each` row of every outcome is left for a term.

    Also gives the labels of those passed over for their blanks, and for want of room.
    """
    chosen: list[CodedColumn] = []
    sparse, spare, kept, terms = [], [], rows, 0
    for column in columns:
        left, more = kept & column.known, terms + max(len(column.levels) - 1, 1)
        if left.sum() < COMPLETE * rows.sum():
            sparse.append(column.label)
        elif len(chosen) == most or min((left & side).sum() for side in outcomes) < each * more:
            spare.append(column.label)
        else:
            chosen.append(column)
            kept, terms = left, more
    return chosen, sparse, spare


def contrasts(
    columns: Sequence[CodedColumn], rows: Bools, per: Mapping[str, float], disclosure: Disclosure
) -> dict[str, Contrast]:
    """The terms on these rows, which have no blank, under keys that cannot clash.

    A level's ratio and the totals give its outcomes, so it is shown only where those may be.
    """
    found = []
    for column in columns:
        values = column.values[rows]
        if not column.levels:
            step = per.get(column.name) or _step(values, disclosure.within(rows))
            unit = column.unit or ""
            words = f"per {plain(step)} {'× ' if unit[:1].isdigit() else ''}{unit}".strip()
            found.append(Contrast(column, words, values / step))
            continue
        present, counts = np.unique(values.astype(np.int64), return_counts=True)
        base = present[0 if column.ordered else counts.argmax()]
        shown = disclosure.within(rows).table(column.codes[rows], len(column.levels))
        found += [
            Contrast(
                column,
                f"{column.levels[k]} against {column.levels[base]}",
                1.0 * (values == k),
                hidden=not (shown[k].outcomes and shown[base].outcomes),
            )
            for k in present
            if k != base
        ] or [Contrast(column, "one level only", values)]
    return {f"term {place}": contrast for place, contrast in enumerate(found)}


def _step(values: Floats, disclosure: Disclosure) -> float:
    """A round step that patients commonly differ by, so that no ratio reads 1.00 for its unit."""
    values = values.clip(*ends) if (ends := disclosure.ends(values)) else values
    spread = max(np.ptp(np.quantile(values, [0.25, 0.75])), values.std() / 2)
    step = round_below(spread) if spread > 0 else 1.0
    return step if (values % 1).any() else max(step, 1.0)
