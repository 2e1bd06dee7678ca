"""A resolved experiment, built into its tasks, its network and its algorithm."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from evodrome.algorithms.contract import Algorithm, Problem
from evodrome.errors import CodeNeeded, InputError, suggest
from evodrome.experiments.algorithm_names import AlgorithmClass, is_own, outline_of
from evodrome.experiments.curriculum import round_counts
from evodrome.experiments.opponents import OpponentRecord
from evodrome.experiments.schema import Experiment, Training
from evodrome.experiments.task_names import make_task
from evodrome.networks import network_kind
from evodrome.networks.contract import Network
from evodrome.policies.interface import Interface
from evodrome.policies.opponent import Opponent
from evodrome.settings import SettingsError, parse
from evodrome.tasks.contract import Task
from evodrome.tasks.matches import facing

MAX_EPISODES_AT_ONCE = 20_000_000  # population x episodes
_TASKS_KEPT = 8


def make_network(table: Mapping[str, Any], interface: Interface) -> Network[Any]:
    """The network that a `[network]` table describes."""
    kind = network_kind(str(table.get("kind")))
    settings = parse(kind.Settings, {k: v for k, v in table.items() if k != "kind"}, "network")
    return kind(settings, len(interface.inputs), len(interface.actions.names))


def make_opponent(record: OpponentRecord) -> Opponent:
    try:
        signals = record.model_dump(include={"actions", "offset", "scale"})
        interface = parse(Interface, {"inputs": dict.fromkeys(record.inputs, ""), **signals})
        network = make_network(record.network, interface)
        if len(genome := network.from_arrays(record.genome)) != 1:
            raise InputError(f"expected one genome, got {len(genome)}.")
    except InputError as error:
        raise InputError(f"{record.name}: {error}") from error
    return Opponent(record.name, interface, network, genome)


class Setup:
    """It opens no file and loads no code, so it may be given a stored experiment."""

    def __init__(
        self,
        experiment: Experiment,
        task_class: type[Task],
        task: Task | None = None,
        algorithm_class: AlgorithmClass | None = None,
    ) -> None:
        """`task` is that of the `[world]` table, if it has been made already.

        Without the `algorithm_class` of a user's algorithm, it can do everything but train.
        """
        task = task or make_task(task_class, experiment.world)
        self.task_class, self.interface = task_class, task.interface
        self.opponents = tuple(map(make_opponent, experiment.opponent_records()))
        self.is_self_play = task.players == 2 and not self.opponents
        self._tasks: dict[Any, Task] = {(): facing(task, self.opponents)}

        choices = dict(experiment.algorithm)
        name = str(choices.pop("name", "ga"))
        self.algorithm_class = algorithm = algorithm_class or outline_of(name)
        self._algorithm_settings = None
        if algorithm_class or not is_own(name):
            self._algorithm_settings = parse(algorithm.Settings, choices, "algorithm")
            choices = self._algorithm_settings.model_dump(mode="json")
        if not algorithm.suits(kind := str(experiment.network.get("kind", algorithm.network_kind))):
            problem = f"the algorithm {name!r} needs {algorithm.network_kind!r}."
            raise SettingsError({"network.kind": problem})
        self.network = make_network({**experiment.network, "kind": kind}, self.interface)
        if not task.allows_memory and self.network.settings.recurrent not in (False, "none"):
            problem = "this world's steps are separate questions, and memory would let a network"
            raise SettingsError({"network.recurrent": f"{problem} recite the answers. Remove it."})

        built = {
            "network": {"kind": kind, **self.network.settings.model_dump(mode="json")},
            "algorithm": {"name": name, **choices},
            "search": experiment.search.for_task(self.interface.metrics, algorithm.keeps_archive),
        }
        self.experiment = experiment.model_copy(update=built)
        self._check_conditions()

    def with_training(self, **changes: Any) -> Setup:
        training = parse(Training, self.experiment.training.model_dump() | changes, "training")
        experiment = self.experiment.model_copy(update={"training": training})
        return Setup(experiment, self.task_class, algorithm_class=self.algorithm_class)

    def with_metrics(self, names: Sequence[str]) -> Setup:
        world = self.experiment.world | {"metrics": list(names)}
        experiment = self.experiment.model_copy(update={"world": world})
        return Setup(experiment, self.task_class, algorithm_class=self.algorithm_class)

    def new_algorithm(self) -> Algorithm[Any]:
        experiment, settings = self.experiment, self._algorithm_settings
        if settings is None:
            raise CodeNeeded(experiment.algorithm["name"], option="algorithm")
        problem = Problem(experiment.search, self._scores_vary())
        return self.algorithm_class.create(
            settings, self.network, experiment.training.seed, problem
        )

    def _scores_vary(self) -> bool:
        task, curriculum = self._task({}), self.experiment.curriculum
        if curriculum.stages or curriculum.curves or self.is_self_play or not task.can_validate():
            return True
        return (task.distinct_episodes() or math.inf) > self.experiment.training.episodes

    def training_task(self, stage: int, generation: int | None) -> Task:
        return self._task(self.experiment.curriculum.changes(stage, generation))

    def validation_task(self, stage: int) -> Task:
        changes = self.experiment.curriculum.changes(stage)
        return self._task(changes | self.experiment.training.validation_world).for_scoring()

    def heldout_task(self) -> Task:
        task = make_task(self.task_class, self.experiment.heldout_world())
        return facing(task, self.opponents).for_scoring()

    def _task(self, changes: dict[str, Any]) -> Task:
        """The same object for the same changes, so that evaluators can keep what they prepared."""
        key = tuple((name, v if isinstance(v, float) else id(v)) for name, v in changes.items())
        if key not in self._tasks:
            if len(self._tasks) == _TASKS_KEPT:
                del self._tasks[next(iter(self._tasks))]
            world = self.experiment.world
            task = make_task(self.task_class, world | round_counts(world, changes))
            self._tasks[key] = facing(task, self.opponents)
        return self._tasks[key]

    def _check_conditions(self) -> None:
        training, stages = self.experiment.training, self.experiment.curriculum.stages
        conditions = {f"curriculum.stages.{i}.until": s.until for i, s in enumerate(stages)}
        known = ["fitness", *self.interface.metrics]
        for section, condition in (conditions | {"training.goal": training.goal}).items():
            for name in condition.keys() - known:
                raise SettingsError(
                    {f"{section}.{name}": f"no such metric. {suggest(name, known)}"}
                )
        if self.is_self_play and training.patience:
            problem = "watches the mean fitness, which says nothing in self-play. Set it to 0."
            raise SettingsError({"training.patience": problem})
        if self.is_self_play and (outcomes := training.goal.keys() & {"won", "lost"}):
            problem = "says nothing in self-play, whose first opponents are clumsy. Use --against."
            raise SettingsError({f"training.goal.{min(outcomes)}": problem})
        largest = max(
            int(self.experiment.algorithm.get("population", 1)) * training.episodes,
            training.candidates * training.validation_episodes,
            training.candidates * (training.confirmation_episodes or 0),
        )
        if largest > MAX_EPISODES_AT_ONCE:
            problem = f"{largest:,} episodes at once is past the limit of {MAX_EPISODES_AT_ONCE:,}."
            raise SettingsError({"training.episodes": f"{problem} Use fewer, or fewer agents."})
