"""Mutations that change a genome's shape.

Each works in place on `genes[start:end]`, which has room to grow, and returns the new end.
`seed` is the child's own, and each mutation has a range of draw numbers to itself.
"""

from typing import Any

from evodrome.networks.genes import FIRST_OUTPUT, OWN, marking
from evodrome.numerics import integer, kernel, random_bits

MOST_NEW_GENES = 4  # a node with its two links, and another link
_REMOVE_NODE, _REMOVE_LINK, _SPLIT, _ADD_LINK = range(10, 14)  # draw numbers
_SPLIT_TRIES = 8


@kernel
def remove_node(genes: Any, start: int, end: int, seed: int, nodes: Any) -> int:
    hidden, _ = _list_nodes(genes, start, end, nodes)
    if not hidden:
        return end
    doomed, kept = nodes[integer(seed, _REMOVE_NODE, hidden)], start
    for at in range(start, end):
        if genes[at]["node"] != doomed and genes[at]["source"] != doomed:
            genes[kept] = genes[at]
            kept += 1
    return kept


@kernel
def remove_link(genes: Any, start: int, end: int, seed: int) -> int:
    doomed = _random_link(genes, start, end, 0, random_bits(seed, _REMOVE_LINK))
    if doomed < 0:
        return end
    for at in range(doomed, end - 1):
        genes[at] = genes[at + 1]
    return end - 1


@kernel
def add_node(genes: Any, start: int, end: int, seed: int, inputs: int, activation: int) -> int:
    """Disable a link, and bridge it by a node: weight 1 leads in, and the old weight out."""
    split = _random_link(genes, start, end, 1, random_bits(seed, _SPLIT))
    if split < 0:
        return end
    source, target, weight = genes[split]["source"], genes[split]["node"], genes[split]["weight"]
    # The node runs just before the target, so a recurrent link stays one step late.
    low = max(inputs, source + 1 if source < target else 0)
    room = min(target, FIRST_OUTPUT) - low
    # A genome that splits the same link again gets the next marking that the link stands for.
    for attempt in range(_SPLIT_TRIES if room > 0 else 0):
        node = low + room // 4 + integer(marking(genes[split]), attempt, (room + 1) // 2)
        if _find(genes, start, end, node, OWN) < 0:
            genes[split]["state"] = 0
            _insert(genes, start, end, node, OWN, 0.0, activation)
            _insert(genes, start, end + 1, node, source, 1.0, 1)
            _insert(genes, start, end + 2, target, node, weight, 1)
            return end + 3
    return end


@kernel
def add_link(
    genes: Any,
    start: int,
    end: int,
    seed: int,
    nodes: Any,
    inputs: int,
    recurrent: bool,
    weight: float,
    tries: int,
) -> int:
    """Link two nodes that are not linked yet. No forward link leaves an output."""
    hidden, count = _list_nodes(genes, start, end, nodes)
    for draw in range(_ADD_LINK, _ADD_LINK + 2 * tries, 2):
        target = integer(seed, draw, count)
        if recurrent:
            source = nodes[target + integer(seed, draw + 1, count - target)]
        else:
            source = integer(seed, draw + 1, inputs + min(target, hidden))
            source = source if source < inputs else nodes[source - inputs]
        if _find(genes, start, end, nodes[target], source) < 0:
            _insert(genes, start, end, nodes[target], source, weight, 1)
            return end + 1
    return end


@kernel
def _list_nodes(genes: Any, start: int, end: int, nodes: Any) -> tuple[int, int]:
    """Fill `nodes` with the markings. Returns how many are hidden, and how many there are."""
    hidden = count = 0
    for at in range(start, end):
        if genes[at]["source"] == OWN:
            nodes[count] = genes[at]["node"]
            hidden += nodes[count] < FIRST_OUTPUT
            count += 1
    return hidden, count


@kernel
def _random_link(genes: Any, start: int, end: int, least_state: int, bits: int) -> int:
    """The position of any link (0) or any enabled link (1), or -1 if there is none."""
    count = 0
    for at in range(start, end):
        count += (genes[at]["source"] != OWN) & (genes[at]["state"] >= least_state)
    left = (bits * count) >> 32
    for at in range(start, end):
        left -= (genes[at]["source"] != OWN) & (genes[at]["state"] >= least_state)
        if left < 0:
            return at
    return -1


@kernel
def _find(genes: Any, start: int, end: int, node: int, source: int) -> int:
    for at in range(start, end):
        if (genes[at]["node"] == node) & (genes[at]["source"] == source):
            return at
    return -1


@kernel
def _insert(
    genes: Any, start: int, end: int, node: int, source: int, weight: float, state: int
) -> None:
    while end > start and marking(genes[end - 1]) > node * 2**32 + source:
        genes[end] = genes[end - 1]
        end -= 1
    gene = genes[end]
    gene["node"], gene["source"], gene["weight"], gene["state"] = node, source, weight, state
