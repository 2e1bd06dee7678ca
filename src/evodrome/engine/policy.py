"""One genome as an object that plain Python can ask for actions."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evodrome.errors import InputError
from evodrome.interface import Interface, greatest, stretch
from evodrome.networks.contract import Circuit, Network
from evodrome.numerics.compilation import dispatcher_of


class Policy:
    """Turns observations into actions, with the same arithmetic as training."""

    def __init__(self, interface: Interface, network: Network[Any], genome: Any) -> None:
        """`genome` is a batch of one."""
        self.interface = interface
        self.network = network
        self.genome = genome
        self._program = network.program(genome)
        self.values = np.zeros(self._program.slots, np.float32)
        self._scaling = np.array([interface.offset, interface.scale])
        self._decoder = interface.actions.decoder(network.output_range)
        self._action = np.zeros(network.outputs)

    def reset(self) -> None:
        """Forget the episode so far. Call it before each new one."""
        self.values[:] = 0

    def act(self, observation: ArrayLike) -> Any:
        """The index of the chosen action, or a list with each continuous or raw action."""
        seen = np.array(observation, np.float64).ravel()
        if len(seen) != self.network.inputs:
            raise InputError(f"expected {self.network.inputs} inputs, got {len(seen)}.")
        network = self._program.code, self._program.weights, self.values
        think = _thinker(type(self.network).forward)
        chosen = think(seen, self._scaling, *network, self._decoder, self._action)
        return chosen if self.interface.actions.kind == "choice" else self._action.tolist()

    def circuit(self) -> Circuit:
        return self.network.circuit(self.genome)


@functools.cache
def _thinker(forward: Callable[[Any, Any, Any], None]) -> Any:
    def the_policy(
        seen: Any, scaling: Any, code: Any, weights: Any, values: Any, decoder: Any, action: Any
    ) -> int:
        for index in range(len(seen)):
            values[index] = seen[index]
        for index in range(scaling.shape[1]):
            values[index] = (seen[index] - scaling[0, index]) * scaling[1, index]
        forward(code, weights, values)
        for index in range(len(action)):
            gain, shift, low, high = decoder[index]
            action[index] = stretch(values[len(seen) + index], gain, shift, low, high)
        return greatest(values, len(seen), len(action))

    return dispatcher_of(the_policy)
