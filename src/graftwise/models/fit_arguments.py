"""The outcome, weights and patients that `fit` is given, as checked arrays."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from graftwise._types import Floats, Ints
from graftwise.errors import InputError


def checked_outcome(y: ArrayLike, weight: Floats) -> tuple[np.ndarray, Floats]:
    labels = column_or_1d(y, warn=True)
    if len(labels) != len(weight):
        raise InputError(f"X has {len(weight)} rows but y has {len(labels)}.")
    if blank := int(pd.isna(labels).sum()):
        raise InputError(f"y is blank (NaN) in {blank} rows. Leave those rows out.")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise InputError(
            "Input y contains infinity. Give the outcome as two values, such as 0 and 1."
        )
    if labels.dtype.kind != "f" or (labels % 1).any():  # whole numbers pass, but slowly
        check_classification_targets(labels)
    classes = np.unique(labels[weight > 0])
    if len(classes) > 2:
        raise InputError(
            f"Only binary classification is supported, but y has {len(classes)} values."
        )
    if len(classes) < 2:
        raise InputError("y has only one class. A model needs rows with and without the event.")
    return classes, (labels == classes[1]).astype(float)


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    weight = np.ones(rows) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if weight.shape != (rows,):
        raise InputError(f"sample_weight needs one number for each of the {rows} rows.")
    if not np.isfinite(weight).all() or (weight < 0).any():
        raise InputError("sample_weight must be finite and not negative.")
    if not weight.any():
        raise InputError("There is no row, or every sample weight is zero.")
    return weight


def checked_patients(groups: Any, rows: int) -> Ints:
    codes, _ = pd.factorize(np.asarray(groups))
    if len(codes) != rows or (codes < 0).any():
        raise InputError(f"groups needs a patient, never a blank, for each of the {rows} rows.")
    return codes
