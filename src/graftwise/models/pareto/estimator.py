"""`ParetoNetwork`: the two networks of Briceño and others (2014)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import expit, logit

from graftwise._types import Bools, Floats, Singles
from graftwise._words import plain
from graftwise.modelfile.parameters.features import stored_design
from graftwise.modelfile.parameters.linear import NetworkParameters
from graftwise.models.base import Training
from graftwise.models.calibration import cross_entropy, intercept_for, recalibrated
from graftwise.models.design_matrix import DesignMatrixModel
from graftwise.models.options import EFFORTS, check_choice, check_whole
from graftwise.models.pareto import regularisation
from graftwise.models.pareto.evolution import evolve
from graftwise.models.pareto.kernel import RowBlocks
from graftwise.models.pareto.network import Network
from graftwise.prepare.matrix import Design

FOLDS = 5
INNER_SHARE = 0.125  # of the generations, in each inner fold under the default effort
MOST_POPULATION, MOST_GENERATIONS = 2000, 100_000
_End = TypeVar("_End", bound="ParetoNetwork")


class Member(NamedTuple):
    """A network of the front as it evolved, with its figures on the training rows."""

    network: Network
    objective: float  # cross-entropy plus weight decay
    entropy: float
    ms: float
    ccr: float


@dataclass(kw_only=True, repr=False, eq=False)
class ParetoNetwork(DesignMatrixModel):
    """Small sigmoid networks, evolved for both cross-entropy and minimum sensitivity.

    It is the method of Briceño et al. (2014), which keeps both ends of the resulting Pareto front.
    The survival end gives a risk, and is the one that predicts. The loss end gives an index that is
    not a risk, and calls the event above 0.5. Both rise with the chance of the event.

    Args:
        population: The number of networks, from 4 to 2,000.
        generations: The number of generations, up to 100,000.
        effort: With `"paper"`, there is no weight decay, pilot network or recalibration. The
            networks then often overfit.
        preparation: How columns are screened and blanks are filled, with the keys of a study file's
            `[prepare]` table.
        required: Columns that screening must keep.
        random_state: The seed. The order of the rows and of the columns makes no difference.

    Attributes:
        survival_model_: The survival end, as a fitted model.
        loss_model_: The loss end, as a fitted model whose `predict_proba` gives the index.
        front_: The networks of the front with their training figures, from one end to the other.
        decay_: The weight decay that was chosen, or None at the paper's effort.
        shrinkage_: The calibration slope by which the survival end's log-odds were multiplied.

    Examples:
        ```python
        model = ParetoNetwork().fit(pairs, graft_lost)
        risk = model.predict_proba(new_pairs)[:, 1]
        index = model.loss_model_.predict_proba(new_pairs)[:, 1]
        print(model.formula())
        ```
    """

    hidden_weights_: Floats = field(init=False)
    hidden_bias_: Floats = field(init=False)
    output_weights_: Floats = field(init=False)
    output_bias_: float = field(init=False)
    decay_: regularisation.Decay | None = field(init=False)
    survival_model_: "ParetoNetwork" = field(init=False)
    loss_model_: "LossNetwork" = field(init=False)
    why_not_stored = None
    _end = 0  # the survival end

    population: int = 100
    generations: int = 200
    effort: str = "default"

    def formula(self) -> str:
        """The network in print, and then how each of its inputs x1, x2... is scaled."""
        design = self.design_
        inputs = [
            f"x{j + 1} = -1 to 1 as {design.names[j]} goes from {plain(design.low[j])} to "
            f"{plain(design.high[j])}"
            if design.features[j].kind == "number"
            else f"x{j + 1} = 1 if {design.names[j]}, else -1"
            for j in np.flatnonzero(self.used_).tolist()
        ]
        return "\n".join([self.network_.formula(), *inputs])

    @property
    def network_(self) -> Network:
        hidden = self.hidden_weights_, self.hidden_bias_
        return Network(*hidden, self.output_weights_, self.output_bias_)

    @property
    def used_(self) -> Bools:
        return np.asarray(self.hidden_weights_.any(axis=0))

    def _parameters(self) -> NetworkParameters:
        weights, bias = self.design_.in_own_units(self.hidden_weights_, self.hidden_bias_)
        return NetworkParameters(
            hidden_weights=weights[:, self.used_].tolist(),
            hidden_bias=bias.tolist(),
            output_weights=self.output_weights_.tolist(),
            output_bias=self.output_bias_,
            **stored_design(self.design_, self.used_),
        )

    def _matrix_risk(self, matrix: Floats) -> Floats:
        return expit(self.network_.odds(matrix))

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        check_whole("population", self.population, MOST_POPULATION, least=4)
        check_whole("generations", self.generations, MOST_GENERATIONS)
        check_choice("effort", self.effort, EFFORTS)
        self.design_ = Design.learn(data, scale="range")
        X = self.design_.drawn(data, rng)
        self.decay_, self.shrinkage_ = None, 1.0
        if X.shape[1]:
            ends = self._search(X, data, rng)
        else:
            rate = data.prevalence
            flat = Network(np.empty((0, 0)), np.empty(0), np.empty(0), float(logit(rate)))
            self.front_ = [_member(flat, None, X, data)]
            ends = [(flat, flat.odds(X))] * 2
        self.survival_model_ = self._copy_at(ParetoNetwork, ends, data)
        self.loss_model_ = self._copy_at(LossNetwork, ends, data)
        return self._adopt(ends)

    def _adopt(self, ends: list[tuple[Network, Floats]]) -> Floats:
        """Take the weights of this class's end, and give its held-out risks."""
        network, odds = ends[self._end]
        self.hidden_weights_, self.hidden_bias_ = network.hidden_weights, network.hidden_bias
        self.output_weights_, self.output_bias_ = network.output_weights, network.output_bias
        return expit(odds)

    def _copy_at(
        self, kind: type[_End], ends: list[tuple[Network, Floats]], data: Training
    ) -> _End:
        model = kind(**self.get_params())
        for name, value in vars(self).items():
            if not name.endswith("_model_"):
                setattr(model, name, value)
        model.training_risk_ = data.as_given(model._adopt(ends))
        model._settle(data)
        return model

    def _search(
        self, X: Floats, data: Training, rng: np.random.Generator
    ) -> list[tuple[Network, Floats]]:
        """Each end, with its held-out log-odds."""
        y, weight, folds = data.y, data.weight, data.inner_folds(FOLDS, rng)
        pilots: Sequence[Singles | None] = [None] * (len(folds) + 1)
        inner = self.generations
        if self.effort == "default":
            self.decay_, whole, parts = regularisation.choose_decay(X, data, folds, rng)
            pilots, inner = [whole, *parts], int(np.ceil(INNER_SHARE * self.generations))

        def run(rows: np.ndarray, pilot: Singles | None, length: int) -> tuple[Singles, Floats]:
            part = X[rows], y[rows], weight[rows]
            decay = np.zeros((2, X.shape[1] + 2), np.float32)
            if self.decay_:
                decay = self.decay_.costs(*part)
            founders = None if pilot is None else regularisation.founders(pilot, *part)
            return evolve(RowBlocks.of(*part), decay, self.population, length, rng, founders)

        nets, scores = run(np.arange(len(y)), pilots[0], self.generations)
        self.front_ = [
            _member(Network.of(net), error, X, data)
            for net, error in zip(nets, scores[:, 0], strict=True)
        ]
        ccr, ms = self.front_[0].network, self.front_[-1].network
        odds, index = np.full(len(y), logit(data.prevalence)), np.zeros(len(y))
        usual = np.sort(ms.odds(X[y == 0]))
        for (train, test, _), pilot in zip(folds, pilots[1:], strict=True):
            first, last = map(Network.of, run(train, pilot, inner)[0][[0, -1]])
            odds[test], index[test] = first.odds(X[test]), last.odds(X[test])
            if self.decay_:  # each fold's index has its own scale: match them by non-events
                own = np.sort(last.odds(X[train[y[train] == 0]]))
                index[test] = np.quantile(usual, np.searchsorted(own, index[test]) / len(own))
        if not self.decay_:
            return [(ccr, odds), (ms, index)]
        self.shrinkage_ = slope = regularisation.shrinkage(odds, data)
        ccr = ccr.rescaled(intercept_for(slope * ccr.odds(X), y, weight), slope)
        odds = recalibrated(odds, slope, y, weight)
        cut = regularisation.balance_point(index, y, weight)
        return [(ccr, odds), (ms.rescaled(-cut), index - cut)]


class LossNetwork(ParetoNetwork):
    """The same fit, predicting with the MS end: an index above 0.5 calls the event.

    It is a class and not an option, so that no study file can pass the index off as a risk.
    """

    _end = 1


def _member(network: Network, objective: float | None, X: Floats, data: Training) -> Member:
    odds, y, weight = network.odds(X), data.y, data.weight
    entropy = cross_entropy(odds, y, weight / weight.sum())
    right = (odds > 0) == y
    ms = min(float(np.average(right[y == k], weights=weight[y == k])) for k in (0, 1))
    ccr = float(np.average(right, weights=weight))
    return Member(network, entropy if objective is None else float(objective), entropy, ms, ccr)
