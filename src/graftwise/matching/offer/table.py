"""The table of an offer: a row for every donor and candidate."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from graftwise._types import Ints, Texts
from graftwise.matching.offer.eligibility import Eligibility
from graftwise.matching.offer.forecasts import Forecasts
from graftwise.matching.offer.pairs import Pairs
from graftwise.matching.offer.reasons import offer_reasons
from graftwise.matching.policies.allocation import Offer
from graftwise.matching.policies.ordering import unguarded
from graftwise.matching.reading.candidates import Candidates
from graftwise.matching.reading.people_file import Bounded, joined
from graftwise.matching.reading.published_scores import SCORE_LABELS

DIGITS = 4
_SIZES = {"matched": ""} | {s: f"size mismatch: the graft is {s}" for s in ("small", "large")}


def pair_table(
    pairs: Pairs,
    people: Candidates,
    allowed: Eligibility,
    forecasts: Forecasts,
    scores: Mapping[str, tuple[Bounded, Texts]],
    offers: list[Offer],
) -> pd.DataFrame:
    d, c, queue = pairs.rows(pairs.donors), pairs.rows(pairs.waiting), people.queue
    rank = _places([offer.ranked for offer in offers], len(people.names))
    paper = _places([o.eligible[unguarded(o.shortlist).ranked] for o in offers], len(people.names))
    place = _places([offer.eligible for offer in offers], len(people.names))
    decision, reason = offer_reasons(offers, pairs.donors.people, people, allowed)
    contends = np.concatenate([offer.contends for offer in offers])
    asked = (decision == "unresolved") & (allowed.unusable[d] == "")
    check = joined(allowed.flags.ravel(), people.flags[c])
    if "size_match" in scores:
        sizes = scores["size_match"][0].values.map(_SIZES).fillna("size could not be checked")
        check = joined(sizes.to_numpy(object), check)
    columns = {
        "donor": np.array(pairs.donors.people, object)[d],
        "candidate": people.names[c],
        "row": pairs.waiting.table.rows[c],
        "decision": decision,
        "rank": pd.arrays.IntegerArray(rank, rank == 0),
        "paper_rank": pd.arrays.IntegerArray(paper, paper == 0),
        "usual_place": pd.arrays.IntegerArray(place, place == 0),
        "reason": reason,
        "might_come_first": np.where(asked, np.where(contends, "yes", "no"), ""),
        "check": check,
        "urgent": np.where(queue.urgent[c], "yes", "no"),
        "donor_blood_group": pairs.donors.blood_groups[d],
        "blood_group": pairs.waiting.blood_groups[c],
        "abo": allowed.abo.ravel(),
        "allocation_score": queue.score[c],
        "score_from": np.where(np.isnan(queue.score), "", people.basis)[c],
        "waiting": queue.waiting[c],
    }
    for name, limits in (("survival", forecasts.survival), ("loss_index", forecasts.loss)):
        if limits is not None:
            low, high = limits.round(DIGITS)
            single = np.where(limits[0] == limits[1], low, np.nan)
            columns |= {name: single, f"{name}_low": low, f"{name}_high": high}
    columns |= {
        "prediction_note": forecasts.notes,
        "meld": np.where(people.meld[1] < people.meld[2], np.nan, people.meld[0])[c],
    }
    notes = np.full(pairs.size, "", object)
    for name, ((values, span), why) in scores.items():
        if span:
            values, why = values.mask(span.wide), np.where(span.wide, "an input is a bound", why)
        columns[name] = (values.round(DIGITS) if values.dtype.kind == "f" else values).to_numpy()
        notes = joined(notes, np.where(why != "", f"{SCORE_LABELS[name]}: " + why, ""))
    group = np.select([rank > 0, decision == "unresolved", place > 0], [0, 1, 2], 3)
    usual = np.argsort(queue.order())[c]
    table = pd.DataFrame(columns | {"scores_note": notes})
    return table.take(np.lexsort((usual, rank, group, d))).reset_index(drop=True)


def _places(orders: list[Ints], candidates: int) -> Ints:
    """Each pair's place in its donor's order, from 1; or 0 if it has none."""
    places = np.zeros((len(orders), candidates), np.int64)
    for own, order in zip(places, orders, strict=True):
        own[order] = np.arange(1, len(order) + 1)
    return places.ravel()
