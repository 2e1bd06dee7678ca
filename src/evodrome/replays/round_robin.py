"""Every champion against every other, in the same games and from both sides."""

from collections.abc import Sequence
from contextlib import closing
from itertools import combinations
from typing import Any

import numpy as np

from evodrome.backends.local import local_evaluator
from evodrome.numerics.random import derive_seed
from evodrome.policies.opponent import Opponent
from evodrome.replays.episode import AgentGroup, Replay
from evodrome.tasks.contract import OUTCOMES, Task, scaled
from evodrome.tasks.episodes import Episodes
from evodrome.tasks.matches import facing, match_words


def _seed(game: int) -> int:
    """Two games in a row begin alike, with sides swapped. So no place in the list is luckier."""
    return derive_seed(0, "round robin", 0, game // 2)


def _group(task: Task, player: Opponent, other: Opponent) -> AgentGroup:
    world = facing(scaled(task, player.interface.scaling), [other])
    return AgentGroup(world, player.network, player.genome)


def play_round_robin(task: Task, players: Sequence[Opponent], games: int) -> list[dict[str, Any]]:
    """The standings after an even number of games for each pair. Equal points share a place.

    A win is a point, and a draw half of one. `against` holds won, drawn and lost for each other.
    """
    numbers = np.arange(games, dtype=np.int64)
    episodes = Episodes(np.array([_seed(game) for game in range(games)], np.int64), numbers)
    counts = np.zeros((len(players), len(players), len(OUTCOMES)), np.int64)
    with closing(local_evaluator(task)) as evaluator:
        for one, other in combinations(range(len(players)), 2):
            results = evaluator.evaluate(*_group(task, players[one], players[other]), episodes)
            counts[one, other] = results.metrics[0, :, -len(OUTCOMES) :].sum(axis=0)
            counts[other, one] = counts[one, other, ::-1]
    totals = counts.sum(axis=1)
    points = totals[:, 0] + totals[:, 1] / 2
    return [
        {
            "player": player,
            "place": 1 + int((points > points[player]).sum()),
            "points": float(points[player]),
            **dict(zip(OUTCOMES, totals[player].tolist(), strict=True)),
            "against": counts[player].tolist(),
        }
        for player in np.argsort(-points, kind="stable").tolist()
    ]


def pairing_replay(task: Task, player: Opponent, other: Opponent, game: int) -> Replay:
    """One of the games that were counted."""
    title = f"{player.name}{match_words(game, other)}, game {game + 1}"
    return Replay(title, [_group(task, player, other)], _seed(game), game)
