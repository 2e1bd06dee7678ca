"""A plain Python function as a task: `fitness(policy, seed)`, or one for a whole population."""

import functools
import inspect
import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evodrome.errors import InputError, Interrupted
from evodrome.networks.layered import Layered, LayeredSettings
from evodrome.policies.interface import MAX_SIGNALS, Actions
from evodrome.policies.policy import Policy, policies_of
from evodrome.processes.worker import report_progress
from evodrome.settings import Settings
from evodrome.tasks.code import CodeRecord, record_of
from evodrome.tasks.contract import Tables, Task
from evodrome.tasks.guide import Guide, guide_to
from evodrome.tasks.python import Jobs, PythonTask
from evodrome.tasks.reported import MAX_METRICS, MetricList, MetricsFound, numbers_in

Count = Annotated[int, Field(ge=1, le=MAX_SIGNALS)]
Names = Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_SIGNALS)]


class FunctionSettings(Settings):
    inputs: Count | Names
    """How many numbers `policy.act` takes, or their names."""
    outputs: Count | Names | Actions
    """How many numbers it returns, their names, or a choice or continuous actions."""
    metrics: MetricList | None = None
    """The metrics, if the function returns a dictionary of them and `fitness`. By default they
    are the numbers in the first that it returns. One that is missing later is NaN."""
    together: bool = False
    """Whether the function takes a list of policies and returns a list."""
    validation: str | None = None
    """The name of the function that scores one policy in validation and held-out episodes."""
    varies: bool = True
    """Whether different seeds give different episodes. If not, each agent plays just one."""
    timeout: float = Field(600.0, gt=0, le=1e6)
    """Seconds after which one call in a worker process counts as hung."""


