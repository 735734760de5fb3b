"""The way in: a checked history and its settings to the tallies of every replay."""

from dataclasses import dataclass

from graftwise._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Replays:
    """What `simulate(history, settings, workers, tally)` gives.

    `tally(fates)` runs on the workers, once for each replay and policy, and gives named arrays.
    Pass any figure made from them, with `refit`, to `intervals.interval`.
    """

    policies: tuple[str, ...]  # the first is the baseline
    horizons: tuple[float, ...]  # years; the first is the main one
    refit: Ints  # for each replay, the refit that it used
    tallies: dict[str, Floats]  # each is replays x policies x the tally's own shape
    acceptance: float  # the mean chance that an offer is accepted, learned or fixed
