"""What a simulation found: the content of its `results.json`. It holds no patient's data.

A total is for one replay of the whole history, with 95% limits. Removal as too sick is a death.
"""

import os
from typing import Literal

from graftwise._paths import user_path
from graftwise._records import FORMAT, Format, Record
from graftwise._stored import read_json
from graftwise._version import __version__
from graftwise.matching.benefit.model import ModelCheck
from graftwise.stats.performance import StoredEstimate

Finding = Literal["gain", "loss", "unclear", "same"]  # "same" is to the last digit, in every replay
Withheld = Literal["few_events", "missed_history", "one_policy"]
FEWEST_EVENTS = 30  # real deaths while waiting, and real transplants, that a verdict needs
FEWEST_FAILURES = 10  # and deaths or graft losses after transplant, for the judge to learn from


class Totals(Record):
    life_years: StoredEstimate  # of everyone listed, at the main horizon
    by_horizon: tuple[StoredEstimate, ...]  # the same, at each of the horizons
    deaths_waiting: StoredEstimate
    transplants: StoredEstimate
    graft_losses: StoredEstimate  # first grafts lost within a year, by death too
    discards: StoredEstimate
    wait_days: StoredEstimate | None  # the recipients' mean; None if they are few


class GroupChange(Record):
    """What a policy does to one group, for each 100 of its candidates."""

    by: str  # such as "Sex"
    group: str
    candidates: int
    life_years: StoredEstimate
    deaths_waiting: StoredEstimate
    transplants: StoredEstimate
    finding: Finding  # on life-years, allowing for the number of groups
    more_deaths: bool = False  # clearly more die waiting, allowing likewise


class Contrast(Totals):
    """A policy minus the baseline, within each replay."""

    allowing: StoredEstimate  # life-years, with limits widened for the number of policies
    finding: Finding  # as those limits have it
    reversed_at: tuple[float, ...]  # the horizons at which the finding is the opposite
    implausible: bool  # far more deaths are averted than published simulations found
    groups: tuple[GroupChange, ...]


class Support(Record):
    """The shares of a policy's result that no real patient's record bears out."""

    unseen_pairs: float | None  # of its transplants: a pair unlike any real one
    unseen_waits: float | None  # of those not transplanted: left waiting as nobody really was
    borrowed: float | None  # of the candidates: waited beyond their own record
    borrowed_deaths: float | None  # of its deaths while waiting: on a borrowed course


class PolicyResult(Totals):
    rule: str  # a built-in name, a formula, or "a fitted model"
    description: str
    support: Support
    against_baseline: Contrast | None = None  # None for the baseline, and without a verdict


class Reproduced(Record):
    """A real count, beside the baseline's replays."""

    real: int
    replayed: float  # their mean
    allowed: float  # the tolerance and the sampling error together
    missed: bool


class GroupCheck(Record):
    by: str
    group: str
    candidates: int
    deaths_waiting: Reproduced
    transplants: Reproduced

    @property
    def missed(self) -> bool:
        return self.deaths_waiting.missed or self.transplants.missed


class HistoryCheck(Record):
    tolerance: float  # a share of the real count
    deaths_waiting: Reproduced
    transplants: Reproduced
    groups: tuple[GroupCheck, ...]
    undivided: tuple[str, ...]  # what the candidates are too few to be divided by

    @property
    def passed(self) -> bool:
        return not (self.deaths_waiting.missed or self.transplants.missed)


class Verdict(Record):
    withheld: tuple[Withheld, ...] = ()
    gains: tuple[str, ...] = ()  # the policies that beat the baseline, from the greatest gain
    losses: tuple[str, ...] = ()
    best: str | None = None  # one that gains, and also beats every other policy

    @property
    def given(self) -> bool:
        return not self.withheld


class BenefitBand(Record):
    """Mean years that the models expect at entry, at each of the horizons."""

    meld: str
    candidates: int
    without: tuple[float, ...]
    with_liver: tuple[float, ...]
    benefit: tuple[StoredEstimate, ...]


class BenefitSummary(Record):
    horizons: tuple[float, ...]
    followed: float  # years: a longer horizon is extrapolated
    bands: tuple[BenefitBand, ...]
    checks: tuple[ModelCheck, ...]


class SimulationFindings(Record):
    format: Format = FORMAT
    graftwise: str = __version__
    kind: Literal["simulation"] = "simulation"
    title: str
    simulated: bool
    candidates: int
    donors: int
    years: float  # the length of the replay
    replays: int
    refits: int
    seed: int
    horizons: tuple[float, ...]  # in years; the first is the main one
    abo: Literal["compatible", "restricted", "identical"] | None = None  # None if not known
    acceptance: float  # the mean chance that an offer is accepted
    acceptance_learned: bool
    suppress_below: int
    check: HistoryCheck
    verdict: Verdict
    policies: dict[str, PolicyResult]  # the first is the baseline
    benefit: BenefitSummary | None = None  # None if its models could not be fitted

    @property
    def baseline(self) -> str:
        return next(iter(self.policies))

    @property
    def contrasts(self) -> dict[str, Contrast]:
        """Each other policy against the baseline. There are none without a verdict."""
        return {k: own.against_baseline for k, own in self.policies.items() if own.against_baseline}


def load_simulation(path: str | os.PathLike[str]) -> SimulationFindings:
    """``load_simulation("run/results.json")``, or the run folder itself."""
    file = user_path(path)
    file = file / "results.json" if file.is_dir() else file
    return SimulationFindings.checked(read_json(file, "results file"), file.name)
