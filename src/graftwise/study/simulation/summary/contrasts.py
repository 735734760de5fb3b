"""Each policy's totals, and its differences from the baseline within each replay."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graftwise._rounding import finite
from graftwise._types import Floats
from graftwise.matching.history.records import YEAR
from graftwise.stats.performance import StoredEstimate
from graftwise.study.simulation.intervals import interval
from graftwise.study.simulation.replays import Replays
from graftwise.study.simulation.results import Contrast, Finding, GroupChange, Support
from graftwise.study.simulation.summary.groups import FOR_THE_CHECK, Candidates
from graftwise.study.simulation.summary.tally import Tallies

CHANCE = 0.05  # that any of a family of comparisons finds a difference where there is none
# Of deaths while waiting. Simulated revisions of MELD avert at most about 4% (de Ferrante).
IMPLAUSIBLE = 0.10
_COUNTS = ("life_years", "deaths_waiting", "transplants", "graft_losses", "discards")
_OPPOSITE = {"gain": "loss", "loss": "gain"}


@dataclass(frozen=True, eq=False)
class Comparison:
    """A policy is its position among the replays' policies, so the baseline is 0."""

    replays: Replays
    candidates: Candidates
    fewest: int

    def of(self, policy: int) -> Tallies:
        return {name: own[:, policy] for name, own in self.replays.tallies.items()}

    def totals(self, policy: int) -> dict[str, Any]:
        own = self.of(policy)
        totals = self._totals(own, self._wait(own), least=0.0)
        # An interval may not promise more transplants than there were livers.
        grafts, livers = totals["transplants"], float((own["transplants"] + own["discards"]).max())
        return totals | {
            "transplants": grafts.model_copy(update={"high": min(grafts.high, livers)})
        }

    def support(self, policy: int) -> Support:
        own = {
            name: float(values.mean()) for name, values in self.of(policy).items() if values.size
        }

        def share(part: str, whole: float) -> float | None:
            return round(own[part] / whole, 3) if whole >= max(2 * self.fewest, 1) else None

        return Support(
            unseen_pairs=share("unseen_pairs", own["recipients"]),
            unseen_waits=share("unseen_waits", own["listings"] - own["recipients"]),
            borrowed=share("borrowed", own["listings"]),
            borrowed_deaths=share("borrowed_deaths", own["deaths_waiting"]),
        )

    def contrast(self, policy: int) -> Contrast:
        own, baseline = self.of(policy), self.of(0)
        change = {name: values - baseline[name] for name, values in own.items()}
        wait, usual = self._wait(own), self._wait(baseline)
        finding, among = self.finding(policy, 0), len(self.replays.policies) - 1
        averted = -change["deaths_waiting"]
        return Contrast(
            **self._totals(change, None if wait is None or usual is None else wait - usual),
            allowing=self._estimate(change["life_years"], self._horizon, among),
            finding=finding,
            reversed_at=tuple(
                horizon
                for horizon, years in zip(
                    self.replays.horizons, change["by_horizon"].T, strict=True
                )
                if self._finding(years, horizon, among) == _OPPOSITE.get(finding)
            ),
            implausible=bool(averted.mean() > IMPLAUSIBLE * baseline["deaths_waiting"].mean())
            and "gain" in (finding, self._finding(averted, 1, 1)),
            groups=self._groups(change),
        )

    def finding(self, policy: int, other: int) -> Finding:
        """On life-years at the main horizon, allowing for the number of policies tried."""
        years = self.replays.tallies["life_years"]
        return self._finding(
            years[:, policy] - years[:, other], self._horizon, len(self.replays.policies) - 1
        )

    def _groups(self, change: Tallies) -> tuple[GroupChange, ...]:
        shown = [
            (at, g) for at, g in enumerate(self.candidates.groups) if g.by not in FOR_THE_CHECK
        ]
        return tuple(
            GroupChange(
                by=group.by,
                group=group.name,
                candidates=int(group.members.sum()),
                finding=self._finding(change["group_life_years"][:, at], self._horizon, len(shown)),
                more_deaths=self._finding(-change["group_deaths_waiting"][:, at], 1, len(shown))
                == "loss",
                **{
                    name: self._estimate(
                        100 * change[f"group_{name}"][:, at] / group.members.sum(),
                        100 * self._unit(name) / group.members.sum(),
                    )
                    for name in ("life_years", "deaths_waiting", "transplants")
                },
            )
            for at, group in shown
        )

    def _totals(self, own: Tallies, wait: Floats | None, least: float = -np.inf) -> dict[str, Any]:
        year_of_one = YEAR / max(self.of(0)["recipients"].mean(), 1)
        return {
            name: self._estimate(own[name], self._unit(name), least=least) for name in _COUNTS
        } | {
            "by_horizon": tuple(
                self._estimate(years, horizon, least=least)
                for horizon, years in zip(self.replays.horizons, own["by_horizon"].T, strict=True)
            ),
            "wait_days": None if wait is None else self._estimate(wait, year_of_one, least=least),
        }

    @property
    def _horizon(self) -> float:
        return self.replays.horizons[0]

    def _unit(self, name: str) -> float:
        return self._horizon if name == "life_years" else 1.0

    def _wait(self, own: Tallies) -> Floats | None:
        """None where a mean would be that of a few patients."""
        if own["recipients"].min() < max(2 * self.fewest, 1):
            return None
        return own["days_waited"] / own["recipients"]

    def _finding(self, change: Floats, unit: float, among: int) -> Finding:
        if not change.any():
            return "same"
        found = interval(change, self.replays.refit, unit, 1 - CHANCE / among)
        return "gain" if found.low > 0 else "loss" if found.high < 0 else "unclear"

    def _estimate(
        self, values: Floats, unit: float, among: int = 1, least: float = -np.inf
    ) -> StoredEstimate:
        found = interval(values, self.replays.refit, unit, 1 - CHANCE / among)
        # In full, a sum of years would be one of exact times.
        estimate, low, high = (
            finite(round(float(np.maximum(own, least)), 2) + 0.0)
            for own in (found.estimate, found.low, found.high)
        )
        return StoredEstimate(estimate=estimate, low=low, high=high)
