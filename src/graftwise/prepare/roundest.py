"""The number that a clinician would write, of all those in a span."""

import math


def roundest(above: float, up_to: float, near: float) -> float:
    """The roundest number in (above, up_to]; among equally round ones, the closest to `near`.

    `cuts` compiles it, so it keeps to what numba knows.
    """
    if above < 0 <= up_to:
        return 0.0
    top = math.floor(math.log10(max(abs(above), abs(up_to))))
    for exponent in range(top, max(top - 15, -300), -1):
        power = math.pow(10.0, abs(exponent))
        for digit in (5, 1):
            step = digit * math.pow(10.0, exponent)
            if math.floor(up_to / step + 1e-6) < above / step - 1e-6:  # no multiple in reach
                continue
            count = math.floor(near / step)
            lower_first = abs(count * step - near) <= abs((count + 1) * step - near)
            for k in (count, count + 1) if lower_first else (count + 1, count):
                # One operation on two exact floats gives the float that typing the number would.
                cut = k * digit * power if exponent >= 0 else k * digit / power
                if above < cut <= up_to:
                    return cut
    return up_to