class FunctionTask(PythonTask):
    Settings = FunctionSettings
    settings: FunctionSettings
    function: ClassVar[Callable[..., Any]]
    validation: ClassVar[Callable[..., Any] | None] = None
    task_kind = "function"

    def __init__(self, settings: FunctionSettings) -> None:
        super().__init__(settings)
        self.inputs = _names("input", settings.inputs)
        self.metrics = _names("metric", settings.metrics or ())
        if isinstance(settings.outputs, Actions):
            self.actions = settings.outputs
        else:
            self.actions = Actions(kind="raw", names=_names("output", settings.outputs))

    @classmethod
    def from_object(cls, given: Any) -> type[Task] | None:
        if isinstance(given, type) or not callable(given):
            return super().from_object(given)
        name = function_name(given, "fitness")
        return type(
            name, (cls,), {"function": staticmethod(given), "title": f"The function {name}"}
        )

    @classmethod
    def with_validation(cls, function: Callable[..., Any]) -> type[Task]:
        if not callable(function):
            raise InputError(f"validation: expected a function, got {function!r:.60}.")
        return type(cls.__name__, (cls,), {"validation": staticmethod(function)})

    @classmethod
    def code_record(cls) -> CodeRecord:
        return record_of(cls.function, cls.__name__)

    @classmethod
    def guide(cls, world: Tables) -> Guide:
        function = getattr(cls, "function", None)
        words = function.__doc__ if inspect.isroutine(function) else None
        aim = f"Each agent is a small network that the function {cls.__name__} gives a fitness."
        return guide_to(cls, f"{aim} Higher is better. {inspect.cleandoc(words or '')}")

    def default_tables(self) -> Tables:
        return {"training": {"generations": 100, "validation_episodes": 10}}  # Python is slow

    def settings_to_measure(self, wanted: Sequence[str], needs_all: bool) -> dict[str, Any]:
        """One trial call shows the metrics. Otherwise training learns them from its first."""
        if self.settings.metrics is not None or not (wanted or needs_all):
            return {}
        network = Layered(LayeredSettings(hidden=()), len(self.inputs), len(self.actions.names))
        genomes = np.random.default_rng(0).standard_normal((2, network.size), np.float32)
        try:
            self.play(Jobs(network, genomes, [0], range(1)), threading.Event())
        except MetricsFound as found:
            return {"metrics": found.names}
        return {}

    def check_backend(self, name: str) -> None:
        super().check_backend(name)
        if self.settings.together:
            raise InputError("ray: population_fitness plays in this process. Use fitness instead.")

    def distinct_episodes(self) -> int | None:
        return None if self.settings.varies else 1

    def can_validate(self) -> bool:
        return not self.settings.together or bool(self.settings.validation or type(self).validation)

    def for_scoring(self) -> Task:
        return self._validation_task or self

    @functools.cached_property
    def _validation_task(self) -> Task | None:
        function, name = type(self).validation, self.settings.validation
        if name and not function:  # whoever names the fitness function has named its file
            function = getattr(type(self).function, "__globals__", {}).get(name)
            if not callable(function):
                raise InputError(f"This run is scored by the function {name}. Pass validation=.")
        alone = self.settings.model_copy(update={"together": False, "validation": None})
        task_class = FunctionTask.from_object(function)
        return task_class(alone) if task_class else None

    def worker_count(self, threads: int | None) -> int:
        # Workers only on request: a game's windows, counters and prints belong in this process.
        return threads if threads and threads > 1 and not self.settings.together else 0

    def play(self, jobs: Jobs, stop: threading.Event) -> NDArray[np.float64]:
        policies = policies_of(self.interface, jobs.network, jobs.genomes, self.blanked)
        if self.settings.together:
            tables = [self._play_together(policies, seed, stop) for seed in jobs.seeds]
            table = np.stack(tables, axis=1).reshape(-1, 2 + len(self.metrics))
            return table[jobs.numbers.start : jobs.numbers.stop]
        rows = []
        for job in jobs.numbers:
            genome, episode = divmod(job, len(jobs.seeds))
            _begin([policy := policies[genome]], stop)
            fitness = type(self).function(policy, jobs.seeds[episode])
            rows.append(self._row(fitness, policy))
        return np.array(rows)

    def _play_together(
        self, policies: list[Policy], seed: int, stop: threading.Event
    ) -> NDArray[np.float64]:
        _begin(policies, stop)
        # A list of its own, since games often remove their dead from it.
        fitness = type(self).function(list(policies), seed)
        listed = isinstance(fitness, list | tuple) or np.ndim(fitness) == 1
        if not listed or len(fitness) != len(policies):
            got = f"{len(fitness)} values" if listed else f"{fitness!r:.60}"
            raise InputError(
                f"{self.title} was given {len(policies)} policies and returned {got}. Return one "
                "fitness for each, in the same order."
            )
        pairs = zip(fitness, policies, strict=True)
        return np.array([self._row(value, policy) for value, policy in pairs])

    def _row(self, result: Any, policy: Policy) -> tuple[float, ...]:
        if not isinstance(result, Mapping):
            return self._number(result), policy.steps, *[math.nan] * len(self.metrics)
        if "fitness" not in result:
            raise InputError(
                f"{self.title} returned a dictionary with the keys {list(result)!s:.100}. Add "
                '"fitness", which is the score; the others are metrics.'
            )
        found = numbers_in(result)
        if self.settings.metrics is None and found:
            raise MetricsFound(self.title, tuple(found)[:MAX_METRICS])
        metrics = (found.get(name, math.nan) for name in self.metrics)
        return self._number(result["fitness"]), policy.steps, *metrics

    def _number(self, fitness: Any) -> float:
        try:
            return float(fitness)
        except TypeError, ValueError, OverflowError:
            raise InputError(
                f"{self.title} gave the fitness {fitness!r:.60}. Return a number that fits a "
                "float; higher is better."
            ) from None


def function_name(function: Callable[..., Any], otherwise: str) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else otherwise


def _begin(policies: list[Policy], stop: threading.Event) -> None:
    if stop.is_set():
        raise Interrupted
    for policy in policies:
        policy.reset()
    report_progress()


def _names(noun: str, given: int | tuple[str, ...]) -> tuple[str, ...]:
    if isinstance(given, int):
        return tuple(f"{noun}_{index}" for index in range(given))
    if len(set(given)) < len(given):
        raise InputError(f"{noun}s: two have the same name. Give each its own.")
    return given
