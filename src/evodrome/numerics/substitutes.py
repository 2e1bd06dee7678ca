"""What compiled code calls in place of the things that a world's author naturally writes.

`math.sin` would stop the lane loop from vectorising, `State(0, 0)` would differ in type from
`State(0.5, 0.5)`, and Numba does not know `_replace`. Each substitute gives the same values.
"""

import functools
import inspect
import math
import typing
from collections.abc import Callable
from importlib import import_module
from types import BuiltinFunctionType
from typing import Any

_ROUNDER = 1.5 * 2.0**52  # adding and subtracting it rounds to a whole number
# Pi in two parts, the first short enough to multiply without error.
_PI_HIGH, _PI_LOW = 3.1415926534682512, 1.2154201013012384e-10
# Chebyshev fits from the second term on, within 1e-14 up to a quarter turn.
_SINE = (
    -0.16666666666666516,
    0.008333333333310792,
    -0.00019841269831506687,
    2.7557317358751195e-06,
    -2.50519253495172e-08,
    1.6049413882606478e-10,
    -7.388424619624192e-13,
)
_COSINE = (
    -0.49999999999997446,
    0.0416666666662847,
    -0.0013888888872343641,
    2.4801584140321883e-05,
    -2.755700895458278e-07,
    2.0860427948065776e-09,
    -1.1031734584835682e-11,
)


def _fold(angle: float) -> tuple[float, float]:
    """The angle less whole half turns, and the sign that those give its sine and cosine."""
    halves = (angle * (1 / math.pi) + _ROUNDER) - _ROUNDER
    odd = abs(halves - ((halves + 2 * _ROUNDER) - 2 * _ROUNDER))
    return (angle - halves * _PI_HIGH) - halves * _PI_LOW, 1.0 - 2.0 * odd


def _series(c: tuple[float, ...], x2: float) -> float:
    """Summed in independent pairs, which the CPU overlaps."""
    x4 = x2 * x2
    return (c[0] + c[1] * x2) + x4 * (c[2] + c[3] * x2) + x4 * x4 * (c[4] + c[5] * x2 + c[6] * x4)


def _sin(angle: float) -> float:
    x, sign = _fold(angle)
    return sign * min(max(x + x * (x * x) * _series(_SINE, x * x), -1.0), 1.0)


def _cos(angle: float) -> float:
    x, sign = _fold(angle)
    return sign * (1.0 + (x * x) * _series(_COSINE, x * x))


def _hypot(x: float, y: float) -> float:
    return math.sqrt(float(x) * x + float(y) * y)


_FUNCTIONS: dict[Any, Callable[..., float]] = {math.sin: _sin, math.cos: _cos, math.hypot: _hypot}


def substitute(value: Any) -> Any:
    """What stands for this global in a user's function; most stand for themselves."""
    if isinstance(value, BuiltinFunctionType):
        return _FUNCTIONS.get(value, value)
    if isinstance(value, type) and hasattr(value, "_fields"):
        return _constructor(value)
    return value


def _constructor(kind: Any) -> Callable[..., Any]:
    """A function that makes the named tuple with each field in its declared type."""
    try:
        hints = typing.get_type_hints(kind)
    except NameError:
        hints = {}
    steps: list[str] = []
    members = [_converted(name, hints.get(name), steps) for name in kind._fields]
    # The only names in this text are the fields, which Python has checked to be plain names.
    lines = [f"def make({', '.join(kind._fields)}):", *steps, f"return _kind({', '.join(members)})"]
    scope = {"__name__": __name__, "_kind": kind, "_float": _float, "_bool": bool}
    exec(compile("\n    ".join(lines), __file__, "exec"), scope)
    made: Callable[..., Any] = scope["make"]
    made.__defaults__ = tuple(kind._field_defaults.values()) or None
    return made


def _float(number: Any) -> Any:
    return number * 1.0  # Numba's float() leaves a float32 as it is, and refuses a bool


def _converted(name: str, hint: Any, steps: list[str]) -> str:
    if hint is float or hint is bool:
        return f"_{hint.__name__}({name})"
    if hint is int:
        return f"({name} + 0)"  # a bool becomes an int, and a float stays to be refused
    if typing.get_origin(hint) is tuple and ... not in (hints := typing.get_args(hint)) and hints:
        parts = [f"_{name}_{index}" for index in range(len(hints))]
        steps.append(f"{', '.join(parts)}, = {name}")
        return f"({', '.join(map(_converted, parts, hints, [steps] * len(hints)))},)"
    return name


@functools.cache
def teach_replace(package: str = "numba.core") -> None:
    """Numba's overloads take no free keywords, so each call gets a signature of all the fields.

    "numba.cuda" has its own copy of the compiler, with the same parts.
    """
    core = f"{package.removesuffix('.core')}.core"
    types, templates = (
        import_module(f"{package}.types"),
        import_module(f"{package}.typing.templates"),
    )
    errors, lowering = import_module(f"{core}.errors"), import_module(f"{core}.imputils")

    def resolve(typing: Any, record: Any, given: Any, changes: Any) -> Any:
        for name, kind in changes.items():
            if name not in record.fields:
                raise errors.TypingError(f"{record.instance_class.__name__} has no field {name!r}")
            declared = record[record.fields.index(name)]
            if isinstance(kind, types.Float) and not isinstance(declared, types.Float):
                raise errors.TypingError(f"{name} is not a float, and would lose its fraction")
        kinds = [changes.get(name, types.none) for name in record.fields]
        keyword = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [inspect.Parameter(name, keyword, default=None) for name in record.fields]
        return None if given else record(*kinds).replace(pysig=inspect.Signature(parameters))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (record, *kinds), (value, *changes) = signature.args, arguments
        for index, (kind, change) in enumerate(zip(kinds, changes, strict=True)):
            if kind != types.none:
                member = context.cast(builder, change, kind, record[index])
                value = builder.insert_value(value, member, index)
        if context.enable_nrt:
            context.nrt.incref(builder, record, value)
        return value

    key = "evodrome.replace"
    method = templates.bound_function(key)(resolve)
    members = {"key": types.BaseNamedTuple, "resolve__replace": method}
    templates.infer_getattr(type("Replace", (templates.AttributeTemplate,), members))
    lowering.lower_builtin(key, types.BaseNamedTuple, types.VarArg(types.Any))(emit)
