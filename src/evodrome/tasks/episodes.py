"""Episodes, and what comes of playing them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Episode(NamedTuple):
    """What the engine keeps for an agent, beside the world's own state."""

    seed: int  # the only source of luck: uniform(episode.seed, draw_number)
    number: int  # consecutive within a generation, for taking turns over tracks or starts
    tick: int  # steps taken so far
    scratch: NDArray[np.float64]  # this agent's own `scratch_size` numbers, zero before `reset`


class Episodes(NamedTuple):
    """The episodes that every agent of a batch faces."""

    seeds: NDArray[np.int64]
    numbers: NDArray[np.int64]  # consecutive, so that a world can take turns over its tracks

    def at(self, places: NDArray[np.intp]) -> Episodes:
        return Episodes(self.seeds[places], self.numbers[places])


class Results(NamedTuple):
    fitness: NDArray[np.float64]  # [genomes, episodes]
    steps: NDArray[np.float64]  # [genomes, episodes]
    metrics: NDArray[np.float64]  # [genomes, episodes, metrics]

    @classmethod
    def from_table(cls, table: NDArray[np.float64]) -> Results:
        """From [genomes, episodes, 2 + metrics]: fitness, steps, then the metrics."""
        return cls(table[..., 0], table[..., 1], table[..., 2:])
