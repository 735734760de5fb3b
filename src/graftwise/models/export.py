"""Which estimators can be saved, and as what."""

from typing import Any

from graftwise.errors import InputError
from graftwise.modelfile.equations import LinearParameters, NetworkParameters
from graftwise.modelfile.features import FeatureParameters
from graftwise.modelfile.model import Parameters
from graftwise.modelfile.recalibration import Line
from graftwise.modelfile.scores import CARDS, ScoreParameters
from graftwise.modelfile.trees import TreeParameters
from graftwise.models.linear import LinearModel
from graftwise.models.tree_model import TreeModel
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.variables import Variable
from graftwise.settings.catalogue import MODELS

NETWORKS = ("pareto",)  # by key, since its weights show only once it is fitted
MEND = 'Keep it under run = [...] to compare it, and deliver or save another, such as "logistic".'


def check_deliverable(key: str, estimator: Any) -> None:
    """Refuse, before any fitting, an estimator that could not go into a model file."""
    if key in CARDS:
        return
    name = f'{MODELS[key].label} ("{key}")'
    if key not in NETWORKS and not isinstance(estimator, LinearModel | TreeModel):
        why = (
            "it needs the training patients' rows to predict"
            if key == "svm"
            else "a model file holds a card, an equation, a forest, boosted trees or a network"
        )
        raise InputError(f"{name} cannot be saved: {why}. {MEND}")
    asked = Preparation.checked(getattr(estimator, "preparation", None) or {}, "preparation")
    if asked.impute == "neighbours":
        raise InputError(
            f'{name} cannot be saved with impute = "neighbours", which needs the training '
            'patients\' rows to predict. Under [prepare], set impute = "chained", which stores '
            'coefficients only; or deliver "score", and keep this model under run = [...].'
        )


def parameters_of(model: Any) -> Parameters:
    """A fitted estimator that `check_deliverable` passed, as plain data."""
    own, offset = _as_fitted(model), getattr(model, "offset_", 0.0)
    return own.recalibrated(Line(intercept=offset)) if offset else own


def _as_fitted(model: Any) -> Parameters:
    if hasattr(model, "card_"):
        return ScoreParameters.of(model.card_)
    if hasattr(model, "hidden_weights_"):
        return NetworkParameters.of(model)
    return TreeParameters.of(model) if isinstance(model, TreeModel) else LinearParameters.of(model)


def variables_of(model: Any, parameters: Parameters) -> list[Variable]:
    """Those that `parameters` read, in the order in which they read them."""
    if not isinstance(parameters, FeatureParameters):
        return [item.variable for item in model.card_.items]
    names = {feature.column for feature in parameters.features}
    return [variable for variable in model.design_.variables if variable.name in names]
