"""The contract that every kind of task fulfils."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evodrome.errors import InputError
from evodrome.jit.fingerprint import is_built_in
from evodrome.policies.interface import Actions, Interface
from evodrome.policies.opponent import Opponent
from evodrome.policies.scaling import InputScaling
from evodrome.scene import Layout, Point, Scene, Shape
from evodrome.settings import Settings
from evodrome.tasks.code import CodeRecord, record_of
from evodrome.tasks.episodes import Episode
from evodrome.tasks.guide import Guide, guide_to

MAX_STEPS = 10_000_000


Tables = dict[str, Any]  # an experiment, or a part of one, as TOML gives it
NO_PICTURE = "This kind of task has no picture, so it cannot be replayed."
OUTCOMES = "won", "drawn", "lost"  # the metrics that every match has


class Task:
    """Anything that can score a network. Other code asks it, and never asks what kind it is."""

    Settings: ClassVar[type[Settings]] = Settings
    # Names, or names with their meaning and unit.
    inputs: Sequence[str] | Mapping[str, str]
    actions: Actions
    metrics: Sequence[str] = ()
    allows_memory: ClassVar[bool] = True  # False where a recurrent network could cheat
    players: ClassVar[int] = 1  # or 2
    opponents: tuple[Opponent, ...] = ()  # of a task for two: see matches.py

    task_kind: ClassVar[str]  # its line in `KINDS`
    input_files: ClassVar[tuple[str, ...]] = ()  # the settings that name files, which runs embed
    # As "module:name", since these lie in later layers and are imported only when needed.
    evaluator_name: str  # its `Evaluator` on this machine
    playback_name: str | None = None  # its `Playback`; without one it has no picture
    stepper_name: str | None = None  # what steps it as a Gymnasium environment
    checker_name: ClassVar[str | None] = None  # see checker/__init__.py
    summary_columns = 0  # that follow the metrics in its results: see `summarising_inputs`
    jobs_per_core = 1  # the fewest episodes that are worth sending to another machine's core
    ticks_per_second: float = 30  # how fast replays play
    layouts: Sequence[Layout] = ("overlay", "grid", "single")  # of a generation; the default first
    replayed_agents: ClassVar[int | None] = None  # if replays show only so many of the fittest

    # How pages and the terminal speak of it, beside its docstring. `Guide` explains each.
    legend: ClassVar[Mapping[str, str]] = {}
    episode_noun: ClassVar[str] = "episode"
    result_words: ClassVar[Mapping[str, str]] = {}

    def __init__(self, settings: Any = None) -> None:
        self.settings: Any = self.Settings() if settings is None else settings
        self.blanked: Sequence[str] = ()  # inputs that the network must see as zero

    @classmethod
    def from_object(cls, given: Any) -> type[Task] | None:
        """The task's class for what a user passed, or None if that is not of this kind."""
        return given if isinstance(given, type) and issubclass(given, cls) else None

    @classmethod
    def from_identifier(cls, identifier: str) -> type[Task]:
        """The task's class for a name, in one of the `NAMED_KINDS`."""
        raise NotImplementedError

    @classmethod
    def with_validation(cls, function: Callable[..., Any]) -> type[Task]:
        """The same task, with a function of the user's for validation and held-out episodes."""
        raise InputError(
            "validation goes with a fitness function. Other tasks validate themselves."
        )

    @classmethod
    def code_record(cls) -> CodeRecord | None:
        """What identifies the user's code behind it, or None if there is none."""
        return None if is_built_in(cls) else record_of(cls, cls.__name__, cls.compiled_functions())

    @classmethod
    def guide(cls, world: Tables) -> Guide:
        """The task in words, for the `[world]` table that its champion is scored in."""
        return guide_to(cls, cls.__doc__)

    @classmethod
    def compiled_functions(cls) -> tuple[Any, ...]:
        return ()

    @classmethod
    def inherited_settings(cls, earlier: Interface) -> dict[str, Any]:
        """The settings under which an earlier run's networks see what they saw there."""
        return {}

    def check_new(self) -> None:
        """Refuse settings that no new run should have, though a stored one may."""

    def default_tables(self) -> Tables:
        """What an experiment on this task has where it says nothing itself."""
        return {}

    def settings_to_measure(self, wanted: Sequence[str], needs_all: bool) -> dict[str, Any]:
        """For a task whose metrics are a setting: its value in an experiment that names these.

        With `needs_all`, all of its metrics must be known before training.
        """
        return {}

    def check_backend(self, name: str) -> None:
        """Raise InputError if it cannot be trained with "cuda", or with "ray"."""
        if name == "cuda":
            raise InputError("device: only compiled worlds run on a GPU. Use --device cpu.")

    @cached_property
    def interface(self) -> Interface:
        meanings = self.inputs if isinstance(self.inputs, Mapping) else {}
        inputs = {name: meanings.get(name, "") for name in self.chosen_inputs()}
        metrics = *self.own_metrics, *(OUTCOMES if self.players == 2 else ())
        return Interface(inputs=inputs, actions=self.actions, metrics=metrics)

    @property
    def own_metrics(self) -> tuple[str, ...]:
        """Those that the task measures itself."""
        return tuple(self.metrics)[: -len(OUTCOMES) if self.opponents else None]

    @property
    def seatings(self) -> int:
        """How many ways there are to choose the agent's side and its opponent."""
        return self.players * max(len(self.opponents), 1)

    def chosen_inputs(self) -> Sequence[str]:
        """Those of `inputs` that the network sees under these settings."""
        return list(self.inputs)

    def distinct_episodes(self) -> int | None:
        """How many different episodes exist, or None if every seed gives a new one."""
        return None

    def track_count(self) -> int:
        """How many tracks the episodes take in turn, by their number."""
        return 1

    def can_validate(self) -> bool:
        """Whether one agent can be scored apart from its generation."""
        return True

    def for_scoring(self) -> Task:
        """The task that validation and held-out episodes are played in."""
        return self

    def summarising_inputs(self) -> Task | None:
        """A copy whose results also sum up each input, or None where extra episodes are cheap."""
        return None

    def selection_bonus(self, metrics: NDArray[np.float64]) -> NDArray[np.float64] | None:
        """Extra fitness [agents, episodes] from a generation's [agents, episodes, metrics].

        It may depend on the other agents, so it counts for selection and never in a score.
        """
        return None

    @staticmethod
    def measure(state: Any, settings: Any, episode: Episode) -> tuple[float, ...]:
        """A number for each metric, if the episode ended in this state."""
        return ()

    def scenery(self, episode: Episode) -> Scene | None:
        """What stays still during the episode, or None if the world has no picture."""
        return None

    def draw(self, state: Any, episode: Episode) -> Sequence[Shape]:
        """One agent. This runs for each agent of each frame, so keep it short."""
        return ()

    def draw_shared(self, states: Sequence[Any], episodes: Sequence[Episode]) -> Sequence[Shape]:
        """What changes but belongs to no one agent, given all agents, finished ones included."""
        return ()

    def draw_senses(self, state: Any, episode: Episode) -> Sequence[Shape]:
        """What a selected agent sees, and its readings."""
        return ()

    def position(self, state: Any) -> Point | None:
        """Where the agent is in the picture, for following it and tracing its path."""
        return None


def scaled(task: Task, scaling: InputScaling | None) -> Task:
    """The task as it is for networks with this input scaling. None leaves the task's own."""
    return task if scaling in (None, task.interface.scaling) else _scaled_copy(task, scaling)


@lru_cache(8)  # the same object each time, so that evaluators can keep what they prepared
def _scaled_copy(task: Task, scaling: InputScaling) -> Task:
    other = object.__new__(type(task))
    vars(other).update(vars(task))  # with its cached properties, which pickling's copy may drop
    other.interface = task.interface.scaled(scaling)
    return other
