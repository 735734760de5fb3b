"""Exponential and logarithm as polynomials, right to 1e-10, which the compiler can vectorise.

With those of `math`, the score's search of 245 rows takes 13% longer, and stable selection 10%.
After a change here, delete the `__pycache__` folders: numba watches only a kernel's own file.
"""

from graftwise._kernels import kernel


@kernel(inline="always")
def exp(x: float) -> float:
    """A series to the 256th power. `x` is held within 36 of 0."""
    z = min(max(x, -36.0), 36.0) * (1 / 256)
    e = 1 / 24 + z * (1 / 120 + z * (1 / 720 + z * (1 / 5040 + z * (1 / 40320))))
    e = 1 + z * (1 + z * (1 / 2 + z * (1 / 6 + z * e)))
    for _ in range(8):
        e *= e
    return e


@kernel(inline="always")
def log1p(x: float) -> float:
    """For `x` from 0 to 1, as twice the inverse hyperbolic tangent of x / (2 + x)."""
    s = x / (2 + x)
    q = s * s
    tail = 2 / 15 + q * (2 / 17 + q * (2 / 19 + q * (2 / 21 + q * (2 / 23 + q * (2 / 25)))))
    tail = 2 / 7 + q * (2 / 9 + q * (2 / 11 + q * (2 / 13 + q * tail)))
    return s * (2 + q * (2 / 3 + q * (2 / 5 + q * tail)))
