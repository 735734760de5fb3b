"""The models that a study can name. Each is imported only when it is used."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

from graftwise.errors import InputError, suggestion


class Entry(NamedTuple):
    label: str
    home: str  # module and class


MODELS = {
    "score": Entry("Points score", "point_score:PointScore"),
    "logistic": Entry("Ridge logistic regression", "logistic:RidgeLogistic"),
    "forest": Entry("Random forest", "forest:Forest"),
    "boosting": Entry("Boosted trees", "boosting:Boosting"),
    "lasso": Entry("L1 logistic regression", "logistic:LassoLogistic"),
    "svm": Entry("Support vector machine", "svm:SupportVectors"),
    "symbolic": Entry("Symbolic equation", "symbolic:SymbolicScore"),
    "stable": Entry("Stable logistic regression", "stable:StableLogistic"),
    "pareto": Entry("Pareto network", "pareto:ParetoNetwork"),
    "multiple": Entry("Multiple logistic regression", "plain_logistic:PlainLogistic"),
    "logitboost": Entry("Simple logistic (LogitBoost)", "logitboost:LogitBoost"),
    "tree": Entry("Pruned decision tree", "tree:PrunedTree"),
    "model-tree": Entry("Logistic model tree", "model_tree:ModelTree"),
    "bayes": Entry("Naive Bayes", "bayes:NaiveBayes"),
    "mlp": Entry("Multilayer perceptron", "perceptron:Perceptron"),
    "top-forest": Entry("Forest on its top variables", "top_forest:TopForest"),
    "majority": Entry("Majority class", "majority:Majority"),
}
DEFAULT_MODELS = ("score", "logistic", "forest", "boosting")


def make_model(key: str, known: Mapping[str, Any], own: Mapping[str, Any]) -> Any:
    """An estimator, given what it takes of what the study knows, and its `own` options."""
    module, name = MODELS[key].home.split(":")
    kind = getattr(import_module(f"graftwise.models.{module}"), name)
    takes = [name for name in inspect.signature(kind).parameters if name != "random_state"]
    for option in own:
        if option not in takes:
            mend = suggestion(option, takes) if takes else "It has none."
            raise InputError(f'There is no setting "{option}" under [models.{key}]. {mend}')
    model = kind(**{**{name: known[name] for name in takes if name in known}, **own})
    model.check_ready()
    return model


def uses_xgboost(model: Any) -> bool:
    return getattr(model, "library", None) == "xgboost"


def model_label(key: str, model: Any) -> str:
    return MODELS[key].label + " (XGBoost)" * uses_xgboost(model)
