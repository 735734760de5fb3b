"""From a patient table to a validated bedside score, report and calculator.

Research use only: Graftwise is not a medical device.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graftwise._version import __version__
from graftwise.errors import Cancelled, InputError

if TYPE_CHECKING:
    from graftwise import cohort, matching, scores, stats
    from graftwise.api.edit import Edit
    from graftwise.api.predict import predict_exports
    from graftwise.api.results import Results
    from graftwise.api.simulate import Simulation
    from graftwise.api.study import Study
    from graftwise.api.validate import Validation
    from graftwise.modelfile.loading import load_model
    from graftwise.models.pareto import ParetoNetwork
    from graftwise.models.point_score import OrdinalScore, PointScore, SurvivalScore
    from graftwise.models.stable import StableLogistic
    from graftwise.models.symbolic import SymbolicScore
    from graftwise.study.results import load_results
    from graftwise.study.simulation.results import load_simulation
    from graftwise.tables import read_table

__all__ = [
    "Cancelled",
    "Edit",
    "InputError",
    "OrdinalScore",
    "ParetoNetwork",
    "PointScore",
    "Results",
    "Simulation",
    "StableLogistic",
    "Study",
    "SurvivalScore",
    "SymbolicScore",
    "Validation",
    "__version__",
    "cohort",
    "load_model",
    "load_results",
    "load_simulation",
    "matching",
    "predict_exports",
    "read_table",
    "scores",
    "stats",
]

# Names load on first use, so that `graftwise --help` does not wait for numba or scikit-learn.
_HOMES = {
    "PointScore": "models.point_score",
    "SurvivalScore": "models.point_score",
    "OrdinalScore": "models.point_score",
    "ParetoNetwork": "models.pareto",
    "StableLogistic": "models.stable",
    "SymbolicScore": "models.symbolic",
    "Edit": "api.edit",
    "Results": "api.results",
    "Simulation": "api.simulate",
    "Study": "api.study",
    "Validation": "api.validate",
    "load_model": "modelfile.loading",
    "load_results": "study.results",
    "load_simulation": "study.simulation.results",
    "predict_exports": "api.predict",
    "read_table": "tables",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"graftwise.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"graftwise.{name}")
    raise AttributeError(f"module 'graftwise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
