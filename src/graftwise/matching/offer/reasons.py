"""A decision and one sentence for every candidate, worded from the codes that a policy gave."""

from collections.abc import Sequence

import numpy as np

from graftwise._types import Texts
from graftwise.matching.offer.eligibility import Eligibility
from graftwise.matching.policies.allocation import Offer
from graftwise.matching.policies.decisions import LOSS, suits
from graftwise.matching.policies.ordering import Cause, Order
from graftwise.matching.policies.shortlist import Shortlist
from graftwise.matching.reading.candidates import Candidates

# What follows "first in the usual order (MELD 26)" for a candidate who keeps their place.
_KEPT = {
    Cause.USUAL: "",
    Cause.URGENT: ", and an urgent candidate is never passed over",
    Cause.UNSOUND: ", and never moved on a blank, doubtful or unfamiliar value",
    Cause.UNEARNED: ", which the model has not earned the right to change",
    Cause.UNRIVALLED: ", and nobody on the shortlist is shown to do better by the margin",
    Cause.RIVAL_ONLY_FITTER: (
        "; {rival} has the better outlook, but this organ is not shown to suit them better, and "
        "being fitter is no reason to go first"
    ),
    Cause.RIVAL_UNCERTAIN: "; {grounds}, short of the {agreement:.0%} needed",
    Cause.RIVAL_BLOCKED: "; {rival} would do better, but may not pass another sicker candidate",
    Cause.EXCEPTED: ", a place that an exception secures whatever the benefit",
    Cause.GAINS_MOST: ", and nobody after them on the shortlist is shown to gain more",
    Cause.HELD_BACK: (
        "; they may gain more than the one chosen, but cannot pass {rival}, who keeps their place"
    ),
    Cause.GAIN_UNCERTAIN: "; {grounds}, short of the {agreement:.0%} needed to go ahead",
    Cause.GAIN_BLOCKED: (
        "; {rival} would gain more, but is not shown to gain more than every sicker candidate, or "
        "may not pass one who keeps their place"
    ),
}
_COMPARED = (Cause.DOWN_BY_MARGIN, Cause.DOWN_BY_INTERACTION, Cause.DOWN_BY_BENEFIT)
NAMED = 5


def offer_reasons(
    offers: Sequence[Offer], donors: Sequence[str], people: Candidates, allowed: Eligibility
) -> tuple[Texts, Texts]:
    """The decision, and the reason for it, for each pair."""
    standing, taken = _standing(people), np.full(len(people.names), "", object)
    decisions, reasons = np.full((2, *allowed.barred.shape), "excluded", object)
    for d, offer in enumerate(offers):
        decision, reason = decisions[d], reasons[d]
        reason[:] = "Excluded: " + np.where(taken != "", taken, allowed.barred[d]) + "."
        doubt = np.where(allowed.unknown[d] != "", allowed.unknown[d], people.basis)
        decision[offer.unresolved] = "unresolved"
        reason[offer.unresolved] = "Not ranked: " + doubt[offer.unresolved] + "."
        decision[offer.eligible] = "not shortlisted"
        reason[offer.eligible] = [
            f"Not shortlisted: number {place:,} in the usual order ({own})."
            for place, own in enumerate(standing[offer.eligible], 1)
        ]
        rows = offer.eligible[: len(offer.ranked)]
        names, standings = people.names[rows].tolist(), standing[rows].tolist()
        for rank, row in enumerate(offer.ranked):
            decision[row], reason[row] = verdict(
                offer.shortlist, offer.order, rank, names, standings
            )
        taken[offer.ranked[:1]] = f"already chosen for donor {donors[d]}"
    return decisions.ravel(), reasons.ravel()


def _standing(people: Candidates) -> Texts:
    """Each candidate's claim in the usual order, such as "MELD 26" or "urgent, no score"."""
    scores = [
        "no score" if np.isnan(score) else f"{basis} {score:g}"
        for basis, score in zip(people.basis, people.queue.score, strict=True)
    ]
    return np.where(people.queue.urgent, "urgent, ", "") + np.array(scores, object)


