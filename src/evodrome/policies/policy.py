"""One genome as an object that plain Python can ask for actions."""

import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from evodrome.errors import InputError
from evodrome.networks.contract import Circuit, Network
from evodrome.policies.batch import PolicyBatch
from evodrome.policies.conversion import action_reader, observation_writer
from evodrome.policies.interface import Interface


class Policy:
    """Turns observations into actions, with the same arithmetic as training.

    It holds one agent's memory: give each thread or agent a `copy.copy` of its own.
    """

    def __init__(self, interface: Interface, network: Network[Any], genome: Any) -> None:
        """`genome` is a batch of one."""
        self._join(PolicyBatch(interface, network, genome, 1), 0)

    def _join(self, batch: PolicyBatch, lane: int) -> None:
        self.interface, self.network = batch.interface, batch.network
        self.values = batch.values[lane]
        self._batch, self._lane, self._seen = batch, lane, batch.seen[lane]
        self._shape: tuple[int, ...] | None = self._seen.shape
        # Bound once, because `act` has a few hundred nanoseconds to spend.
        self._fill: Callable[..., None] = functools.partial(
            _packer(len(self._seen)), self._seen.data, 0
        )
        self._write: Callable[[Any], None] | None = None
        if self.interface.observation_structure or self.interface.categories:
            self._write = observation_writer(self.interface, self._seen)
            self._shape, self._fill = None, _not_flat
        self._action: Callable[[], Any] | None = None
        if self.interface.actions.kind != "choice":
            self._action = action_reader(self.interface, batch.amounts[lane])
        self._forward: Callable[[], int] | None = None

    @property
    def genome(self) -> Any:
        """A batch of one."""
        return self._batch.genomes[np.array([self._lane])]

    @property
    def steps(self) -> int:
        """How often it has acted since it was reset."""
        return int(self._batch.steps[self._lane])

    def reset(self) -> None:
        """Forget the episode so far. Call it before each new one."""
        self._batch.assign(self._lane, self._lane)

    def act(self, observation: Any) -> Any:
        """The index of the chosen action, or a list with each continuous or raw action.

        The champion of a Gymnasium environment takes and gives what that environment does.
        """
        try:
            if type(observation) is not ndarray:
                self._fill(*observation)
            elif observation.shape == self._shape:
                self._seen[...] = observation
            else:
                self._read(observation)
        except struct.error, TypeError, ValueError:
            self._read(observation)
        if (forward := self._forward) is None:
            forward = self._forward = self._batch.forward_of(self._lane, self._lane + 1)
        chosen = forward()
        return chosen if self._action is None else self._action()

    def circuit(self) -> Circuit:
        return self.network.circuit(self.genome)

    def _read(self, observation: Any) -> None:
        """Any other form of observation: nested, a lone number, or a category."""
        if self._write:
            return self._write(observation)
        count, first = len(self._seen), self.interface.one_hot_from
        try:
            seen = np.ravel(observation).astype(np.float64, casting="same_kind")
        except TypeError, ValueError:
            raise InputError(f"expected {count} numbers, got {observation!r:.80}.") from None
        if first is not None and len(seen) == 1:
            if not (seen := seen == first + np.arange(count)).any():
                last = first + count - 1
                raise InputError(f"expected a whole number, {first} to {last}, got {observation}.")
        elif len(seen) != count:
            raise InputError(f"expected {count} inputs, got {len(seen)}.")
        self._seen[...] = seen
        return None

    def __getstate__(self) -> dict[str, Any]:
        """Copies get arrays of their own, and never the addresses of these."""
        public = {name: value for name, value in vars(self).items() if name[0] != "_"}
        return public | {"genome": self.genome}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name != "genome"})
        Policy.__init__(self, self.interface, self.network, state["genome"])
        self.values[:] = state["values"][: len(self.values)]


def policies_of(
    interface: Interface, network: Network[Any], genomes: Any, blanked: Sequence[str] = ()
) -> list[Policy]:
    """A policy for each genome, at a fraction of the cost of making them one by one."""
    batch = PolicyBatch(interface, network, genomes, len(genomes), blanked)
    policies = [Policy.__new__(Policy) for _ in range(len(genomes))]
    for lane, policy in enumerate(policies):
        policy._join(batch, lane)
    return policies


def _not_flat(*_: Any) -> None:
    raise TypeError


@functools.cache
def _packer(count: int) -> Callable[..., None]:
    return struct.Struct(f"{count}d").pack_into
