"""What every estimator shares: raw frames in, scikit-learn's conventions out.

A subclass of `RiskModel` implements `_fit` and `_risk`, and lists its own options as dataclass
fields. If it can go into a model file, it sets `why_not_stored` to None, and its `_parameters`
returns one of the kinds in `graftwise.modelfile.parameters`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from graftwise._types import Floats, Ints
from graftwise.errors import FileWords, InputError, Setting, listing, suggestion
from graftwise.modelfile.lines import RiskLines
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.risks import Recalibration
from graftwise.models.fit_arguments import checked_outcome, checked_patients, checked_weights
from graftwise.prepare.preparation import Preparation, TrainingRows, effective_weights, screen
from graftwise.prepare.typed_columns import TypedColumns
from graftwise.prepare.variables import Variable, encode, learn_variables
from graftwise.splits import Split, canonical_order, row_keys, stratified_folds

LEAF = 10  # the fewest patients in a leaf of any tree, so that none can be told apart
HASHED_AT_ONCE = 1_000_000  # cells


@dataclass(frozen=True)
class Training(TrainingRows):
    """Encoded training rows in canonical order, without those of zero weight."""

    columns: Sequence[str] = ()  # all that were offered, usable or not
    required: frozenset[str] = frozenset()
    source: Ints | None = None  # for each row given to `fit`, its place here; -1 if it has none
    outcome: Floats | None = None  # rows x all that is known of it, of which `y` is the first

    def as_given(self, risk: Floats) -> Floats:
        """These rows' risks in the order given to `fit`, with NaN for those of zero weight."""
        return np.append(risk, np.nan)[self.source]

    @property
    def prevalence(self) -> float:
        return float(np.average(self.y, weights=self.weight))

    @property
    def leaf_rows(self) -> int:
        """The fewest rows that are sure to come from `LEAF` patients."""
        return int(np.sort(np.bincount(self.patients))[1 - LEAF :].sum()) + 1

    def inner_folds(self, folds: int, rng: np.random.Generator) -> list[Split]:
        """Folds for tuning, less any whose training rows lack events or non-events."""
        splits = stratified_folds(self.y, self.patients, folds, rng)
        return [s for s in splits if 0 < self.y[s.train].sum() < len(s.train)]


