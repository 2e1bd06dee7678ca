"""Linear algebra on one thread, because its last bits depend on how the work is split."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# The limit is process-wide, so runs on other threads must not lift it under this one.
_turn = threading.RLock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS for the block, and leave the rest of the user's program as it was."""
    with _turn:
        # threadpoolctl's own context manager takes several times as long as these calls.
        before = [(library, library.get_num_threads()) for library in _libraries()]
        for library, _ in before:
            library.set_num_threads(1)
        try:
            yield
        finally:
            for library, threads in before:
                library.set_num_threads(threads)


@functools.cache
def _libraries() -> Any:
    """Finding the loaded libraries takes milliseconds, so it is done once."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
