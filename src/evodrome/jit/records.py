"""Settings and states as the plain typed values that compiled code works with."""

import functools
import inspect
import typing
from collections import namedtuple
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.annotations import field_types
from evodrome.errors import InputError
from evodrome.jit.nested import maker_of, map_leaves
from evodrome.settings import Settings


def settings_record(settings: Settings) -> Any:
    """A named tuple of the settings' numeric fields and public properties."""
    values = {name: _plain(getattr(settings, name)) for name in _public_names(type(settings))}
    kept = {name: value for name, value in values.items() if value is not None}
    return _record_class(tuple(kept))(*kept.values())


@functools.cache
def _public_names(model: type[Settings]) -> list[str]:
    own = [name for name in dir(model) if name[0] != "_" and not hasattr(Settings, name)]
    derived = (property, functools.cached_property)
    properties = [name for name in own if isinstance(inspect.getattr_static(model, name), derived)]
    return [*model.model_fields, *properties]


@functools.cache
def _record_class(names: tuple[str, ...]) -> Any:
    return namedtuple("Settings", names)


def _plain(value: Any) -> Any:
    """The value for compiled code, or None if it holds anything but numbers."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return np.ascontiguousarray(value)
    if isinstance(value, tuple | list):
        members = [_plain(member) for member in value]
        if any(member is None for member in members):
            return None
        if hasattr(value, "_fields"):
            return type(value)(*members)
        # An array's length is data, where a tuple's would be part of its type.
        if all(isinstance(member, bool | int | float) for member in members):
            return np.array(members)
        return tuple(members)
    return None


def zero_state(owner: Any) -> Any:
    """A state of zeros, with the types that `owner.State` declares."""
    return _zero(owner.State, f"{type(owner).__name__}.State")


def _zero(annotation: Any, where: str) -> Any:
    if annotation in (float, int, bool):
        return annotation()
    if hasattr(annotation, "_fields"):
        hints = field_types(annotation)
        return annotation(
            *(_zero(hints.get(name), f"{where}.{name}") for name in annotation._fields)
        )
    if typing.get_origin(annotation) is tuple and ... not in typing.get_args(annotation):
        return tuple(_zero(member, where) for member in typing.get_args(annotation))
    raise InputError(
        f"{where} is declared as {annotation}. A state is a NamedTuple whose fields are float, "
        "int, bool or fixed-length tuples of those; keep longer lists in episode.scratch."
    )


def states_from_words(like: Any, words: NDArray[np.int64]) -> list[Any]:
    """A state like `like` for each column of `words`, [state words, agents]."""
    rows = iter(words)

    def column(leaf: Any) -> Any:
        row = next(rows)
        return (row.view(float) if isinstance(leaf, float) else row.astype(type(leaf))).tolist()

    def join(record: Any, columns: list[Any]) -> list[Any]:
        agents = zip(*columns, strict=True) if columns else [()] * words.shape[1]
        return list(map(maker_of(record), agents))

    return list(map_leaves(column, like, join))
