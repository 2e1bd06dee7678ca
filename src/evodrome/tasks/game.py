"""A game written as an ordinary class, and the task that plays it."""

import functools
import threading
import typing
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter, create_model

from evodrome import scene
from evodrome.annotations import annotations_of
from evodrome.errors import InputError, Interrupted
from evodrome.policies.interface import Actions
from evodrome.policies.policy import Policy, policies_of
from evodrome.processes.worker import report_progress
from evodrome.settings import Settings
from evodrome.tasks.code import CodeRecord, record_of
from evodrome.tasks.contract import MAX_STEPS, Tables, Task
from evodrome.tasks.episodes import Episode
from evodrome.tasks.game_episode import GameEpisode, MatchEpisode
from evodrome.tasks.game_random import GameRandom
from evodrome.tasks.game_reach import Reach
from evodrome.tasks.matches import match_tables, opponent_in, side_of
from evodrome.tasks.python import Jobs, PythonTask

_STEPS_BETWEEN_CHECKS = 2000  # for Ctrl-C and `stop`


class Game:
    """Subclass this, and keep whatever you like on `self`.

    An annotated attribute with a default, such as `size: int = 10`, is a setting. Each episode
    has a new instance. Fitness is the sum of the rewards.

    With `players = 2`, it has `observe(self, player)` and `step(self, actions)`, which returns
    a pair of rewards.
    """

    inputs: ClassVar[Sequence[str] | Mapping[str, str]]
    actions: ClassVar[Actions]
    metrics: ClassVar[Sequence[str]] = ()  # attributes or properties, read when an episode ends
    bounds: Any = None  # of the picture: left, top, right, bottom
    ticks_per_second: ClassVar[float] = 30  # how fast replays play
    layouts: ClassVar[Sequence[scene.Layout]] = ("grid", "single", "overlay")  # the default first
    players: ClassVar[int] = 1
    legend: ClassVar[Mapping[str, str]] = {}  # what the picture shows, and in which colour
    episode_noun: ClassVar[str] = "episode"
    result_words: ClassVar[Mapping[str, str]] = {}  # as {"won": "won", "apples": "ate {} apples"}

    steps: int = 1000  # the most that an episode lasts
    tick: int = 0  # the steps taken so far

    @functools.cached_property
    def random(self) -> GameRandom:
        """The episode's only source of luck."""
        return GameRandom(0)

    def reset(self) -> None:
        """Set up the start of an episode."""

    def observe(self) -> Any:
        """A number for each input, as a list, tuple or array."""
        raise NotImplementedError

    def step(self, action: Any) -> Any:
        """Act, and return (reward, done)."""
        raise NotImplementedError

    def draw(self) -> Sequence[scene.Shape]:
        """The picture, as shapes from `evodrome.scene`. It is never compiled."""
        return ()


class GameSettings(Settings):
    compiled: bool = Field(True, json_schema_extra={"primary": False})
    """Whether to compile the game if it can be. Its results are the same either way."""


