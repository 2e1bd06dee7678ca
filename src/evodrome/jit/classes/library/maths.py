"""`math`, powers and rounding. They follow CPython's C step by step, and call the same library."""

import math
import platform
from typing import Any

from evodrome.jit.classes.library.primitives import (
    bits_of,
    c_function,
    give_up,
    is_float,
    kind_is,
    real_of,
    refuse,
    sine_and_cosine,
    stands_for,
    uses_numpy,
)

_ROUNDING = {math.floor: "floor", math.ceil: "ceil", math.trunc: "trunc"}


def finite(number: Any) -> Any:
    if not abs(number) < math.inf:
        give_up("a result is not a finite number")
    return number


def _of_c(name: str) -> None:
    # One call serves a sine and a cosine of the same angle, and glibc's gives the same bits.
    paired = name in ("sin", "cos") and platform.libc_ver()[0] == "glibc"
    index = int(name == "cos")

    @stands_for(getattr(math, name))
    def function(x: Any) -> Any:
        return finite(sine_and_cosine(x)[index] if paired else c_function(name, x))


for _name in "sin cos tan asin acos atan sinh cosh tanh exp expm1 log2 log10 erf".split():  # noqa: SIM905
    _of_c(_name)


def _to_whole(original: Any, name: str) -> None:
    @stands_for(original)
    def function(x: Any) -> Any:
        return int(x) if kind_is(x, "int", "bool") else int(c_function(name, x))


for _original, _name in _ROUNDING.items():
    _to_whole(_original, f"llvm.{_name}.f64")


@stands_for(math.sqrt)
def sqrt(x: Any) -> Any:
    if x < 0:
        give_up("the square root of a negative number")
    return c_function("llvm.sqrt.f64", x)


@stands_for(math.log)
def log(x: Any, base: Any = None) -> Any:
    return finite(c_function("log", x)) / (1.0 if base is None else finite(c_function("log", base)))


@stands_for(math.atan2)
def atan2(y: Any, x: Any) -> Any:
    return c_function("atan2", finite(y), finite(x))


@stands_for(math.fmod)
def fmod(x: Any, y: Any) -> Any:
    return finite(c_function("fmod", x, y))


@stands_for(math.pow)
def real_power(x: Any, y: Any) -> Any:
    return finite(c_function("pow", x, y))


@stands_for(math.fabs)
def fabs(x: Any) -> Any:
    return c_function("llvm.fabs.f64", x)


@stands_for(math.copysign)
def copysign(x: Any, y: Any) -> Any:
    return c_function("llvm.copysign.f64", x, y)


@stands_for(math.radians)
def radians(x: Any) -> Any:
    return x * (math.pi / 180.0)


@stands_for(math.degrees)
def degrees(x: Any) -> Any:
    return x * (180.0 / math.pi)


@stands_for(math.isnan)
def isnan(x: Any) -> Any:
    return x != x


@stands_for(math.isinf)
def isinf(x: Any) -> Any:
    return fabs(x) == math.inf


@stands_for(math.isfinite)
def isfinite(x: Any) -> Any:
    return fabs(x) < math.inf


@stands_for(math.isclose)
def isclose(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> Any:
    gap = finite(fabs(float(a) - b))
    return gap <= fabs(rel_tol * b) or gap <= fabs(rel_tol * a) or gap <= abs_tol


@stands_for(math.hypot)
def hypot(*sides: Any) -> Any:
    return norm(sides)


@stands_for(math.dist)
def dist(p: Any, q: Any) -> Any:
    if len(p) != len(q):
        give_up("the points differ in length")
    if len(p) == 2:
        return hypot(float(p[0]) - q[0], float(p[1]) - q[1])
    return norm([float(p[index]) - q[index] for index in range(len(p))])


def norm(sides: Any) -> Any:
    largest = 0.0
    for side in sides:
        largest = max(largest, finite(fabs(side)))
    if largest == 0.0 or len(sides) == 1:
        return largest
    if not 1e-300 < largest < 1e300:
        give_up("a distance is extremely large or small")
    scale = real_of((2045 - (bits_of(largest) >> 52)) << 52)
    sums = 1.0, 0.0, 0.0
    for side in sides:
        sums = _add_square(sums, fabs(side) * scale, 1.0)
    root = sqrt(_excess(sums))
    return (root + _excess(_add_square(sums, root, -1.0)) / (2.0 * root)) / scale


def _excess(sums: Any) -> Any:
    return sums[0] - 1.0 + (sums[1] + sums[2])


def _add_square(sums: Any, x: Any, sign: float) -> Any:
    """A sum, and two sums of what its roundings lost."""
    total, first, second = sums
    square = sign * x * x
    first += c_function("llvm.fma.f64", sign * x, x, -square)
    return total + square, first, second + ((total - (total + square)) + square)


def whole_power(base: int, exponent: int) -> int:
    if exponent < 0:
        give_up("a whole number has a negative power (write the base as a float)")
    result = base if exponent & 1 else 1
    while exponent > 1:
        base, exponent = base * base, exponent >> 1
        if exponent & 1:
            result *= base
    return result


def real_remainder(x: float, y: float) -> Any:
    if 0.0 < x < y:
        return x
    rest = fmod(x, y)
    if not rest:
        return copysign(0.0, y)
    return rest + y if (y < 0) != (rest < 0) else rest


def real_quotient(x: float, y: float) -> Any:
    rest = fmod(x, y)
    quotient = (x - rest) / y
    if rest and (y < 0) != (rest < 0):
        quotient -= 1.0
    if not quotient:
        return copysign(0.0, x / y)
    floor = c_function("llvm.floor.f64", quotient)
    return floor + 1.0 if quotient - floor > 0.5 else floor


@stands_for(round)
def round_(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return int(c_function("llvm.rint.f64", number)) if is_float(number) else int(number)
    if uses_numpy():
        refuse("NumPy rounds to digits in its own way. Write round(100 * x) / 100")
    if not 0 <= ndigits <= 15:
        give_up("round compiles for 0 to 15 digits")
    if not is_float(number):
        return int(number)
    scale = float(10**ndigits)
    scaled = number * scale
    if not abs(scaled) < 2.0**51:
        give_up("a number is too large to round")
    nearest = c_function("llvm.rint.f64", scaled)
    error = c_function("llvm.fma.f64", number, scale, -scaled)
    if abs(scaled - nearest) == 0.5 and error:  # scaling rounded it onto a tie
        nearest = copysign(scaled + copysign(0.5, error), scaled)
    return nearest / scale
