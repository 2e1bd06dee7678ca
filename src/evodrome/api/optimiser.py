"""The bare ask-and-tell loop, for programs that keep the main loop to themselves."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evodrome.algorithms.search.metrics import AgentMetrics
from evodrome.algorithms.selector import Selector
from evodrome.api.arguments import changes_from, listed
from evodrome.errors import InputError
from evodrome.experiments.algorithm_names import AlgorithmName
from evodrome.experiments.draft import Draft
from evodrome.experiments.overrides import override
from evodrome.experiments.reading import Signals
from evodrome.experiments.resolve import resolve
from evodrome.files import user_path
from evodrome.networks.layered import Layered
from evodrome.policies.interface import MAX_SIGNALS, Actions
from evodrome.policies.policy import policies_of
from evodrome.runs.champion import loose_champion
from evodrome.settings import whole_number
from evodrome.tasks.function import FunctionTask


class Optimiser:
    """`ask` for a generation, score it however you like, and `tell` the scores; higher is better.

    With `inputs` and `outputs` it evolves policies. With `size` it evolves plain vectors. Nothing
    is stored or validated: for that, give `evodrome.train` a fitness function.
    """

    def __init__(
        self,
        *,
        inputs: Signals | None = None,
        outputs: Signals | Actions | None = None,
        size: int | None = None,
        algorithm: AlgorithmName | None = None,
        population: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        neat_config: str | Path | None = None,
        metrics: Sequence[str] = (),
    ) -> None:
        tables: dict[str, Any] = {}
        self._vectors = size is not None
        if neat_config is not None:
            from evodrome.interop.neat_python.config import NeatConfig

            config = NeatConfig(user_path(neat_config, "neat_config"))
            tables = config.applied_to(tables)
            inputs, outputs = inputs or config.keys.num_inputs, outputs or config.keys.num_outputs
        if self._vectors != (inputs is None) or self._vectors != (outputs is None):
            raise InputError("Give inputs and outputs for networks, or else size for vectors.")
        if self._vectors:  # the weights of one unit
            inputs, outputs = whole_number("size", size, 1, MAX_SIGNALS), 1
            tables = {"network": {"hidden": [], "biases": False}}
        tables["world"] = {"name": "ask-and-tell", "inputs": inputs, "outputs": outputs}
        tables["world"]["metrics"] = listed(metrics)
        changes = changes_from(settings, None, algorithm, population, seed)
        self._setup = resolve(
            override(Draft(tables, folder=Path(), task_class=FunctionTask), changes)
        )
        if self._vectors and not isinstance(self._setup.network, Layered):
            name = self._setup.experiment.algorithm["name"]
            raise InputError(f"{name} evolves networks. For vectors, choose another algorithm.")
        if neat_config is not None:
            config.confirm(self._setup)
        self._algorithm = self._setup.new_algorithm()
        self._selector = Selector(self._setup.experiment.search, self._algorithm)
        self._best: tuple[Any, int] | None = None
        self.best_fitness = -math.inf

    @property
    def generation(self) -> int:
        """How many generations have been told."""
        return self._algorithm.generation

    def ask(self) -> Any:
        """A list of fresh policies, or an array [population, size]: the same until `tell`."""
        genomes = self._algorithm.ask()
        if self._vectors:
            return genomes.astype(np.float64)
        return policies_of(self._setup.interface, self._setup.network, genomes)

    def tell(self, fitness: ArrayLike, **metrics: ArrayLike) -> None:
        """One score for each that `ask` gave, in order. NaN and infinite ones rank last.

        Each of the `metrics` that a `search` setting names is given likewise.
        """
        genomes, generation = self._algorithm.ask(), self.generation
        given = {"fitness": fitness} | metrics
        told = {name: _numbers(name, values, len(genomes)) for name, values in given.items()}
        scores = told["fitness"]
        self._selector.tell(scores, AgentMetrics(told, self._setup.network, genomes))
        scores[~np.isfinite(scores)] = -np.inf
        # A tie goes to the later one, which has come through more selection.
        if (top := float(scores.max())) > -math.inf and top >= self.best_fitness:
            self.best_fitness, self._best = top, (genomes[np.array([scores.argmax()])], generation)

    @property
    def best(self) -> Any:
        """The champion, or vector, with the highest score told. Under noise that is partly luck."""
        if self._best is None:
            raise InputError("There is no best yet. Tell a valid score first.")
        if self._vectors:
            return self._best[0][0].astype(np.float64)
        return loose_champion(self._setup, *self._best)

    def statistics(self) -> dict[str, Any]:
        """Facts about this generation: its diversity, and its step size or species."""
        return self._algorithm.statistics()


def _numbers(name: str, given: ArrayLike, count: int) -> NDArray[np.float64]:
    try:
        numbers = np.array(given, np.float64)
    except TypeError, ValueError:
        raise InputError(f"expected a list of numbers, got {given!r:.80}.") from None
    if numbers.shape != (count,):
        raise InputError(f"expected {count} {name} values, got the shape {numbers.shape}.")
    return numbers
