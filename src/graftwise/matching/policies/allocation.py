"""Offer each donor's organ in turn, so that nobody gets two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from graftwise._types import Bools, Floats, Ints
from graftwise.matching.offer.reasons import Rules, Shortlist
from graftwise.matching.policies.published_rule import usual_order
from graftwise.matching.policies.shortlist import Outlook

__all__ = ["Offer", "Queue", "Rules", "Texts", "allocate"]

Texts = NDArray[np.object_]
TRIED = 25  # unranked candidates of one offer whom the model is asked about; the rest might lead


@dataclass(frozen=True)
class Queue:
    """The waiting list."""

    names: Sequence[str]
    urgent: Bools
    score: Floats  # NaN where there is none
    basis: Texts  # what the score is, such as "MELD"; or why there is none
    waiting: Floats
    ceiling: Floats  # the most that a score which is not known could be

    def order(self, hopeful: Bools | bool = False) -> Ints:
        """The usual order: the urgent, then by score, waiting time and identifier.

        Those who are `hopeful` and have no score are placed by their ceiling.
        """
        score = np.where(hopeful & np.isnan(self.score), self.ceiling, self.score)
        order = usual_order(score, self.waiting, self.names)
        return order[np.argsort(~self.urgent[order], kind="stable")]

    def standing(self, row: int) -> str:
        score = (
            "no score" if np.isnan(self.score[row]) else f"{self.basis[row]} {self.score[row]:g}"
        )
        return f"urgent, {score}" if self.urgent[row] else score


@dataclass(frozen=True)
class Offer:
    """One donor's ranking. Each array has an entry for every candidate."""

    donor: str
    ranked: list[int]  # the shortlist, the chosen one first; empty if nobody is eligible
    paper: list[int]  # the same, by the paper's rule with no guard
    place: Ints  # among the eligible in the usual order, from 1; else 0
    decision: Texts  # chosen, passed over, reserve, not shortlisted, unresolved or excluded
    reason: Texts
    contends: Bools  # unresolved, and might be chosen once their own data are mended


def allocate(
    donors: Sequence[str],
    queue: Queue,
    barred: Texts,
    unknown: Texts,
    foresee: Callable[[int, Ints], Outlook],
    rules: Rules,
) -> list[Offer]:
    """An offer for each donor, in the order given.

    `barred` and `unknown`, donors x candidates, say why a pair is ruled out, or cannot be ruled
    in; "" if not. `foresee(donor, candidates)` gives the predictions for a shortlist.
    """
    order, n = queue.order(), len(queue.names)
    unscored = np.where(np.isnan(queue.score) & ~queue.urgent, queue.basis, "")
    taken, offers = np.full(n, "", object), []
    for d, donor in enumerate(donors):
        out = np.where(taken != "", taken, barred[d])
        doubt = np.where(unknown[d] != "", unknown[d], unscored)
        eligible = order[((out == "") & (doubt == ""))[order]]
        place = np.zeros(n, np.int64)
        place[eligible] = np.arange(1, len(eligible) + 1)
        decision = np.where(out != "", "excluded", "unresolved").astype(object)
        reason = np.where(out != "", "Excluded: " + out + ".", "Not ranked: " + doubt + ".")
        shortlist = partial(_shortlist, queue, partial(foresee, d), rules)
        rows, short = shortlist(eligible)
        rest = eligible[len(rows) :]
        decision[rest] = "not shortlisted"
        reason[rest] = [
            f"Not shortlisted: number {place[row]:,} in the usual order ({queue.standing(row)})."
            for row in rest
        ]
        for k, row in enumerate(rows):
            decision[row], reason[row] = short.verdict(k)
        ranked, paper = rows[short.order].tolist(), rows[short.paper].tolist()
        taken[ranked[:1]] = f"already chosen for donor {donor}"
        unresolved = decision == "unresolved"
        contends = _contenders(queue.order(unresolved), eligible, unresolved, shortlist, short)
        offers.append(Offer(donor, ranked, paper, place, decision, reason, contends))
    return offers


def _shortlist(
    queue: Queue, foresee: Callable[[Ints], Outlook], rules: Rules, eligible: Ints
) -> tuple[Ints, Shortlist]:
    rows = eligible[: max(rules.shortlist, int(queue.urgent[eligible].sum()))]
    names, standing = [queue.names[r] for r in rows], [queue.standing(r) for r in rows]
    return rows, Shortlist(names, standing, queue.urgent[rows], foresee(rows), rules)


def _contenders(
    order: Ints,
    eligible: Ints,
    unresolved: Bools,
    shortlist: Callable[[Ints], tuple[Ints, Shortlist]],
    actual: Shortlist,
) -> Bools:
    """Who would be chosen, or could be, if they alone joined the eligible at their best place."""
    contends, rows, rules = np.zeros(len(order), bool), order[unresolved[order]], actual.rules
    places = np.isin(order, eligible).cumsum()[unresolved[order]]  # the eligible who are ahead
    # A candidate can pass only those at the head of the shortlist who may be moved.
    may_reorder = rules.earned or not rules.guard
    reach = min(int(actual.movable.cumprod().sum()), rules.shortlist - 1) if may_reorder else 0
    rows, places = rows[places <= reach], places[places <= reach]
    contends[rows] = True
    for row, place in zip(rows[: TRIED * may_reorder], places, strict=False):
        short = shortlist(np.insert(eligible, place, row))[1]
        # Where the prediction itself rests on the missing value, it cannot rule anyone out.
        contends[row] = short.order[0] == place or not short.outlook.sound[place]
    return contends
