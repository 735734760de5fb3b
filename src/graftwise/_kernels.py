"""The one way in which a function is compiled."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from numba import njit  # noqa: TID251


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """``@kernel`` or ``@kernel(fastmath=True)``: numba's `njit`, kept on disk where it can be.

    numba tries NUMBA_CACHE_DIR, the package's folder and the user's cache, and raises if it may
    write to none. Dividing by zero gives infinity, as in NumPy: a check would slow every loop.
    Other threads run meanwhile, such as the one that keeps the workers busy.
    """
    if function is None:
        return partial(kernel, **options)
    try:
        return njit(function, cache=True, nogil=True, error_model="numpy", **options)
    except RuntimeError:
        _warn_once()
        return njit(function, nogil=True, error_model="numpy", **options)


@cache
def _warn_once() -> None:
    warnings.warn(
        "Graftwise has nowhere to keep compiled code, so it compiles again in every run. To save "
        "that wait, set the environment variable NUMBA_CACHE_DIR to a writable folder.",
        stacklevel=3,
    )
