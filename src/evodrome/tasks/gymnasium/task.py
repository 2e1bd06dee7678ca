"""A Gymnasium environment as a task. Its code only ever runs in worker processes."""

import contextlib
import copy
import dataclasses
import importlib
import logging
import pickle
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.envs.registration import (
    EnvSpec,
    find_highest_version,
    get_env_id,
    load_env_creator,
    parse_env_id,
)
from numpy.typing import NDArray
from pydantic import Field

from evodrome.algorithms.search.settings import COMMON_METRICS
from evodrome.errors import InputError, suggest
from evodrome.policies.batch import PolicyBatch
from evodrome.policies.interface import MAX_SIGNALS, Interface
from evodrome.policies.scaling import SUMMARY_SIZE
from evodrome.processes.pickling import pickle_with_code
from evodrome.processes.pool import Workers
from evodrome.processes.worker import at_exit, report_progress
from evodrome.settings import Settings, parse
from evodrome.tasks.code import CodeRecord, record_of_modules
from evodrome.tasks.contract import MAX_STEPS, Tables, Task
from evodrome.tasks.guide import Guide
from evodrome.tasks.gymnasium.defaults import environment_tables
from evodrome.tasks.gymnasium.isolation import Isolation, Player
from evodrome.tasks.gymnasium.playback import RenderedTask, Watcher
from evodrome.tasks.gymnasium.spaces import action_reader, observation_writer
from evodrome.tasks.gymnasium.survey import Survey, survey
from evodrome.tasks.python import Jobs
from evodrome.tasks.reported import MetricList, numbers_in
from evodrome.tracebacks import describe_error

_log = logging.getLogger("evodrome")


class EnvironmentSettings(Settings):
    steps: int | None = Field(None, ge=1, le=MAX_STEPS)
    """The most steps that an episode lasts: by default the environment's own limit, if any."""
    cutoff: int | None = Field(None, ge=1, le=MAX_STEPS)
    """Without `steps`, where an episode that goes on is cut, with a warning. It is measured."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Keyword arguments for `gymnasium.make`."""
    metrics: MetricList | None = None
    """Numbers from an episode's last `info`, and last_INPUT for its last observation. By default,
    the single numbers that `info` always has, and whatever else the experiment names."""
    varies: bool = True
    """Whether different seeds give different episodes. If not, each agent plays just one."""
    timeout: float = Field(30.0, gt=0, le=1e6)
    """Seconds for one step of the environment, after which it counts as hung."""
    offset: tuple[float, ...] | None = Field(None, max_length=MAX_SIGNALS)
    """The network sees (observation - offset) * scale. Both are measured unless given."""
    scale: tuple[float, ...] | None = Field(None, max_length=MAX_SIGNALS)
    """Set both to [] for no scaling."""


