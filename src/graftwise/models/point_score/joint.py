"""`SurvivalScore` and `OrdinalScore`: one card, with a risk for every time or every grade."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression
from scipy.special import logit

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.modelfile.card import LogisticMap, Points
from graftwise.modelfile.lines import RiskLines
from graftwise.models.base import RiskModel, Training
from graftwise.models.cards import training_totals
from graftwise.models.follow_up import Rungs, knot_times, reached_by
from graftwise.models.joint import FollowUpModel, GradeModel, JointModel, with_shares
from graftwise.models.newton import fit_line
from graftwise.models.point_score.estimator import PointScore
from graftwise.models.point_score.fitting import first_guess
from graftwise.models.point_score.ladder import fit_lines
from graftwise.stats.censoring import Method


class _LadderCard(JointModel, PointScore):
    """After `fit`, `points_` is the card without any risks, and `at` gives it with one target's."""

    points_: Points
    # Its totals must part patients at every rung, from the first few events to the last.
    _fineness = 4.0

    def _fit_ladder(
        self,
        shares: Training,
        rng: np.random.Generator,
        knots: Floats,
        reached: Floats,
        weights: Floats,
    ) -> Floats:
        card = self._search(shares, rng)
        self.points_, total = Points(card.items, card.terms), training_totals(card, shares)
        self.lines_ = fit_lines(card, total, shares, knots, reached, weights)
        return total

    def _settle(self, data: Training) -> None:
        self.variables_ = self.points_.variables

    def _index(self, values: Floats) -> Floats:
        return self.points_.totals(values)

    def _one_target(self, at: float) -> RiskModel:
        options = {name: getattr(self, name) for name in PointScore().get_params()}
        model, (intercept, scale) = PointScore(**options), self.lines_.lines(at)
        model.card_ = self.points_.with_risks(LogisticMap(intercept.item(), scale.item()))
        model.sizes_ = self.sizes_
        return model


@dataclass(repr=False, eq=False)
class SurvivalScore(FollowUpModel, _LadderCard):
    """One points card for a whole follow-up, with a risk for each total at any time.

    A risk never falls with time or with points. Where the card's effect fades, so that a point says
    less about ten years than about one, its risks follow that. It takes every option of
    `PointScore`, and treats values and blanks in the same way.

    The `y` of `fit` is a structured array or a frame with the fields `event` and `time`, as in
    scikit-survival. An event of 0 is censoring, 1 is the event, and 2 competes with it, in which
    case the risks are cumulative incidences. At least 5 rows must have the event.

    Args:
        censoring: With `"predictors"`, the chance of being censored may depend on the predictors,
            as when the sickest are transplanted first. With `"kaplan-meier"` it is taken to be
            unrelated to them.

    Attributes:
        points_: The card's items and their points. `at(time).card_` has its risks too.
        last_time_: The end of follow-up, beyond which no risk is given.

    Examples:
        >>> import numpy as np, pandas as pd
        >>> rng = np.random.default_rng(0)
        >>> frame = pd.DataFrame({"age": rng.integers(20, 90, 600)})
        >>> death, loss = rng.exponential(np.where(frame.age >= 60, 2, 20)), rng.uniform(0, 15, 600)
        >>> y = np.rec.fromarrays([death < loss, np.minimum(death, loss)], names="event,time")
        >>> score = SurvivalScore().fit(frame, y)
        >>> score.points_.items[0].cuts
        (60.0,)
        >>> score.predict_risk(pd.DataFrame({"age": [40, 70]}), [1, 5]).round(1).tolist()
        [[0.1, 0.2], [0.4, 0.9]]
    """

    censoring: Method = field(default="predictors", kw_only=True)
    competing_: RiskLines | None = field(init=False)

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        assert data.outcome is not None
        _, time, status = data.outcome.T
        rungs, censoring = Rungs.of(time, status), self._censoring(data)
        shares = with_shares(data, rungs.shares(np.zeros(len(time))), rungs.known)
        if rungs.lost.any() and data.variables:  # the sicker of the lost were likelier to have it
            log_odds = first_guess(shares, self._options(shares)) - logit(shares.prevalence)
            shares = with_shares(data, rungs.shares(log_odds), rungs.known)

        def ladder(cause: int) -> tuple[Floats, Floats, Floats]:
            knots = knot_times(time, status, cause)
            weights = np.column_stack([censoring.weights(knot) for knot in knots])
            return knots, reached_by(time, status, knots, cause), data.weight[:, None] * weights

        total = self._fit_ladder(shares, rng, *ladder(1))
        self.competing_ = (
            _competing(self.points_, total, *ladder(2)) if (status == 2).any() else None
        )
        return total

    def predict_risk(self, X: pd.DataFrame | ArrayLike, times: ArrayLike, event: int = 1) -> Floats:
        """The risk of the event by each time, before any competing event.

        Args:
            X: A frame with the columns that were fitted, which are read by name.
            times: The times, in the unit of the follow-up and no later than its end.
            event: With 2, the risk is that of the competing event. It is rough, since the card was
                not chosen for that event. The two risks never sum past 1.

        Returns:
            An array with a row for each patient and a column for each time.
        """
        if event not in (1, 2):
            raise InputError(f"event is {event!r}.", "Give 1, or 2 for the competing event.")
        risk = super().predict_risk(X, times)
        if event == 1 or not self.competing_:
            return risk * (event == 1)
        total = self.index(X)
        room = 1 - self.lines_.risk(total, self.lines_.knots[-1])
        return np.minimum(self.competing_.risk(total, times), room)


