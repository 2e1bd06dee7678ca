"""How far apart genomes are: for sorting them into species, and for the diversity chart."""

from typing import Any

import numpy as np

from evodrome.algorithms.neat.settings import NeatSettings
from evodrome.networks.genes import OWN, Graphs, Positions, marking, pieces
from evodrome.numerics import compiled, kernel

NO_HINT = -1


def find_founders(
    genomes: Graphs, hints: Positions, threshold: float, settings: NeatSettings
) -> tuple[Positions, Positions]:
    """Each genome's species, and each species' first genome, which the others are compared with.

    A genome joins the first species within the threshold, or else founds one. `hints` names an
    earlier genome whose species is tried first; that is usually right, and saves the search.
    """
    species = np.empty(len(genomes), np.int64)
    founders = np.empty(settings.species_limit, np.int64)
    coefficients = settings.disjoint_coefficient, settings.weight_coefficient
    rules = (threshold, *coefficients, settings.distance == "paper")
    count = 0
    for piece in pieces(len(genomes), len(genomes.genes) * (1 + len(founders) // 8)):
        count = _sort(
            *piece, genomes.genes, genomes.starts, hints, *rules, species, founders, count
        )
    return species, founders[:count]


@compiled
def _sort(
    first: int,
    last: int,
    genes: Any,
    starts: Any,
    hints: Any,
    threshold: float,
    disjoint: float,
    weight: float,
    paper: bool,
    species: Any,
    founders: Any,
    count: int,
) -> int:
    for genome in range(first, last):
        likely = species[hints[genome]] if hints[genome] != NO_HINT else 0
        nearest, least = 0, np.inf
        for turn in range(count):
            candidate = likely if turn == 0 else turn - (turn <= likely)
            # While there is room for a new species, how far a misfit is does not matter.
            enough = threshold if count < len(founders) else least
            pair = genome, founders[candidate]
            apart = compatibility(genes, starts, pair, disjoint, weight, paper, enough)
            if apart < least:
                nearest, least = candidate, apart
            if apart < threshold:
                break
        if least >= threshold and count < len(founders):
            nearest, founders[count] = count, genome
            count += 1
        species[genome] = nearest
    return count


@kernel
def compatibility(
    genes: Any, starts: Any, pair: Any, disjoint: float, weight: float, paper: bool, enough: float
) -> float:
    """The distance between a pair of genomes, or any number from `enough` up if it is as great."""
    a, a_end, b, b_end = starts[pair[0]], starts[pair[0] + 1], starts[pair[1]], starts[pair[1] + 1]
    a_size, b_size = a_end - a, b_end - b
    a_nodes = b_nodes = matches = node_matches = lone_links = 0
    link_gaps = node_gaps = 0.0
    while a < a_end or b < b_end:
        a_marking = marking(genes[a]) if a < a_end else 2**63 - 1
        b_marking = marking(genes[b]) if b < b_end else 2**63 - 1
        if a_marking == b_marking:
            gap = abs(genes[a]["weight"] - genes[b]["weight"])
            gap += (genes[a]["state"] != genes[b]["state"]) & (not paper)
            own = genes[a]["source"] == OWN
            node_gaps += gap if own else 0.0
            link_gaps += 0.0 if own else gap
            node_matches += own
            a, b, matches = a + 1, b + 1, matches + 1
            continue
        in_a = a_marking < b_marking
        own = genes[a if in_a else b]["source"] == OWN
        a_nodes, b_nodes = a_nodes + (own & in_a), b_nodes + (own & (not in_a))
        a, b, lone_links = a + in_a, b + (not in_a), lone_links + (not own)
        if paper and disjoint * lone_links >= enough:
            return enough
    if paper:  # every genome has the outputs, so something matches
        return disjoint * lone_links + weight * (link_gaps + node_gaps) / matches
    nodes = node_matches + max(a_nodes, b_nodes)
    links = max(a_size - a_nodes, b_size - b_nodes) - node_matches
    of_nodes = (disjoint * (a_nodes + b_nodes) + weight * node_gaps) / nodes
    of_links: float = (disjoint * lone_links + weight * link_gaps) / max(links, 1)
    return of_nodes + of_links


@compiled
def summed_differences(genes: Any, starts: Any, firsts: Any, seconds: Any) -> float:
    """Of the weights and biases of pairs of genomes. An absent or disabled link counts as zero."""
    total = 0.0
    for pair in range(len(firsts)):
        a, a_end = starts[firsts[pair]], starts[firsts[pair] + 1]
        b, b_end = starts[seconds[pair]], starts[seconds[pair] + 1]
        while a < a_end or b < b_end:
            a_marking = marking(genes[a]) if a < a_end else 2**63 - 1
            b_marking = marking(genes[b]) if b < b_end else 2**63 - 1
            in_a, in_b = a_marking <= b_marking, b_marking <= a_marking
            total += abs(
                (_acting(genes[a]) if in_a else 0.0) - (_acting(genes[b]) if in_b else 0.0)
            )
            a, b = a + in_a, b + in_b
    return total


@kernel
def _acting(gene: Any) -> float:
    return gene["weight"] if (gene["source"] == OWN) | (gene["state"] != 0) else 0.0
