"""The risk equation at both its lengths, and the search behind it. It runs unasked if the study
fits the model `symbolic`.
"""

from typing import TYPE_CHECKING

from graftwise._records import Record
from graftwise.analyses.base import Analysis, Context, NoOptions, Skipped
from graftwise.intake.cohort import Cohort

if TYPE_CHECKING:
    from graftwise.models.symbolic import SymbolicScore, equation


class WrittenTerm(Record):
    column: str
    condition: str
    points: int


class ScoredVariable(Record):
    """A variable's lines in the range-and-score table."""

    column: str
    label: str
    unit: str | None
    source: str  # of its cut-points: "given", "reference", "quantiles" or "levels"
    cuts: tuple[float, ...]
    bands: list[tuple[str, int]]  # each range and its points
    blank: int | None  # None where a blank is not scored


class RuleEquation(Record):
    """See `graftwise.models.symbolic.equation.Equation`."""

    text: str
    terms: list[WrittenTerm]  # the strongest first
    offset: int
    intercept: float
    scale: float
    shrinkage: float
    variables: list[ScoredVariable]


class ReductionPoint(Record):
    """The AUC when only the strongest `terms` are kept."""

    terms: int
    validation: float
    apparent: float


class Rate(Record):
    name: str
    value: float
    tuned: bool


class Search(Record):
    rules: int
    population: int
    generations: int
    generations_used: int
    sampled_rows: int | None  # None if the search saw every row
    reduced: bool  # whether it is less than the paper's
    parsimony: float
    rates: list[Rate]
    tuning_rounds: int
    tuning_population: int
    tuning_generations: int


class Result(Record):
    used: str  # the equation that predicts, and that was validated: "full" or "short"
    full: RuleEquation
    short: RuleEquation
    reduction: list[ReductionPoint]
    slack: float  # the validation AUC that the short equation could give up
    max_terms: int | None = None  # the limit on its length; format 1 had none
    search: Search


def wanted(context: Context) -> bool:
    return "symbolic" in context.models


def analyse(context: Context, options: NoOptions) -> Result:
    if not wanted(context):
        raise Skipped('The study does not fit that model. Add "symbolic" to run under [models].')
    from graftwise.models.symbolic.fitting import SLACK

    model, cohort = context.fits["symbolic"].model, context.cohort
    return Result(
        used=model.equation,
        full=_equation(model.full_, model, cohort),
        short=_equation(model.short_, model, cohort),
        reduction=[ReductionPoint(**step._asdict()) for step in model.search_.reduction],
        slack=SLACK,
        max_terms=model.search_.plan.max_terms,
        search=_search(model, int((cohort.sample.weights() > 0).sum())),
    )


def _equation(found: "equation.Equation", model: "SymbolicScore", cohort: Cohort) -> RuleEquation:
    variables = [
        ScoredVariable(
            column=(name := item.variable.name),
            label=cohort.label(name),
            unit=cohort.unit(name),
            source=model.cut_sources_[name],
            cuts=item.cuts,
            bands=item.bands(),
            blank=item.blank,
        )
        for item in found.card.items
    ]
    return RuleEquation(
        text=found.written(cohort.label),
        terms=[
            WrittenTerm(column=name, condition=test, points=size)
            for name, test, size in found.terms
        ],
        offset=found.offset,
        intercept=found.line.intercept,
        scale=found.line.scale,
        shrinkage=found.shrinkage,
        variables=variables,
    )


def _search(model: "SymbolicScore", rows: int) -> Search:
    from graftwise.models.symbolic.estimator import EFFORTS

    search, plan = model.search_, model.search_.plan
    sampled = plan.rows if plan.rows is not None and rows > plan.rows else None
    smaller = any(ours < its for ours, its in zip(plan.size, EFFORTS["paper"][0], strict=True))
    rates = zip(search.rates._asdict().items(), plan.fixed_rates, strict=True)
    return Search(
        rules=search.rules,
        population=plan.size.population,
        generations=plan.size.generations,
        generations_used=search.generations,
        sampled_rows=sampled,
        reduced=smaller or sampled is not None,
        parsimony=plan.parsimony,
        rates=[
            Rate(name=name, value=value, tuned=fixed is None and bool(search.trials))
            for (name, value), fixed in rates
        ],
        tuning_rounds=len(search.trials),
        tuning_population=plan.tuning_size.population,
        tuning_generations=plan.tuning_size.generations,
    )


ANALYSIS = Analysis("Risk equation", analyse, NoOptions, Result, wanted)
