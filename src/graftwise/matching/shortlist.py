"""Rank a shortlist, and give each candidate on it one sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.matching.guard import Outlook, guarded_order, paper_order
from graftwise.matching.rule import PAPER, Margins, counts


@dataclass(frozen=True)
class Rules:
    shortlist: int = 5
    margins: Margins = PAPER
    agreement: float = 0.9  # the share of refits in which a gap must hold
    earned: bool = False  # whether recipient and pair variables beat a donor-only model
    guard: bool = True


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
        return self.outlook.support(self.rules.margins)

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
        firm = self.prefers & counts(self.support, self.rules.agreement)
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
            why = self._gap(row, weakest) if self.rules.guard else "the paper's rule, unguarded"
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
        best = max(rivals, key=lambda j: self.support[j, row])
        if self.rules.guard and not counts(self.support[best, row], self.rules.agreement):
            return f"; {self._gap(best, row)}, short of the {self.rules.agreement:.0%} needed"
        return f"; {self.names[best]} would do better, but may not pass another sicker candidate"

    def _gap(self, j: int, i: int) -> str:
        model, refits = self.outlook.model, len(self.outlook.refits)
        gain = model.survival[0, j] - model.survival[0, i]
        if model.loss is None or counts(gain, self.rules.margins.survival):
            what = f"predicted survival is {100 * gain:.1f} points higher"
        else:
            what = f"loss index is {100 * (model.loss[0, i] - model.loss[0, j]):.1f} points lower"
        held = f", and {round(self.support[j, i] * refits)} of {refits} refits agree"
        return f"{self.names[j]}'s {what} than {self.names[i]}'s{held if refits else ''}"
