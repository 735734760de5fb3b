"""The encoded rows from which a model, and all its preparation, is learned."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.screening import Screened
from graftwise.prepare.variables import Variable


@dataclass(frozen=True)
class TrainingRows:
    variables: list[Variable]
    values: Floats  # rows x variables
    y: Floats
    weight: Floats  # as `effective_weights` gives them
    patients: Ints
    preparation: Preparation = field(default_factory=Preparation)
    screened: Sequence[Screened] = ()


def effective_weights(weight: Floats, patients: Ints) -> Floats:
    """The weights, rescaled so that they sum to the effective number of patients.

    Repeated rows and uneven weights carry less evidence than their number suggests.
    """
    used = weight > 0
    return weight * (weight.sum() / (weight @ weight) * len(np.unique(patients[used])) / used.sum())
