"""A given model's risk groups in another hospital's patients, and what an update does to them."""

from dataclasses import replace

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.errors import InputError, Setting
from graftwise.modelfile.card import Card
from graftwise.modelfile.groups import RiskGroups, given_groups
from graftwise.modelfile.model import Model
from graftwise.settings.groups import GroupSettings
from graftwise.study.external.cohort import ExternalTable
from graftwise.study.external.updating import Updated
from graftwise.study.results import UPDATED
from graftwise.validation.group_rule import ROUND_RISKS
from graftwise.validation.grouping import Grouping
from graftwise.validation.totals import CardTotals


def with_stated(model: Model, asked: GroupSettings | None) -> Model:
    """The model with the groups that a mapping file states, in place of any of its own."""
    if asked is None:
        return model
    try:
        return model.model_copy(update={"groups": given_groups(asked, _card(model))})
    except InputError as error:
        raise error.replace(setting=Setting(("groups",))) from None


def of_given(model: Model, table: ExternalTable) -> Grouping | None:
    if not model.groups or table.cohort.rows.settings.analyses.get("risk_groups") is False:
        return None
    return _placed(model.groups, model, table)


def _placed(groups: RiskGroups, model: Model, table: ExternalTable) -> Grouping:
    risk = table.risks if model.gives_risk else np.full(len(table.risk), np.nan)
    sample = table.cohort.sample
    return Grouping.of_given(groups, sample, risk, model.threshold, card_totals(model, table))


def parts(
    model: Model, table: ExternalTable, grouping: Grouping | None, updated: Updated | None
) -> Ints:
    """Each row's cell in the figures of the groups and of the threshold.

    An update's threshold divides a cell too, if that leaves enough patients on each side.
    """
    cells = grouping.parts if grouping else (table.risk >= (model.threshold or 0)).astype(np.int64)
    if not updated:
        return cells
    calls, disclosure = updated.calls, table.cohort.sample.disclosure
    finer = 2 * cells + calls
    in_order = table.risk[calls].min(initial=1) > table.risk[~calls].max(initial=0)
    divided = (cell for cell in np.unique(finer) if cell ^ 1 in finer)
    return finer if in_order and all(disclosure.divisible(finer == c) for c in divided) else cells


def to_deliver(
    model: Model, table: ExternalTable, given: Grouping | None, updated: Updated | None, bands: Ints
) -> RiskGroups | None:
    """The groups of the model file that a validation writes, with no figures but its own."""
    if not model.groups:
        return None
    own = given or _placed(model.groups, model, table)
    if not (found := _of_update(model, table, updated, own, bands) if updated else own):
        return None
    return found.with_figures(table.scope.names) if given else found.groups.without_figures()


def _of_update(
    model: Model, table: ExternalTable, updated: Updated, given: Grouping, bands: Ints
) -> Grouping | None:
    """The groups of the updated model. `bands` are those in which the given risks are shown.

    Limits that the user stated as risks remain those risks. Any other group keeps its patients: a
    recalibration moves its risks and leaves its totals, and a refit keeps its share.
    """
    old = given.groups
    new, summary, risk = updated.model, updated.summary, updated.risks
    totals = card_totals(new, table)
    if old.stated and old.stated.risks:
        groups = RiskGroups.as_stated(old.stated, _card(new))
    elif summary.how == "refit":
        groups = _same_shares(given, totals.rounded_up() if totals else risk[:, 0])
    else:
        if old.by == "risk":
            limits = updated.moved(np.array(old.limits))
            old = old.model_copy(update={"limits": tuple(limits.tolist())})
        return replace(given, groups=old, risk=risk)
    if not groups:
        return None
    found = Grouping.of_given(groups, given.sample, risk, new.threshold, totals)
    beside = 2 * (bands + 1) + found.beside
    return replace(found, beside=beside).across(updated.resampled, UPDATED)


def _same_shares(given: Grouping, scores: Floats) -> RiskGroups | None:
    """Limits among the new totals or risks, each with nearest to the old share below it."""
    old, weight = given.groups, given.sample.target.sampling_weights()
    if old.by == "risk":  # round, so that no limit is one patient's risk
        scores = ROUND_RISKS[np.searchsorted(ROUND_RISKS[1:], scores, "right")]
    values, place = np.unique(scores, return_inverse=True)
    if len(values) < len(old.names):
        return None
    below, starts = np.cumsum(np.bincount(place, weight)), [0]
    for group in range(1, len(old.names)):
        nearest = np.abs(below - weight[given.own < group].sum()).argmin() + 1
        starts.append(np.clip(nearest, starts[-1] + 1, len(values) - len(old.names) + group))
    limits = values[starts[1:]].tolist()
    return RiskGroups(by=old.by, names=old.names, limits=limits, carried=True)


def _card(model: Model) -> Card | None:
    return model.card if model.kind == "score" else None


def card_totals(model: Model, table: ExternalTable) -> CardTotals | None:
    card = _card(model)
    return CardTotals(card, card.totals(table.values), table.exact) if card else None
