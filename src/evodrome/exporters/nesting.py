"""Nested observations and actions as expressions, in a language that has lists and mappings."""

from collections.abc import Callable
from typing import NamedTuple

from evodrome.policies.structure import Structure


class Syntax(NamedTuple):
    key: Callable[[str | int], str]  # a key or an index as a literal
    entry: str  # a key and its value in a mapping
    sequence: str  # a tuple of parts, each with a comma after it
    span: str  # the numbers from a start to an end


def leaf_expressions(structure: Structure, syntax: Syntax) -> list[str]:
    """Each array and number of `observation`, in order."""
    paths = (path for path, _ in structure.leaves())
    return ["observation" + "".join(f"[{syntax.key(key)}]" for key in path) for path in paths]


def action_expression(structure: Structure, syntax: Syntax, start: int = 0) -> str:
    """The action that `numbers` make. It calls `nest(numbers, shape)` for a matrix."""
    if structure.is_leaf:
        if not structure.shape:
            return f"numbers[{start}]"
        span = syntax.span.format(start, start + structure.size)
        return span if len(structure.shape) == 1 else f"nest({span}, {list(structure.shape)})"
    parts = []
    for part in structure.parts:
        parts.append(action_expression(part, syntax, start))
        start += part.size
    if structure.kind == "tuple":
        return syntax.sequence.format(" ".join(f"{part}," for part in parts))
    entries = map(syntax.entry.format, map(syntax.key, structure.keys), parts, strict=True)
    return f"{{{', '.join(entries)}}}"
