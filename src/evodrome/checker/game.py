"""The check of a game: its declarations, its luck, plain Python, and then the compiled code."""

import dis
import inspect
import itertools
import linecache
import random
import re
import time
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numpy as np

from evodrome.annotations import signature_of
from evodrome.backends.games.agent import GameAgent
from evodrome.backends.interpreter import random_action
from evodrome.checker.declarations import check_interface, check_players
from evodrome.checker.findings import (
    check_shapes,
    describe_interface,
    play_networks,
    with_random_opponent,
)
from evodrome.checker.game_slips import refuse_slips
from evodrome.checker.result import Findings
from evodrome.checker.watchdog import watching
from evodrome.errors import InputError
from evodrome.jit.fingerprint import codes_in
from evodrome.numerics.random import derive_seed
from evodrome.policies.policy import Policy
from evodrome.tasks.game import Game, GameTask
from evodrome.tasks.game_random import GameRandom
from evodrome.tracebacks import place, user_errors

_QUICK, _THOROUGH = (400, 0.05), (20_000, 1.0)  # steps and seconds of plain Python
_METHODS = {"reset": "self", "observe": "self", "step": "self, action", "__init__": "self"}
_MATCH_METHODS = _METHODS | {"observe": "self, player", "step": "self, actions"}
# NumPy's names for what `self.random` has. Its `randint` leaves the upper end out.
_FROM_NUMPY = {"rand": "random", "randn": "gauss", "normal": "gauss", "randint": "randrange"}


def check_game(
    task_class: type[GameTask], make: Callable[[], GameTask], thorough: bool
) -> tuple[GameTask, Findings]:
    _check_class(task_class.game)
    with user_errors(task_class.title):
        task = make()
        check_interface(task)
    _refuse_global_luck(task)
    playing = with_random_opponent(task)
    for opponent in playing.opponents:  # its first act compiles, which must not count as a hang
        Policy(*opponent[1:]).act(np.zeros(len(task.inputs)))
    steps, seconds = _THOROUGH if thorough else _QUICK
    with watching(task.title, seconds):
        _play_twice(playing, steps, seconds)
        refuse_slips(playing)
    findings = Findings()
    if thorough:
        findings.append(describe_interface(task))
        task.is_quiet = True
        play_networks(task, findings)
        findings.compiled = task.settings.compiled and not task.obstacle
        findings += task.notices or ["It is compiled."] * findings.compiled
        findings.append(_draw_some_frames(playing))
    return task, findings


def _check_class(game: type[Game]) -> None:
    check_players(game)
    if hasattr(game.tick, "__get__"):
        raise InputError(
            f"{game.__name__} has a method `tick`, but self.tick counts the steps. Rename it."
        )
    for name, parameters in (_METHODS if game.players == 1 else _MATCH_METHODS).items():
        method = inspect.getattr_static(game, name)
        try:
            if method is not object.__init__:
                signature_of(method).bind(*parameters.split(","))
            fits = name in ("reset", "__init__") or method is not getattr(Game, name)
        except TypeError, ValueError:
            fits = False
        if not fits:
            hint = " Settings are annotated attributes, as in `size: int = 10`." * (name[0] == "_")
            hint += " A game for two sets `players = 2`." * (
                name == "observe" and game.players == 1
            )
            raise InputError(f"{game.__name__} needs `def {name}({parameters})`.{hint}")


def _refuse_global_luck(task: GameTask) -> None:
    lines = sorted({line for function in task.reach.functions for line in _luck_in(function)})
    if lines:
        listed = "\n".join(f"{place(file, line)}\n  Write: {text}" for file, line, text in lines)
        raise InputError(
            f"{task.title} draws from `random` or `numpy.random`, so its runs could not be "
            f"repeated. Draw from the game's `self.random`, and pass that to helpers.\n{listed}"
        )


def _luck_in(function: FunctionType) -> Iterator[tuple[str, int, str]]:
    for code in codes_in(function.__code__):
        imported: dict[str, Any] = {}
        for step, following in itertools.pairwise(dis.get_instructions(code)):
            if step.opname == "IMPORT_NAME" and step.argval in ("random", "numpy.random"):
                imported[following.argval] = random
            is_global = step.opname == "LOAD_GLOBAL"
            if not is_global and not step.opname.startswith("LOAD_FAST"):
                continue
            value = (function.__globals__ if is_global else imported).get(step.argval)
            line = (step.positions and step.positions.lineno) or code.co_firstlineno
            text = linecache.getline(code.co_filename, line).strip()
            if value is np and following.argval == "random":
                value = np.random
            owner = getattr(value, "__self__", value) if inspect.isroutine(value) else value
            is_generator = isinstance(
                owner, random.Random | np.random.Generator | np.random.RandomState
            )
            # A generator of the episode's own, as in random.Random(7), repeats.
            is_seeded = re.search(r"\b(Random|default_rng|RandomState)\((?!\))", text)
            if is_generator or ((owner is random or owner is np.random) and not is_seeded):
                yield code.co_filename, line, _with_own_luck(text, step.argval, value, owner)


def _with_own_luck(text: str, name: str, value: Any, owner: Any) -> str:
    is_numpy = owner is not random and not isinstance(owner, random.Random)

    def replacement(match: re.Match[str]) -> str:
        method = match[1] if value is owner else value.__name__
        method = _FROM_NUMPY.get(method, method) if is_numpy else method
        method = "randrange" if method == "integers" else method
        return f"self.random.{method}" if hasattr(GameRandom, method) else "\0"

    method = r"(?:\.random(?=\.))?\.(\w+)" if value is owner else ""
    changed = re.sub(rf"(?<![\w.]){name}\b{method}", replacement, text)
    if "\0" in changed or changed == text:
        return (
            f"it with one of self.random's {', '.join(n for n in dir(GameRandom) if n[0] != '_')}"
        )
    return changed


def _play(task: GameTask, number: int, longest: int) -> list[Any]:
    """What an episode of random actions shows."""
    seed, shown = derive_seed("check", number), []
    with task.reach.isolated():
        episode = task.begin(seed, number)
        while not episode.finished and episode.tick < longest:
            seen = episode.observe()
            shown.append((seen, episode.step(random_action(task.actions, number, episode.tick))))
        return [*shown, episode.metrics() if episode.finished else ()]


def _play_twice(task: GameTask, steps: int, seconds: float) -> None:
    deadline, longest = time.perf_counter() + seconds, 10
    for number in itertools.count():
        first, second = (_play(task, number, longest) for _ in range(2))
        for tick, pair in enumerate(itertools.zip_longest(first, second)):
            if repr(pair[0]) != repr(pair[1]):  # NaN equals itself only as text
                raise InputError(
                    f"{task.title} is not deterministic: two plays of one episode differed after "
                    f"{tick} steps. Draw all luck from self.random, and count time with self.tick."
                )
        steps, longest = steps - len(first), min(4 * longest, steps)
        if steps <= 0 or time.perf_counter() > deadline:
            return


def _draw_some_frames(task: GameTask) -> str:
    agent = GameAgent(task, derive_seed("check", 0))
    task.scenery(agent.describe())
    for tick in range(20):
        check_shapes(task, "draw", task.draw(agent, agent.describe()))
        if not agent.episode.finished:
            with agent.turn():
                agent.episode.observe()
                agent.episode.step(random_action(task.actions, 0, tick))
    if task.game.draw is Game.draw:
        return "It has no `draw`, so its replays show a bar for each input."
    return "Its picture can be drawn."
