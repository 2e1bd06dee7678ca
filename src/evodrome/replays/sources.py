"""What a run can show: a stored generation in an episode that it trained on, or the champion."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.errors import InputError
from evodrome.experiments.opponents import OpponentRecord
from evodrome.experiments.setup import Setup
from evodrome.experiments.task_names import Code, make_task
from evodrome.replays.episode import GRID, AgentGroup, Replay
from evodrome.runs.champion import Champion
from evodrome.runs.elites import Elites
from evodrome.runs.reader import RunReader
from evodrome.tasks.contract import Task, scaled
from evodrome.tasks.matches import facing, match_words, opponent_in
from evodrome.tasks.sampling import draw_episodes
from evodrome.training.self_play import opponent_count, stored_opponents


class RunReplays:
    """The replays of one run. Its code, if it has any, is loaded when that is first needed."""

    def __init__(
        self, reader: RunReader, task_class: type[Task] | None = None, code: Code | None = None
    ) -> None:
        self.reader = reader
        self._stored, self._code = reader.stored_task(task_class), code
        self._code_found: dict[Any, Any] = {}  # by the replays of elites, which are many

    @cached_property
    def _setup(self) -> Setup:
        return Setup(self.reader.header.experiment, self._stored.load_for_replay(self._code))

    def generation(
        self, generation: int | None = None, episode: int = 0, most: int | None = None
    ) -> Replay:
        """The latest stored sample up to `generation`, the fittest first, or `most` of it."""
        sample, training = self.reader.sample(generation), self._setup.experiment.training
        task = scaled(self._setup.training_task(sample.stage, sample.generation), sample.scaling)
        count, size = training.episodes, len(sample.genomes)
        title, shown = f"Generation {sample.generation:,}", None
        if self._setup.is_self_play:
            task, shown = self._among_champions(task, sample.generation)
        episodes = draw_episodes(task, count, training.seed, "training", sample.generation)
        episodes = episodes.at(np.arange(len(episodes.seeds))[:shown])
        seed, number = (int(column[episode % len(column)]) for column in episodes)
        group = AgentGroup(task, self.reader.network, sample.genomes[_ranks(task, size, most)])
        replay = Replay(title + _against(task, number), [group], seed, number)
        replay.generation, replay.episodes = sample.generation, len(episodes.seeds)
        replay.population = self._setup.experiment.algorithm["population"]
        replay.caution = self._caution(sample.generation)
        return replay

    def _among_champions(self, task: Task, generation: int) -> tuple[Task, int]:
        """The task with a generation's opponents, and how many of its episodes they play in.

        Only champions are stored. The first generation met none, and is shown against its own.
        """
        champion = self.reader.champion(max(generation - 1, 0))
        if champion is None:
            raise InputError(f"{self.reader.folder} has no champion yet. Resume it to get one.")
        stored = stored_opponents(self._setup, champion, generation)
        return facing(task, (2 * stored)[: opponent_count(self._setup)]), 2 * len(stored)

    def champion(self, episode: int = 0) -> Replay:
        champion = self.reader.champion_policy(self.reader.state())
        replay = champion_replay(champion, self._setup.task_class, episode)
        replay.caution = self._caution(None)
        return replay

    def _caution(self, generation: int | None) -> str:
        stored = self._stored
        if stored.differs_from(self._setup.task_class):
            return (
                f"{stored.name.code or stored.name.member}, or code that it uses, has been edited "
                "since training. The replay uses the edited code, so it may not be what the scores "
                "and charts on this page measured."
            )
        if generation is not None and generation < self.reader.state().comparable_from:
            return "This generation was scored by earlier code than the replay uses."
        return ""

    def elite(self, number: int, episode: int = 0, elites: Elites | None = None) -> Replay:
        """`elites` spares reading them again."""
        elite = (elites or Elites(self.reader))[number]
        replay = champion_replay(elite, self._setup.task_class, episode, self._code_found)
        replay.title, replay.caution = f"Elite {number}", self._caution(None)
        return replay


def _ranks(task: Task, size: int, most: int | None) -> NDArray[np.int64]:
    """The fittest, for a grid, and then an even spread of the rest."""
    size = min(size, task.replayed_agents or size)
    shown = min(most or size, size)
    first = min(shown, GRID)
    rest = first + np.arange(shown - first) * (size - first) // max(1, shown - first)
    return np.concatenate([np.arange(first), rest])


def _against(task: Task, number: int) -> str:
    return match_words(number, opponent_in(task, number)) if task.opponents else ""


def champion_replay(
    champion: Champion,
    task_class: type[Task],
    episode: int = 0,
    code: dict[Any, Any] | None = None,
    against: Sequence[OpponentRecord] = (),
) -> Replay:
    """The champion alone or in a match, in one of its held-out episodes."""
    record = champion.record
    task = scaled(make_task(task_class, record.world), champion.interface.scaling)
    task = champion.among_opponents(task, against)
    episodes = draw_episodes(task, min(record.heldout_episodes, 1000), record.seed, "heldout")
    if task.opponents and not against:  # a hall's last member is its strongest
        episode += task.seatings - 2
    seed, number = (int(column[episode % len(column)]) for column in episodes)
    title = f"Champion, from generation {record.standing.generation:,}{_against(task, number)}"
    replay = Replay(
        title, [AgentGroup(task, champion.network, champion.genome)], seed, number, code
    )
    replay.episodes = len(episodes.seeds)
    return replay
