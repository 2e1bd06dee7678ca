"""Elementary functions from plain arithmetic.

A call to the system's maths library stops a loop from vectorising, and its last bits differ
between machines. These are minimax fits that use only correctly rounded operations.
"""

import math
from typing import Any

import numpy as np

from evodrome.jit import kernel

# Adding this pushes the fraction out of a float64, and subtracting it leaves a whole number.
_ROUNDER = 1.5 * 2.0**52

# float32 constants keep a network's arithmetic in float32, and widen when given a float64.
_HALF = np.float32(0.5)
_TANH_END = np.float32(7.0)
_P0, _P1, _P2, _P3 = np.array([7024.942871, 864.2239380, 15.99568653, 0.02760776132], np.float32)
_Q0, _Q1, _Q2 = np.array([7024.973145, 3205.777344, 148.0310364], np.float32)
# For exports: the end, and the coefficients above and below the line, highest power first.
TANH_FIT = (_TANH_END,), (_P3, _P2, _P1, _P0), (np.float32(1), _Q2, _Q1, _Q0)


@kernel
def clip[Number: Any](value: Number, low: Any, high: Any) -> Number:
    clipped: Number = min(max(value, low), high)
    return clipped


@kernel
def wrap_angle(angle: float) -> float:
    """The same direction, in radians from -pi to pi."""
    return angle - math.tau * ((angle * (1 / math.tau) + _ROUNDER) - _ROUNDER)


@kernel
def sin(angle: float) -> float:
    """Within 2e-9 for angles up to a million radians."""
    x = wrap_angle(angle)
    x2 = x * x
    x4 = x2 * x2
    low = -0.16666665694500302 + x2 * 0.008333317810066203
    middle = -0.00019840381373474063 + x2 * 2.753292503890752e-06
    high = -2.470313766465347e-08 + x2 * 1.3528522485181515e-10
    return x + x * x2 * (low + x4 * (middle + x4 * high))


@kernel
def cos(angle: float) -> float:
    """Within 2e-9 for angles up to a million radians."""
    x = wrap_angle(angle)
    x2 = x * x
    x4 = x2 * x2
    first = 1.0 - x2 * 0.4999999989853945
    low = 0.041666664031802095 - x2 * 0.001388886573109766
    middle = 2.4800621129237697e-05 - x2 * 2.753570863391779e-07
    high = 2.060977055795044e-09 - x2 * 9.739319959331741e-12
    return first + x4 * (low + x4 * (middle + x4 * high))


@kernel
def atan2(y: float, x: float) -> float:
    """Within 2e-9; zero at the origin."""
    larger = max(abs(x), abs(y))
    t = min(abs(x), abs(y)) / larger if larger > 0.0 else 0.0
    t2 = t * t
    tail = -0.029446158731242823 + t2 * (0.010025441767706568 - t2 * 0.001602389518751142)
    tail = 0.10910271232449817 + t2 * (
        -0.08289738768849715 + t2 * (0.056126989993332745 + t2 * tail)
    )
    tail = -0.3333326286256719 + t2 * (
        0.19997619891306087 + t2 * (-0.14255461615238935 + t2 * tail)
    )
    angle = t + t * t2 * tail
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    angle = math.pi - angle if x < 0.0 else angle
    return -angle if y < 0.0 else angle


@kernel
def exp(power: float) -> float:
    """Within a relative 1e-9, for powers up to 700 either way; it is flat beyond."""
    # exp(x) - 1 for a tiny x, doubled up: (1 + e)^2 - 1 = e (e + 2) loses no digits near zero.
    x = min(abs(power), 700.0) * 2.0**-14
    excess = x + x * x * (
        1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x / 5040))))
    )
    for _ in range(14):
        excess *= excess + 2.0
    return 1.0 / (1.0 + excess) if power < 0.0 else 1.0 + excess


@kernel
def _tanh_fit[Number: Any](x: Number) -> Number:
    x2 = x * x
    numerator = x * (_P0 + x2 * (_P1 + x2 * (_P2 + x2 * _P3)))
    result: Number = numerator / (_Q0 + x2 * (_Q1 + x2 * (_Q2 + x2)))
    return result


@kernel
def tanh[Number: Any](value: Number) -> Number:
    """A 7/6 rational function, within 1.2e-6 everywhere."""
    return _tanh_fit(clip(value, -_TANH_END, _TANH_END))


@kernel
def tanh_or_low[Number: Any](value: Number) -> Number:
    """The same, but NaN gives the low end, since `max` then keeps its first argument."""
    within: Number = min(_TANH_END, max(-_TANH_END, value))  # type: ignore[assignment]
    return _tanh_fit(within)


@kernel
def sigmoid[Number: Any](value: Number) -> Number:
    """1 / (1 + exp(-value)), within 1e-6 everywhere."""
    result: Number = _HALF + _HALF * tanh(_HALF * value)
    return result
