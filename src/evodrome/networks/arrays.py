"""Reading arrays from champions and checkpoints, which may have been edited by hand."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.errors import InputError
from evodrome.networks.contract import MAX_WEIGHT


def read_array(
    arrays: Mapping[str, Any],
    name: str,
    shape: tuple[int | None, ...],
    low: float = -MAX_WEIGHT,
    high: float = MAX_WEIGHT,
    dtype: Any = np.float64,
) -> NDArray[Any]:
    """A copy of one array, known to have this shape and range. None is any length from 1 up."""
    try:
        array = np.asarray(arrays[name])
    except KeyError, TypeError, ValueError, IndexError:  # missing, or rows of unequal length
        array = np.empty(0)
    whole = np.issubdtype(dtype, np.integer)
    lengths = zip(shape, array.shape, strict=True)
    if not array.size or array.dtype.kind not in ("iu" if whole else "iuf"):
        got = "something else"
    elif array.ndim != len(shape) or any(wanted not in (None, found) for wanted, found in lengths):
        got = f"the shape {array.shape}"
    elif low <= array.min().item() and array.max().item() <= high:
        return np.array(array, dtype, order="C")
    else:
        got = f"{array.min():,.10g} to {array.max():,.10g}"
    raise InputError(
        f"expected {name!r} to be {'whole' if whole else 'real'} numbers from {low:,.10g} to "
        f"{high:,.10g} in the shape {str(shape).replace('None', 'any')}, got {got}."
    )
