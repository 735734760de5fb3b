"""The policies, with the models of one refit, as the replay takes them."""

import zlib
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.matching.benefit.design import BenefitDesign
from graftwise.matching.benefit.tables import BenefitTables, Unseen
from graftwise.matching.history.records import History
from graftwise.matching.policies import rule
from graftwise.matching.policies.names import BENEFIT_SHORTLIST, SHORTLIST
from graftwise.matching.policies.rule import BenefitModels, Outlooks, Prepared
from graftwise.matching.preparation import formulas, graft_model
from graftwise.matching.preparation.definitions import PUBLISHED, Definition
from graftwise.matching.preparation.given_models import GivenModel
from graftwise.matching.preparation.values import Values

REFITS = 20


class BenefitRefits(NamedTuple):
    """How the model of benefit varies between resamples, for "where refits agree".

    Only each refit's departure from the fit is used, and is added to the figure of the candidate's
    own fold. So one set serves every fold and every refit of the simulation.
    """

    models: BenefitModels
    unseen: Unseen

    @classmethod
    def of(cls, design: BenefitDesign, horizon: float, seed: int) -> Self:
        fits = [design.fit(), *(design.refit(seed, number) for number in range(REFITS))]
        return cls(_side_by_side([design.tables(fit, horizon) for fit in fits]), design.unseen)


def prepare(
    policies: Sequence[Definition],
    history: History,
    fold: Ints,
    weights: Floats,
    seed: int,
    tables: Sequence[BenefitTables] = (),
    refits: BenefitRefits | None = None,
) -> list[Prepared]:
    """`fold` is each listing's. `weights[f]` is how often each patient counts in the models that
    rank fold f, and `tables[f]` is the model of benefit that was fitted with those weights.
    """
    values, fold, found = Values(history), np.asarray(fold, np.int64), []
    for policy in policies:
        given = None
        if policy.model and policy.evidence:
            given = GivenModel(policy.model, policy.evidence, values, policy.kind == "guarded")
        if policy.score:
            own = formulas.compiled(policy.score, values)
        else:
            assert given
            score = partial(given.score, 1 if policy.kind == "highest_risk" else -1)
            own = Prepared(rule.by_row(np.zeros(len(history.updates))), score)
        if policy.kind == "lottery":
            stream = zlib.crc32(policy.name.encode())
            own = Prepared(own.rule._replace(kind=rule.LOTTERY, stream=stream))
        elif policy.kind in PUBLISHED:
            own = _published(own.rule, policy, given, (history, fold, weights), seed)
        elif policy.needs_benefit:
            assert refits, "benefit needs its models"
            outlooks = _benefit(history, fold, tables, refits)
            own = Prepared(
                own.rule._replace(kind=rule.BENEFIT, shortlist=BENEFIT_SHORTLIST, outlooks=outlooks)
            )
        found.append(own)
    return found


def _published(
    usual: rule.Rule,
    policy: Definition,
    given: GivenModel | None,
    training: tuple[History, Ints, Floats],
    seed: int,
) -> Prepared:
    """A guard that has earned no trust leaves the usual order, at no cost."""
    guarded = policy.kind == "guarded"
    ruled = usual._replace(kind=rule.GUARDED if guarded else rule.UNGUARDED, shortlist=SHORTLIST)
    if given:
        trust, found = max(given.evidence.trust), Prepared(ruled, reorder=given.reorder)
    else:
        outlooks = graft_model.outlooks(*training, guarded, seed)
        trust, found = outlooks.graft.trust.max(), Prepared(ruled._replace(outlooks=outlooks))
    if not guarded:
        return found
    return (found if trust else Prepared(usual))._replace(trusted=bool(trust))


def _benefit(
    history: History, fold: Ints, tables: Sequence[BenefitTables], refits: BenefitRefits
) -> Outlooks:
    unseen, updates = refits.unseen, history.updates
    rows = updates.measured & ~unseen.waiting & ~(updates.exception > 0)
    return Outlooks(
        fold,
        np.ones(len(fold), bool),
        np.array([rows] * len(tables)),
        np.ascontiguousarray([~unseen.pairs[:, unseen.donor]] * len(tables)),
        np.asarray(unseen.candidate, np.int64),
        benefit=_side_by_side(_levelled(tables, np.flatnonzero(rows), len(history.donors))),
        refits=refits.models,
    )


def _levelled(tables: Sequence[BenefitTables], rows: Ints, donors: int) -> list[BenefitTables]:
    """With one mean gain, or the fold whose model chanced to be hopeful would pass the other."""
    if not len(rows):
        return list(tables)
    means = np.array([own.benefit(rows, rows % donors).mean() for own in tables])
    return [
        own._replace(without=own.without + excess)
        for own, excess in zip(tables, means - means.mean(), strict=True)
    ]


def _side_by_side(tables: Sequence[BenefitTables]) -> BenefitModels:
    *sides, years = zip(*tables, strict=True)
    without, candidate, donor = (np.stack(own, axis=1, dtype=np.float32) for own in sides)
    return BenefitModels(without, candidate, donor, np.array(years))
