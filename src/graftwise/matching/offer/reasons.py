"""Rank a shortlist, and give each candidate on it one sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.matching.policies.published_rule import PAPER, Margins, counts
from graftwise.matching.policies.shortlist import Bar, Outlook, Trust, guarded_order, paper_order


@dataclass(frozen=True)
class Rules:
    shortlist: int = 5
    margins: Margins = PAPER
    interaction: float = 1.5  # the least odds ratio by which a liver must suit someone better
    agreement: float = 0.9  # the share of refits that must agree
    trust: Trust = Trust()  # noqa: RUF009
    guard: bool = True

    @property
    def earned(self) -> bool:
        return any(self.trust)

    @property
    def bar(self) -> Bar:
        return Bar(self.margins, self.interaction, self.trust)


@dataclass(frozen=True)
class Shortlist:
    """Candidates in the usual order."""

    names: Sequence[str]
    standing: Sequence[str]  # such as "MELD 26"
    urgent: Bools
    outlook: Outlook
    rules: Rules

    @cached_property
    def support(self) -> Floats:
        return self.outlook.support(self.rules.bar)

    @cached_property
    def grounds(self) -> Bools:
        return self.outlook.model.grounds(self.rules.bar)

    @cached_property
    def prefers(self) -> Bools:
        return self.outlook.model.prefers(self.rules.margins)

    @cached_property
    def movable(self) -> Bools:
        return self.outlook.sound & ~self.urgent

    @cached_property
    def paper(self) -> list[int]:
        return paper_order(self.outlook.model, self.movable, self.rules.margins)

    @cached_property
    def order(self) -> list[int]:
        if not self.rules.guard:
            return self.paper
        if not (self.rules.earned and self.movable.any()):
            return list(range(len(self.names)))
        firm = self.grounds.any(axis=0) & counts(self.support, self.rules.agreement)
        return guarded_order(firm, self.movable)

    def verdict(self, row: int) -> tuple[str, str]:
        """The decision, and its sentence."""
        rank, standing = self.order.index(row), self.standing[row]
        decision, start = ("reserve", "Reserve") if rank else ("chosen", "Chosen")
        usual = f"{start}: {'next' if rank else 'first'} in the usual order ({standing})"
        if self.urgent[row]:
            return decision, f"{usual}, and an urgent candidate is never passed over."
        if overtakers := [j for j in self.order[:rank] if j > row]:
            other = overtakers[0]
            if not self.prefers[other, row]:  # the unguarded rule measures gaps from the best
                other = int((self.prefers[:, row] & self.movable).argmax())
            despite = f"despite {standing}: {self._gap(other, row)}."
            if row < self.order[0]:
                return "passed over", f"Passed over {despite}"
            return "reserve", f"{start}, moved down {despite}"
        if passed := [i for i in self.order[rank + 1 :] if i < row]:
            weakest = min(passed, key=lambda i: self.support[row, i])
            why = self._gap(row, weakest) if self.rules.guard else "the guard is off"
            ahead = ", ".join(self.names[i] for i in sorted(passed))
            return decision, f"{start} with {standing}, ahead of {ahead}: {why}."
        return decision, f"{usual}{self._kept(row, rank)}."

    def _kept(self, row: int, rank: int) -> str:
        if self.rules.guard and not self.rules.earned:
            return "" if rank else ", which the model has not earned the right to change"
        if not self.outlook.sound[row]:
            return ", and never moved on a blank, doubtful or unfamiliar value"
        if rank:
            return ""
        rivals = np.flatnonzero(self.prefers[:, row] & self.outlook.sound).tolist()
        if not rivals:
            return ", and nobody on the shortlist is shown to do better by the margin"
        suited = [j for j in rivals if self.grounds[:, j, row].any()]
        best = max(suited or rivals, key=lambda j: self.support[j, row])
        if self.rules.guard and not suited:
            return (
                f"; {self.names[best]} has the better outlook, but this organ is not shown to suit "
                "them better, and being fitter is no reason to go first"
            )
        if self.rules.guard and not counts(self.support[best, row], self.rules.agreement):
            return f"; {self._gap(best, row)}, short of the {self.rules.agreement:.0%} needed"
        return f"; {self.names[best]} would do better, but may not pass another sicker candidate"

    def _gap(self, j: int, i: int) -> str:
        """Why j may go ahead of i, by the output that decides."""
        model, rules, first, second = self.outlook.model, self.rules, self.names[j], self.names[i]
        deciding = self.grounds if rules.guard else model.gaps(rules.margins)
        if model.loss is None or deciding[0, j, i] or not deciding[1, j, i]:
            output, gain = 0, model.survival[0, j] - model.survival[0, i]
            what = f"predicted survival is {100 * gain:.1f} points higher"
        else:
            output, gain = 1, model.loss[0, i] - model.loss[0, j]
            what = f"loss index is {100 * gain:.1f} points lower"
        if not rules.guard:
            return f"{first}'s {what} than {second}'s"
        ratio, refits = np.exp(model.interaction(rules.trust)[output, j, i]), self.outlook.refits
        return (
            f"this organ suits {first} better than {second} (odds ratio {ratio:.1f}), {first}'s "
            f"{what}, and {round(self.support[j, i] * len(refits))} of {len(refits)} refits agree"
        )
