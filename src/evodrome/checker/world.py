"""The check of a world: its declarations, plain Python, and then the compiled code."""

import contextlib
import itertools
import logging
import time
from collections.abc import Callable, Iterator
from typing import Any

from evodrome.backends.cpu.world_callbacks import CompiledWorld
from evodrome.backends.interpreter import Interpreter, NotFinite
from evodrome.checker.agreement import Disagreement, compare_play
from evodrome.checker.declarations import check_class, check_declarations
from evodrome.checker.findings import (
    describe_interface,
    draw_some_frames,
    play_networks,
    slow_calls,
)
from evodrome.checker.result import Findings
from evodrome.checker.watchdog import watching
from evodrome.errors import InputError
from evodrome.jit.fingerprint import Fingerprint
from evodrome.jit.messages import gist
from evodrome.tasks.world import World
from evodrome.tracebacks import user_errors

_QUICK, _THOROUGH = (400, 0.1), (20_000, 2.0)  # steps and seconds of plain Python
_log = logging.getLogger("evodrome")


def check_world(
    world_class: type[World], make: Callable[[], World], thorough: bool
) -> tuple[World, Findings]:
    check_class(world_class)
    with user_errors(world_class.__name__):
        world = make()
    check_declarations(world)
    steps, seconds = _THOROUGH if thorough else _QUICK
    # Training survives NaN, and rounding alone can tip a comparison in a sound world.
    with _warning_of(() if thorough else NotFinite):
        interpret(world, steps, seconds)
    compiled = compile_world(world)
    with _warning_of(() if thorough else Disagreement), watching(world_class.__name__, seconds):
        compared = compare_play(compiled, steps if thorough else steps // 4, seconds / 2)
    findings = Findings()
    findings.compiled = True
    if thorough:
        findings.append(describe_interface(world))
        findings.append(
            f"Compiled, it agrees with plain Python in {compared:,} steps of random play."
        )
        play_networks(world, findings)
        findings += [draw_some_frames(world), *slow_calls(world_class)]
    return world, findings


@contextlib.contextmanager
def _warning_of(faults: Any) -> Iterator[None]:
    try:
        yield
    except faults as error:
        _log.warning("Warning: %s", error)


def interpret(world: World, steps: int, seconds: float) -> None:
    """Play random episodes as plain Python, each twice over, until either budget is spent."""
    with watching(type(world).__name__, seconds):
        tick = _first_difference(world, steps, seconds)
    if tick is not None:
        compile_world(world)  # which can name the line
        raise InputError(
            f"{type(world).__name__} is not deterministic: two plays of one episode differed after "
            f"{tick} steps. Draw all luck from the episode, as in uniform(episode.seed, "
            "draw_number), not from `random`, NumPy or the clock, and keep all that changes in "
            "the state."
        )


def _first_difference(world: World, steps: int, seconds: float) -> int | None:
    interpreter, deadline = Interpreter(world), time.perf_counter() + seconds
    longest = steps // 4
    for number in itertools.count():
        plays = zip(interpreter.play(number), interpreter.play(number), strict=False)
        for (state, episode, shown), (twin, _, shown_again) in itertools.islice(plays, longest):
            if (state, shown) != (twin, shown_again):
                return episode.tick
            steps -= 1
            if steps <= 0 or time.perf_counter() > deadline:
                interpreter.measure(state, episode)
                return None
    return None


def compile_world(world: World) -> CompiledWorld:
    try:
        return CompiledWorld(world, (-1.0, 1.0), {})
    except InputError, OSError:
        raise
    except Exception as error:
        functions = Fingerprint(*world.compiled_functions()).functions
        raise InputError(
            f"{type(world).__name__} cannot be compiled: {gist(error, functions)}\n"
            "Its functions can use numbers, tuples, loops, `math` and other such functions. For "
            "anything else, write it as an evodrome.Game, which may use all of Python."
        ) from None
