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
    """One policy's totals for one replay, each with its 95% limits."""

    life_years: StoredEstimate
    """The years lived by everyone listed, within the main horizon."""
    by_horizon: tuple[StoredEstimate, ...]
    """The same, at each of the `horizons`."""
    deaths_waiting: StoredEstimate
    """Deaths while waiting, with removals as too sick."""
    transplants: StoredEstimate
    """Transplants, with second grafts."""
    graft_losses: StoredEstimate
    """First grafts that are lost within a year, by death too."""
    discards: StoredEstimate
    """Livers that nobody took."""
    wait_days: StoredEstimate | None
    """The recipients' mean wait, or null if they are few."""


class GroupChange(Record):
    """What a policy does to one group, for each 100 of its candidates."""

    by: str
    """What divides the candidates, such as "Sex"."""
    group: str
    candidates: int
    life_years: StoredEstimate
    deaths_waiting: StoredEstimate
    transplants: StoredEstimate
    finding: Finding
    """The finding on life-years, allowing for the number of groups."""
    more_deaths: bool = False
    """Whether clearly more die waiting, allowing likewise."""


class Contrast(Totals):
    """A policy minus the baseline. Each total here is a difference, taken within each replay."""

    allowing: StoredEstimate
    """Life-years, with limits that are widened for the number of policies."""
    finding: Finding
    """What those wider limits show."""
    reversed_at: tuple[float, ...]
    """The horizons at which the finding is the opposite."""
    implausible: bool
    """Whether far more deaths are averted than published simulations found."""
    groups: tuple[GroupChange, ...]
    """The differences by sex, age, blood group, size and cancer."""


class Support(Record):
    """The shares of a policy's result that no real record bears out. A share of too few is null."""

    unseen_pairs: float | None
    """The share of its transplants whose pair is unlike any real one."""
    unseen_waits: float | None
    """The share of those not transplanted who waited as hardly anyone really did."""
    borrowed: float | None
    """The share of the candidates who waited beyond their own record."""
    borrowed_deaths: float | None
    """The share of its deaths while waiting that came on a borrowed course."""


class PolicyResult(Totals):
    """One policy. Its totals are for one replay, with an `estimate` and 95% limits `low` and
    `high`.
    """

    rule: str
    """A built-in name, a formula, or "a fitted model"."""
    description: str
    """Who goes first, in words."""
    support: Support
    """How much of the result rests on what was never seen."""
    against_baseline: Contrast | None = None
    """The differences from the baseline. It is null for the baseline, and without a verdict."""


class Reproduced(Record):
    """A real count, beside the baseline's replays."""

    real: int
    """The count in the history."""
    replayed: float
    """The mean of the replays."""
    allowed: float
    """The miss that the tolerance and the sampling error together allow."""
    missed: bool
    """Whether the replays miss by more."""


class GroupCheck(Record):
    """One group's real counts, beside the baseline's replays."""

    by: str
    group: str
    candidates: int
    deaths_waiting: Reproduced
    transplants: Reproduced

    @property
    def missed(self) -> bool:
        return self.deaths_waiting.missed or self.transplants.missed


class HistoryCheck(Record):
    """Whether the baseline's replays reproduce the real history."""

    tolerance: float
    """The miss that is tolerated, as a share of the real count."""
    deaths_waiting: Reproduced
    """The check of all deaths while waiting."""
    transplants: Reproduced
    """The check of all transplants."""
    groups: tuple[GroupCheck, ...]
    """The same checks for each subgroup."""
    undivided: tuple[str, ...]
    """What the candidates are too few to be divided by."""

    @property
    def passed(self) -> bool:
        return not (self.deaths_waiting.missed or self.transplants.missed)


class Verdict(Record):
    """Which policies give more or fewer life-years than the baseline."""

    withheld: tuple[Withheld, ...] = ()
    """The reasons why there is no verdict. It is empty if there is one."""
    gains: tuple[str, ...] = ()
    """The policies that beat the baseline, from the greatest gain."""
    losses: tuple[str, ...] = ()
    """The policies that the baseline beats, from the greatest loss."""
    best: str | None = None
    """The policy that gains and also beats every other, if there is one."""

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
    """What the model of benefit expects, and how well it predicts."""

    horizons: tuple[float, ...]
    followed: float
    """The years of follow-up. A longer horizon is extrapolated."""
    bands: tuple[BenefitBand, ...]
    """The expected years in each band of MELD."""
    checks: tuple[ModelCheck, ...]
    """The cross-validation of its two survival models."""


class SimulationFindings(Record):
    """What a simulation found. It holds no date, identifier or file name."""

    format: Format = FORMAT
    graftwise: str = __version__
    kind: Literal["simulation"] = "simulation"
    title: str
    simulated: bool
    """Whether the history was invented."""
    candidates: int
    """The patients who were on the list at any time of the replay."""
    donors: int
    years: float
    """The length of the replay."""
    replays: int
    refits: int
    seed: int
    horizons: tuple[float, ...]
    """The years over which life is counted. The first is the main one."""
    abo: Literal["compatible", "restricted", "identical"] | None = None
    """How livers were shared between blood groups. "restricted" is only as far as the history
    shared them, and null means that the groups were not known.
    """
    acceptance: float
    """The mean chance that an offer is accepted."""
    acceptance_learned: bool
    suppress_below: int
    check: HistoryCheck
    """The check against history."""
    verdict: Verdict
    """The verdict."""
    policies: dict[str, PolicyResult]
    """Each policy, by its name. The first is the baseline."""
    benefit: BenefitSummary | None = None
    """The model of benefit, or null if it could not be fitted."""

    @property
    def baseline(self) -> str:
        return next(iter(self.policies))

    @property
    def contrasts(self) -> dict[str, Contrast]:
        """Each other policy against the baseline. There are none without a verdict."""
        return {k: own.against_baseline for k, own in self.policies.items() if own.against_baseline}


def load_simulation(path: str | os.PathLike[str]) -> SimulationFindings:
    """Open the results of a simulation that was saved earlier.

    Args:
        path: The run folder, or its `results.json`.

    Returns:
        The same record as the `findings` of `Simulation.run`.
    """
    file = user_path(path)
    file = file / "results.json" if file.is_dir() else file
    return SimulationFindings.checked(read_json(file, "results file"), file.name)
