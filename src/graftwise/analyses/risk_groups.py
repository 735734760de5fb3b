"""Each risk group's share of the patients, and the risk observed in it. It runs unasked. Switch it
off to have a model without groups.

`validation.grouping` puts the patients in groups, and `survival` draws each group's curve.
"""

import pandas as pd
from pydantic import Field

from graftwise._records import Record
from graftwise.analyses.base import Analysis, NoOptions, Output, ScoredCohort, Skipped
from graftwise.errors import InputError, Setting
from graftwise.intake.cohort import Cohort
from graftwise.modelfile.groups import RiskGroups
from graftwise.models.cards import CardModel
from graftwise.models.catalogue import make_model
from graftwise.validation.group_rule import card_of
from graftwise.validation.grouping import TOO_FEW, Grouping


class Result(Record):
    groups: RiskGroups  # the delivered model's, or the given one's
    saved: dict[str, RiskGroups] = Field(default_factory=dict)  # those of other models, by key


def wanted(context: ScoredCohort) -> bool:
    return context.delivered in context.resampled.final or context.given is not None


def check(cohort: Cohort, options: NoOptions) -> None:
    settings = cohort.rows.settings
    if settings.groups.totals and not isinstance(
        make_model(settings.models.deliver, {}, {}), CardModel
    ):
        raise InputError(
            f'Only a points card has totals, and the model is "{settings.models.deliver}".',
            "Give the limits under [groups] as risks, such as risks = [0.1, 0.3].",
            setting=Setting(("groups", "totals")),
        )


def analyse(context: ScoredCohort, options: NoOptions) -> Output[Result]:
    if not (grouping := context.grouping):
        raise Skipped(_why_none(context))
    others = {
        key: Grouping.of_fit(context.resampled, key, context.settings.groups)
        for key in context.settings.models.save
        if key != context.delivered and context.resampled.final[key].model is not None
    }
    # A given model may have been judged at its main target alone.
    targets = context.cohort.targets if grouping.risk.ndim > 1 else ()
    saved = {key: own.with_figures(targets) for key, own in others.items() if own}
    exact = grouping.unguarded().with_figures(targets)
    parts = [({"target": at.name.label}, at.figures) for at in exact.by_target]
    table = pd.DataFrame(
        target
        | {"group": exact.names[own.first], "from": (None, *exact.limits)[own.first]}
        | own.model_dump(include={"rows", "share", "predicted"})
        | {"observed": own.observed.estimate, "low": own.observed.low, "high": own.observed.high}
        for target, figures in parts or [({}, exact.figures)]
        for own in figures
    )
    result = Result(groups=grouping.with_figures(targets), saved=saved)
    return Output(result, {"risk-groups": table})


def _why_none(context: ScoredCohort) -> str:
    if not (final := context.resampled.final.get(context.delivered)):
        return "The model has none. State them under [groups] in the mapping file."
    if not final.model.inputs_:
        return "There are none, since every patient gets the same risk."
    if context.settings.groups.limits and (card := card_of(final)):
        first, *_, last = card.possible_totals()
        return f"The limits under [groups] put every total, from {first} to {last}, in one group."
    return f"There are none, since not even two groups {TOO_FEW}."


ANALYSIS = Analysis("Risk groups", analyse, NoOptions, Result, wanted, check, case_control=True)
