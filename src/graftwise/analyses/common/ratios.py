"""Odds and hazard ratios: the rows that they rest on, the fits, and what is stored.

A `Design` holds a regression's rows and terms. It gives one table to fit if those rows have no
blank, and otherwise several imputed ones, whose fits are pooled by Rubin's rules.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from graftwise._records import Record
from graftwise._rounding import finite
from graftwise._types import Bools, Floats
from graftwise.analyses.common.columns import CodedColumn, check_columns, code_column
from graftwise.analyses.common.imputation import imputed_tables
from graftwise.analyses.common.steps import in_steps, natural_step
from graftwise.analyses.common.terms import Contrast, complete, contrasts
from graftwise.errors import InputError, Setting
from graftwise.intake.cohort import Cohort
from graftwise.privacy import Disclosure
from graftwise.settings.columns import Step
from graftwise.stats import Cox, Logistic, Term
from graftwise.stats.performance import NOTHING, StoredEstimate
from graftwise.stats.regression_terms import Problem
from graftwise.stats.rubins_rules import pooled_term, pooled_wald

NEGLIGIBLE = 0.05  # the share of rows that is left out for blanks, rather than imputed, by default
FEWEST_IMPUTATIONS = 20


class RatioOptions(Record):
    """The options that odds ratios and hazard ratios share."""

    per: dict[str, Step] = Field(default_factory=dict)
    """The step of each number that its ratio is given for, such as `{ age = 5 }`. With
    `"doubling"`, the number's logarithm is used. This overrules `per` under `[columns.NAME]`.

    Without either, a grade's step is one grade. A recognised analyte takes its customary step, such
    as 10 years of age, if that is between a fifth of the spread and twice the spread. Any other
    number takes the largest of 1, 2 or 5 times a power of ten that is within the spread. The spread
    is the interquartile range, or half the SD if that is more.
    """
    blanks: Literal["auto", "impute", "omit"] = "auto"
    """What to do with rows that lack a term. `"impute"` uses multiple imputation, and `"omit"`
    leaves them out. `"auto"` imputes if over 5% of the rows lack a term, unless that term's blanks
    are scored. It also imputes if `imputations` is set here, or is above 1 under `[prepare]`.
    Nothing is imputed unless 5 patients with each outcome have a value for each term.
    """
    imputations: int | None = Field(None, ge=5, le=500)
    """The number of imputed tables. By default it is the percentage of rows with a blank, rounded
    up to tens, and at least 20.
    """


class Ratio(Record):
    """An odds or hazard ratio. With a `problem` it has no figures."""

    name: str
    label: str
    contrast: str  # "per 10 years", or "ICU against general"
    step: Step | None = None  # of a number, in `unit`. Format 1 has it in `contrast` alone
    unit: str | None = None
    ratio: StoredEstimate
    p: float | None
    overall_p: float | None = None  # of a category with several ratios, on the first of them
    complete: StoredEstimate | None = None  # under imputation, on the rows without a blank
    problem: Problem | Literal["hidden"] | None


class Imputation(Record):
    """How blanks were filled for a regression."""

    imputations: int
    rows: int | None  # those with a blank; None where hidden
    variables: list[str]  # the labels of those with a blank

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        rows: Bools,
        lacking: Bools,
        labels: list[str],
        asked: int | None = None,
    ) -> Self:
        """For these `rows` of the sample, among which those `lacking` have a blank."""
        # As many as the percentage of rows with a blank (White, Royston and Wood, 2011).
        enough = max(FEWEST_IMPUTATIONS, 10 * math.ceil(round(10 * lacking.mean(), 9)))
        return cls(
            imputations=asked or max(enough, cohort.rows.settings.prepare.imputations),
            rows=cohort.sample.disclosure.within(rows).count(lacking),
            variables=labels,
        )


def check_terms(cohort: Cohort, terms: Sequence[str], options: RatioOptions, of: str) -> None:
    check_columns(cohort, [*terms, *options.per], of)
    stated = {name: own.per for name, own in cohort.rows.settings.columns.items() if own.per}
    for name, step in (stated | options.per).items():
        setting = None if name in options.per else Setting(("columns", name, "per"))
        if cohort.table.records[name].type != "number" or (own := code_column(cohort, name)).levels:
            cause = f'"{name}" is a category, so {of} takes no step for it under per.'
            raise InputError(cause, column=name, setting=setting)
        if step == "doubling" and (own.values <= 0).any():
            cause = f'"{name}" has values of 0 or less, so it has no ratio per doubling.'
            raise InputError(cause, "Give a number under per.", column=name, setting=setting)


@dataclass(frozen=True)
class Design:
    cohort: Cohort
    columns: Sequence[CodedColumn]
    options: RatioOptions
    disclosure: Disclosure  # of every row of the sample, by the regression's outcome
    rows: Bools
    outcome: Sequence[Floats] = ()  # for `rows`, as the imputation's equations take it

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        columns: Sequence[CodedColumn],
        options: RatioOptions,
        disclosure: Disclosure,
        known: Bools,
    ) -> Self:
        """On the rows whose outcome is `known`: all of them, or only those without a blank."""
        # The patients of a level too rare to be a term have a value, so none is drawn for them.
        rare = [code_column(cohort, own.name).known & ~own.known for own in columns]
        rows = known & ~np.any(rare, axis=0)
        whole, gaps = complete(columns, rows), [c for c in columns if not c.known[rows].all()]
        plan = cohort.rows.settings.prepare
        wanted = options.blanks == "impute"
        if options.blanks == "auto":
            # Where a study says that being blank tells of risk, it is not missing at random.
            telling = any(_scored_blank(cohort, own.name) for own in gaps)
            many = whole.sum() < (1 - NEGLIGIBLE) * rows.sum()
            wanted = bool(options.imputations) or plan.imputations > 1 or (many and not telling)
        learnable = all(
            disclosure.enough(rows & own.known & (disclosure.outcome == side))
            for own in gaps
            for side in (0, 1)
            if (rows & (disclosure.outcome == side)).any()
        )
        return cls(cohort, columns, options, disclosure, rows if wanted and learnable else whole)

    def knowing(self, outcome: Sequence[Floats]) -> Self:
        return replace(self, outcome=outcome)

    def complete_cases(self) -> Self:
        """The same terms, on the rows without a blank."""
        return replace(self, rows=complete(self.columns, self.rows))

    @cached_property
    def imputation(self) -> Imputation | None:
        if not (lacking := ~complete(self.columns, self.rows)[self.rows]).any():
            return None
        labels = [own.label for own in self.columns if not own.known[self.rows].all()]
        return Imputation.of(self.cohort, self.rows, lacking, labels, self.options.imputations)

    @cached_property
    def _steps(self) -> dict[str, Step]:
        stated = self.cohort.rows.settings.column
        return {
            name: self.options.per.get(name) or stated(name).per or natural_step(self.cohort, name)
            for name in (own.name for own in self.columns if not own.levels)
        }

    @cached_property
    def terms(self) -> dict[str, Contrast]:
        return contrasts(self.columns, self.rows, self._steps, self.disclosure)

    def tables(self) -> Iterator[dict[str, Floats]]:
        """The values of the terms: once, or for each imputation."""
        scaled = [
            own.values if own.levels else in_steps(own.values, self._steps[own.name])
            for own in self.columns
        ]
        tables = iter([table := np.column_stack(scaled)[self.rows]])
        if self.imputation:
            tables = imputed_tables(
                table,
                [bool(own.levels) for own in self.columns],
                self.outcome,
                self.cohort.sample.patients[self.rows],
                self.imputation.imputations,
                self.cohort.rows.settings.seed,
            )
        for filled in tables:
            named = dict(zip((own.name for own in self.columns), filled.T, strict=True))
            yield {key: term.values(named[term.column.name]) for key, term in self.terms.items()}

    def ratios(
        self, fits: Sequence[Logistic | Cox], df: float, complete: Sequence[Ratio] = ()
    ) -> list[Ratio]:
        """The ratios from a fit to each table. With no fits there were too few events.

        `df` is what one fit has, and `complete` are the ratios of `complete_cases`.
        """
        fitted = [Term(key, problem="too few events") for key in self.terms]
        if fits:
            each = zip(*(fit.terms for fit in fits), strict=True)
            fitted = [pooled_term(terms, max(df, 1)) for terms in each]
        beside = {(own.name, own.contrast): own.ratio for own in complete if not own.problem}
        ratios = []
        for term in fitted:
            own = self.terms[term.name]
            # Separation means an empty cell. The other problems tell of nobody.
            hidden = own.hidden and term.problem in (None, "separation")
            ratios.append(
                Ratio(
                    name=own.column.name,
                    label=own.column.label,
                    contrast=own.words,
                    step=own.step,
                    unit=own.column.unit,
                    ratio=NOTHING if hidden else term.ratio,
                    p=None if hidden else finite(term.p),
                    complete=None if hidden else beside.get((own.column.name, own.words)),
                    problem="hidden" if hidden else term.problem,
                )
            )
        for column in self.columns:
            at = [place for place, own in enumerate(ratios) if own.name == column.name]
            if len(at) > 1 and not any(ratios[place].problem for place in at):
                estimates = [[fit.terms[place].coefficient for place in at] for fit in fits]
                spreads = [fit.covariance[np.ix_(at, at)] for fit in fits]
                p = finite(pooled_wald(estimates, spreads, max(df, 1)).p)
                ratios[at[0]] = ratios[at[0]].model_copy(update={"overall_p": p})
        return ratios

    def exact_table(self, fits: Sequence[Logistic | Cox], df: float) -> pd.DataFrame:
        """Every ratio, hidden or not, for `private/`."""
        exact = replace(self, disclosure=replace(self.disclosure, fewest=0))
        return pd.DataFrame(
            {"variable": own.label, "contrast": own.contrast, **dict(own.ratio)}
            | {"p": own.p, "overall p": own.overall_p, "problem": own.problem}
            for own in exact.ratios(fits, df)
        )

    def separating(self, fits: Sequence[Logistic | Cox]) -> list[str]:
        """The variables that separate the outcomes in any of these fits, unless they are hidden."""
        terms = (self.terms[key] for fit in fits for key in fit.separating)
        return list(dict.fromkeys(term.column.label for term in terms if not term.hidden))


def _scored_blank(cohort: Cohort, name: str) -> bool:
    own = cohort.rows.settings.column(name).blank
    return own == "scored" if own else cohort.rows.settings.prepare.scores_blank(name)
