"""Checks of the sizes that an algorithm is given, and of the state that it restores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.algorithms.contract import MAX_GENES
from evodrome.errors import InputError

# Weights stay within this, so that no sum over a layer overflows a float32.
WEIGHT_LIMIT = 1e9


def check_genes(population: int, size: int, limit: int = MAX_GENES) -> None:
    if population * size > limit:
        raise InputError(
            f"algorithm.population: {population:,} genomes of {size:,} weights are more than the "
            f"limit of {limit:,} numbers. Use at most {limit // size:,} genomes, or a "
            "smaller network."
        )


def saved_array(
    state: Mapping[str, Any],
    name: str,
    shape: tuple[int, ...],
    low: float = -WEIGHT_LIMIT,
    high: float = WEIGHT_LIMIT,
    dtype: Any = np.float64,
) -> NDArray[Any]:
    """A copy of one array of a checkpoint, known to have this shape and to lie in this range."""
    array = np.asarray(state.get(name))
    numbers = array.dtype.kind in "iuf" and array.shape == shape
    if not (numbers and ((low <= array) & (array <= high)).all()):
        raise InputError(
            f"the checkpoint does not fit the settings: expected {name!r} to have the shape "
            f"{shape} and numbers from {low:g} to {high:g}, got {array.dtype} of the shape "
            f"{array.shape}. Undo any edits to the run, or start a new one."
        )
    return np.array(array, dtype, order="C")
