"""Whether a policy's given model was fitted on the very patients whom it would rank.

A model that was fitted on patients of this history is refused. A run folder that still has its
`private/` is checked row by row, and a model file alone only for its whole cohort. If that settles
nothing, the report says so beside the policy.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._words import name_key
from graftwise.errors import InputError, Setting
from graftwise.matching.history.records import History
from graftwise.matching.preparation.definitions import Definition
from graftwise.matching.preparation.given_models import GivenModel
from graftwise.matching.preparation.values import Pairs, Values
from graftwise.study.external.linkage import link
from graftwise.study.fingerprints import locate

UNCHECKED = (
    " Its figures are fair only if that model learned from none of these patients, which could not "
    "be checked."
)


def with_new_patients(policies: Sequence[Definition], history: History) -> list[Definition]:
    """The policies, with a word on each model that cannot be checked. One that fails is refused."""
    return [_checked(policy, history) for policy in policies]


def _checked(policy: Definition, history: History) -> Definition:
    if not (policy.model and policy.evidence):
        return policy
    model, values = policy.model, Values(history)
    given, kept = GivenModel(model, policy.evidence, values, False), model.own_rows.read()
    found = model.origin.developed_on == "our patients"
    settled = len(kept) >= max(len(model.origin.tables), 1)
    for table in _tables(given, values):
        found |= any(locate(own, table) is not None for own in model.origin.fingerprints())
        for linked in (link(rows, table) for rows in kept):
            found |= bool(linked.own.any())
            settled &= linked.conclusive
    if found:
        raise InputError(
            f'The policy "{policy.name}" cannot be used: its model was fitted on patients of this '
            "history, so the replay would flatter it.",
            'Use a model from other patients. Or write "paper", "guarded" or "benefit" alone, and '
            "each candidate is ranked by a model that never saw them.",
            setting=Setting(("policies", policy.name)),
        )
    if settled or model.origin.developed_on == "other patients":
        return policy
    return replace(policy, description=policy.description + UNCHECKED)


def _tables(given: GivenModel, values: Values) -> Iterator[pd.DataFrame]:
    """As a study would have had the patients: at their transplants, and at their listing."""
    history = values.history
    done, each = history.transplants, np.arange(len(history.listings))
    rows, waited = history.update_at(done.listing, done.time), history.listings.listed[done.listing]
    for pairs, grafted in (
        (Pairs(done.listing, rows, done.donor, done.time - waited), True),
        (Pairs(each, history.first_update[:-1], 0 * each, np.zeros(len(each))), False),
    ):
        table = pd.concat([given.table(pairs), values.table(pairs)], axis=1)
        table = table.loc[:, ~table.columns.map(name_key).duplicated()]
        if grafted:
            table = table.assign(cold_hours=done.cold_hours)
        if len(table):
            yield table if grafted else table.loc[:, ~table.columns.str.startswith("donor")]
