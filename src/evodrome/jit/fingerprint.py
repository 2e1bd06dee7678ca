"""A hash of everything that decides a function's machine code.

Numba's own cache key misses edits to helpers and constants, so this follows bytecode, constants,
closures and referenced globals to the end.
"""

import dis
import enum
import functools
import hashlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from evodrome.annotations import annotations_of

_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}


def in_library(value: Any) -> bool:
    """Whether Numba knows this module, class or function itself."""
    name = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
    return name.partition(".")[0] in _LIBRARIES


def is_built_in(function: Any) -> bool:
    """Whether this function or class is Evodrome's own, and not a user's."""
    return str(function.__module__).startswith("evodrome.")


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """The code, and all code nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def names_in(code: CodeType) -> Iterator[str]:
    """The global and attribute names that the code, or code nested in it, mentions."""
    return (name for each in codes_in(code) for name in each.co_names)


@functools.lru_cache(4096)
def globals_in(code: CodeType) -> frozenset[str]:
    """Those of `names_in` that are read as globals."""
    steps = (step for each in codes_in(code) for step in dis.get_instructions(each))
    return frozenset(step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))


class Fingerprint:
    """`digest` identifies the values; `functions` lists the plain functions that they reach."""

    def __init__(self, *values: Any) -> None:
        self.functions: list[FunctionType] = []
        self.records: list[type] = []  # the named tuples' classes
        self.arrays: list[Any] = []
        self._hash = hashlib.sha256()
        self._seen: dict[tuple[Any, ...], int] = {}
        self._add(values, ())
        self.digest = self._hash.hexdigest()[:32]

    def _write(self, text: object) -> None:
        self._hash.update(f"{text}\0".encode())

    def _first_visit(self, *key: Any) -> bool:
        known = key in self._seen
        self._write(self._seen.setdefault(key, len(self._seen)))
        return not known

    def _add(self, value: Any, names: tuple[str, ...]) -> None:
        """`names` are those that the referring function mentions: it can reach no others."""
        self._write(type(value).__name__)
        if isinstance(value, FunctionType | ModuleType | type) and in_library(value):
            self._write((getattr(value, "__module__", ""), value.__name__))
        elif isinstance(value, FunctionType):
            if self._first_visit(value):
                self.functions.append(value)
                self._add_function(value)
        elif isinstance(value, ModuleType | type):
            if self._first_visit(value, names):
                self._add_members(value, names)
        elif isinstance(value, CodeType):
            self._add((value.co_code, value.co_consts, value.co_names, value.co_varnames), ())
        elif isinstance(value, tuple | list):
            self._write((len(value), getattr(value, "_fields", "")))
            for member in value:
                self._add(member, names)
        elif type(value).__module__.endswith("types.containers"):  # Numba's names omit fields
            self._add((str(value), getattr(value, "fields", ()), tuple(value)), ())
        elif isinstance(value, frozenset):
            self._write(sorted(map(repr, value)))
        elif isinstance(value, np.ndarray):
            self.arrays.append(value)
            self._add((str(value.dtype), value.shape, value.tobytes()), ())
        elif inner := getattr(value, "py_func", None) or getattr(value, "__wrapped__", None):
            self._write(getattr(value, "targetoptions", ""))
            if self._first_visit(id(value)):
                self._add_function(inner)
        else:
            self._write(repr(value))

    def _add_function(self, function: FunctionType) -> None:
        names = tuple(dict.fromkeys(names_in(function.__code__)))
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        scope = function.__globals__
        # Disassembling is slow, and the package's own globals never change.
        read = names if is_built_in(function) else globals_in(function.__code__)
        referenced = [(name, scope[name]) for name in names if name in scope and name in read]
        self._add((function.__code__, function.__defaults__, cells, referenced), names)

    def _add_members(self, owner: ModuleType | type, names: tuple[str, ...]) -> None:
        if isinstance(owner, enum.EnumMeta):
            self._write(list(owner))
        elif hasattr(owner, "_fields"):
            self.records.append(owner)  # type: ignore[arg-type]
            hints = repr(annotations_of(owner))  # type: ignore[arg-type]
            hints = hints.replace(f"'{owner.__module__}.", "'")  # the same wherever a file lies
            self._write((owner._fields, vars(owner).get("_field_defaults"), hints))
        else:
            self._add([getattr(owner, name) for name in names if name in dir(owner)], names)
