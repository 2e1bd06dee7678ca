"""What can be shown: a stored generation in the episode that it trained on, or a champion."""

from functools import cached_property

import numpy as np

from evodrome.engine.contract import draw_episodes
from evodrome.errors import InputError
from evodrome.experiments.setup import Setup
from evodrome.experiments.tasks import make_task, task_kind
from evodrome.pictures.showing import Cast, Showing
from evodrome.runs.champion import Champion
from evodrome.runs.reader import RunReader
from evodrome.worlds.contract import Task, World


class Repertory:
    """The showings of one run. `kind` is the user's own world, if its code has been loaded."""

    def __init__(self, reader: RunReader, kind: type[Task] | None = None) -> None:
        self.reader = reader
        self._kind = kind

    @cached_property
    def _setup(self) -> Setup:
        return Setup(self.reader.header.experiment.model_dump(mode="json"), kind=self._kind)

    def generation(
        self, generation: int | None = None, episode: int = 0, most: int | None = None
    ) -> Showing:
        """The latest stored crowd up to `generation`, the fittest first, or `most` of it."""
        crowd, training = self.reader.crowd(generation), self._setup.experiment.training
        world = _drawable(self._setup.training_task(crowd.stage, crowd.generation))
        count, size = min(training.episodes, episode + 1), len(crowd.genomes)
        episodes = draw_episodes(
            world, training.episodes, training.seed, "training", crowd.generation
        )
        seed, number = (int(column[:count][-1]) for column in episodes)
        shown = min(most or size, size)
        cast = Cast(world, self.reader.network, crowd.genomes[np.arange(shown) * size // shown])
        return Showing(f"Generation {crowd.generation:,}", [cast], seed, number)


def champion_showing(champion: Champion, kind: type[Task] | None, episode: int = 0) -> Showing:
    """The champion alone, in one of its held-out episodes."""
    record = champion.record
    world = _drawable(make_task(kind or task_kind(record.world), record.world))
    check_fit(champion, world)
    episodes = draw_episodes(world, episode + 1, record.seed, "heldout")
    seed, number = (int(column[-1]) for column in episodes)
    cast = Cast(world, champion.network, champion.genome)
    return Showing(
        f"Champion, from generation {record.standing.generation:,}", [cast], seed, number
    )


def check_fit(champion: Champion, world: World) -> None:
    theirs, ours = world.interface, champion.interface
    if (list(theirs.inputs), theirs.actions) != (list(ours.inputs), ours.actions):
        raise InputError("The champion's network does not fit its world. Copy the file again.")


def _drawable(task: Task) -> World:
    if not isinstance(task, World):
        raise InputError("This run's task is not a compiled world, so it has no picture.")
    return task
