"""NumPy's functions whose last bits depend on the CPU and on the BLAS.

Each compiles only where NumPy is seen to compute it as the C library or a plain loop does.
"""

import functools
import math
from fractions import Fraction
from typing import Any

import numpy as np

from evodrome.jit.classes.library.arrays import combined, operand
from evodrome.jit.classes.library.numpy_functions import for_each
from evodrome.jit.classes.library.primitives import MODELS, c_function, give_up, refuse

_LIKE_MATH = {
    **{getattr(np, n): getattr(math, n) for n in ("sin", "cos", "tan", "exp", "log", "tanh")},
    **{getattr(np, f"arc{n}"): getattr(math, f"a{n}") for n in ("sin", "cos", "tan", "tan2")},
}
_LONGEST_DOT = 6


@functools.cache
def learn(function: Any) -> None:
    """Add the function to `MODELS`, if it can be matched on this machine."""
    samples = np.random.default_rng(0).uniform(-1, 1, (2, 20_000))
    if (twin := _LIKE_MATH.get(function)) is not None:
        if function not in (np.arcsin, np.arccos):
            samples = samples * 10 ** (2 * samples[::-1, ::-1])
        given = np.abs(samples[:1]) if function is np.log else samples[: function.nin]
        if function(*given).tolist() != list(map(twin, *given.tolist(), strict=False)):
            return
        if function.nin == 1:
            for_each(function, twin)
        else:
            MODELS[function] = lambda a, b: combined(twin, a, b)
    elif function in (np.dot, np.linalg.norm):
        pairs = [samples[:, at : at + 1 + at % _LONGEST_DOT].copy() for at in range(300)]
        for fused in False, True:
            if all(np.dot(a, b) == _expected_dot(a.tolist(), b.tolist(), fused) for a, b in pairs):
                _add_dot(fused)


def _expected_dot(a: list[float], b: list[float], fused: bool) -> float:
    total = 0.0
    for x, y in zip(a, b, strict=True):
        total = float(Fraction(x) * Fraction(y) + Fraction(total)) if fused else total + x * y
    return total


def _add_dot(fused: bool) -> None:
    def dot(a: Any, b: Any) -> Any:
        a, b = operand(a), operand(b)
        if a.ndim != 1 or b.ndim != 1:
            refuse("np.dot and np.linalg.norm compile only for vectors. Write the products out")
        if len(a) != len(b):
            give_up("arrays differ in shape")
        if a.dtype is not float and b.dtype is not float:
            return (a * b).sum()
        if len(a) > _LONGEST_DOT or not (a.is_contiguous and b.is_contiguous):
            give_up("a long vector or a view is given to the BLAS (write the products out)")
        total = 0.0
        for x, y in zip(a, b, strict=False):
            total = c_function("llvm.fma.f64", x, y, total) if fused else total + x * y
        return total

    def norm(items: Any) -> Any:
        items = np.asarray(items, float)
        return math.sqrt(dot(items, items))

    MODELS.update({np.dot: dot, np.linalg.norm: norm})
