"""Reading users' annotations, which Python lets name things that do not exist at run time."""

import inspect
import typing
from annotationlib import Format, call_evaluate_function
from collections.abc import Callable
from typing import Any


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def annotations_of(owner: type) -> dict[str, Any]:
    """The class's own, with each `type` alias replaced by what it stands for."""
    declared = inspect.get_annotations(owner, format=Format.FORWARDREF)
    return {name: _unaliased(annotation) for name, annotation in declared.items()}


def field_types(record: type) -> dict[str, Any]:
    """The same for a named tuple, with inherited fields and quoted types too."""
    hints = typing.get_type_hints(record, format=Format.FORWARDREF)
    return {name: _unaliased(hint) for name, hint in hints.items()}


def _unaliased(annotation: Any) -> Any:
    if isinstance(annotation, typing.TypeAliasType):
        return _unaliased(call_evaluate_function(annotation.evaluate_value, Format.FORWARDREF))
    if typing.get_origin(annotation) is tuple:
        return tuple[*map(_unaliased, typing.get_args(annotation))]  # type: ignore[misc]
    return annotation
