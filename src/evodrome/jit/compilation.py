"""Turning plain functions into machine code, once for each machine.

Nothing here imports Numba until compiled code is first needed.
"""

import contextlib
import functools
import logging
import time
from collections.abc import Callable, Iterator
from typing import Any, cast

from evodrome.jit.cache import load_or_build
from evodrome.jit.call_graph import Translator
from evodrome.jit.constants import define_symbol
from evodrome.jit.fingerprint import Fingerprint

_log = logging.getLogger("evodrome")
_loaded: dict[str, Any] = {}
_seconds_compiling = 0.0


def kernel[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Mark a function as written for the compiler: scalars and tuples in, the same out.

    It stays an ordinary Python function. Compiled code that calls it, on any device, inlines it.
    """
    return function


def compiled[**Parameters, Result](
    function: Callable[Parameters, Result], **options: Any
) -> Callable[Parameters, Result]:
    """An entry point from Python into cached machine code, which releases the GIL.

    It takes positional arguments, and may call kernels but not other entry points.
    """
    dispatcher = functools.cache(lambda: dispatcher_of(function, **options))
    entry = functools.wraps(function)(lambda *arguments: dispatcher()(*arguments))
    return cast("Callable[Parameters, Result]", entry)


def compiled_uncounted[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """`compiled`, for code that makes no arrays and so need not count references to them.

    Numba counts with atomic operations, and leaves some in hot loops that pass arrays to kernels.
    """
    return compiled(function, _nrt=False)


def dispatcher_of(function: Callable[..., Any], **options: Any) -> Any:
    """The bare Numba dispatcher behind `compiled`, for calls where 100 ns matter."""
    global _seconds_compiling
    started = time.perf_counter()
    import numba
    from numba.core.compiler_lock import global_compiler_lock

    dispatcher = numba.njit(nogil=True)(function)
    _seconds_compiling += time.perf_counter() - started
    title = function.__name__.strip("_").replace("_", " ")

    def load(signature: tuple[Any, ...]) -> Any:
        # Added twice by racing threads, a signature would be ambiguous and every call slow.
        with global_compiler_lock:
            if signature not in dispatcher.overloads:
                source = _compile(function, numba.njit, signature, title, nogil=True, **options)
                dispatcher.add_overload(source.overloads[signature])
        return dispatcher.overloads[signature].entry_point

    # A dispatcher calls `compile` for each new set of argument types.
    dispatcher.compile = load
    return dispatcher


def compile_callback(function: Callable[..., Any], signature: Any, title: str) -> Any:
    """A cached C callback. Its `address` stays valid while the result is kept."""
    import numba

    return _compile(function, numba.cfunc, signature, title)


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Count the block's time as compilation."""
    global _seconds_compiling
    started = time.perf_counter()
    yield
    _seconds_compiling += time.perf_counter() - started


def seconds_compiling() -> float:
    """Time that this process has spent compiling or loading code, for clocks that exclude it."""
    return _seconds_compiling


@functools.cache
def _translator() -> Translator:
    from evodrome.jit.checks.pipeline import cpu_function

    return Translator(cpu_function)


class _Target:
    """Stands for a function's compilable copy, which is made only if Numba has to compile it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @property
    def _numba_type_(self) -> Any:
        return _translator().compilable(self._function)._numba_type_


def _compile(
    function: Callable[..., Any], decorator: Any, signature: Any, title: str, **options: Any
) -> Any:
    from numba.core.compiler_lock import global_compiler_lock

    def build(wrapper: Callable[..., Any], cache: bool) -> Any:
        return decorator(signature, cache=cache, error_model="numpy", **options)(wrapper)

    def announce() -> None:
        _log.info("Compiling %s for this machine. Later runs reuse it.", title)

    global _seconds_compiling
    with global_compiler_lock:
        started = time.perf_counter()
        fingerprint = Fingerprint(function, signature, sorted(options.items()))
        if (digest := fingerprint.digest) not in _loaded:
            for array in fingerprint.arrays:
                define_symbol(array)
            arity = function.__code__.co_argcount
            _loaded[digest] = load_or_build(digest, _Target(function), arity, build, announce)
        _seconds_compiling += time.perf_counter() - started
        return _loaded[digest]
