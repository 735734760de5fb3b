"""Adding 16 numbers at once, by a vector instruction that numba does not reach by itself.

With a plain loop in its place, the search takes 13% longer, which would use up its margin over the
target of twice imodels' speed.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types

LANES = 16  # of single precision, which is ample for a screen: two totals, an intercept, 13 rules

intrinsic: Any = extending.intrinsic  # its functions are called without their first argument


@intrinsic
def add_lanes(_: Any, target: Any, at: Any, source: Any, start: Any, scale: Any) -> Any:
    """``target[at : at + LANES] += scale * source[start : start + LANES]``, as one vector.

    Both arrays are taken as flat, and no bound is checked.
    """
    if not all(a.dtype == types.float32 and a.layout == "C" for a in (target, source)):
        return None  # numba then refuses the call

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)

        def address(place: int) -> Any:
            array = context.make_array(signature.args[place])(context, builder, values[place])
            first = builder.gep(array.data, [values[place + 1]])
            return builder.bitcast(first, vector.as_pointer())

        factor, into = vector(ir.Undefined), address(0)
        for lane in range(LANES):
            factor = builder.insert_element(factor, values[4], ir.IntType(32)(lane))
        added = builder.fmul(factor, builder.load(address(2), align=4))
        builder.store(builder.fadd(builder.load(into, align=4), added), into, align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), write
