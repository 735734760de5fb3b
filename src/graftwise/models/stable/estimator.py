"""The estimator of Wakiya et al. (2025), who predicted massive bleeding in liver transplants."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit

from graftwise._types import Bools, Floats
from graftwise.errors import TooRare
from graftwise.models.base import Training
from graftwise.models.calibration import intercept_for, shrinkage_factor
from graftwise.models.linear import LinearModel, LogisticEquation
from graftwise.models.options import check_column, checked_directions
from graftwise.models.stable.elimination import WeightedRows, mixed
from graftwise.models.stable.selection import (
    Selection,
    SelectionPlan,
    held_out_log_odds,
    refit,
    run_trials,
)
from graftwise.prepare.matrix import Design
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.variables import Variable
from graftwise.stats.newton import LogisticLikelihood


@dataclass(repr=False, eq=False)
class StableLogistic(LinearModel):
    """Logistic regression on the features that backward elimination keeps in split after split.

    It is the method of Wakiya et al. (2025). Features that were picked for looking strong look
    stronger than they are, so the coefficients are then shrunk. If nothing is stable, everyone's
    risk is the prevalence.

    Args:
        splits: The number of stratified splits of the patients, up to 10,000.
        test_share: The share of the patients that each split sets aside, from 0.05 to 0.5.
        folds: The number of folds of the rest, from 2 to 20. Their mean AUC picks the best step.
        C: The inverse strength of the L2 penalty, as in scikit-learn.
        min_occurrence: The share of the splits that must keep a feature.
        min_weight: The least absolute mean coefficient per standard deviation, in those splits.
            Lower it to admit weaker features in a large cohort.
        min_prevalence: Rarer factors are screened out first, and 0 keeps them all. A stricter value
            in `preparation` comes before it.
        directions: For each column named, `"up"` or `"down"`. A column whose coefficient has the
            other sign is left out, even if it is required.
        shrink: Whether to shrink the coefficients. The paper does not.
        effort: With `"paper"`, the short cuts for tables of over 3,000 rows or 100 features are
            turned off.
        required: Columns that are never screened out or eliminated.
        preparation: How columns are screened and blanks are filled, with the keys of a study file's
            `[prepare]` table.
        random_state: The seed. The order of the rows and of the columns makes no difference.

    Attributes:
        selected_: The names of the features in the equation, such as "graft = left lobe".
        selection_: Each split's path of elimination. `selection_.tally()` gives the occurrence and
            the mean weight of each of `selection_.names`.
        candidates_: Which of `design_.features` took part in the selection.
        coefficients_: The coefficients that predict, per standard deviation of each of
            `design_.features`.
        unshrunk_: The `intercept` and `coefficients` as the paper would give them.
        standard_errors_: The errors of those coefficients, which take the selection as given.
        shrinkage_: The factor by which they were shrunk.

    Examples:
        ```python
        model = StableLogistic(min_weight=0.3).fit(frame, bled)
        print(model.selected_, model.shrinkage_)
        ```
    """

    splits: int = 100
    _: KW_ONLY
    test_share: float = 0.3
    folds: int = 3
    C: float = 1.0
    min_occurrence: float = 0.5
    min_weight: float = 0.5
    min_prevalence: float = 0.05
    directions: Mapping[str, str | int] | None = None
    shrink: bool = True
    effort: Literal["default", "paper"] = "default"

    def _plan(self) -> SelectionPlan:
        keywords = {name: getattr(self, name) for name in SelectionPlan.model_fields}
        return SelectionPlan.checked(keywords, "Stable logistic regression")

    def _screen(self, variables: list[Variable], values: Floats, asked: Preparation) -> Floats:
        least = max(self._plan().min_prevalence, asked.min_prevalence or 0) or None
        stricter = asked.model_copy(update={"min_prevalence": least})
        return super()._screen(variables, values, stricter)

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        plan, design = self._plan(), Design.learn(data, scale=None)
        rows = WeightedRows(design.centred(data), data.y, data.weight)
        centre, spread = rows.moments()
        varies = np.isfinite(spread)
        self.design_ = replace(design, centre=centre, spread=np.where(varies, spread, 1.0))
        blank_flag = np.array([feature.kind == "blank" for feature in design.features], bool)
        rare = blank_flag & (np.minimum(centre, 1 - centre) < plan.min_prevalence)
        self.candidates_ = varies & ~rare
        held = self._held(data, self.candidates_ & ~blank_flag)[self.candidates_]
        rows = rows.scaled(centre, spread).only(self.candidates_)

        places = np.flatnonzero(self.candidates_)
        names = [design.features[j].name for j in places.tolist()]
        signs = self._signs(data)[self.candidates_]
        trials = run_trials(rows, data.patients, held, plan, rng)
        selection = Selection(names, plan, held, trials)
        chosen, beta = refit(rows, selection.chosen(), signs, plan.C)
        self.selected_ = [names[j] for j in np.flatnonzero(chosen)]
        coefficients, self.standard_errors_ = np.zeros((2, len(design.features)))
        coefficients[places[chosen]] = beta[1:]
        self.standard_errors_[places[chosen]] = _errors(rows.only(chosen), beta, plan.C)
        self.unshrunk_ = LogisticEquation(float(beta[0]), coefficients)
        self.shrinkage_, (self.intercept_, self.coefficients_) = 1.0, self.unshrunk_
        # Which patients a split left out is of no use once the risks below are known.
        bare = [trial._replace(unseen=np.zeros(0, bool)) for trial in trials]
        self.selection_ = replace(selection, trials=bare)
        if not chosen.any() or not trials:
            return np.full(len(data.y), data.prevalence)
        held_out = held_out_log_odds(selection, rows, signs, data, rng)
        if plan.shrink:
            held_out = self._shrink(held_out, rows.only(chosen).X @ beta[1:], data)
        return expit(held_out)

    def _shrink(self, held_out: Floats, fitted: Floats, data: Training) -> Floats:
        """Shrink the equation, whose terms add up to `fitted`, and the held-out log-odds alike."""
        known = ~np.isnan(held_out)
        odds, y, weight = held_out[known], data.y[known], data.weight[known]
        if not mixed(y):
            return held_out
        self.shrinkage_ = factor = shrinkage_factor(odds, y, weight)
        self.coefficients_ = factor * self.unshrunk_.coefficients
        self.intercept_ = intercept_for(factor * fitted, data.y, data.weight)
        return factor * held_out + intercept_for(factor * odds, y, weight)

    def shift_log_odds(self, offset: float) -> None:
        super().shift_log_odds(offset)
        self.unshrunk_ = self.unshrunk_._replace(intercept=self.unshrunk_.intercept + offset)

    def _signs(self, data: Training) -> Floats:
        """For each feature, 1 if it may only raise the risk, -1 if only lower it, and else 0."""
        given = checked_directions(self.directions, data)
        features = ((data.variables[f.variable].name, f.kind) for f in self.design_.features)
        return np.array([given.get(name, 0) * (kind != "blank") for name, kind in features], float)

    def _held(self, data: Training, usable: Bools) -> Bools:
        owners = np.array([data.variables[v].name for v in self.design_.owners], object)
        held = np.zeros(len(owners), bool)
        for name in sorted(data.required):
            check_column("required", name, data)
            if not (own := usable & (owners == name)).any():
                raise TooRare(
                    f'"{name}" is required, but too few patients differ in it to fit a '
                    "coefficient.",
                    "Stop requiring it.",
                    column=name,
                )
            held |= own
        return held


def _errors(rows: WeightedRows, beta: Floats, C: float) -> Floats:
    """From the curvature of the penalised likelihood."""
    x = np.column_stack([np.ones(len(rows.y)), rows.X])
    precision = np.append(0.0, np.full(rows.X.shape[1], 1 / C))
    likelihood = LogisticLikelihood(x, rows.y, rows.weight, precision=precision)
    return np.sqrt(np.diag(likelihood.covariance(beta)))[1:]
