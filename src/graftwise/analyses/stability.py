"""Bootstrap refits of a whole model, after Riley and Collins (2023)."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.analyses.base import Analysis, Context, Output, Skipped
from graftwise.intake.cohort import Cohort
from graftwise.models.cards import CardModel
from graftwise.privacy import pool_neighbours
from graftwise.settings.models import ModelKey
from graftwise.validation.bootstrap import draw, refit, succeeded
from graftwise.validation.fitting import risk_of_rows
from graftwise.validation.sample import Sample
from graftwise.validation.workers import Started, Workers

KEY = "stability"
SMALL = 2000  # rows: the most for which it runs unasked, and the most that are followed
RIVALS = 8  # variables off the card that are listed
TAKES_ITS_PLACE = 0.25  # how much more often a substitute is chosen when the variable is not
Choices = dict[str, tuple[float, ...]]  # a model's variables, with their cut-points


class Options(Record):
    """How often each variable and cut-point returns in bootstrap samples, and how far a patient's
    risk moves. It runs unasked for a score of up to 2,000 rows. In a larger cohort, the risks of
    2,000 rows are followed.
    """

    model: ModelKey = "score"
    """The model to refit, which must be one that the study runs."""
    refits: int = Field(200, ge=20, le=5000)
    """The number of bootstrap samples of patients."""


class CutPoint(Record):
    at: float
    share: float


class ChosenVariable(Record):
    name: str
    chosen: bool  # by the fit to everyone
    share: float
    cuts: list[CutPoint]
    other_cuts: list[CutPoint]
    substitute: str | None = None  # a variable off the model that often takes its place


class RiskBand(Record):
    """Patients of like risk under the fit to everyone."""

    risk: float
    quantiles: list[float]  # of their risks under refits: 2.5, 25, 50, 75 and 97.5%
    changed_side: float


class Result(Record):
    label: str
    refits: int
    threshold: float
    mean_error: float  # mean absolute difference between a refit's risk and the model's
    changed_side: float
    variables: list[ChosenVariable]
    bands: list[RiskBand]


def _is_usual(cohort: Cohort) -> bool:
    return cohort.rows.settings.models.deliver == "score" and len(cohort.sample.y) <= SMALL


def wanted(context: Context) -> bool:
    return _is_usual(context.cohort)


def start(
    cohort: Cohort, models: Mapping[str, Any], workers: Workers
) -> Started[tuple[Floats, Choices] | None] | None:
    """The refits, if the study will want them.

    They wait for no other result, so they can fill every moment that a worker would spend idle.
    """
    settings, sample = cohort.rows.settings, cohort.sample
    asked, options = settings.analyses.get(KEY), Options(**settings.options(KEY))
    if asked is False or (asked is None and not _is_usual(cohort)) or options.model not in models:
        return None
    work = partial(_refit, models[options.model], sample, _watched(sample), settings.seed)
    return workers.start("Refitting for stability", work, range(options.refits), is_spare=True)


def _watched(sample: Sample) -> Ints:
    return np.arange(min(len(sample.y), SMALL))  # canonical order is as good as random


def analyse(context: Context, options: Options) -> Output[Result]:
    if (key := options.model) not in context.models:
        raise Skipped(f'The model "{key}" was not run. Add it to run under [models].')
    sample, fitted = context.cohort.sample, context.fits[key]
    found, watched = succeeded(context.started[KEY].results()), _watched(sample)
    risks = np.array([risk for risk, _ in found])
    own = fitted.model.predict_proba(sample.frame.iloc[watched])[:, 1]
    error = np.abs(risks - own).mean(axis=0)
    changed = ((risks >= fitted.threshold) != (own >= fitted.threshold)).mean(axis=0)
    columns = {
        "row": context.cohort.rows.numbers[watched],
        "risk": own,
        "mean_error": error,
        "changed_side": changed,
    }
    table = pd.DataFrame(columns).sort_values("row", ignore_index=True)
    level = np.unique(own, return_inverse=True)[1]
    share = 1 / np.bincount(sample.patients[watched])[sample.patients[watched]]
    least = max(2 * sample.suppress_below, share.sum() / 15)
    band = pool_neighbours(np.bincount(level, share), least)[level]
    result = Result(
        label=context.performance[key].label,
        refits=len(found),
        threshold=fitted.threshold,
        mean_error=error.mean(),
        changed_side=changed.mean(),
        variables=_chosen_variables(_choices(fitted.model), [choices for _, choices in found]),
        bands=[
            RiskBand(
                risk=round(own[inside].mean(), 4),
                quantiles=np.quantile(risks[:, inside], [0.025, 0.25, 0.5, 0.75, 0.975])
                .round(4)
                .tolist(),
                changed_side=changed[inside].mean(),
            )
            for inside in (band == b for b in range(band.max() + 1))
        ],
    )
    return Output(result, {"instability": table})


def _refit(
    model: Any, sample: Sample, watched: Ints, seed: int, number: int
) -> tuple[Floats, Choices] | None:
    fitted = refit(model, sample, draw(sample, seed, number), (seed + number) % 2**32)
    if fitted is None:
        return None
    return risk_of_rows(fitted, sample, watched), _choices(fitted)


def _choices(model: Any) -> Choices:
    if isinstance(model, CardModel):
        return {item.variable.name: () if item.rule else item.cuts for item in model.card_.items}
    return {variable.name: () for variable in model.inputs_}


def _chosen_variables(own: Choices, refits: list[Choices]) -> list[ChosenVariable]:
    times = Counter(name for choices in refits for name in choices)
    rivals = [name for name, _ in times.most_common() if name not in own][:RIVALS]
    found = []
    for name in sorted([*own, *rivals], key=lambda name: (-times[name], name)):
        cuts = Counter(cut for choices in refits for cut in choices.get(name, ()))
        others = [cut for cut, _ in cuts.most_common() if cut not in own.get(name, ())][:2]
        ours, theirs = (
            [CutPoint(at=cut, share=cuts[cut] / len(refits)) for cut in part]
            for part in (own.get(name, ()), others)
        )
        found.append(
            ChosenVariable(
                name=name,
                chosen=name in own,
                share=times[name] / len(refits),
                cuts=ours,
                other_cuts=theirs,
                substitute=_substitute(name, rivals, refits) if name in own else None,
            )
        )
    return found


def _substitute(name: str, rivals: list[str], refits: list[Choices]) -> str | None:
    """The rival that is most often chosen without this variable, if far less often beside it."""
    without = np.array([name not in choices for choices in refits])
    found = {}
    for rival in rivals if 0 < without.mean() < 1 else ():
        chosen = np.array([rival in choices for choices in refits])
        gain = chosen[without].mean() - chosen[~without].mean()
        error = np.sqrt(chosen.var() / without.var() / len(refits))
        if gain >= max(TAKES_ITS_PLACE, 3 * error):
            found[rival] = gain
    return max(found, key=found.__getitem__, default=None)


ANALYSIS = Analysis("Stability of the model", analyse, Options, Result, wanted, case_control=True)
