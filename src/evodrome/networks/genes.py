"""Batches of graph genomes, as one flat array of genes.

A node's *marking* is a number that says both where it came from and when it runs. Inputs have the
lowest markings and outputs the highest; a node that splits a link gets one between the link's
ends, computed from them, so the same split has the same marking in every genome. A link's marking
is the pair of its ends. It is forward if its source runs before its node, and recurrent otherwise.

Genes are sorted by marking: each node's own gene, then the links into it. So a genome is always
in running order, no forward cycle can be written down, and two genomes align in one merge.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.errors import InputError
from evodrome.jit import kernel
from evodrome.networks.arrays import read_array

Genes = NDArray[np.void]
Positions = NDArray[np.int64]

# `weight` is a link's weight or a node's bias; `state` is 1 or 0 for a link that is enabled or
# not, and a node's activation.
GENE = np.dtype([("node", "i4"), ("source", "i4"), ("weight", "f4"), ("state", "i4")], align=True)
OWN = -1  # the source of a node's own gene
FIRST_OUTPUT = 2_000_000_000

_SPARE = 1 << 20


@kernel
def marking(gene: Any) -> int:
    ordinal: int = np.int64(gene["node"]) * 2**32 + gene["source"]
    return ordinal


@kernel
def position_of(markings: Any, count: int, wanted: int) -> int:
    """Where a marking is among the first `count` of a sorted array that holds it."""
    low = 0
    while count > 1:
        half = count >> 1
        low += half if markings[low + half] <= wanted else 0
        count -= half
    return low


def starts_of(sizes: NDArray[Any]) -> Positions:
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def reusable(count: int, dtype: Any) -> NDArray[Any]:
    """Room for at least so many items.

    Rounded up, the allocator can reuse an earlier generation's pages as genomes grow.
    """
    return np.empty(min(1 << count.bit_length(), count + _SPARE), dtype)


@dataclass(frozen=True, eq=False)
class Graphs:
    """Genome n is `genes[starts[n]:starts[n + 1]]`."""

    genes: Genes
    starts: Positions

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, positions: Any) -> Graphs:
        first = np.atleast_1d(self.starts[:-1][positions])
        sizes = self.starts[1:][positions] - first
        starts = starts_of(sizes)
        chosen = np.repeat(first - starts[:-1], sizes) + np.arange(starts[-1])
        return Graphs(self.genes.take(chosen), starts)

    @property
    def sizes(self) -> Positions:
        return self.starts[1:] - self.starts[:-1]


def read_graphs(
    arrays: Mapping[str, Any], inputs: int, outputs: int, activations: int, recurrent: bool
) -> Graphs:
    """Genomes from untrusted arrays, with every rule that compiled code relies on checked."""
    last = FIRST_OUTPUT + outputs - 1
    node = read_array(arrays, "node", (None,), inputs, last, np.int64)
    source = read_array(arrays, "source", node.shape, OWN, last, np.int64)
    weight = read_array(arrays, "weight", node.shape)
    state = read_array(arrays, "state", node.shape, 0, activations - 1, np.int64)
    starts = starts_of(read_array(arrays, "sizes", (None,), 1, len(node), np.int64))
    if starts[-1] != len(node):
        raise InputError(f"'sizes' adds up to {starts[-1]} genes, but there are {len(node)}.")

    def refuse(faulty: NDArray[np.bool_], fault: str) -> None:
        if faulty.any():
            at = faulty.argmax()
            raise InputError(f"gene {at} (node {node[at]}, source {source[at]}) {fault}.")

    own = source == OWN
    genome = np.repeat(np.arange(len(starts) - 1) << 32, np.diff(starts))
    step = np.diff(genome + node, prepend=-1)
    in_order = (step > 0) | ((step == 0) & (np.diff(source, prepend=OWN) > 0))
    refuse(~in_order, "is repeated or out of order: sort genes by node, then by source")
    refuse((step > 0) & ~own, f"leads to a node that has no gene of its own (source {OWN})")
    known = (genome + node)[own]
    found = known.take(np.searchsorted(known, genome + source), mode="clip") == genome + source
    refuse((source >= inputs) & ~found, "comes from neither an input nor a node of its genome")
    refuse(~own & (state > 1), "is a link, so its state must be 1 (enabled) or 0")
    if not recurrent:
        refuse(source >= node, "is a recurrent link, but network.recurrent is false")
    if np.count_nonzero(own & (node >= FIRST_OUTPUT)) != outputs * (len(starts) - 1):
        raise InputError(f"every genome needs the output nodes {FIRST_OUTPUT} to {last}.")
    genes = np.empty(len(node), GENE)
    genes["node"], genes["source"], genes["weight"], genes["state"] = node, source, weight, state
    return Graphs(genes, starts)
