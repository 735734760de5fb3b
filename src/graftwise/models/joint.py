"""Models that learn every target of an outcome at once, so that their risks cannot contradict.

`FollowUpModel` takes times and `GradeModel` takes grades. Each checks its outcome, and leaves a
subclass only `_fit`. That sets `lines_`, which turn the subclass's `_index` into risks, and returns
the training rows' index.
"""

from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags, column_or_1d

from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.errors import InputError, TooRare, check_known, listing
from graftwise.modelfile.lines import RiskLines
from graftwise.models.base import RiskModel, Training
from graftwise.privacy import FEWEST
from graftwise.stats._checks import follow_up, numbers
from graftwise.stats.censoring import Censoring, Covariates, Method
from graftwise.stats.concordance import concordance

MOST_GRADES = 12


class JointModel(RiskModel):
    """`at` gives one target as an ordinary model, for whatever is written for a yes/no outcome."""

    lines_: RiskLines

    def _index(self, values: Floats) -> Floats:
        """For rows encoded by `variables_`."""
        raise NotImplementedError

    def _risks(self, values: Floats, places: Floats) -> Floats:
        """Rows x places."""
        return self.lines_.risk(self._index(values), places)

    def _one_target(self, at: float) -> RiskModel:
        """A fitted model that gives this target's risk."""
        raise NotImplementedError

    def _places(self, targets: ArrayLike) -> Floats:
        """Where the lines have these targets. It raises for one that was not learned."""
        raise NotImplementedError

    def index(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """One number for each row that ranks its risks, such as a card's total."""
        return self._index(self._values(X))

    def at(self, target: Any) -> RiskModel:
        """The model of one target, as an ordinary fitted model of a yes/no outcome.

        Args:
            target: A time, or a grade, which stands for that grade or worse.
        """
        (place,) = self._places([target]).tolist()
        model = self._one_target(place)
        model.classes_, model.offset_ = np.array([0, 1]), 0.0
        for name in ("variables_", "screened_", "n_features_in_", "feature_names_in_"):
            if hasattr(self, name):
                setattr(model, name, getattr(self, name))
        model.training_risk_ = self.lines_.risk(self.training_risk_, place)[:, 0]
        model.other_targets_ = self.lines_.relative_to(place)
        return model


def with_shares(data: Training, share: Floats, known: Floats | float = 1.0) -> Training:
    """The training rows with this outcome. `known` is how much of each was seen, and not imputed.

    A share varies less than a yes or no would, so each row carries more evidence.
    """
    weight = data.weight * known
    rate = np.average(share, weights=weight)
    spread = max(float(np.average((share - rate) ** 2, weights=weight)), 1e-9)
    return replace(data, y=share, weight=weight * min(rate * (1 - rate) / spread, 3.0))


class FollowUpModel(JointModel):
    """`y` is a structured array of `event` and `time`, as scikit-survival has it.

    An event of 0 or False is censoring, 1 or True is the event, and 2 is a competing event. In
    `_fit`, the columns of `data.outcome` are whether the event came, the time and that code.
    """

    censoring: Method = "predictors"  # a subclass that uses `_censoring` lists it among its options

    def _censoring(self, data: Training) -> Censoring:
        """The training rows' chance of remaining uncensored, which gives weights at any time."""
        assert data.outcome is not None
        check_known("way to allow for censoring", self.censoring, get_args(Method))
        _, time, status = data.outcome.T
        plain = Censoring(time, status, np.arange(len(time)), data.patients)
        if self.censoring == "kaplan-meier":
            return plain
        names = tuple(own.name for own in data.variables)
        categories = np.array([not own.ordered for own in data.variables], bool)
        return plain.given(Covariates(names, data.values, categories))

    def _read_outcome(self, y: Any, weight: Floats) -> Floats:
        time, status = follow_up(*_time_and_event(y))
        if len(time) != len(weight):
            raise InputError(f"X has {len(weight)} rows but y has {len(time)}.")
        used = weight > 0
        if (events := int(np.sum(used & (status == 1)))) < FEWEST:
            cause = f"Only {events} rows have the event, and at least {FEWEST} are needed."
            raise TooRare(cause, "Code the event as 1, and censoring as 0.")
        if not np.ptp(time[used]) and (status[used] == 1).all():
            raise InputError("Every row has the event at the same time.", "Check the times.")
        last = used & (time == time[used].max())
        # Once everyone's follow-up has ended in an event, nothing more can happen.
        self.last_time_ = float(time[last][0]) if (status[last] == 0).any() else np.inf
        return np.column_stack([status == 1, time, np.minimum(status, 2)])

    def _places(self, targets: ArrayLike) -> Floats:
        times = numbers(np.atleast_1d(targets), "times")
        if (times < 0).any():
            raise InputError(f"times has {plain(times.min())}.", "Give times of 0 or more.")
        if (times > self.last_time_ * (1 + 1e-9)).any():
            raise TooRare(
                f"Nobody was followed to a time of {plain(times.max())}, so its risk is not known.",
                f"Ask for times up to {plain(self.last_time_)}, in the unit of the follow-up.",
            )
        return times

    def predict_risk(self, X: pd.DataFrame | ArrayLike, times: ArrayLike) -> Floats:
        """The risk of the event by each time, before any competing event.

        Args:
            X: A frame with the columns that were fitted, which are read by name.
            times: The times, in the unit of the follow-up and no later than its end.

        Returns:
            An array with a row for each patient and a column for each time.
        """
        return self._risks(self._values(X), self._places(times))

    def predict(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """A number that ranks the patients, such as a card's total. Higher means an earlier event.

        Args:
            X: A frame with the columns that were fitted, which are read by name.
        """
        return self.index(X)

    def predict_proba(self, X: pd.DataFrame | ArrayLike) -> Floats:
        raise InputError("This model's risks depend on the time.", "Use predict_risk(X, times).")

    def score(self, X: pd.DataFrame | ArrayLike, y: Any) -> float:
        """Harrell's C, with a competing event taken as censoring."""
        time, status = follow_up(*_time_and_event(y))
        return concordance(time, status == 1, self.index(X)).value

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = tags.classifier_tags = None
        return tags


def _time_and_event(y: Any) -> tuple[Any, Any]:
    names = list(y.columns if isinstance(y, pd.DataFrame) else np.asarray(y).dtype.names or ())
    if {"event", "time"} <= set(names):
        return y["time"], y["event"]
    if len(names) == 2 and np.asarray(y[names[0]]).dtype == bool:  # scikit-survival's own order
        return y[names[1]], y[names[0]]
    raise InputError(
        "y needs the two fields event and time.",
        'Give a frame with those columns, or np.rec.fromarrays([event, time], names="event,time").',
    )


class GradeModel(JointModel):
    """`y` holds numbers, of which the higher is the worse, or an ordered pandas category.

    In `_fit`, the last column of `data.outcome` is each row's place among `classes_`, from 0.
    """

    def _read_outcome(self, y: Any, weight: Floats) -> Floats:
        self.classes_, place = _grades(y, weight)
        counts = np.bincount(place[weight > 0], minlength=len(self.classes_))
        for grade, count in zip(self.classes_.tolist(), counts.tolist(), strict=True):
            if count < FEWEST:
                raise TooRare(
                    f'Only {count} rows have the grade "{grade}", and each needs {FEWEST}.',
                    "Merge it with the grade next to it.",
                )
        return np.column_stack([place > 0, place]).astype(float)

    def _places(self, targets: ArrayLike) -> Floats:
        worse, asked = self.classes_[1:].tolist(), np.atleast_1d(targets).tolist()
        if unknown := [grade for grade in asked if grade not in worse]:
            raise TooRare(
                f'There is no risk of "{unknown[0]}" or worse.', f"Give {listing(worse)}."
            )
        return np.array([1.0 + worse.index(grade) for grade in asked])

    def predict_risk(self, X: pd.DataFrame | ArrayLike, grades: ArrayLike | None = None) -> Floats:
        """The risk of each grade or worse.

        Args:
            X: A frame with the columns that were fitted, which are read by name.
            grades: The grades to ask about. By default they are all but the mildest.

        Returns:
            An array with a row for each patient and a column for each of those grades.
        """
        values = self._values(X)
        return self._risks(values, self._places(self.classes_[1:] if grades is None else grades))

    def predict_proba(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """The probability of exactly each grade.

        Args:
            X: A frame with the columns that were fitted, which are read by name.

        Returns:
            An array with a row for each patient and a column for each of `classes_`.
        """
        return np.maximum(-np.diff(self.predict_risk(X), prepend=1.0, append=0.0), 0.0)


def _grades(y: Any, weight: Floats) -> tuple[np.ndarray, Ints]:
    """The grades from the mildest, and each row's place among them."""
    is_ordered = isinstance(kind := getattr(y, "dtype", None), pd.CategoricalDtype) and kind.ordered
    values = pd.Series(y if is_ordered else column_or_1d(y, warn=True)).infer_objects()
    if len(values) != len(weight):
        raise InputError(f"X has {len(weight)} rows but y has {len(values)}.")
    if blank := int(values.isna().sum()):
        raise InputError(f"y is blank (NaN) in {blank} rows. Leave those rows out.")
    if not is_ordered and values.dtype.kind not in "biuf":
        raise InputError(
            f"The grades ({listing(sorted(map(str, values.unique())), 6)}) have no order.",
            "Give numbers, or pd.Categorical(y, categories=[mildest, ..., worst], ordered=True).",
        )
    place, grades = pd.factorize(values, sort=True)
    if not 2 <= len(grades) <= MOST_GRADES:
        cause = f"y has {len(grades)} different values, and grades must have 2 to {MOST_GRADES}."
        raise InputError(cause, "Put a measurement into bands first." if len(grades) > 1 else "")
    return np.asarray(grades), place.astype(np.int64)
