"""What the engine, the store and the exporters need from any kind of network."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evodrome.errors import InputError
from evodrome.settings import Settings

MAX_GENOME = 1_000_000  # numbers in one genome
MAX_WEIGHT = 1e9  # so that no sum over a layer overflows a float32
PACKED_UNITS = 16  # the units in one vector of a packed network
LayerSizes = tuple[Annotated[int, Field(ge=1, le=MAX_GENOME)], ...]

Arrays = dict[str, NDArray[Any]]


class Program(NamedTuple):
    """A batch of genomes, ready to run as `forward(code[c:], weights[w:], values)`.

    `values` is one agent's `slots` float32 numbers: its inputs, then its outputs, then whatever
    else the network needs. They start each episode at zero and persist between steps.
    """

    code: NDArray[np.int32]
    code_starts: NDArray[np.int64]  # c for each genome
    weights: NDArray[np.float32]
    weight_starts: NDArray[np.int64]  # w for each genome
    slots: int


class Packing(NamedTuple):
    """How `networks/packed.py` runs a network, with a vector of its units at a time."""

    code: NDArray[np.int32]
    genes: int  # the weights of a genome
    weights: int  # and of a packed one, whose layers are padded to whole vectors
    slots: int
    runs: NDArray[np.int64]  # [runs, 3]: a first slot of a `Program`, its packed slot, a count
    remembers: bool  # whether a step reads values of the one before

    @property
    def vectors(self) -> int:
        return self.weights // PACKED_UNITS


class Node(NamedTuple):
    slot: int  # where `forward` leaves its value
    bias: float
    activation: str


class Link(NamedTuple):
    source: int  # slots
    target: int
    weight: float
    delayed: bool  # carries the source's value from the step before


class Circuit(NamedTuple):
    """One genome as plain nodes and links, for diagrams and exports.

    A node's value is activation(bias + the sum of weight * source over its links). Inputs hold
    the first slots and are not nodes; outputs hold the next. Nodes are in the order they are run.
    """

    inputs: int
    outputs: int
    nodes: list[Node]
    links: list[Link]


class Sizes(NamedTuple):
    """How large each genome of a batch is."""

    nodes: NDArray[Any]  # hidden and output
    links: NDArray[Any]  # that are enabled
    magnitude: NDArray[Any]  # the sum of the absolute values of those weights and of the biases


def checked_size(genes: int) -> int:
    if genes > MAX_GENOME:
        raise InputError(
            f"network.hidden: this network has {genes:,} weights, and the limit is "
            f"{MAX_GENOME:,}. Use smaller layers or fewer inputs."
        )
    return genes


# Genomes is a batch: it has a length, and indexing by an array of positions gives a new batch.
class Network[Genomes](ABC):
    """How genomes turn `inputs` numbers into `outputs` numbers."""

    Settings: ClassVar[type[Settings]]
    # Whether all genomes share one code and size, so that a tile runs them as one vector.
    lockstep: ClassVar[bool]

    def __init__(self, settings: Any, inputs: int, outputs: int) -> None:
        self.settings = settings
        self.inputs = inputs
        self.outputs = outputs

    @staticmethod
    @abstractmethod
    def forward(code: Any, weights: Any, values: Any) -> None:
        """The kernel for one step of one agent. It only ever indexes its arguments."""

    @property
    def packing(self) -> Packing | None:
        """None if this kind of network cannot be packed."""
        return None

    @property
    @abstractmethod
    def output_range(self) -> tuple[float, float]:
        """The outputs that map to a continuous action's low and high bounds."""

    @abstractmethod
    def program(self, genomes: Genomes) -> Program: ...

    @abstractmethod
    def circuit(self, genomes: Genomes, index: int = 0) -> Circuit: ...

    @abstractmethod
    def sizes(self, genomes: Genomes) -> Sizes: ...

    @abstractmethod
    def join(self, first: Genomes, second: Genomes) -> Genomes:
        """One batch with the genomes of both."""

    @abstractmethod
    def to_arrays(self, genomes: Genomes) -> Arrays:
        """The batch as named arrays, for storing and sending."""

    @abstractmethod
    def from_arrays(self, arrays: Mapping[str, Any]) -> Genomes:
        """The batch again, from arrays or nested lists that may have been edited by hand.

        Compiled code trusts the result, so anything that does not fit raises InputError.
        """
