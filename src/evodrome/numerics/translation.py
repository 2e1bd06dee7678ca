"""Compilable twins of plain functions.

Numba freezes a function's globals when it first compiles it, and can call only functions that it
has been given. So each function is copied, with everything that it calls, and the copies are
keyed by fingerprint: an edited helper or constant yields a new copy, never stale code.
"""

import math
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

from evodrome.numerics.fingerprint import Fingerprint, in_library, names_in
from evodrome.numerics.substitutes import substitute, teach_replace

Jit = Callable[[FunctionType], Any]


class Translator:
    """Makes twins with `jit`, a decorator such as `numba.njit` or a CUDA device function's."""

    def __init__(self, jit: Jit, users_jit: Jit | None = None) -> None:
        self._jit, self._users_jit = jit, users_jit or jit
        self._twins: dict[tuple[Any, ...], Any] = {}

    def twin(self, function: Any) -> Any:
        fingerprint = Fingerprint(function)
        digest, users = fingerprint.digest, not str(function.__module__).startswith("evodrome.")
        # A cell that is run again makes new classes, which Numba takes for new types.
        if (key := (digest, users, *fingerprint.records)) not in self._twins:
            if users:
                teach_replace()
            # Cached code imports this name when it loads, so it must never be a user's module.
            scope: dict[str, Any] = {"__name__": __name__}
            cells = tuple(CellType() for _ in function.__closure__ or ())
            copy = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
            # Numba's symbols come from this name, and equal symbols in cached code collide.
            copy.__qualname__ = f"{function.__name__}_{digest[:16]}"
            self._twins[key] = (self._users_jit if users else self._jit)(copy)
            names = tuple(names_in(function.__code__))
            for name in function.__globals__.keys() & set(names) - {"__name__"}:
                scope[name] = self._translate(function.__globals__[name], names, users)
            for cell, original in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._translate(original.cell_contents, names, users)
        return self._twins[key]

    def _translate(
        self, value: Any, names: tuple[str, ...], users: bool, within: tuple[Any, ...] = ()
    ) -> Any:
        value = getattr(value, "py_func", value)
        value = substitute(value) if users else value
        if not isinstance(value, FunctionType | ModuleType | type):
            return value
        if in_library(value) and not (users and value is math):
            return value
        if isinstance(value, FunctionType):
            return self.twin(value)
        if value in within or (isinstance(value, type) and _numba_reads(value)):
            return value
        members = ModuleType(value.__name__)
        for name in set(names).intersection(dir(value)):
            member = self._translate(getattr(value, name), names, users, (*within, value))
            setattr(members, name, member)
        return members


def _numba_reads(kind: type) -> bool:
    return hasattr(kind, "_fields") or hasattr(kind, "__members__") or issubclass(kind, Exception)
