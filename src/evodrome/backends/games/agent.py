"""An episode that takes turns with others in one process."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from evodrome.tasks.episodes import Episode
from evodrome.tasks.game import GameTask
from evodrome.tasks.game_episode import GameEpisode, MatchEpisode
from evodrome.tasks.game_reach import Restorer, restore


class GameAgent:
    """It keeps its own changes to the game's globals, which are in force only in its turns."""

    def __init__(self, task: GameTask, seed: int, number: int = 0) -> None:
        self._task, self._identity = task, (seed, number)
        self._changes: list[Restorer] = []
        with self.turn():
            self.episode = task.begin(seed, number)

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        with self._task.reach.isolated():
            restore(self._changes)
            yield
            self._changes = self._task.reach.save()

    def look[Answer](self, function: Callable[[GameEpisode], Answer]) -> Answer:
        """Apply the function to a copy of the episode, and keep nothing that it changes."""
        with self._task.reach.isolated(), self.episode.explaining():
            restore(self._changes)
            return function(self.episode.copy())

    def opponent_values(self) -> NDArray[np.float32]:
        assert isinstance(self.episode, MatchEpisode)
        return np.array(self.episode.opponent.values)

    def describe(self) -> Episode:
        return Episode(*self._identity, self.episode.tick, np.zeros(0))
