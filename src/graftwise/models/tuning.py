"""Cross-validation within the training rows: held-out risks, and the settings they favour."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from graftwise import stats
from graftwise._records import Record
from graftwise._types import Floats
from graftwise.models.base import RiskModel, Training
from graftwise.models.options import EFFORTS, check_choice, check_whole
from graftwise.splits import Split
from graftwise.stats import influence

CRITERIA = {"log-loss": "log-loss", "auc": "AUC", "true-skill": "true skill"}
FOLDS, MOST_FOLDS = 5, 20
TIE = 0.005  # of AUC or true skill. Both are blind to calibration, so log-loss settles a tie


class RiskFunction(Protocol):
    """What is learned from a fold: anything that gives the risks of a matrix's rows."""

    def risk(self, X: Floats) -> Floats: ...


def gathered(data: Training, folds: Sequence[Split], risks: Iterable[Floats]) -> Floats:
    """Each fold's risks for its held-out rows, as one array. A row in no fold gets the rate."""
    risk = np.full(len(data.y), data.prevalence)
    for fold, own in zip(folds, risks, strict=True):
        risk[fold.test] = own
    return risk


def out_of_fold(
    learn: Callable[[Floats, Floats, Floats], RiskFunction],
    X: Floats,
    data: Training,
    folds: Sequence[Split],
) -> Floats:
    """Held-out risks, by `learn(X, y, weight)` on each fold's training rows."""
    risks = (learn(X[a], data.y[a], data.weight[a]).risk(X[b]) for a, b, _ in folds)
    return gathered(data, folds, risks)


class Trial(NamedTuple):
    settings: dict[str, float]
    risk: Floats  # held out
    loss: float
    skill: float  # by the criterion; greater is better


class Tuning(Record):
    """What a search chose. `str()` gives a sentence."""

    chosen: dict[str, int | float]
    tried: int
    criterion: str
    folds: int | None  # None for out of bag
    note: str = ""

    def __str__(self) -> str:
        chosen = ", ".join(f"{name} = {value:.3g}" for name, value in self.chosen.items())
        how = f"{self.folds}-fold cross-validated" if self.folds else "out-of-bag"
        tried = "1 setting" if self.tried == 1 else f"{self.tried} settings"
        criterion = CRITERIA.get(self.criterion, self.criterion)
        return f"Of {tried}, {how} {criterion} chose {chosen}. {self.note}".strip()


@dataclass(kw_only=True, repr=False, eq=False)
class TunedModel(RiskModel):
    """A model whose settings are chosen on held-out training rows.

    Args:
        folds: The number of folds in which settings are compared, from 2 to 20. By default it is
            the model's usual number.
        criterion: What the settings are chosen for: `"log-loss"`, `"auc"`, or `"true-skill"` at its
            best threshold. The last two cannot see calibration, so log-loss decides among settings
            within 0.005 of the best.
        effort: With `"paper"`, a wider grid of settings is searched, and all of it.

    Attributes:
        tuning_: What was chosen, and how. Print it to read it.
    """

    folds: int | None = None
    criterion: str = "log-loss"
    effort: str = "default"
    tuning_: Tuning = field(init=False)
    _usual_folds = FOLDS
    _criteria: ClassVar[Iterable[str]] = CRITERIA

    @property
    def _folds(self) -> int:
        return self.folds or self._usual_folds

    def _check_options(self) -> None:
        check_whole("folds", FOLDS if self.folds is None else self.folds, MOST_FOLDS, least=2)
        check_choice("criterion", self.criterion, self._criteria)
        check_choice("effort", self.effort, EFFORTS)

    def _judge(self, settings: dict[str, float], risk: Floats, data: Training) -> Trial:
        loss = influence.log_loss(data.y, risk, data.weight).value
        if self.criterion == "log-loss":
            return Trial(settings, risk, loss, -loss)
        if self.criterion == "auc":
            return Trial(settings, risk, loss, influence.auc(data.y, risk, data.weight).value)
        return Trial(settings, risk, loss, stats.youden_threshold(data.y, risk, data.weight).index)

    def _follow(self, path: Iterable[Trial], patience: int) -> list[Trial]:
        """Ever more flexible candidates, until `patience` in a row have improved nothing."""
        trials = []
        for trial in path:
            trials.append(trial)
            best = max(np.argmin([t.loss for t in trials]), np.argmax([t.skill for t in trials]))
            if len(trials) - 1 - best >= patience:
                break
        return trials

    def _choose(self, trials: Sequence[Trial], note: str = "", out_of_bag: bool = False) -> Trial:
        top = max(trial.skill for trial in trials)
        best = min((t for t in trials if t.skill >= top - TIE), key=lambda trial: trial.loss)
        self.tuning_ = Tuning(
            chosen=best.settings,
            tried=len(trials),
            criterion=self.criterion,
            folds=None if out_of_bag else self._folds,
            note=note,
        )
        return best
