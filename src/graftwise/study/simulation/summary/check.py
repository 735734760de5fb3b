"""Whether the baseline's replays reproduce the real history."""

import math

from scipy.special import ndtri

from graftwise._types import Floats
from graftwise.study.simulation.results import GroupCheck, HistoryCheck, Reproduced
from graftwise.study.simulation.summary.groups import Candidates
from graftwise.study.simulation.summary.tally import Tallies

CHANCE = 0.05  # of a false alarm before any tolerance: for each total, and for all groups together


def check_history(candidates: Candidates, baseline: Tallies, tolerance: float) -> HistoryCheck:
    """`baseline` has a line for each replay."""
    real = {"deaths_waiting": candidates.deaths, "transplants": candidates.transplants}
    everyone, cells = int(candidates.present.sum()), len(real) * len(candidates.groups)
    groups = []
    for at, group in enumerate(candidates.groups):
        size = int(group.members.sum())
        counts = {
            name: reproduced(
                own[group.members].sum(), baseline[f"group_{name}"][:, at], size, tolerance, cells
            )
            for name, own in real.items()
        }
        groups.append(GroupCheck(by=group.by, group=group.name, candidates=size, **counts))
    return HistoryCheck(
        tolerance=tolerance,
        groups=tuple(groups),
        undivided=candidates.undivided,
        **{k: reproduced(own.sum(), baseline[k], everyone, tolerance) for k, own in real.items()},
    )


def reproduced(
    real: float, replayed: Floats, candidates: int, tolerance: float, among: int = 1
) -> Reproduced:
    """The real count is one draw, whose variance is binomial, or the replays' if that is more.

    Replays alone would understate it, since they all share the real deaths of those never
    transplanted. `among` is the number of counts that are checked together.
    """
    mean, spread = float(replayed.mean()), float(replayed.var(ddof=1))
    variance = max(real * (1 - real / max(candidates, 1)), spread) + spread / len(replayed)
    allowed = tolerance * real + float(ndtri(1 - CHANCE / 2 / among)) * math.sqrt(variance)
    return Reproduced(
        real=round(real),
        replayed=round(mean, 1),
        allowed=round(allowed, 1),
        missed=bool(abs(mean - real) > allowed),
    )