class EnvironmentTask(RenderedTask):
    Settings = EnvironmentSettings
    settings: EnvironmentSettings
    task_kind = "gym"
    spec: ClassVar[EnvSpec]
    modules: ClassVar[set[str]]  # those that register and make it
    surveys: ClassVar[dict[str, Survey]]  # by options
    has_cut: ClassVar[bool] = False  # whether the user has been told that episodes are cut

    def __init__(self, settings: EnvironmentSettings) -> None:
        steps = settings.steps or self.spec.max_episode_steps
        super().__init__(settings.model_copy(update={"steps": steps}))
        if (settings.offset is None) != (settings.scale is None):
            raise InputError("world.offset and world.scale go together. Give both or neither.")
        found = self._survey()
        # A scaling that the user gave is kept, and so is the lack of one for categories.
        self._may_rescale = settings.scale is None and bool(found.scaling and found.scaling.scale)
        # As settings they are stored with the run, and never measured again.
        if settings.scale is None and found.scaling:
            self.settings = self.settings.model_copy(update=found.scaling._asdict())
        if not self.step_limit:
            self.settings = self.settings.model_copy(update={"cutoff": found.cutoff})
        scaling = self.settings.model_dump(include={"offset", "scale"})
        self.metrics, self._found = settings.metrics or (), found
        self._last = {f"last_{name}": place for place, name in enumerate(found.interface.inputs)}
        measured = {"metrics": self.metrics}
        self.interface = parse(Interface, dict(found.interface) | scaling | measured, "world")
        self.inputs, self.actions = self.interface.inputs, self.interface.actions
        self.isolation = found.isolation or Isolation.SEED

    @property
    def step_limit(self) -> int:
        """0 until a cutoff has been measured."""
        return self.settings.steps or self.settings.cutoff or 0

    def distinct_episodes(self) -> int | None:
        return None if self.settings.varies else 1

    @classmethod
    def from_identifier(cls, identifier: str) -> type[Task]:
        return _environment_class(identifier)

    @classmethod
    def code_record(cls) -> CodeRecord | None:
        return record_of_modules(cls.title, cls.modules)

    @classmethod
    def inherited_settings(cls, earlier: Interface) -> dict[str, Any]:
        return {"offset": earlier.offset, "scale": earlier.scale}

    @classmethod
    def guide(cls, world: Tables) -> Guide:
        return Guide(
            aim=f"Each agent plays the Gymnasium environment {cls.spec.id}, and tries to collect "
            "as much reward as it can. The picture is the environment's own.",
            result_words={"fitness": "collected a reward of {}"},
        )

    def default_tables(self) -> Tables:
        facts = self.interface, self._found.shape, self.step_limit, self.spec.reward_threshold
        return environment_tables(*facts, self._may_rescale)

    def settings_to_measure(self, wanted: Sequence[str], needs_all: bool) -> dict[str, Any]:
        known = [*self._found.reported, *self._last]
        for name in wanted:
            if name not in known and name not in COMMON_METRICS:
                raise InputError(
                    f"{self.title} has shown no metric {name!r}. {suggest(name, known):.400} "
                    "If its `info` has this one only at times, add it to world.metrics."
                )
        given = self._found.steady if self.settings.metrics is None else self.metrics
        return {"metrics": list(dict.fromkeys([*given, *(n for n in wanted if n in known)]))}

    def summarising_inputs(self) -> Task:
        other = copy.copy(self)
        other.summary_columns = SUMMARY_SIZE * len(self.inputs)
        return other

    def make(self) -> gymnasium.Env[Any, Any]:
        report_progress()
        bare = dataclasses.replace(self.spec, order_enforce=False, disable_env_checker=True)
        try:
            # `play` counts the steps, more cheaply, unless a wrapper may be watching for the end.
            limit = (self.step_limit or -1) if bare.additional_wrappers else -1
            return gymnasium.make(bare, limit, **self.settings.options)
        except Exception as error:
            raise InputError(f"{self.title} cannot be made: {describe_error(error)}") from error

    def player(self) -> Player:
        """This worker's player. One for other settings is closed first."""
        key = repr((self.spec.id, self.step_limit, self.settings.options))
        if key not in _players:
            at_exit.close()
            _players.clear()
            _players[key] = Player(self.make, self._creator(), self.modules)
            at_exit.callback(_players[key].close)
        return _players[key]

    def play(
        self, jobs: Jobs, stop: threading.Event, watch: Watcher | None = None
    ) -> NDArray[np.float64]:
        summarised, end = bool(self.summary_columns), 2 + len(self.metrics)
        batch = PolicyBatch(self.interface, jobs.network, jobs.genomes, 1, self.blanked, summarised)
        forward = batch.forward  # before the first report: compiling is no hang
        player, write, read = self.player(), None, None
        table = np.zeros((len(jobs.numbers), end + self.summary_columns))
        for row, job in enumerate(jobs.numbers):
            genome, episode = divmod(job, len(jobs.seeds))
            batch.assign(0, genome)
            environment, observation = player.begin(jobs.seeds[episode], self.isolation)
            if write is None:
                observed, commanded = environment.observation_space, environment.action_space
                write = observation_writer(self.interface, observed, batch.seen[0])
                read = action_reader(self.interface, commanded, batch.amounts[0])
            step, total = environment.step, 0.0
            for _ in range(self.step_limit):
                report_progress()
                write(observation)
                chosen = forward()
                action = read() if read else chosen
                if watch:
                    watch(batch.values[0], action, total)
                observation, reward, terminated, truncated, info = step(action)
                total += float(reward)
                if terminated or truncated:
                    break
            table[row, :2] = total, batch.steps[0]
            table[row, end:] = batch.summaries.ravel()
            if self.metrics:
                write(observation)
                table[row, 2:end] = self._measured(info, batch.seen[0])
        return table

    def _measured(self, info: dict[Any, Any], seen: NDArray[Any]) -> list[float]:
        reported, last = numbers_in(info), self._last
        return [reported.get(n, seen[last[n]] if n in last else np.nan) for n in self.metrics]

    def review(self, table: NDArray[np.float64]) -> None:
        if not (self.settings.steps or self.has_cut) and table[:, 1].max() >= self.step_limit:
            type(self).has_cut = True
            _log.warning(
                "Warning: %s has no step limit, and episodes that go on for %s steps are cut "
                "there. To choose the limit yourself, set world.steps.",
                self.title,
                f"{self.step_limit:,}",
            )

    def _creator(self) -> Any:
        entry_point = self.spec.entry_point
        try:
            return load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point
        except Exception as error:
            raise InputError(f"{self.title} cannot be made: {describe_error(error)}") from error

    def _survey(self) -> Survey:
        known = self.surveys.get(key := repr(self.settings.options))
        with_scaling = self.settings.scale is None
        if not (
            known and (known.scaling or not with_scaling) and (known.cutoff or self.step_limit)
        ):
            job = pickle_with_code(self, shared_disk=True), with_scaling
            with contextlib.closing(Workers(1)) as workers:
                timeout = self.settings.timeout
                [known] = workers.map(_look_at, [job], self.title, timeout, threading.Event())
            self.surveys[key] = known
            if known.isolation is None:
                _log.warning(
                    "Warning: %s played one seed in two ways, so this run cannot be repeated "
                    "exactly. Its luck should come from self.np_random, and not from a clock or "
                    "another program.",
                    self.title,
                )
        return known


