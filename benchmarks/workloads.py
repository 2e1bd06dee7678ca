"""The workload that the engine's benchmarks share: CartPole agents that last all 500 steps."""

import numpy as np

from evodrome.networks.layered import Layered, LayeredSettings

HIDDEN = 16
NETWORK = Layered(LayeredSettings(hidden=(HIDDEN,)), 4, 2)
# Settings under which evolution fills the population with such agents: the children balance too.
ALL_BALANCE = {
    "training.episodes": 1,
    "network.hidden": [HIDDEN],
    "algorithm.mutations": [{"rate": 0.1, "size": 0.03}],
    "algorithm.parents": 0.02,
    "algorithm.elites": 0,
}


def balancing_genomes(count: int) -> np.ndarray:
    """Different 4-16-2 tanh networks, each a working linear controller plus noise."""
    genomes = np.random.default_rng(0).normal(0, 0.002, (count, NETWORK.size)).astype(np.float32)
    genomes[:, 1:5] += [0.1, 0.5, 10, 2]  # the first hidden unit
    genomes[:, 5 * HIDDEN + (1 + HIDDEN) + 1] += 1  # drives the output "right"
    return genomes
