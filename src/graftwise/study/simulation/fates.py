"""What one replay under one policy did to everyone, and what life-years mean.

Everyone who is on the list at any time of the replay counts once, from their *entry*: the later of
their first listing and the replay's start. Their life-years are the years that they live between
entry and entry plus a horizon, so the window is the same under every policy. It takes in the wait,
the years with a graft, those after its loss, and those after removal. Removal as too sick counts as
death on that day. No liver is given after the replay's end, so whoever is then still waiting has
the years expected without a transplant. What lies beyond the replay is the judge's expectation.
"""

from dataclasses import dataclass

from graftwise._types import Bools, Floats, Ints

WAITING, TRANSPLANTED, DIED, REMOVED = range(4)  # DIED takes in removal as too sick


@dataclass(frozen=True, eq=False)
class Fates:
    """Each array has an entry for each of the history's listings, in its order.

    A real relisting that follows a transplant within the replay is not `replayed`: the replay makes
    its own. Its entries are zero. `fate`, `left` and `donor` are of the listing itself, and what
    follows a simulated relisting is counted with the listing that led to it.
    """

    replayed: Bools
    fate: Ints  # WAITING, TRANSPLANTED, DIED or REMOVED
    left: Floats  # the day of leaving the list, or the replay's end
    donor: Ints  # -1 without a transplant
    life_years: Floats  # horizons x listings. A recipient's are right on average, not one by one.
    graft_loss: Floats  # the chance that the first graft is lost, or its bearer dies, within a year
    unseen: Bools  # transplanted in a pair unlike any real one, or left waiting as nobody was
    relistings: Ints
    retransplants: Ints
    died_relisted: Bools  # died while waiting again
    discarded: Bools  # for each donor
