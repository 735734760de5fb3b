"""Whether the delivered model has earned the right to pass over a sicker patient."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from graftwise._records import Record
from graftwise.errors import InputError, TooRare, listing
from graftwise.prepare.variables import learn_variables
from graftwise.study.analyses.context import Context, Skipped
from graftwise.study.delivery.columns import describe
from graftwise.study.delivery.kinds import parameters_of
from graftwise.study.intake.cohort import Cohort
from graftwise.study.intake.reading import require
from graftwise.study.knowledge import narrowed
from graftwise.study.offers.evidence import FILE, Evidence, fingerprint, is_additive
from graftwise.study.offers.refits import Columns, portable, refits
from graftwise.study.offers.sides import Sides
from graftwise.validation.engine import resample
from graftwise.validation.performance import Interval
from graftwise.validation.summary import auc, held_out_risks

SMALL = 2000  # rows


class Options(Sides):
    refits: int | None = Field(None, ge=10, le=200)  # by default 50, and 20 above `SMALL`


class Result(Record):
    sides: dict[str, list[str]]
    donor_only: Interval  # AUC
    gain: Interval  # in AUC, paired
    earned: bool
    why: str
    additive: bool
    refits: int


def wanted(context: Context) -> bool:
    return False


def check(cohort: Cohort, options: Options) -> None:
    for name in (*options.donor, *options.pair):
        require(cohort.table, name, "[analyses.allocation]")
    if both := sorted({*options.donor} & {*options.pair}):
        raise InputError(
            f"[analyses.allocation] has {listing(both)} under donor and pair. Keep one."
        )


def analyse(context: Context, options: Options) -> Result:
    cohort, key, sample = context.cohort, context.settings.models.deliver, context.cohort.sample
    named, fitted = Sides(donor=options.donor, pair=options.pair), context.fitted(key)[key].model
    sides: dict[str, list[str]] = {"donor": [], "pair": [], "recipient": []}
    columns, parameters = Columns(cohort), parameters_of(fitted)
    for variable in learn_variables(sample.frame, sample.patients):
        sides[named.of(column := describe(variable, cohort))].append(variable.name)
        if column.analyte == "age":  # an offer checks it, whether or not the model uses it
            columns.place(variable)
    end = getattr(fitted, "loss_model_", None)
    loss = None if end is None else columns.scorer(portable(end))

    def store(**verdict: Any) -> None:
        context.files[FILE] = Evidence(
            model=fingerprint(parameters),
            sides=named,
            columns=columns.described,
            loss=loss,
            **verdict,
        )

    if why := _unbound(sides):
        store(earned=False, why=why)
        raise Skipped(why)
    donor_only, gain = _against_donor_only(context, sides["donor"])
    earned, why = _verdict(context.performance[key].auc, gain)
    count = (options.refits or (50 if len(sample.y) <= SMALL else 20)) if earned else 0
    seed, model = context.settings.seed, context.models[key]
    try:
        fits = refits(model, sample, count, seed, context.workers, columns) if earned else []
    except TooRare as reason:
        earned, why, fits = False, f"The model's stability could not be measured. {reason}", []
    store(earned=earned, why=why, refits=fits)
    return Result(
        sides=sides,
        donor_only=donor_only,
        gain=gain,
        earned=earned,
        why=why,
        additive=is_additive(parameters),
        refits=len(fits),
    )


def _unbound(sides: dict[str, list[str]]) -> str | None:
    if not sides["donor"]:
        return (
            "No predictor is known to be the donor's, so the model cannot be tested against a "
            "donor-only one. List them as donor = [...] under [analyses.allocation]."
        )
    if not sides["pair"] and not sides["recipient"]:
        return "Every predictor is the donor's, so the model cannot tell candidates apart."
    return None


def _against_donor_only(context: Context, names: list[str]) -> tuple[Interval, Interval]:
    """The AUC of the same procedure on the donor's variables, and the full model's gain on it."""
    key, sample = context.settings.models.deliver, context.cohort.sample
    theirs = resample(
        {key: narrowed(context.models[key], names)},
        replace(sample, frame=sample.frame[names]),
        context.resampled.splits,
        seed=context.settings.seed,
        workers=context.workers,
        step="Validating a donor-only model",
    )
    full, donor = held_out_risks(context.resampled, key), held_out_risks(theirs, key)
    return auc(donor), Interval.of((full.auc() - donor.auc()).estimate(-1, 1))


def _verdict(own: Interval, gain: Interval) -> tuple[bool, str]:
    # A donor-only model can fall below chance by luck, so beating it is not enough.
    if (own.low or 0) <= 0.5:
        return False, "In validation, the model was not shown to predict better than chance."
    if gain.low is None or gain.high is None:
        return False, "In validation, the gain on a donor-only model could not be measured."
    figures = f"AUC gain {gain.estimate:.3f}, 95% CI {gain.low:.3f} to {gain.high:.3f}"
    did = "beat" if gain.low > 0 else "were not shown to beat"
    return gain.low > 0, (
        f"In validation, recipient and pair variables {did} a donor-only model "
        f"({figures.replace('-', '−')})."
    )