def _environment_class(identifier: str) -> type[EnvironmentTask]:
    """The task for an id. As in Gymnasium, "module:Id-v0" imports the module first."""
    module, _, name = identifier.rpartition(":")
    try:
        if module:
            if (here := str(Path.cwd())) not in sys.path:  # as `python -m` would find it
                sys.path.append(here)
            importlib.import_module(module)
        elif name.startswith("evodrome/"):
            importlib.import_module("evodrome.gym")
        namespace, stem, version = parse_env_id(name)
        version = find_highest_version(namespace, stem) if version is None else version
        spec = gymnasium.spec(get_env_id(namespace, stem, version))
        if str(spec.entry_point).startswith("__main__:"):  # a worker has no such module
            creator: Any = load_env_creator(str(spec.entry_point))
            spec = dataclasses.replace(spec, entry_point=creator)
    except gymnasium.error.Error as error:
        raise InputError(
            f"gym:{identifier}: {error} If a package registers it, write gym:PACKAGE:{name}."
        ) from error
    except Exception as error:
        raise InputError(f"gym:{identifier}: {describe_error(error)}") from error
    makers = [spec.entry_point, *(wrapper.entry_point for wrapper in spec.additional_wrappers)]
    homes = (m.partition(":")[0] if isinstance(m, str) else m.__module__ for m in makers)
    members = {"spec": spec, "surveys": {}, "title": f"The environment {spec.id}"}
    return type("Environment", (EnvironmentTask,), members | {"modules": {module, *homes} - {""}})


def _look_at(pickled: bytes, with_scaling: bool) -> Survey:
    task: EnvironmentTask = pickle.loads(pickled)
    return survey(task.player(), task.step_limit or None, with_scaling)


_players: dict[str, Player] = {}  # a worker's only one, by the settings that it was made with
