"""Whether the delivered model has earned the right to pass over a sicker patient."""

from functools import partial

import pandas as pd
from pydantic import Field

from graftwise._records import Record
from graftwise.analyses.base import Analysis, Context, Output, Skipped
from graftwise.analyses.common.columns import as_read
from graftwise.errors import InputError, Setting, TooRare, listing
from graftwise.intake.cohort import Cohort
from graftwise.intake.model_columns import describe
from graftwise.intake.reading import require
from graftwise.matching.evidence.donor_or_recipient import ColumnSides
from graftwise.matching.evidence.interaction import PairBuilder, interaction_slopes, trust_in
from graftwise.matching.evidence.refits import ColumnStore, outputs, refits
from graftwise.matching.evidence.stored import (
    ADDITIVE,
    FILE,
    Evidence,
    Trust,
    fingerprint,
    is_additive,
)
from graftwise.matching.evidence.usual_livers import usual_values
from graftwise.modelfile.columns import Column
from graftwise.prepare.variables import learn_variables
from graftwise.stats.performance import StoredEstimate

SMALL = 2000  # rows


class Options(ColumnSides):
    """Whether donor and recipient were shown to interact, which `graftwise match` needs before it
    lets the model pass over a sicker patient. It runs only on request, and writes
    `allocation.json`.
    """

    refits: int | None = Field(None, ge=10, le=200)
    """The number of bootstrap refits that are stored, to tell how sure a difference between two
    candidates is. By default there are 50, or 20 above 2,000 rows.
    """


class Result(Record):
    sides: dict[str, list[str]]
    # The held-out slope of the interaction, by "survival" and by a Pareto network's "loss" index.
    interaction: dict[str, StoredEstimate] = Field(default_factory=dict)
    earned: bool
    why: str
    additive: bool
    refits: int
    # Only format 1 has these: the AUC of a donor-only model, and the paired gain on it.
    donor_only: StoredEstimate | None = None
    gain: StoredEstimate | None = None


def check(cohort: Cohort, options: Options) -> None:
    for name in (*options.donor, *options.pair):
        require(cohort.table, name, "[analyses.allocation]")
    if both := sorted({*options.donor} & {*options.pair}):
        raise InputError(
            f"[analyses.allocation] has {listing(both)} under donor and pair.",
            "Keep one.",
            column=both[0],
            setting=Setting(("analyses", "allocation")),
        )


def analyse(context: Context, options: Options) -> Output[Result]:
    cohort, key, sample = context.cohort, context.delivered, context.cohort.sample
    named, fitted = ColumnSides(donor=options.donor, pair=options.pair), context.fits[key].model
    sides: dict[str, list[str]] = {"donor": [], "pair": [], "recipient": []}
    columns, parameters, predictors = ColumnStore(cohort), fitted.stored_parameters(), {}
    for variable in learn_variables(sample.frame, sample.patients, context.settings.scores_blank):
        predictors[variable.name] = column = describe(variable, cohort)
        sides[named.of(column)].append(variable.name)
        if column.analyte == "age":  # an offer checks it, whether or not the model uses it
            columns.place(variable)
    loss = None
    for network in outputs(fitted)[1:]:
        loss = columns.stored(network.inputs_, network.stored_parameters())
    own = fingerprint(parameters)
    evidence = partial(Evidence, model=own, sides=named, columns=columns.described, loss=loss)

    if why := _untestable(list(predictors.values()), named):
        raise Skipped(why, {FILE: evidence(earned=False, why=why)})
    if is_additive(parameters, (predictors[variable.name] for variable in fitted.inputs_), named):
        result = Result(sides=sides, earned=False, why=ADDITIVE, additive=True, refits=0)
        return Output(result, files={FILE: evidence(earned=False, why=ADDITIVE)})
    seed, model, workers = context.settings.seed, context.models[key], context.workers
    builder, slopes = _pair_builder(cohort, list(predictors.values()), named), {}
    count = options.refits or (50 if len(sample.y) <= SMALL else 20)
    try:
        found = interaction_slopes(model, sample, builder, context.resampled.splits, seed, workers)
        slopes = dict(zip(Trust.model_fields, map(StoredEstimate.of, found), strict=False))
        shown, why = _verdict(context.performance[key].auc, slopes)
        fits = refits(model, sample, count, seed, workers, columns) if shown else []
    except TooRare as reason:
        shown, why, fits = {}, f"The model could not be refitted to test it. {reason}", []
    usual = {
        name: usual_values(builder.roots[name], sample.disclosure)
        for name in named.swapped(predictors.values() if shown else ())
    }
    stored = evidence(earned=bool(shown), why=why, shown=shown, usual=usual, refits=fits)
    result = Result(
        sides=sides,
        interaction=slopes,
        earned=bool(shown),
        why=why,
        additive=False,
        refits=len(fits),
    )
    return Output(result, files={FILE: stored})


def _untestable(predictors: list[Column], sides: ColumnSides) -> str | None:
    if not sides.swapped(predictors):
        return (
            "No predictor is known to be the donor's, so the model cannot be tested for "
            "interaction between donor and recipient. List them as donor = [...] under "
            "[analyses.allocation]."
        )
    if all(sides.of(column) == "donor" for column in predictors):
        return "Every predictor is the donor's, so the model cannot tell candidates apart."
    return None


def _pair_builder(cohort: Cohort, predictors: list[Column], sides: ColumnSides) -> PairBuilder:
    names = dict.fromkeys(own.name for column in predictors for own in column.family())
    return PairBuilder(predictors, sides, pd.DataFrame({n: as_read(cohort, n) for n in names}))


def _verdict(
    auc: StoredEstimate, slopes: dict[str, StoredEstimate]
) -> tuple[dict[str, float], str]:
    """The factor on each output's interactions that an offer may count on, and why."""
    if (auc.low or 0) <= 0.5:
        return {}, "In validation, the model was not shown to predict better than chance."
    shown = {
        output: trust_in(own.estimate, own.low)
        for output, own in slopes.items()
        if (own.low or 0) > 0
    }
    if not shown:
        return {}, (
            "In validation, donor and recipient were not shown to interact: no kind of organ was "
            "shown to suit one kind of patient better than another."
        )
    by = {"survival": "predicted survival", "loss": "the loss index"}
    only = f", by {by[next(iter(shown))]} alone" if len(shown) < len(slopes) else ""
    return shown, (
        "In validation, donor and recipient were shown to interact: some organs suit some patients "
        f"better than others{only}."
    )


ANALYSIS = Analysis("Evidence for allocation", analyse, Options, Result, check=check)
