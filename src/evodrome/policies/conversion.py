"""An environment's own observations as a network's inputs, and its outputs as actions.

Training, replays and `Policy.act` all convert here, so they agree.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.errors import InputError
from evodrome.policies.interface import Interface
from evodrome.policies.structure import Structure

Row = NDArray[np.float64]


def observation_writer(interface: Interface, seen: Row) -> Callable[[Any], None]:
    """A function that writes an observation into `seen` as unscaled inputs."""
    structure = interface.observation_structure
    if structure is None:
        structure = Structure(kind="array", shape=(interface.observation_size,))
    categories = interface.observed_categories
    numbers = np.zeros(structure.size) if categories else seen
    leaves, start = [], 0
    for path, leaf in structure.leaves():
        leaves.append((path, start, numbers[start : start + leaf.size]))
        start += leaf.size
    counts = np.array([count for _, count in categories], np.int64)
    starts = np.cumsum(np.maximum(counts, 1)) - np.maximum(counts, 1)
    plain, plain_inputs = np.flatnonzero(counts == 0), starts[counts == 0]
    one_hot = [(n, int(starts[n]), *categories[n]) for n in np.flatnonzero(counts).tolist()]

    def write(observation: Any) -> None:
        for path, start, target in leaves:
            value = observation
            try:
                for key in path:
                    value = value[key]
                if type(value) is int and len(target) == 1:
                    numbers[start] = value
                    continue
                value = np.asarray(value).ravel()
                if len(value) != len(target):
                    raise ValueError
                np.copyto(target, value, "same_kind")
            except LookupError, TypeError, ValueError, OverflowError:
                place = "observation" + "".join(f"[{key!r}]" for key in path)
                raise InputError(
                    f"expected {len(target)} number{'s' * (len(target) != 1)} as {place}, got the "
                    f"observation {observation!r:.200}."
                ) from None
        if one_hot:
            seen.fill(0.0)
            if len(plain):
                seen[plain_inputs] = numbers[plain]
            for number, start, first, count in one_hot:
                index = numbers.item(number) - first
                if not 0 <= index < count or index % 1:
                    raise InputError(
                        f"expected a whole number, {first} to {first + count - 1}, got "
                        f"{numbers[number]:g} in the observation {observation!r:.200}."
                    )
                seen[start + int(index)] = 1.0

    return write


def action_reader(interface: Interface, amounts: Row) -> Callable[[], Any]:
    """A function that gives the action in `amounts`, the decoded outputs. A choice needs none."""
    structure, parts = interface.action_structure, interface.actions.parts
    if structure is None and not parts:
        return amounts.tolist
    if structure and structure.kind == "array" and not parts:
        shaped, dtype = amounts.reshape(structure.shape), np.dtype(structure.dtype)
        return lambda: shaped.astype(dtype)
    spans = interface.actions.spans()

    def read() -> Any:
        values = amounts.tolist()
        numbers = [] if parts else values
        for part, start, end in spans:
            if part.kind == "choice":
                options = values[start:end]
                numbers.append(int(part.low) + options.index(max(options)))
            else:
                numbers.append(math.floor(values[start]) if part.kind == "whole" else values[start])
        return structure.build(iter(numbers)) if structure else numbers

    return read
