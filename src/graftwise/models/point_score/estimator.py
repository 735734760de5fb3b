"""The `PointScore` estimator: its options and their checks."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.models.base import Training
from graftwise.models.cards import CardModel, training_totals
from graftwise.models.options import check_column, check_whole, checked_cuts, checked_directions
from graftwise.models.point_score.candidates import CardLimits, unusable
from graftwise.models.point_score.fitting import fit_card

MOST_TERMS = 50
MOST_POINTS = 100


@dataclass(repr=False, eq=False)
class PointScore(CardModel):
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
    preparation : its screening applies, and its `scored_blanks` names the columns whose blanks may
        earn points. Any other blank counts as the typical patient's points. A card imputes none.
    random_state : the seed.

    Attributes
    ----------
    card_ : the fitted `Card`; print it to read it.
    """

    max_terms: int = 10
    max_points: int = 5
    _: KW_ONLY
    max_variables: int | None = None
    directions: Mapping[str, str | int] | None = None
    cut_points: Mapping[str, Sequence[float]] | None = None

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        check_whole("max_terms", self.max_terms, MOST_TERMS)
        check_whole("max_points", self.max_points, MOST_POINTS)
        limits, cuts = self._limits(data), checked_cuts(self.cut_points, data)
        self.card_ = fit_card(data, self.max_terms, self.max_points, limits, cuts, rng)
        return self.card_.risk(training_totals(self.card_, data))

    def _limits(self, data: Training) -> CardLimits:
        most = self.max_terms
        if self.max_variables is not None:
            check_whole("max_variables", self.max_variables)
            most = min(most, int(self.max_variables))
        required = data.required
        if len(required) > most:
            raise InputError(
                f"{len(required)} variables are required, but max_terms and max_variables leave "
                f"room for {most}.",
                "Raise the limit, or require fewer.",
            )
        variables = {variable.name for variable in data.variables}
        for name in sorted(required):
            check_column("required", name, data)
            if name not in variables:
                raise unusable(name)
        return CardLimits(int(most), checked_directions(self.directions, data), required)
