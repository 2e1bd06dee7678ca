"""Making genomes: the first ones, and children by crossover and mutation."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evodrome.algorithms.neat import structure
from evodrome.algorithms.neat.settings import NeatSettings, WeightSettings
from evodrome.networks.genes import (
    FIRST_OUTPUT,
    GENE,
    OWN,
    Graphs,
    Positions,
    marking,
    pieces,
    starts_of,
)
from evodrome.networks.graph import GRAPH_ACTIVATIONS, Graph
from evodrome.numerics import clip, compiled, integer, kernel, random_bits, uniform

UNCHANGED = -1  # in place of a second parent: the child is an exact copy

# A value is drawn by looking ten random bits up in a table of its distribution's quantiles.
_QUANTILE_BITS = 10
_QUANTILES = 1 << _QUANTILE_BITS
_ROLLS = 1 << (32 - _QUANTILE_BITS)
_FIRST_GENE_DRAW = 256  # draw numbers below this are for the genome as a whole

_VALUE_RULES = np.dtype(
    [("new", "f4", _QUANTILES), ("nudges", "f4", _QUANTILES)]
    + [(name, "f4") for name in ("perturb_below", "replace_below", "low", "high")]
)
_CHANCES = (
    *("blend", "keep_disabled", "mutate_weights", "recurrent_links", "change_activation"),
    *("add_node", "add_link", "remove_node", "remove_link", "enable_link", "disable_link"),
)
_COUNTS = ("single_change", "link_tries", "inputs", "max_genes", "activation")
# Compiled calls take a record many times faster than a named tuple.
_RULES = np.dtype([(name, "f8") for name in _CHANCES] + [(name, "i8") for name in _COUNTS])


class Couples(NamedTuple):
    """Each child's parents, as positions in their generation."""

    fitter: Positions  # gives the child its shape
    other: Positions  # the same again for no crossover, or UNCHANGED


class Breeder:
    def __init__(self, settings: NeatSettings, network: Graph) -> None:
        self.settings, self.network = settings, network
        self.max_genes = network.size + settings.max_growth
        biases = settings.biases if network.settings.biases else WeightSettings(low=0, high=0)
        self._values = np.array(
            [_value_rules(settings.weights), _value_rules(biases)], _VALUE_RULES
        )
        self._activations = np.array(
            [*map(GRAPH_ACTIVATIONS.index, settings.activations)], np.int64
        )

        activation = GRAPH_ACTIVATIONS.index(network.settings.activation)
        rules = dict(settings) | {
            "inputs": network.inputs,
            "max_genes": self.max_genes,
            "activation": -1 if settings.random_activation else activation,
            "recurrent_links": settings.recurrent_links * network.settings.recurrent,
            "change_activation": settings.change_activation * bool(settings.activations),
        }
        if settings.single_change:
            changes = ("add_node", "add_link", "remove_node", "remove_link")
            total = max(1.0, sum(rules[name] for name in changes))
            rules |= {name: rules[name] / total for name in changes}
        self._rules = np.array([tuple(rules[name] for name in _CHANCES + _COUNTS)], _RULES)

    def first_genomes(self, random: np.random.Generator) -> Graphs:
        template = self.network.first_genes()
        genes = np.tile(template, (self.settings.population, 1))
        own = template["source"] == OWN
        draws = random.integers(_QUANTILES, size=genes.shape, dtype=np.int16)
        genes["weight"] = self._values["new"][own.astype(np.intp), draws]
        if self.settings.random_activation:
            hidden = own & (template["node"] < FIRST_OUTPUT)
            genes["state"][:, hidden] = random.choice(self._activations, (len(genes), hidden.sum()))

        share, kept = self.settings.start_links, np.ones(genes.shape, bool)
        if share == "one input":
            chosen = random.integers(self.network.inputs, size=(len(genes), 1))
            kept = own | (template["source"] == chosen)
        elif share < 1:
            links = np.arange(np.count_nonzero(~own))
            some = np.tile(links < round(share * len(links)), (len(genes), 1))
            kept[:, ~own] = random.permuted(some, axis=1)
        return Graphs(genes.ravel() if kept.all() else genes[kept], starts_of(kept.sum(axis=1)))

    def children(self, parents: Graphs, couples: Couples, random: np.random.Generator) -> Graphs:
        count, sizes = len(couples.fitter), parents.sizes[couples.fitter]
        seeds = random.integers(1 << 62, size=count)
        scales = np.exp(np.log(self.settings.finest) * random.random(count, np.float32), dtype="f4")
        genes = np.empty(sizes.sum() + structure.MOST_NEW_GENES * count, GENE)
        starts = np.zeros(count + 1, np.int64)
        nodes = np.empty(sizes.max() + structure.MOST_NEW_GENES, np.int64)
        plan = (parents.genes, parents.starts, *couples, seeds, scales)
        rules = (self._rules, self._values, self._activations)
        for piece in pieces(count, len(genes)):
            _breed(*piece, *plan, *rules, genes, starts, nodes)
        return Graphs(genes[: starts[-1]], starts)


