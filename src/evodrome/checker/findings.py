"""What the thorough check adds: compiled play, the picture, and calls that are slow."""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.backends.interpreter import Interpreter
from evodrome.backends.local import local_evaluator
from evodrome.checker.result import Findings
from evodrome.errors import InputError
from evodrome.jit.fingerprint import Fingerprint, names_in
from evodrome.networks.layered import Layered, LayeredSettings
from evodrome.policies.opponent import Opponent
from evodrome.scene import Scene, Shape
from evodrome.tasks.contract import Task
from evodrome.tasks.episodes import Results
from evodrome.tasks.matches import facing
from evodrome.tasks.sampling import draw_episodes
from evodrome.tasks.world import World
from evodrome.tracebacks import user_errors

_AGENTS, _EPISODES = 256, 4
_SECONDS = 0.5  # for one play of all agents, at most
# Calls to the system's library, and what vectorises in their place.
_SLOW = {"exp": "exp", "tanh": "tanh", "atan2": "atan2", "atan": "atan2"}


def describe_interface(task: Task) -> str:
    return (
        f"{type(task).__name__} has {len(task.interface.inputs)} inputs, and the "
        f"{task.actions.kind} actions {', '.join(task.actions.names)}."
    )


def random_networks(task: Task, count: int) -> tuple[Layered, NDArray[np.float32]]:
    network = Layered(LayeredSettings(), len(task.interface.inputs), len(task.actions.names))
    return network, np.random.default_rng(0).standard_normal((count, network.size), np.float32)


def with_random_opponent[AnyTask: Task](task: AnyTask) -> AnyTask:
    opponent = Opponent("a random network", task.interface, *random_networks(task, 1))
    return facing(task, [opponent] * (task.players - 1))


def play_networks(task: Task, findings: Findings) -> None:
    network, genomes = random_networks(task, _AGENTS)
    task = with_random_opponent(task)
    name, episodes = type(task).__name__, draw_episodes(task, _EPISODES, 0, "check")
    with local_evaluator(task, 1) as evaluator:
        evaluator.evaluate(task, network, genomes[:1], episodes)  # which loads the compiled code
        started = time.perf_counter()
        evaluator.evaluate(task, network, genomes[:2], episodes)
        genomes = genomes[: max(2, int(2 * _SECONDS / (time.perf_counter() - started)))]
        results = evaluator.evaluate(task, network, genomes, episodes)
        started = time.perf_counter()
        backwards = evaluator.evaluate(task, network, genomes[::-1], episodes)
        findings.steps_per_second = float(results.steps.sum() / (time.perf_counter() - started))
    if invalid := int((~np.isfinite(results.fitness)).sum()):
        raise InputError(
            f"{name} gave a NaN or infinite fitness in {invalid} of {results.fitness.size} "
            "episodes. Look for a division by zero, or a value that grows without limit."
        )
    if not _same(results, backwards):
        raise InputError(
            f"{name} is not deterministic: the same agents scored differently in another order. "
            "Draw all luck from the episode, and change nothing that agents share."
        )
    fitness = results.fitness.mean(axis=1)
    findings.append(
        f"Random networks score {fitness.min():.4g} to {fitness.max():.4g}, at "
        f"{findings.steps_per_second / 1e6:.3g} M steps/s on one core."
    )
    if fitness.min() == fitness.max():
        findings.append(
            "Note: they all tie, so selection has nothing to go on. Reward partial progress."
        )
    if task.distinct_episodes():
        findings.append("Note: it has no luck, so there are no unseen episodes to score.")


def _same(results: Results, backwards: Results) -> bool:
    pairs = zip(results, backwards, strict=True)
    return all(np.array_equal(one, other[::-1], equal_nan=True) for one, other in pairs)


def check_shapes(task: Task, method: str, shapes: Any) -> None:
    if shapes is None or not all(isinstance(shape, Shape) for shape in shapes):
        name = type(task).__name__
        raise InputError(f"{name}.{method} must give a list of scene's shapes, not {shapes!r:.60}.")


def draw_some_frames(world: World) -> str:
    name = type(world).__name__
    plays = Interpreter(world).play(0)
    state, episode, _ = next(plays)
    with user_errors(f"{name}'s picture"):
        if (scenery := world.scenery(episode)) is None:
            return "It has no picture, so replay and the studio show only its charts."
        if not isinstance(scenery, Scene):
            raise InputError(f"{name}.scenery must return a scene.Scene, not {scenery!r:.60}.")
        for _ in range(20):
            drawn = {
                "scenery": scenery.shapes,
                "draw": world.draw(state, episode),
                "draw_shared": world.draw_shared([state], [episode]),
                "draw_senses": world.draw_senses(state, episode),
            }
            for method, shapes in drawn.items():
                check_shapes(world, method, shapes)
            world.position(state)
            state, episode, _ = next(plays, (state, episode, ()))
    return "Its picture can be drawn."


def slow_calls(kind: type[World]) -> Iterator[str]:
    for function in Fingerprint(kind.observe, kind.step).functions:
        names, scope = set(names_in(function.__code__)), function.__globals__
        uses_module = any(scope.get(name) is math for name in names) and "evodrome" not in names
        for slow in sorted(names.intersection(_SLOW)):
            if scope.get(slow) is getattr(math, slow) or (uses_module and slow not in scope):
                yield (
                    f"Note: math.{slow} in {function.__name__} keeps agents from stepping "
                    f"together. evodrome.{_SLOW[slow]} does not."
                )
