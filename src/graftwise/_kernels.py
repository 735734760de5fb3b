"""The one way in which a function is compiled."""

import signal
import threading
import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from numba import njit  # noqa: TID251
from numba.core import event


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


class _HeldInterrupt(event.Listener):
    """Keeps a Ctrl-C until numba is between two steps of compiling or loading a kernel.

    LLVM calls back into Python, where an interrupt is lost and can crash the process.
    """

    def __init__(self) -> None:
        self.depth = 0
        self.handler: Any = None
        self.pressed = False

    def on_start(self, _: event.Event) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        self._pass_on()
        if not self.depth:
            self.handler = signal.getsignal(signal.SIGINT)
            if callable(self.handler):  # a worker ignores the signal
                signal.signal(signal.SIGINT, self._hold)
        self.depth += 1

    def on_end(self, _: event.Event) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        self.depth -= 1
        if not self.depth and callable(self.handler):
            signal.signal(signal.SIGINT, self.handler)
            self._pass_on()

    def _hold(self, *_: object) -> None:
        self.pressed = True

    def _pass_on(self) -> None:
        if self.pressed:
            self.pressed = False
            self.handler(signal.SIGINT, None)


event.register("numba:compiler_lock", _HeldInterrupt())
