"""Tasks as bytes, for worker processes here or on other machines.

A user's classes and functions travel by value, with all that they refer to, so a worker needs
neither the user's files nor a second run of their top-level code. These pickles are never stored.
"""

import io
import linecache
import marshal
import pickle
import sys
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

from evodrome.errors import InputError
from evodrome.tracebacks import is_installed


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[str, list[str]] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle would drop the name of its file
            if not is_installed(file := value.co_filename):
                self.sources[file] = linecache.getlines(file)
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


class _WithSources(NamedTuple):
    """Compiling a function needs its text, which another machine has no file of."""

    sources: dict[str, list[str]]
    pickled: bytes

    def __reduce__(self) -> Any:
        return _load_with_sources, tuple(self)


def _load_with_sources(sources: dict[str, list[str]], pickled: bytes) -> Any:
    for file, lines in sources.items():
        linecache.cache[file] = sum(map(len, lines)), None, lines, file
    return pickle.loads(pickled)


def pickle_with_code(value: Any, shared_disk: bool = False) -> bytes:
    """A task, a task's class, or anything that holds them.

    Loading the result runs code, so a worker takes it only from its trainer.
    With `shared_disk`, the user's ordinary modules are left for the worker to import.
    """
    already = cloudpickle.list_registry_pickle_by_value()
    own = [
        module
        for name, module in list(sys.modules.items())
        if name not in already
        and getattr(module, "__name__", None) == name
        and (_was_loaded(module) or (not shared_disk and _is_not_installed(module)))
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        (pickler := _Pickler(buffer := io.BytesIO())).dump(value)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"Your code cannot be sent to a worker process: {error}. Make such objects inside "
            "the function that uses them, not at the top of the file."
        ) from error
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
    return pickle.dumps(_WithSources(pickler.sources, buffer.getvalue()))


def _was_loaded(module: Any) -> bool:
    return "__evodrome_source__" in getattr(module, "__dict__", ())


def _is_not_installed(module: Any) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    return isinstance(file, str) and file.endswith(".py") and not is_installed(file)