def _value_rules(values: WeightSettings) -> tuple[Any, ...]:
    levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    normal: NDArray[np.float64] = np.array([*map(NormalDist().inv_cdf, levels.tolist())])
    shapes = {"uniform": 2 * levels - 1, "normal": normal}
    new = np.clip(
        values.mean + values.spread * shapes[values.distribution], values.low, values.high
    )
    rolls = values.perturb * _ROLLS, (values.perturb + values.replace) * _ROLLS
    return new, values.power * shapes[values.perturbation], *rolls, values.low, values.high


@compiled
def _breed(
    first: int,
    last: int,
    parents: Any,
    parent_starts: Any,
    fitter: Any,
    other: Any,
    seeds: Any,
    scales: Any,
    all_rules: Any,
    values: Any,
    activations: Any,
    genes: Any,
    starts: Any,
    nodes: Any,
) -> None:
    rules = all_rules[0]
    for child in range(first, last):
        start = end = starts[child]
        for at in range(parent_starts[fitter[child]], parent_starts[fitter[child] + 1]):
            genes[end] = parents[at]
            end += 1
        mate, seed = other[child], seeds[child]
        if mate != UNCHANGED:
            if mate != fitter[child]:
                span = parent_starts[mate], parent_starts[mate + 1]
                _cross(genes, start, end, parents, span, seed, rules)
            if uniform(seed, 0) < rules["mutate_weights"]:
                _mutate_values(genes, start, end, seed, scales[child], values)
            if rules["enable_link"] + rules["disable_link"] + rules["change_activation"] > 0:
                _mutate_states(genes, start, end, seed, rules, activations)
            end = _mutate_shape(genes, start, end, seed, rules, values[0], activations, nodes)
        starts[child + 1] = end


@kernel
def _cross(genes: Any, start: int, end: int, mates: Any, span: Any, seed: int, rules: Any) -> None:
    """Mix in those genes from a span of `mates` whose markings match."""
    mate, mate_end = span
    blending = uniform(seed, 1) < rules["blend"]
    for at in range(start, end):
        gene = genes[at]
        while mate + 1 < mate_end and marking(mates[mate]) < marking(gene):
            mate += 1
        match = mates[mate]
        if marking(match) == marking(gene):
            bits = random_bits(seed, _FIRST_GENE_DRAW + 4 * (at - start))
            picked = match["weight"] if bits & 1 else gene["weight"]
            mean = np.float32(0.5) * (gene["weight"] + match["weight"])
            gene["weight"] = mean if blending else picked
            if gene["source"] == OWN:
                gene["state"] = match["state"] if bits & 2 else gene["state"]
            elif not gene["state"] & match["state"]:
                gene["state"] = bits >= rules["keep_disabled"] * 2.0**32


@kernel
def _mutate_values(genes: Any, start: int, end: int, seed: int, scale: float, values: Any) -> None:
    for at in range(start, end):
        gene = genes[at]
        rules = values[int(gene["source"] == OWN)]
        bits = random_bits(seed, _FIRST_GENE_DRAW + 4 * (at - start) + 1)
        quantile, roll = bits & (_QUANTILES - 1), np.float32(bits >> _QUANTILE_BITS)
        value, new = gene["weight"], rules["new"][quantile]
        nudged = clip(value + scale * rules["nudges"][quantile], rules["low"], rules["high"])
        value = new if roll < rules["replace_below"] else value
        gene["weight"] = nudged if roll < rules["perturb_below"] else value


@kernel
def _mutate_states(genes: Any, start: int, end: int, seed: int, rules: Any, options: Any) -> None:
    for at in range(start, end):
        gene, draw = genes[at], _FIRST_GENE_DRAW + 4 * (at - start) + 2
        roll = uniform(seed, draw)
        if gene["source"] != OWN:
            if roll < (rules["disable_link"] if gene["state"] else rules["enable_link"]):
                gene["state"] = 1 - gene["state"]
        elif gene["node"] < FIRST_OUTPUT and roll < rules["change_activation"]:
            gene["state"] = options[integer(seed, draw + 1, len(options))]


@kernel
def _mutate_shape(
    genes: Any, start: int, end: int, seed: int, rules: Any, weights: Any, options: Any, nodes: Any
) -> int:
    # For a single change, the four chances are consecutive stretches of one roll.
    single, inputs = rules["single_change"], rules["inputs"]
    roll = uniform(seed, 2)
    if roll < rules["remove_node"]:
        end = structure.remove_node(genes, start, end, seed, nodes)
    roll = roll - rules["remove_node"] if single else uniform(seed, 3)
    if 0 <= roll < rules["remove_link"]:
        end = structure.remove_link(genes, start, end, seed)
    roll = roll - rules["remove_link"] if single else uniform(seed, 4)
    if 0 <= roll < rules["add_node"] and end - start + 3 <= rules["max_genes"]:
        activation = rules["activation"]
        if activation < 0:
            activation = options[integer(seed, 5, len(options))]
        end = structure.add_node(genes, start, end, seed, inputs, activation)
    roll = roll - rules["add_node"] if single else uniform(seed, 6)
    if 0 <= roll < rules["add_link"] and end - start < rules["max_genes"]:
        recurrent = uniform(seed, 7) < rules["recurrent_links"]
        weight = weights["new"][integer(seed, 8, _QUANTILES)]
        tries = rules["link_tries"]
        end = structure.add_link(genes, start, end, seed, nodes, inputs, recurrent, weight, tries)
    return end
