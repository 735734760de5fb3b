"""The estimator behind each of the keys in `graftwise.settings.catalogue.MODELS`."""

import inspect
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from graftwise.errors import FileWords, InputError, Setting, suggestion
from graftwise.models.base import RiskModel
from graftwise.settings.catalogue import JOINT_MODELS, label_of
from graftwise.settings.outcome import OutcomeSettings

# Module and class within this package. Only those that a study runs are imported.
ESTIMATORS = {
    "score": "point_score:PointScore",
    "logistic": "logistic:RidgeLogistic",
    "forest": "forest:Forest",
    "boosting": "boosting:Boosting",
    "lasso": "logistic:LassoLogistic",
    "svm": "svm:SupportVectors",
    "symbolic": "symbolic:SymbolicScore",
    "stable": "stable:StableLogistic",
    "pareto": "pareto:ParetoNetwork",
    "multiple": "logistic:PlainLogistic",
    "logitboost": "logitboost:LogitBoost",
    "tree": "tree:PrunedTree",
    "model-tree": "logitboost:ModelTree",
    "bayes": "bayes:NaiveBayes",
    "mlp": "perceptron:Perceptron",
    "top-forest": "forest:TopForest",
    "majority": "majority:Majority",
    "cox": "joint_equations:RidgeCox",
    "survival-forest": "joint_forests:SurvivalForest",
    "proportional-odds": "joint_equations:RidgeProportionalOdds",
    "ordinal-forest": "joint_forests:OrdinalForest",
}
# Those that take their place where one model is to learn several horizons, or every grade.
JOINT = {
    "horizons": {"score": "point_score:SurvivalScore"},
    "grades": {"score": "point_score:OrdinalScore"},
}


def make_model(
    key: str, known: Mapping[str, Any], own: Mapping[str, Any], joint: str | None = None
) -> RiskModel:
    """An estimator, given what it takes of what the study knows, and its `own` options."""
    home = (ESTIMATORS | JOINT[joint] if joint else ESTIMATORS)[key]
    kind = resolve_name(f"{__package__}.{home}")
    takes = [name for name in inspect.signature(kind).parameters if name != "random_state"]
    for option in own:
        if option not in takes:
            mend = suggestion(option, takes) if takes else "It has none."
            cause = f'There is no setting "{option}" under [models.{key}].'
            raise InputError(cause, mend, setting=Setting(("models", key, option)))
    model: RiskModel = kind(**{**{name: known[name] for name in takes if name in known}, **own})
    model.check_ready()
    return model


def check_suits(key: str, outcome: OutcomeSettings) -> None:
    """Refuse a model of times or of grades, where the outcome has none."""
    if key in JOINT_MODELS["horizons"] and not outcome.time:
        needs, mend = "a follow-up time", "time and horizon"
    elif key in JOINT_MODELS["grades"] and not outcome.grades:
        needs, mend = "grades", "grades"
    else:
        return
    raise InputError(
        f'The model "{key}" needs an outcome with {needs}.',
        FileWords(
            f'Give {mend} under [outcome], or choose another model, such as "logistic".',
            "Change the outcome, or choose another model.",
        ),
        setting=Setting(("models", "run")),
    )


def model_label(key: str, model: RiskModel, competing: bool) -> str:
    return label_of(key, competing) + " (XGBoost)" * model.uses_xgboost
