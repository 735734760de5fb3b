"""Grid search: its options, how candidates are judged, and a record of the choice."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from graftwise import stats
from graftwise._records import Record
from graftwise._types import Floats
from graftwise.models.base import RiskModel, Training
from graftwise.models.options import EFFORTS, check_choice, check_whole
from graftwise.prepare.preparation import Preparation
from graftwise.stats import influence

CRITERIA = {"log-loss": "log-loss", "auc": "AUC", "true-skill": "true skill"}
MOST_FOLDS = 20
TIE = 0.005  # of AUC or true skill. Both are blind to calibration, so log-loss settles a tie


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
        tried = f"{self.tried} setting{'s' * (self.tried != 1)}"
        return f"Of {tried}, {how} {CRITERIA[self.criterion]} chose {chosen}. {self.note}".strip()


class TunedModel(RiskModel):
    """A model whose settings are chosen on held-out training rows, and recorded in `tuning_`.

    Parameters
    ----------
    folds : of the search, from 2 to 20. By default, the model's own.
    criterion : "log-loss", "auc" or "true-skill".
    effort : "paper" searches a wider grid, and all of it.
    preparation : screening and imputation.
    required : columns that screening must keep.
    random_state : the seed.
    """

    tuning_: Tuning

    def __init__(
        self,
        *,
        folds: int | None = None,
        criterion: str = "log-loss",
        effort: str = "default",
        preparation: Preparation | None = None,
        required: Sequence[str] | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.folds = folds
        self.criterion = criterion
        self.effort = effort
        self.preparation = preparation
        self.required = required
        self.random_state = random_state

    def _check_options(self) -> None:
        check_whole("folds", 5 if self.folds is None else self.folds, MOST_FOLDS, least=2)
        check_choice("criterion", self.criterion, CRITERIA)
        check_choice("effort", self.effort, EFFORTS)

    def _judge(self, settings: dict[str, float], risk: Floats, data: Training) -> Trial:
        loss = influence.log_loss(data.y, risk, data.weight).value
        if self.criterion == "log-loss":
            return Trial(settings, risk, loss, -loss)
        if self.criterion == "auc":
            return Trial(settings, risk, loss, influence.auc(data.y, risk, data.weight).value)
        called = risk >= stats.youden_threshold(data.y, risk, data.weight).threshold
        rates = [np.average(called[data.y == k], weights=data.weight[data.y == k]) for k in (0, 1)]
        return Trial(settings, risk, loss, float(rates[1] - rates[0]))

    def _follow(self, path: Iterable[Trial], patience: int) -> list[Trial]:
        """Ever more flexible candidates, until `patience` in a row have improved nothing."""
        trials = []
        for trial in path:
            trials.append(trial)
            best = max(np.argmin([t.loss for t in trials]), np.argmax([t.skill for t in trials]))
            if len(trials) - 1 - best >= patience:
                break
        return trials

    def _choose(self, trials: Sequence[Trial], folds: int | None, note: str = "") -> Trial:
        top = max(trial.skill for trial in trials)
        best = min((t for t in trials if t.skill >= top - TIE), key=lambda trial: trial.loss)
        self.tuning_ = Tuning(
            chosen=best.settings,
            tried=len(trials),
            criterion=self.criterion,
            folds=folds,
            note=note,
        )
        return best