def verdict(
    shortlist: Shortlist, order: Order, rank: int, names: Sequence[str], standing: Sequence[str]
) -> tuple[str, str]:
    """The decision and its sentence for the shortlisted candidate at a rank, counted from 0."""
    row = order.ranked[rank]
    cause, rival = Cause(order.cause[row]), order.rival[row]
    decision = "reserve" if rank else "chosen"
    weigh = _years if shortlist.gains else _grounds
    if cause in _COMPARED:
        compare = _margin if cause == Cause.DOWN_BY_MARGIN else weigh
        despite = f"despite {standing[row]}: {compare(shortlist, names, rival, row)}."
        if row < order.ranked[0]:
            return "passed over", f"Passed over {despite}"
        return decision, f"Reserve, moved down {despite}"
    if cause in (Cause.UP_BY_MARGIN, Cause.UP_BY_INTERACTION, Cause.UP_BY_BENEFIT):
        why = "the guard is off"
        if cause != Cause.UP_BY_MARGIN:
            why = weigh(shortlist, names, row, rival)
        sicker = [names[i] for i in sorted(order.ranked[rank:]) if i < row]
        many = shortlist.gains and len(sicker) > NAMED
        passed = f"{len(sicker)} sicker candidates" if many else ", ".join(sicker)
        return decision, f"{decision.capitalize()} with {standing[row]}, ahead of {passed}: {why}."
    uncertain = cause in (Cause.RIVAL_UNCERTAIN, Cause.GAIN_UNCERTAIN)
    grounds = weigh(shortlist, names, rival, row) if uncertain else ""
    agreement = shortlist.criteria.agreement
    kept = _KEPT[cause].format(rival=names[rival], grounds=grounds, agreement=agreement)
    start = "Reserve: next" if rank else "Chosen: first"
    return decision, f"{start} in the usual order ({standing[row]}){kept}."


def _margin(shortlist: Shortlist, names: Sequence[str], j: int, i: int) -> str:
    """Why the published rule puts j ahead of i."""
    output = shortlist.gaps[:, j, i].argmax()
    return f"{names[j]}'s {_gain(shortlist, output, j, i)} than {names[i]}'s"


def _grounds(shortlist: Shortlist, names: Sequence[str], j: int, i: int) -> str:
    """Why the guard may let j go ahead of i."""
    output, refits = shortlist.grounds[:, j, i].argmax(), len(shortlist.refits)
    ratio = np.exp(suits(shortlist.fits[0], int(output), j, i))
    return (
        f"this organ suits {names[j]} better than {names[i]} (odds ratio {ratio:.1f}), "
        f"{names[j]}'s {_gain(shortlist, output, j, i)}, and "
        f"{round(shortlist.support[j, i] * refits)} of {refits} refits agree"
    )


def _years(shortlist: Shortlist, names: Sequence[str], j: int, i: int) -> str:
    """Why benefit may put j ahead of i."""
    assert shortlist.gains
    years, refits = shortlist.gains.years[:, 0], shortlist.gains.years.shape[1] - 1
    digits = 1 if f"{years[j]:.1f}" != f"{years[i]:.1f}" else 2
    ours, theirs = (f"{years[k]:z.{digits}f}".replace("-", "−") for k in (j, i))
    return (
        f"{names[j]} is expected to gain {ours} years from this liver, against {theirs} for "
        f"{names[i]}, and {round(shortlist.support[j, i] * refits)} of {refits} refits agree"
    )


def _gain(shortlist: Shortlist, output: np.intp, j: int, i: int) -> str:
    survival, loss, _ = shortlist.model
    if output == LOSS and loss is not None:
        return f"loss index is {100 * (loss[0, i] - loss[0, j]):.1f} points lower"
    return f"predicted survival is {100 * (survival[0, j] - survival[0, i]):.1f} points higher"
