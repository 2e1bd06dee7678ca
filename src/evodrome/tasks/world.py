"""A world, built in or the user's: pure functions for one agent, which are compiled."""

import dis
import inspect
import itertools
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

from pydantic import Field

from evodrome.errors import InputError
from evodrome.jit.fingerprint import is_built_in
from evodrome.jit.source_rewrites import returning_tuple
from evodrome.settings import Settings
from evodrome.tasks.contract import MAX_STEPS, Tables, Task
from evodrome.tasks.matches import match_tables


class WorldSettings(Settings):
    """A world's settings. Compiled code sees every field and public property that holds numbers,
    NumPy arrays or named tuples of those; changing their values never recompiles.
    """

    steps: int = Field(1000, ge=1, le=MAX_STEPS)
    """The most steps that an episode lasts."""


class World(Task):
    """Pure functions for one agent, and its picture.

    These take no `self`, and are compiled:

        reset(settings, episode) -> State
        observe(state, settings, episode) -> a number for each of `inputs`
        step(state, action, settings, episode) -> (State, reward, done)
        measure(state, settings, episode) -> a number for each of `metrics`, at the end

    `State` is a NamedTuple of float, int and bool fields, or of fixed-length tuples of those.
    Fitness is the sum of the rewards. The drawing methods are ordinary Python, and optional.

    With `players = 2`, `observe` takes the player's number after `state`, and `step` takes a pair
    of actions and returns a pair of rewards.
    """

    Settings: ClassVar[type[Settings]] = WorldSettings
    State: ClassVar[Any]
    reset: ClassVar[Callable[..., Any]]
    observe: ClassVar[Callable[..., Any]]
    step: ClassVar[Callable[..., Any]]

    task_kind = "world"
    evaluator_name = "evodrome.backends.cpu.evaluator:CpuEvaluator"
    playback_name = "evodrome.backends.cpu.playback:TilePlayback"
    stepper_name = "evodrome.backends.cpu.stepper:Stepper"
    checker_name = "evodrome.checker.world:check_world"
    jobs_per_core = 128  # fewer leave a tile's lanes empty for much of the time

    def step_limit(self) -> int:
        """The engine ends every episode after this many steps."""
        return int(self.settings.steps)

    def scratch_size(self) -> int:
        """The length of `episode.scratch`."""
        return 0

    def distinct_episodes(self) -> int | None:
        return self.seatings if all(map(_ignores_luck, self.compiled_functions())) else None

    @classmethod
    def compiled_functions(cls) -> tuple[Any, ...]:
        return tuple(getattr(cls, name, None) for name in ("reset", "observe", "step", "measure"))

    def functions(self) -> tuple[Any, ...]:
        """`reset`, `observe`, `step` and `measure`, as the engine calls them."""
        reset, observe, step, measure = self.compiled_functions()
        observe = returning_tuple(observe, len(self.inputs))
        return reset, observe, step, returning_tuple(measure, len(self.own_metrics))

    def default_tables(self) -> Tables:
        if self.players == 2:
            return match_tables(self.actions, scale_inputs=not is_built_in(type(self)))
        own = {"training": {"episodes": 4, "scale_inputs": True}}
        return {} if is_built_in(type(self)) else own

    def check_backend(self, name: str) -> None:
        if name == "cuda" and self.players == 2:
            raise InputError("device: a world for two players runs on the CPU. Use --device cpu.")


@cache
def _ignores_luck(function: Any) -> bool:
    """Whether its `episode` is only ever asked for `tick` and `scratch`. Any other use may vary."""
    if not inspect.isfunction(function) or not (code := function.__code__).co_argcount:
        return False
    name = code.co_varnames[code.co_argcount - 1]
    if name in code.co_cellvars or code.co_flags & inspect.CO_VARARGS or "locals" in code.co_names:
        return False
    for step, following in itertools.pairwise(dis.get_instructions(function)):
        # One instruction can load two variables, and the last of them is on top.
        *under, top = (
            step.argval if isinstance(step.argval, tuple) and step.argval else [step.argval]
        )
        if "LOAD_FAST" in step.opname and name in (*under, top):
            harmless = following.opname == "LOAD_ATTR" and following.argval in ("tick", "scratch")
            if name in under or not harmless:
                return False
    return True
