"""What each command does, and saving it safely.

There is a module for each: `study`, `study_draft`, `validate`, `predict`, `scores`, `cohort` and
`match`. Each checks what it is given, calls the packages below, and writes through `folder` or
`new_file`, so that nothing of the user's is lost. None of them prints, or names a flag.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graftwise.api.results import Results
    from graftwise.api.study import Study

__all__ = ["Results", "Study"]


def __getattr__(name: str) -> Any:
    """They load on first use, so that `predict` does not wait for what fitting needs."""
    if name in __all__:
        return getattr(import_module(f"graftwise.api.{name.lower()}"), name)
    raise AttributeError(f"module 'graftwise.api' has no attribute {name!r}")
