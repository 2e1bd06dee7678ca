"""What compiled code calls in place of the things that a world's author naturally writes.

`State(0, 0)` would differ in type from `State(0.5, 0.5)`, and Numba does not know `_replace`.
Each substitute gives the same values.
"""

import functools
import inspect
import typing
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from evodrome.annotations import field_types
from evodrome.jit.constants import read_only
from evodrome.jit.messages import OWN_WORDS

_LARGEST_TUPLE = 64  # a longer one compiles slowly


def substitute(value: Any) -> Any:
    """What stands for this global in a user's function; most stand for themselves."""
    if isinstance(value, type) and hasattr(value, "_fields"):
        return _constructor(value)
    return read_only(_without_lists(value))


def _without_lists(value: Any) -> Any:
    """Numba takes no list as a constant, and indexes a tuple only if its members are alike."""
    if type(value) is tuple:
        return tuple(map(_without_lists, value))
    if type(value) is not list:
        return value
    members = tuple(map(_without_lists, value))
    try:
        table = np.array(members)
    except ValueError:  # its rows differ in length
        return members
    if table.dtype.kind not in "biuf" or any(hasattr(member, "_fields") for member in members):
        return members
    if table.size > _LARGEST_TUPLE or table.ndim > 2:
        return table
    return tuple(table.tolist() if table.ndim == 1 else map(tuple, table.tolist()))


def _constructor(kind: Any) -> Callable[..., Any]:
    """A function that makes the named tuple with each field in its declared type."""
    hints = field_types(kind)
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
        return f"({', '.join(map(_converted, parts, hints, [steps] * len(hints), strict=False))},)"
    return name


@functools.cache
def register_replace(package: str = "numba.core") -> None:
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
                raise errors.TypingError(
                    f"{OWN_WORDS}{record.instance_class.__name__} has no field {name!r}"
                )
            declared = record[record.fields.index(name)]
            if isinstance(kind, types.Float) and not isinstance(declared, types.Float):
                raise errors.TypingError(
                    f"{OWN_WORDS}{name} is not a float, and would lose its fraction"
                )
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
