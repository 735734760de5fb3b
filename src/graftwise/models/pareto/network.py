"""One network as plain weights, and as a printed formula."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from graftwise._types import Floats, Singles
from graftwise.models.pareto.kernel import BIAS, OUT, UNITS

DIGITS = 4  # significant, in a formula


class Network(NamedTuple):
    """log-odds = output_bias + output_weights @ sigmoid(hidden_bias + hidden_weights @ x)"""

    hidden_weights: Floats  # units x inputs
    hidden_bias: Floats
    output_weights: Floats
    output_bias: float

    @classmethod
    def of(cls, net: Singles) -> Self:
        """From the kernel's layout. A unit with no input is a constant, and joins the bias."""
        units = net[:UNITS].astype(float)
        live = (units[:, OUT] != 0) & units[:, :BIAS].any(axis=1)
        bias = float(net[UNITS, BIAS]) + units[~live, OUT] @ expit(units[~live, BIAS])
        return cls(units[live, :BIAS], units[live, BIAS], units[live, OUT], float(bias))

    def odds(self, X: Floats) -> Floats:
        hidden = expit(X @ self.hidden_weights.T + self.hidden_bias)
        return self.output_bias + hidden @ self.output_weights

    def rescaled(self, intercept: float, slope: float = 1.0) -> Self:
        """The network whose log-odds are `intercept` + `slope` x this one's."""
        return self._replace(
            output_weights=slope * self.output_weights,
            output_bias=float(intercept + slope * self.output_bias),
        )

    def formula(self) -> str:
        """A line for the output, then one for each hidden unit, in the inputs x1, x2..."""
        names = [f"x{j + 1}" for j in range(self.hidden_weights.shape[1])]
        units = [f"h{u + 1}" for u in range(len(self.hidden_bias))]
        lines = [f"output = sigmoid({_sum(self.output_bias, self.output_weights, units)})"]
        for unit, bias, weights in zip(units, self.hidden_bias, self.hidden_weights, strict=True):
            lines.append(f"{unit} = sigmoid({_sum(bias, weights, names)})")
        return "\n".join(lines)


def _sum(bias: float, weights: Floats, names: Sequence[str]) -> str:
    terms = [
        f" {'-' if weights[j] < 0 else '+'} {abs(weights[j]):.{DIGITS}g} * {names[j]}"
        for j in np.flatnonzero(weights).tolist()
    ]
    return f"{bias:.{DIGITS}g}" + "".join(terms)
