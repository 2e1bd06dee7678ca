"""The input scaling of a run, which follows what its agents observe."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from evodrome.backends.contract import Evaluator
from evodrome.networks.arrays import read_array
from evodrome.networks.contract import Arrays, Network
from evodrome.policies.scaling import (
    SUMMARY_SIZE,
    InputScaling,
    InputStatistics,
    Observations,
    read_scaling,
    scaling_arrays,
)
from evodrome.tasks.contract import Task, scaled
from evodrome.tasks.episodes import Results
from evodrome.tasks.sampling import draw_episodes

_AGENTS = 4  # in a sample
_FIRST_EPISODES = 4


class InputScaler(NamedTuple):
    """A task whose steps are costly sums up its inputs as it trains. Any other is sampled in
    episodes of their own on this machine, which keeps that work out of its compiled loops.
    Either way, the statistics do not depend on where training runs.
    """

    scaling: InputScaling | None = None  # None leaves the task's own
    statistics: InputStatistics | None = None

    def updated(
        self,
        local: Evaluator,
        task: Task,
        network: Network[Any],
        genomes: Any,
        seed: int,
        generation: int,
    ) -> tuple[InputScaler, int]:
        """The scaler for this generation, and the steps that were played to make it."""
        if task.summary_columns:
            scaling = self.statistics and self.statistics.scaling(task.interface.one_hot_inputs())
            return self._replace(scaling=scaling), 0
        # Every generation at first, and then eight in each doubling of their number.
        gap = 1 << max(0, generation.bit_length() - 4)
        if generation % gap:
            return self, 0
        rounds = [(_AGENTS, 1 if gap < 4 else 2)]  # of agents and episodes
        if not generation:
            # The first round's agents see unscaled inputs, so it only prepares the second.
            rounds = [(1, _FIRST_EPISODES), (_AGENTS, _FIRST_EPISODES)]
        scaler, steps, categories = self, 0, task.interface.one_hot_inputs()
        earlier = self.statistics or InputStatistics.empty(network.inputs)
        for agents, count in rounds:
            players = genomes[(generation + np.arange(agents)) % len(genomes)]
            episodes = draw_episodes(task, count, seed, "scaling", generation)
            seen = local.sample_inputs(scaled(task, scaler.scaling), network, players, episodes)
            statistics = earlier.including(seen)
            scaler, steps = (
                InputScaler(statistics.scaling(categories), statistics),
                steps + seen.steps,
            )
        return scaler, steps

    def including(self, task: Task, results: Results, age: int) -> InputScaler:
        """With what a generation saw, for the next. Each counts in proportion to the search's age
        at the time, so that the clumsy play of the first fades.
        """
        if not task.summary_columns:
            return self
        inputs = len(task.interface.inputs)
        summaries = results.metrics[..., -task.summary_columns :].reshape(-1, inputs, SUMMARY_SIZE)
        earlier = self.statistics or InputStatistics.empty(inputs)
        faded = earlier._replace(weight=earlier.weight * age / (age + 1))
        seen = Observations.from_summaries(summaries, results.steps.ravel())
        return self._replace(statistics=faded.including(seen))

    def to_arrays(self) -> Arrays:
        statistics = {"input_statistics": np.array(self.statistics)} if self.statistics else {}
        return scaling_arrays(self.scaling) | statistics

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], inputs: int) -> InputScaler:
        statistics = None
        if "input_statistics" in arrays:
            shape = len(InputStatistics._fields), inputs
            table = read_array(arrays, "input_statistics", shape, -math.inf, math.inf)
            statistics = InputStatistics(*table)
        return cls(read_scaling(arrays, inputs), statistics)
