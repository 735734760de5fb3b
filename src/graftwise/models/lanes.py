"""Several numbers as one of the processor's vectors, which numba does not reach by itself.

Arrays are taken as flat, and no bound is checked.
After a change here, delete the `__pycache__` folders: numba watches only a kernel's own file.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from graftwise._kernels import kernel
from graftwise._types import Singles

LANES = 16  # of single precision
_VECTOR = ir.VectorType(ir.FloatType(), LANES)

intrinsic: Any = extending.intrinsic  # its functions are called without their first argument


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@extending.register_model(Lanes)
class _InRegister(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Any = _VECTOR) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.bitcast(builder.gep(array.data, [values[1]]), kind.as_pointer())


def _is_flat(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    places = ir.Constant(ir.VectorType(ir.IntType(32), LANES), order)
    return builder.shuffle_vector(vector, vector, places)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """``array[at : at + LANES]``"""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (Lanes()(array, types.intp), write) if _is_flat(array) else None


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """``array[at : at + LANES] = vector``"""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.void(array, types.intp, Lanes()), write) if _is_flat(array) else None


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), values[0], ir.IntType(32)(0))
        return _shuffled(builder, first, [0] * LANES)

    return Lanes()(types.float32), write


@intrinsic
def add(_: Any, one: Any, other: Any) -> Any:
    return Lanes()(Lanes(), Lanes()), lambda _, builder, __, values: builder.fadd(*values)


@intrinsic
def times(_: Any, one: Any, other: Any) -> Any:
    return Lanes()(Lanes(), Lanes()), lambda _, builder, __, values: builder.fmul(*values)


@intrinsic
def lane(_: Any, vector: Any, place: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float32(Lanes(), types.intp), write


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        own = values[0]
        for half in (8, 4, 2, 1):
            own = builder.fadd(own, _shuffled(builder, own, [k ^ half for k in range(LANES)]))
        return builder.extract_element(own, ir.IntType(32)(0))

    return types.float32(Lanes()), write


@intrinsic
def add_three(_: Any, array: Any, at: Any, first: Any, second: Any, third: Any) -> Any:
    """``array[at : at + 4] += first, second, third, 0``, in double precision."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.VectorType(ir.DoubleType(), 4)
        own, address = kind(None), _address(context, builder, signature, values, kind)
        for place, number in enumerate(values[2:]):
            own = builder.insert_element(own, number, ir.IntType(32)(place))
        builder.store(builder.fadd(builder.load(address, align=8), own), address, align=8)

    is_flat = array.dtype == types.float64 and array.layout == "C"
    return (types.void(array, types.intp, *[types.float64] * 3), write) if is_flat else None


@kernel
def aligned(vectors: int) -> Singles:
    """Room for so many vectors, none of which lies across two lines of the cache."""
    room = np.empty((vectors + 1) * LANES, np.float32)
    first = LANES - np.int64(room.ctypes.data) // 4 % LANES
    return room[first : first + vectors * LANES]