@dataclass(kw_only=True, repr=False, eq=False)
class RiskModel(ClassifierMixin, BaseEstimator):
    """A model of a yes/no outcome that takes numbers, categories and blanks as they come.

    Every Graftwise estimator builds on it, and follows scikit-learn's conventions. A model learns
    nothing from a value's being blank unless `preparation` allows that, and `predict_proba` takes a
    blank as typical.

    Args:
        preparation: How columns are screened and blanks are filled, with the keys of a study file's
            `[prepare]` table.
        required: Columns that screening must keep.
        random_state: The seed. The order of the rows and of the columns makes no difference.

    Attributes:
        training_risk_: The training rows' risks, from which to choose a threshold. They are
            out-of-fold risks for a model that memorises its rows, and NaN for rows of zero weight.
        screened_: What `preparation` ruled out.
        offset_: What is added to every log-odds. It is 0 until `shift_log_odds` sets it.
    """

    preparation: Preparation | None = None
    required: Sequence[str] | None = None
    random_state: int | None = 0
    variables_: list[Variable] = field(init=False)
    # If it is one target of a `JointModel`: the lines from its own risk to every other target's.
    other_targets_ = cast(RiskLines | None, None)
    stepped = False  # whether its risks take a few values that its out-of-fold risks do not share
    why_not_stored: ClassVar[str | None] = (
        "a model file holds a card, an equation, a forest, boosted trees or a network"
    )

    @property
    def inputs_(self) -> list[Variable]:
        """Those of `variables_` on which the risk depends."""
        return self.variables_

    def check_ready(self) -> None:
        """Raise an `InputError` if the model needs something that this computer lacks."""

    def _check_options(self) -> None:
        """Raise an `InputError` for an option that is wrong whatever the data."""

    @property
    def uses_xgboost(self) -> bool:
        return False

    def check_storable(self, name: str) -> None:
        """Refuse, before any fitting, a model that could not go into a model file."""
        if self.why_not_stored:
            raise InputError(
                f"{name} cannot be saved: {self.why_not_stored}.",
                FileWords(
                    "Keep it under run = [...] to compare it, and deliver or save another, such as "
                    '"score".',
                    "It can be compared, but choose another to deliver, such as the points card.",
                ),
                setting=Setting(("models", "deliver")),
            )

    def stored_parameters(self) -> Parameters:
        """The fitted model as a model file holds it. They read `inputs_`, in that order."""
        own = self._parameters()
        return own.recalibrated(Recalibration(intercept=self.offset_)) if self.offset_ else own

    def shift_log_odds(self, offset: float) -> None:
        """Add to every patient's log-odds, as a fit to a case-control sample needs."""
        self.offset_ += offset

    def _parameters(self) -> Parameters:
        """The fitted model as plain data, without `offset_`."""
        raise NotImplementedError

    def _settle(self, data: Training) -> None:
        """What a family of models does after each member's `_fit`."""

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        """Learn from `data`, and return its rows' risks for `training_risk_`."""
        raise NotImplementedError

    def _risk(self, values: Floats) -> Floats:
        """The risk for rows encoded by `variables_`."""
        raise NotImplementedError

    def fit(
        self,
        X: pd.DataFrame | ArrayLike | TypedColumns,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the model to a raw frame.

        Args:
            X: A frame with a row for each patient or episode, and a column for each predictor.
            y: The outcomes. Of two values the greater is the event: `True`, 1 or "yes", but also
                "survived" beside "died". Models of times and of grades describe their own.
            sample_weight: Relative weights, of which 0 leaves a row out. Unlike in scikit-learn, a
                weight of 2 is still the evidence of one patient.
            groups: Each row's patient, so that a patient's rows stay together in tuning.

        Returns:
            The fitted model.
        """
        frame = self._named(X) if isinstance(X, TypedColumns) else self._frame(X, reset=True)
        if y is None:
            raise InputError("This model requires y to be passed, but the target y is None.")
        weight = checked_weights(sample_weight, len(frame))
        outcome = self._read_outcome(y, weight)
        used = np.flatnonzero(weight)
        patients = None if groups is None else checked_patients(groups, len(frame))[used]
        source, self.offset_ = np.full(len(frame), -1), 0.0
        if len(used) < len(frame):
            frame, outcome, weight = frame.take(used), outcome[used], weight[used]
        typed = frame if isinstance(frame, TypedColumns) else TypedColumns.of(frame)
        asked = self._preparation(columns := list(typed.names))
        variables = learn_variables(typed, patients, asked.scores_blank)
        # By name, as the row order and the random draws would otherwise follow the file's layout.
        variables.sort(key=lambda v: v.name)
        values = self._screen(variables, encode(variables, typed), asked)
        del typed  # of a registry, it is too large to keep
        blocks = np.array_split(values, 1 + values.size // HASHED_AT_ONCE, axis=1)
        order, patients = canonical_order(row_keys([*blocks, outcome]), patients, weight)
        source[used[order]] = np.arange(len(order))
        data = Training(
            self.variables_,
            values[order],
            outcome[order, 0],
            effective_weights(weight[order] / weight.max(), patients),
            patients,
            asked,
            self.screened_,
            columns=columns,
            required=self._required(),
            source=source,
            outcome=outcome[order],
        )
        self._check_options()
        self.training_risk_ = data.as_given(
            self._fit(data, np.random.default_rng(self.random_state))
        )
        self._settle(data)
        return self

    def _read_outcome(self, y: Any, weight: Floats) -> Floats:
        """Rows x all that the outcome says of each. The first column is 1 for the event."""
        self.classes_, outcome = checked_outcome(y, weight)
        return outcome[:, None]

    def _preparation(self, columns: list[str]) -> Preparation:
        asked = Preparation.checked(self.preparation or {}, "preparation")
        for name in asked.named_blanks:
            if name not in columns:
                cause = f'scored_blanks: there is no column "{name}".'
                raise InputError(cause, suggestion(name, columns), column=name)
        return asked

    def _required(self) -> frozenset[str]:
        if self.required is None:
            return frozenset()
        return frozenset([self.required] if isinstance(self.required, str) else self.required)

    def _screen(self, variables: list[Variable], values: Floats, asked: Preparation) -> Floats:
        self.screened_ = screen(variables, values, asked, self._required())
        gone = {s.column for s in self.screened_ if s.level is None}
        self.variables_ = [v for v in variables if v.name not in gone]
        return values[:, [v.name not in gone for v in variables]] if gone else values

    def encode(self, frame: pd.DataFrame) -> Floats:
        """A frame's values as the fitted model reads them: a column for each of `variables_`."""
        if absent := [v.name for v in self.variables_ if v.name not in frame]:
            cause = f"The model needs {listing(absent)}."
            raise InputError(cause, "Add or rename those columns.", column=absent[0])
        return encode(self.variables_, frame)

    def predict_proba(self, X: pd.DataFrame | ArrayLike | TypedColumns) -> Floats:
        """The probability of each outcome.

        Args:
            X: A frame with the columns that were fitted, which are read by name.

        Returns:
            An array with a row for each patient, whose second column is the risk of the event.
        """
        risk = self._risk(self._values(X))
        if self.offset_:
            risk = expit(logit(risk) + self.offset_)
        return both_classes(risk)

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """The likelier outcome of each row. For a clinical threshold, use `predict_proba`.

        Args:
            X: A frame with the columns that were fitted, which are read by name.
        """
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def _values(self, X: pd.DataFrame | ArrayLike | TypedColumns) -> Floats:
        check_is_fitted(self, "variables_")
        if isinstance(X, TypedColumns):
            return encode(self.variables_, X)
        return self.encode(self._frame(X, reset=False))

    def _named(self, typed: TypedColumns) -> TypedColumns:
        self.feature_names_in_ = np.array(typed.names, object)
        self.n_features_in_ = len(typed.names)
        return typed

    def _frame(self, X: pd.DataFrame | ArrayLike, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            if not X.columns.is_unique:
                repeated = listing(X.columns[X.columns.duplicated()].unique())
                raise InputError(f"More than one column is called {repeated}. Rename them.")
            if reset:
                validate_data(self, X, skip_check_array=True)
            if hasattr(self, "feature_names_in_"):
                return X
        array = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, array, skip_check_array=True, reset=reset)
        names: Sequence[str] = [f"x{i}" for i in range(array.shape[1])]
        return pd.DataFrame(array, columns=getattr(self, "feature_names_in_", names))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def both_classes(risk: Floats) -> Floats:
    """What `predict_proba` returns: the probabilities of no event and of the event."""
    return np.column_stack([1 - risk, risk])