class GameTask(PythonTask):
    game: ClassVar[type[Game]]
    task_kind = "game"
    evaluator_name = "evodrome.backends.games.evaluator:GameEvaluator"
    playback_name = "evodrome.backends.games.playback:GamePlayback"
    stepper_name = "evodrome.backends.games.stepper:GameStepper"
    checker_name = "evodrome.checker.game:check_game"
    jobs_per_core = 32
    obstacle: ClassVar[str] = ""  # what has kept it from compiling
    notices: ClassVar[tuple[str, ...]] = ()  # on why it is slow
    is_quiet = False  # whether someone else passes the notices on
    timeout = 600.0  # no setting, since a game may well have one of this name

    @classmethod
    def from_object(cls, given: Any) -> type[Task] | None:
        if not (isinstance(given, type) and issubclass(given, Game)):
            return None
        declared: tuple[str, ...] = "inputs", "actions", "metrics", "ticks_per_second", "layouts"
        declared += "players", "legend", "episode_noun", "result_words"
        members = {name: getattr(given, name) for name in declared if hasattr(given, name)}
        if given.draw is Game.draw and not given.legend:
            members["legend"] = {"a bar for each input, since the game has no picture": scene.BLUE}
        members |= {"game": given, "title": given.__name__, "Settings": _settings_of(given)}
        members |= {"__module__": given.__module__, "__doc__": given.__doc__}
        return type(given.__name__, (cls,), members)

    @classmethod
    def code_record(cls) -> CodeRecord:
        return record_of(cls.game, cls.game.__name__)

    def __getstate__(self) -> dict[str, Any]:
        """Another process has its own copies of what the game reaches."""
        return {name: value for name, value in vars(self).items() if name != "reach"}

    def default_tables(self) -> Tables:
        if self.players == 2:
            return match_tables(self.actions, scale_inputs=True)
        return {"training": {"episodes": 4, "scale_inputs": True}}

    def check_backend(self, name: str) -> None:
        if name == "cuda":
            raise InputError("device: a Game runs on the CPU. For a GPU, write it as a World.")

    def step_limit(self) -> int:
        return int(self.settings.steps)

    @functools.cached_property
    def values(self) -> dict[str, Any]:
        """The settings, as the game's attributes."""
        return {name: value for name, value in self.settings if name != "compiled"}

    @functools.cached_property
    def reach(self) -> Reach:
        return Reach(self.game, ("reset", "observe", "step", *self.own_metrics))

    def distinct_episodes(self) -> int | None:
        return (
            None if self.reach.names & {"random", "getattr", "vars", "__dict__"} else self.seatings
        )

    def begin(self, seed: int, number: int = 0) -> GameEpisode:
        """Call this, and play the episode, inside `reach.isolated()`."""
        arguments = self.game, self.values, seed, self.step_limit()
        if self.players == 1:
            return GameEpisode(*arguments)
        return MatchEpisode(side_of(number), Policy(*opponent_in(self, number)[1:]), *arguments)

    def worker_count(self, threads: int | None) -> int:
        count = super().worker_count(threads)
        return count if count > 1 else 0

    def play(self, jobs: Jobs, stop: threading.Event) -> NDArray[np.float64]:
        policies, rows = policies_of(self.interface, jobs.network, jobs.genomes, self.blanked), []
        with self.reach.isolated() as undo:
            for job in jobs.numbers:
                genome, number = divmod(job, len(jobs.seeds))
                (policy := policies[genome]).reset()
                episode = self.begin(jobs.seeds[number], jobs.episodes[number])
                while not episode.finished:
                    if stop.is_set():
                        raise Interrupted
                    report_progress()
                    episode.play(policy.act, _STEPS_BETWEEN_CHECKS)
                rows.append((episode.fitness, episode.tick, *episode.metrics()))
                undo()
        return np.array(rows)

    @staticmethod
    def measure(state: Any, settings: Any, episode: Episode) -> tuple[float, ...]:
        return tuple(state.look(GameEpisode.metrics))

    def scenery(self, episode: Episode) -> scene.Scene:
        if self.game.draw is Game.draw:
            width = len(self.inputs)
            return scene.Scene(
                (0, -0.3 * width, width, 0.3 * width),
                [scene.Line([(0, 0), (width, 0)], scene.GREY)],
            )
        with self.reach.isolated():
            first = self.begin(episode.seed, episode.number)
            bounds = first.game.bounds
        if not isinstance(bounds, Sequence) or len(bounds) != 4:
            raise InputError(
                f"{self.title} has `draw`, so it needs `bounds = (left, top, right, bottom)`, "
                f"not {bounds!r:.60}."
            )
        left, top, right, bottom = map(float, bounds)
        return scene.Scene((left, top, right, bottom))

    def draw(self, state: Any, episode: Episode) -> Sequence[scene.Shape]:
        if self.game.draw is not Game.draw:
            return state.look(lambda twin: list(twin.game.draw() or ()))  # type: ignore[no-any-return]
        # Without a picture of its own, a game shows a bar for each input.
        heights = -0.28 * len(self.inputs) * np.tanh(np.nan_to_num(state.look(GameEpisode.observe)))
        return [
            scene.Polygon([(x + 0.1, 0), (x + 0.9, 0), (x + 0.9, y), (x + 0.1, y)], scene.BLUE)
            for x, y in enumerate(heights.tolist())
        ]

    def draw_senses(self, state: Any, episode: Episode) -> Sequence[scene.Shape]:
        try:
            return list(
                map(
                    scene.Reading,
                    self.own_metrics,
                    self.measure(state, None, episode),
                    strict=False,
                )
            )
        except InputError:  # a metric need not exist before the end
            return ()


def _settings_of(game: type[Game]) -> type[Settings]:
    annotations: dict[str, Any] = {}
    for base in reversed(game.__mro__):
        annotations |= annotations_of(base)
    taken = {"name", *vars(Game), *annotations_of(Game), *dir(GameSettings), "compiled"}
    fields: dict[str, Any] = {
        name: (_setting_type(annotation, default), default)
        for name, annotation in annotations.items()
        if name not in taken and not name.startswith(("_", "model_"))
        if "ClassVar" not in str(annotation) and _is_plain(default := getattr(game, name, None))
    }
    limit = Field(
        game.steps, ge=1, le=MAX_STEPS, description="The most steps that an episode lasts."
    )
    model: type[Settings] = create_model(
        "Settings", __base__=GameSettings, __module__=game.__module__, steps=(int, limit), **fields
    )
    return model


def _is_plain(value: Any) -> bool:
    """Whether an experiment file can hold it."""
    if type(value) in (list, tuple):
        return bool(value) and all(map(_is_plain, value))
    return type(value) in (bool, int, str) or (type(value) is float and np.isfinite(value))


def _setting_type(annotation: Any, default: Any) -> Any:
    """The annotation, unless it is loose or wrong: Python lets `speed: int = 0.5` pass."""
    annotation = (
        {"float": float}.get(annotation, annotation) if type(annotation) is str else annotation
    )
    if annotation is float and type(default) is int:
        return float
    if typing.get_origin(annotation):
        try:
            TypeAdapter(annotation).validate_python(default, strict=True)
        except Exception:
            return _type_like(default)
        return annotation
    return _type_like(default)


def _type_like(value: Any) -> Any:
    """A type that keeps tuples apart from lists, which a stored run does not."""
    if type(value) not in (list, tuple):
        return type(value)
    item: Any = functools.reduce(lambda a, b: a | b, map(_type_like, value))
    return list[item] if type(value) is list else tuple[item, ...]
