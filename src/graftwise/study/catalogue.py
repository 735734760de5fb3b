"""The models that a study can name."""

from importlib import import_module
from typing import Any, NamedTuple


class Entry(NamedTuple):
    label: str
    home: str  # module and class, imported on use


MODELS = {
    "score": Entry("Points score", "point_score:PointScore"),
    "logistic": Entry("Ridge logistic regression", "logistic:RidgeLogistic"),
    "forest": Entry("Random forest", "forest:Forest"),
    "boosting": Entry("Boosted trees (XGBoost)", "boosting:Boosting"),
}
DEFAULT_MODELS = ("score", "logistic", "forest", "boosting")


def make_model(key: str, **options: Any) -> Any:
    module, name = MODELS[key].home.split(":")
    return getattr(import_module(f"graftwise.models.{module}"), name)(**options)
