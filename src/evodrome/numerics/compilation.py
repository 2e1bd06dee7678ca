"""Turning plain functions into machine code, once for each machine.

Nothing here imports Numba until compiled code is first needed.
"""

import functools
import logging
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from evodrome.numerics.cache import load_or_build
from evodrome.numerics.fingerprint import Fingerprint

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_log = logging.getLogger("evodrome")
_registered: set[Callable[..., Any]] = set()
_seconds_compiling = 0.0


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Mark a function as written for the compiler: scalars and tuples in, the same out.

    It stays an ordinary Python function. Compiled code that calls it, on any device, inlines it.
    """
    return function


def compiled(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """An entry point from Python into cached machine code, which releases the GIL.

    It takes positional arguments, and may call kernels but not other entry points.
    """
    dispatcher = functools.cache(lambda: dispatcher_of(function))
    entry = functools.wraps(function)(lambda *arguments: dispatcher()(*arguments))
    return cast("Callable[Parameters, Result]", entry)


def dispatcher_of(function: Callable[..., Any]) -> Any:
    """The bare Numba dispatcher behind `compiled`, for calls where 100 ns matter."""
    import numba

    dispatcher = numba.njit(nogil=True)(function)
    title = function.__name__.strip("_").replace("_", " ")

    def load(signature: tuple[Any, ...]) -> Any:
        if signature not in dispatcher.overloads:
            source = _compile(function, numba.njit, signature, title, nogil=True)
            dispatcher.add_overload(source.overloads[signature])
        return dispatcher.overloads[signature].entry_point

    # A dispatcher calls `compile` for each new set of argument types.
    dispatcher.compile = load
    return dispatcher


def compile_callback(function: Callable[..., Any], signature: Any, title: str) -> Any:
    """A cached C callback. Its `address` stays valid while the result is kept."""
    import numba

    return _compile(function, numba.cfunc, signature, title)


def register_kernels(fingerprint: Fingerprint) -> None:
    """Let Numba inline every plain function that the fingerprint reached."""
    from numba.extending import register_jitable

    for function in fingerprint.functions:
        if function not in _registered:
            _registered.add(function)
            register_jitable(forceinline=True, error_model="numpy")(function)


def seconds_compiling() -> float:
    """Time that this process has spent compiling or loading code, for clocks that exclude it."""
    return _seconds_compiling


def _compile(
    function: Callable[..., Any], decorator: Any, signature: Any, title: str, **options: Any
) -> Any:
    from numba.core.compiler_lock import global_compiler_lock

    global _seconds_compiling
    with global_compiler_lock:
        started = time.perf_counter()
        fingerprint = Fingerprint(function, repr(signature), sorted(options.items()))
        register_kernels(fingerprint)

        def build(wrapper: Callable[..., Any], cache: bool) -> Any:
            return decorator(signature, cache=cache, error_model="numpy", **options)(wrapper)

        def announce() -> None:
            _log.info("Compiling %s for this machine. Later runs reuse it.", title)

        try:
            return load_or_build(fingerprint.digest, function, build, announce)
        finally:
            _seconds_compiling += time.perf_counter() - started