def _competing(
    points: Points, total: Floats, knots: Floats, reached: Floats, weights: Floats
) -> RiskLines:
    """These may rise or fall with the total, since the card was not chosen for this event."""
    possible, ridge, ends = points.possible_totals(), 4 * float(total.var()) + 1e-9, []
    low, high = possible[0], possible[-1]
    for hits, weight in zip((weights * reached.clip(1e-6, 1 - 1e-6)).T, weights.T, strict=True):
        intercept, slope, _ = fit_line(total, weight, hits.sum(), float(hits @ total), ridge, 0.0)
        ends.append((intercept + slope * low, intercept + slope * high))
    least, most = (isotonic_regression(own).x for own in np.transpose(ends))
    slopes = (most - least) / max(high - low, 1)
    return RiskLines(
        knots=knots.tolist(), intercepts=(least - slopes * low).tolist(), slopes=slopes.tolist()
    )


class OrdinalScore(GradeModel, _LadderCard):
    """One points card for a graded outcome, with a risk of each grade or worse for each total.

    It suits Clavien-Dindo grades or stages of kidney injury. It takes every option of `PointScore`,
    and treats values and blanks in the same way.

    The `y` of `fit` holds numbers, of which the higher is the worse, or an ordered pandas category.
    There can be 2 to 12 grades, and each needs at least 5 rows.

    Attributes:
        classes_: The grades, from the mildest.
        points_: The card's items and their points. `at(grade).card_` has its risks too.

    Examples:
        >>> import numpy as np, pandas as pd
        >>> rng = np.random.default_rng(0)
        >>> frame = pd.DataFrame({"lactate": rng.uniform(0, 8, 500).round(1)})
        >>> stage = np.digitize(frame.lactate + rng.logistic(size=500), [3, 6])
        >>> score = OrdinalScore().fit(frame, stage)
        >>> score.predict(pd.DataFrame({"lactate": [1.0, 4.5, 7.5]})).tolist()
        [0, 1, 2]
    """

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        assert data.outcome is not None
        knots = np.arange(1.0, len(self.classes_))
        reached = (data.outcome[:, -1:] >= knots).astype(float)
        # A step between two grades counts as much as the patients on either side of it.
        mass = np.bincount(data.outcome[:, -1].astype(np.int64), data.weight)
        shares = with_shares(data, np.average(reached, axis=1, weights=mass[1:] + mass[:-1]))
        weights = np.broadcast_to(data.weight[:, None], reached.shape)
        return self._fit_ladder(shares, rng, knots, reached, weights)
