"""One replay's fates to a few sums. It runs on the workers."""

from functools import partial

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.matching.history.records import History
from graftwise.study.simulation.fates import DIED, TRANSPLANTED, Fates
from graftwise.study.simulation.summary.groups import Candidates

Tallies = dict[str, Floats]


def tally_for(history: History, candidates: Candidates) -> partial[Tallies]:
    own = history.listings
    members = np.array([group.members[own.patient] for group in candidates.groups], bool)
    return partial(tally, members.reshape(-1, len(own)), own.listed, own.exit)


def tally(members: Bools, listed: Floats, recorded_until: Floats, fates: Fates) -> Tallies:
    """`members` is groups x listings. A name that starts with `group_` has a sum for each group."""
    grafted = fates.replayed & (fates.fate == TRANSPLANTED)
    died = fates.replayed & (fates.fate == DIED)
    borrowed = fates.replayed & (fates.left > recorded_until)
    divided = {
        "life_years": fates.life_years[0],
        "deaths_waiting": died + fates.died_relisted.astype(float),
        "transplants": grafted + fates.retransplants.astype(float),
    }
    summed = divided | {
        "graft_losses": fates.graft_loss,
        "discards": fates.discarded,
        "listings": fates.replayed,
        "recipients": grafted,
        "days_waited": (fates.left - listed)[grafted],
        "unseen_pairs": fates.unseen & grafted,
        "unseen_waits": fates.unseen & ~grafted,
        "borrowed": borrowed,
        "borrowed_deaths": (borrowed & died) | fates.died_relisted,
    }
    return (
        {name: np.asarray(own.sum(), float) for name, own in summed.items()}
        | {f"group_{name}": (members * own).sum(axis=1) for name, own in divided.items()}
        | {"by_horizon": fates.life_years.sum(axis=1)}
    )
