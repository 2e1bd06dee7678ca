"""The activations that work on one float32 or on a whole tile of them."""

from typing import Any, Literal, get_args

import numpy as np

from evodrome.numerics import clip, kernel, sigmoid, tanh

Activation = Literal["identity", "tanh", "sigmoid", "relu", "clamped"]
ACTIVATIONS: tuple[str, ...] = get_args(Activation)
IDENTITY, TANH, SIGMOID, RELU, CLAMPED = range(len(ACTIVATIONS))

_ZERO, _ONE, _MINUS_ONE = np.float32(0), np.float32(1), np.float32(-1)


def working_range(activation: str) -> tuple[float, float]:
    """The outputs that span a continuous action. Unbounded activations are cut at 1."""
    return (0.0, 1.0) if activation in ("sigmoid", "relu") else (-1.0, 1.0)


@kernel
def activate(activation: int, total: Any) -> Any:
    if activation == TANH:
        return tanh(total)
    if activation == SIGMOID:
        return sigmoid(total)
    if activation == RELU:
        return max(total, _ZERO)
    if activation == CLAMPED:
        return clip(total, _MINUS_ONE, _ONE)
    return total
