"""Compilable twins of plain functions.

Numba freezes a function's globals when it first compiles it, and can call only functions that it
has been given. So each function is copied, with everything that it calls, and the copies are
keyed by fingerprint: an edited helper or constant yields a new copy, never stale code.
"""

from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

from evodrome.numerics.fingerprint import Fingerprint, in_library, names_in


class Translator:
    """Makes twins with `jit`, a decorator such as `numba.njit` or a CUDA device function's."""

    def __init__(self, jit: Callable[[FunctionType], Any]) -> None:
        self._jit = jit
        self._twins: dict[str, Any] = {}

    def twin(self, function: Any) -> Any:
        digest = Fingerprint(function).digest
        if digest not in self._twins:
            # Cached code imports this name when it loads, so it must never be a user's module.
            scope: dict[str, Any] = {"__name__": __name__}
            cells = tuple(CellType() for _ in function.__closure__ or ())
            copy = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
            # Numba's symbols come from this name, and equal symbols in cached code collide.
            copy.__qualname__ = f"{function.__name__}_{digest[:16]}"
            self._twins[digest] = self._jit(copy)
            names = tuple(names_in(function.__code__))
            for name in function.__globals__.keys() & set(names) - {"__name__"}:
                scope[name] = self._translate(function.__globals__[name], names)
            for cell, original in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._translate(original.cell_contents, names)
        return self._twins[digest]

    def _translate(self, value: Any, names: tuple[str, ...], within: tuple[Any, ...] = ()) -> Any:
        value = getattr(value, "py_func", value)
        if not isinstance(value, FunctionType | ModuleType | type) or in_library(value):
            return value
        if isinstance(value, FunctionType):
            return self.twin(value)
        if value in within or (isinstance(value, type) and _numba_reads(value)):
            return value
        members = ModuleType(value.__name__)
        for name in set(names).intersection(dir(value)):
            setattr(members, name, self._translate(getattr(value, name), names, (*within, value)))
        return members


def _numba_reads(kind: type) -> bool:
    return hasattr(kind, "_fields") or hasattr(kind, "__members__") or issubclass(kind, Exception)
