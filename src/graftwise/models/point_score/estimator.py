"""The `PointScore` estimator: its options and their checks."""

from collections.abc import Mapping, Sequence
from numbers import Integral

import numpy as np

from graftwise._types import Floats
from graftwise.errors import InputError, suggestion
from graftwise.models.base import RiskModel, Training
from graftwise.models.point_score.candidates import Limits, unusable
from graftwise.models.point_score.fitting import fit_card
from graftwise.prepare.bins import MOST_CUTS
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.variables import Variable

MOST_TERMS = 50
MOST_POINTS = 100
_DIRECTIONS: dict[str | int, int] = {"up": 1, "down": -1, 1: 1, -1: -1}


class PointScore(RiskModel):
    """A points card with a risk for each total, from a raw frame.

    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> frame = pd.DataFrame({"age": rng.integers(20, 90, 400), "sex": rng.choice(["F", "M"], 400)})
    >>> died = rng.random(400) < np.where(frame.age >= 60, 0.6, 0.1)
    >>> PointScore(max_terms=1).fit(frame, died).card_.items[0].bands()
    [Band(label='< 60', points=0), Band(label='≥ 60', points=1)]

    Parameters
    ----------
    max_terms : the most rules. Fewer are used when more add nothing.
    max_points : the most points for one rule. A variable's rules add up in its bands.
    max_variables : the most variables; no limit by default.
    directions : for a variable, "up" if points must never fall as it rises, or "down".
    required : variables that must be on the card.
    cut_points : for a number, the only cut-points to consider. A band starts at its cut-point.
    preparation : its screening applies. A card gives a blank its own points, and imputes none.
    random_state : the seed.

    Attributes
    ----------
    card_ : the fitted `Card`; print it to read it.
    """

    def __init__(
        self,
        max_terms: int = 10,
        max_points: int = 5,
        *,
        max_variables: int | None = None,
        directions: Mapping[str, str | int] | None = None,
        required: Sequence[str] | None = None,
        cut_points: Mapping[str, Sequence[float]] | None = None,
        preparation: Preparation | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.max_terms = max_terms
        self.max_points = max_points
        self.max_variables = max_variables
        self.directions = directions
        self.required = required
        self.cut_points = cut_points
        self.preparation = preparation
        self.random_state = random_state

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        _check_whole("max_terms", self.max_terms, MOST_TERMS)
        _check_whole("max_points", self.max_points, MOST_POINTS)
        limits, cuts = self._limits(data), self._cuts(data)
        self.card_ = fit_card(data, self.max_terms, self.max_points, limits, cuts, rng)
        self.variables_ = [item.variable for item in self.card_.items]
        return self._risk(data.values[:, [data.variables.index(v) for v in self.variables_]])

    def _risk(self, values: Floats) -> Floats:
        return self.card_.risk(self.card_.totals(values))

    def _limits(self, data: Training) -> Limits:
        most = self.max_terms
        if self.max_variables is not None:
            _check_whole("max_variables", self.max_variables)
            most = min(most, int(self.max_variables))
        names = [self.required] if isinstance(self.required, str) else self.required
        required = set(() if names is None else names)
        if len(required) > most:
            raise InputError(
                f"{len(required)} variables are required, but max_terms and max_variables leave "
                f"room for {most}. Raise the limit, or require fewer."
            )
        variables = {variable.name: variable for variable in data.variables}
        for name in sorted(required):
            _check_column("required", name, data)
            if name not in variables:
                raise unusable(name)
        directions = {}
        for name, direction in (self.directions or {}).items():
            _check_column("directions", name, data)
            if not isinstance(direction, str | Integral) or direction not in _DIRECTIONS:
                raise InputError(f'The direction of "{name}" is {direction!r}. Use "up" or "down".')
            variable = variables.get(name)
            if variable and not _has_order(variable):
                raise InputError(
                    f'"{name}" has a direction, but its levels have no order. Give their order, '
                    "or remove the direction."
                )
            directions[name] = _DIRECTIONS[direction]
        return Limits(int(most), directions, required)

    def _cuts(self, data: Training) -> dict[str, Sequence[float]]:
        cuts = {}
        for name, given in (self.cut_points or {}).items():
            _check_column("cut_points", name, data)
            values = np.atleast_1d(given)
            if values.dtype.kind not in "iuf" or not np.isfinite(values).all():
                raise InputError(f'The cut-points of "{name}" must be numbers, such as [2, 3.5].')
            if not 1 <= len(values) <= MOST_CUTS:
                raise InputError(f'Give "{name}" from 1 to {MOST_CUTS} cut-points.')
            if any(v.name == name and v.levels and not v.coded for v in data.variables):
                raise InputError(f'"{name}" is a category, so it takes no cut-points. Remove them.')
            cuts[name] = values.tolist()
        return cuts


def _has_order(variable: Variable) -> bool:
    return variable.ordered or (not variable.other and {*variable.levels} <= {"no", "yes"})


def _check_whole(option: str, value: object, most: int = 10**9) -> None:
    if not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise InputError(f"{option} is {value!r}. Give a whole number from 1 to {most:,}.")


def _check_column(option: str, name: str, data: Training) -> None:
    if name not in data.columns:
        raise InputError(f'{option}: there is no column "{name}". {suggestion(name, data.columns)}')
