"""Two players. Once it has opponents, such a task scores one agent like any other.

An episode's number says which side the agent takes, and against whom: each opponent in turn is
met in two episodes, once from each side.
"""

import copy
from collections.abc import Sequence
from typing import Any

from evodrome.errors import InputError
from evodrome.jit import kernel
from evodrome.policies.interface import Actions
from evodrome.policies.opponent import Opponent
from evodrome.tasks.contract import OUTCOMES, Tables, Task


@kernel
def side_of(number: int) -> int:
    """The agent's player number in this episode."""
    return number & 1


@kernel
def pairing_of(number: Any, opponents: int) -> Any:
    """Which of the opponents plays in this episode, or in each of an array of them."""
    return (number >> 1) % opponents


@kernel
def outcomes(fitness: float, opponents_fitness: float) -> tuple[float, float, float]:
    """Won, drawn and lost, as 1 or 0. The greater sum of rewards wins."""
    won, drawn = fitness > opponents_fitness, fitness == opponents_fitness
    return 1.0 if won else 0.0, 1.0 if drawn else 0.0, 0.0 if won or drawn else 1.0


def match_tables(actions: Actions, scale_inputs: bool) -> Tables:
    """The defaults for two players. A game's result is mostly luck, so they average over many."""
    algorithm, episodes = {"name": "pgpe", "population": 128}, 8
    if actions.kind == "choice":  # it sharpens as weights grow, so its steps need not shrink
        algorithm, episodes = algorithm | {"population": 256, "step_learning_rate": 0}, 4
    return {
        "algorithm": algorithm,
        "training": {
            "generations": 600,
            "episodes": episodes,
            "scale_inputs": scale_inputs,
            "validate_every": 5,
            "validation_episodes": 128,
            "heldout_episodes": 500,
        },
    }


def facing[AnyTask: Task](task: AnyTask, opponents: Sequence[Opponent]) -> AnyTask:
    """The task with these opponents. Its metrics end with the agent's OUTCOMES."""
    if not opponents:
        return task
    if task.players != 2:
        raise InputError(f"{type(task).__name__} has one player, so there is nobody to be against.")
    for opponent in opponents:  # compiled code trusts their sizes
        opponent.check_fit(task.interface)
    other = copy.copy(task)
    vars(other).update(
        vars(task), opponents=tuple(opponents), metrics=(*task.own_metrics, *OUTCOMES)
    )
    return other


def opponent_in(task: Task, number: int) -> Opponent:
    if not task.opponents:
        raise InputError(
            f"{type(task).__name__} has two players, and no opponent was given. Name a champion "
            "to play against."
        )
    return task.opponents[int(pairing_of(number, len(task.opponents)))]


def match_words(number: int, opponent: Opponent) -> str:
    """What follows the agent's name in a title. A game's picture goes by side, not by name."""
    return f", as the {'second' if side_of(number) else 'first'} player, against {opponent.name}"
