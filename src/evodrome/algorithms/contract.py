"""The ask-and-tell contract that every algorithm fulfils."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from evodrome.algorithms.search.metrics import Metrics
from evodrome.algorithms.search.settings import Search
from evodrome.errors import InputError
from evodrome.networks.contract import Arrays, Network
from evodrome.numerics.random import derive_seed
from evodrome.settings import PRIMARY, Settings

MAX_POPULATION = 1_000_000
MAX_GENES = 200_000_000  # population x genome size
Population = Annotated[int, Field(ge=2, le=MAX_POPULATION, json_schema_extra=PRIMARY)]


class AlgorithmSettings(Settings):
    population: Population = 100
    """How many genomes each generation has."""


class Problem(NamedTuple):
    """What an algorithm may need to know of its experiment."""

    search: Search
    noisy: bool  # whether a genome's score can differ from one generation to the next


class Algorithm[Genomes](ABC):
    """Proposes genomes and learns from their fitness; higher is better.

    Its randomness comes from `_seed_for` and `_random` alone. Only `tell` changes its state, so
    a generation that is abandoned half-way can be asked for again.
    """

    Settings: ClassVar[type[AlgorithmSettings]]
    network_kind: ClassVar[str] = "layered"  # unless the experiment names another that it suits
    keeps_archive: ClassVar[bool] = False  # of elites by behaviour, which need real fitness

    def __init__(self, settings: Any, network: Network[Genomes], seed: int) -> None:
        """Raises InputError, before any large allocation, if the sizes do not suit."""
        self.settings = settings
        self.network = network
        self.seed = seed
        self.generation = 0
        self.metrics: Metrics = {}  # of the generation that `_learn` is given

    @classmethod
    def create(cls, settings: Any, network: Network[Genomes], seed: int, problem: Problem) -> Self:
        return cls(settings, network, seed)

    @classmethod
    def suits(cls, network_kind: str) -> bool:
        return network_kind == cls.network_kind

    @abstractmethod
    def ask(self) -> Genomes:
        """This generation's genomes: the same until `tell`, and never modified afterwards."""

    def tell(self, fitness: ArrayLike, metrics: Metrics | None = None) -> None:
        """Learn from one fitness for each genome. NaN and infinite values rank last."""
        scores = np.array(fitness, np.float64)
        if scores.shape != (expected := len(self.ask()),):  # type: ignore[arg-type]
            raise InputError(f"expected {expected} fitness values, got the shape {scores.shape}.")
        scores[~np.isfinite(scores)] = -np.inf
        self.metrics = {} if metrics is None else metrics
        self._learn(scores)
        self.generation += 1

    @abstractmethod
    def _learn(self, fitness: NDArray[np.float64]) -> None:
        """Update the state. Invalid scores arrive as -inf, and all of them may be."""

    @abstractmethod
    def state(self) -> Arrays:
        """Everything that `restore` needs, beside the generation number."""

    def restore(self, state: Mapping[str, NDArray[Any]], generation: int) -> None:
        """Continue exactly from a state."""
        self.generation = generation
        try:
            self._restore(state)
        except InputError as error:
            raise InputError(
                f"the checkpoint does not fit the settings: {error} Undo any edits to the run, "
                "or start a new one."
            ) from error

    @abstractmethod
    def _restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Take over a state, and raise InputError if it does not fit, as `read_array` does."""

    @abstractmethod
    def start_from(self, genomes: Genomes) -> None:
        """Before the first generation, begin at earlier genomes (one or more, the best first)."""

    @abstractmethod
    def statistics(self) -> dict[str, Any]:
        """Plain facts about the genomes that `ask` gives, for the history.

        Always "diversity". Where they apply: "step_size", mean "nodes" and "links", and
        "species" as [id, members] pairs.
        """

    def centre(self) -> Genomes | None:
        """A batch of one unsampled best guess, such as a distribution's mean, to validate too."""
        return None

    def restart(self) -> None:  # noqa: B027
        """The search has stalled, so begin it again, if that suits this algorithm."""

    def forget_scores(self) -> None:  # noqa: B027
        """The task has changed, so drop any record of fitness that later ones are held against."""

    def _seed_for(self, *purpose: str | int) -> int:
        """This generation's seed for one purpose."""
        return derive_seed(self.seed, self.generation, *purpose)

    def _random(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(self._seed_for(purpose))

    def _check_size(self, genes: int, limit: int = MAX_GENES, smaller: str = "network") -> None:
        if (population := self.settings.population) * genes > limit:
            raise InputError(
                f"algorithm.population: {population:,} genomes of {genes:,} weights are more than "
                f"the limit of {limit:,} numbers. Use at most {limit // genes:,} genomes, or a "
                f"smaller {smaller}."
            )
