"""Agents in one episode, as frames of shapes. Frames are recomputed, never stored."""

import pkgutil
from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from evodrome.errors import InputError
from evodrome.networks.contract import Network
from evodrome.scene import Point, Shape
from evodrome.tasks.contract import Task
from evodrome.tasks.matches import opponent_in, side_of
from evodrome.tasks.playback import Agent, MatchPlayback, Playback
from evodrome.tracebacks import user_errors

_MOST_STEPS = 300_000_000  # of all agents together, so that any seek takes seconds at worst
GRID = 12  # the most boards in a grid


class AgentGroup(NamedTuple):
    """Genomes that share a network and a world's settings."""

    world: Task
    network: Network[Any]
    genomes: Any


class Figure(NamedTuple):
    shapes: Sequence[Shape]
    position: Point | None
    gone: bool  # its episode ended before this tick
    fitness: float = 0.0  # so far


_NOT_SHOWN = {gone: Figure((), None, gone) for gone in (False, True)}


class Frame(NamedTuple):
    tick: int
    last: bool
    shared: Sequence[Shape]
    figures: list[Figure]


class AgentView(NamedTuple):
    """What one agent sees at a tick, and what its network makes of that."""

    senses: Sequence[Shape]
    values: NDArray[np.float32]
    fitness: float
    opponent_values: NDArray[np.float32] | None = None  # in a match


class Result(NamedTuple):
    fitness: float
    steps: int
    metrics: Mapping[str, float]


class _Playbacks:
    """Playbacks that keep step, and start again when asked to go back."""

    def __init__(
        self, groups: Sequence[AgentGroup], seed: int, number: int, code: dict[Any, Any]
    ) -> None:
        self._groups, self._episode = groups, (seed, number, code)
        self._rewind()

    def _rewind(self) -> None:
        self.playbacks: list[Playback] = [
            pkgutil.resolve_name(group.world.playback_name or "")(*group, *self._episode)
            for group in self._groups
        ]

    @property
    def tick(self) -> int:
        return max(playback.tick for playback in self.playbacks)

    @property
    def finished(self) -> bool:
        return all(playback.finished for playback in self.playbacks)

    def agents_at(self, tick: int) -> list[Agent]:
        self.seek(tick)
        return [agent for playback in self.playbacks for agent in playback.agents()]

    def seek(self, tick: int) -> None:
        if tick < self.tick:
            self._rewind()
        for playback in self.playbacks:
            if not playback.finished and tick > playback.tick:
                playback.advance(tick - playback.tick)


class Replay:
    """Any tick can be asked for; going forwards is cheapest. Not for two threads at once."""

    def __init__(
        self,
        title: str,
        groups: Sequence[AgentGroup],
        seed: int,
        number: int,
        code: dict[Any, Any] | None = None,
    ) -> None:
        self.title = title
        self.generation: int | None = None
        self.episodes = 1  # how many there are to choose from
        self.population: int | None = None  # of the generation that its agents are taken from
        self.caution = ""  # why it may not be what was scored
        self.world = groups[0].world
        # In a match: whom the agents play against, and their own player number.
        self.opponent = opponent_in(self.world, number) if self.world.players == 2 else None
        self.side = side_of(number) if self.opponent else 0
        for world, network, _ in groups:  # compiled code trusts these sizes
            sizes = len(world.interface.inputs), len(world.actions.names)
            if sizes != (network.inputs, network.outputs):
                raise InputError("The stored network does not fit its world. Copy the file again.")
        self.members = [(group, index) for group in groups for index in range(len(group.genomes))]
        code = {} if code is None else code  # such as compiled code, found once for all playbacks
        self._groups, self._episode = groups, (seed, number, code)
        self._limit = _MOST_STEPS // len(self.members)
        self._playbacks = _Playbacks(groups, *self._episode)
        self._gone: dict[int, Figure] = {}
        self._followed: tuple[int, _Playbacks, _Playbacks] | None = None
        episode = self._playbacks.agents_at(0)[0].episode
        with user_errors(name := type(self.world).__name__):
            scene = self.world.scenery(episode)
            self.has_paths = self.positions(0)[0] is not None
        if scene is None:
            raise InputError(f"The world {name} has no picture. Give it `scenery` and `draw`.")
        self.scene = scene

    def only(self, agents: slice) -> Replay:
        """The same episode with some of the agents."""
        groups = [g._replace(genomes=g.genomes[np.array([i])]) for g, i in self.members[agents]]
        return self.copy(groups)

    def copy(self, groups: Sequence[AgentGroup] | None = None) -> Replay:
        """The same episode, which another thread may play."""
        replay = Replay(self.title, groups or self._groups, *self._episode)
        replay.generation, replay.episodes = self.generation, self.episodes
        replay.population, replay.caution = self.population, self.caution
        return replay

    def frame(self, tick: int, shown: Container[int] | None = None) -> Frame:
        """The frame at this tick, or the last one. Agents that are not `shown` have no shapes."""
        agents = self._playbacks.agents_at(min(tick, self._limit))
        with user_errors(type(self.world).__name__):
            return self._draw(agents, self._playbacks.tick, shown)

    def _draw(self, agents: Sequence[Agent], tick: int, shown: Container[int] | None) -> Frame:
        figures = []
        for index, (state, episode, fitness, _) in enumerate(agents):
            gone = episode.tick < tick
            figure = self._gone.get(index) if gone else None
            if shown is not None and index not in shown:
                figure = _NOT_SHOWN[gone]
            elif figure is None:
                world = self.members[index][0].world
                figure = Figure(world.draw(state, episode), world.position(state), gone, fitness)
                if gone:
                    self._gone[index] = figure
            figures.append(figure)
        shared = self.world.draw_shared([a.state for a in agents], [a.episode for a in agents])
        return Frame(tick, self._playbacks.finished or tick >= self._limit, shared, figures)

    def positions(self, tick: int) -> list[Point | None]:
        agents = self._playbacks.agents_at(min(tick, self._limit))
        return [self.world.position(agent.state) for agent in agents]

    def agent_view(self, agent: int, tick: int) -> AgentView:
        group, index = self.members[agent]
        if not self._followed or self._followed[0] != agent:
            alone = [group._replace(genomes=group.genomes[np.array([index])])]
            self._followed = (
                agent,
                _Playbacks(alone, *self._episode),
                _Playbacks(alone, *self._episode),
            )
        _, present, ahead = self._followed
        state, episode, fitness, _ = present.agents_at(tick)[0]
        # The network's answer to what it sees now exists only once the next step is taken.
        ahead.seek(tick + 1)
        values = ahead.playbacks[0].values(0)
        assert values is not None
        others = None
        if self.opponent:
            others = cast("MatchPlayback", ahead.playbacks[0]).opponent_values(0)
        with user_errors(type(self.world).__name__):
            return AgentView(group.world.draw_senses(state, episode), values, fitness, others)

    @cached_property
    def results(self) -> list[Result]:
        """How each agent ends. It has a playbacks of its own, so frames may be drawn meanwhile."""
        playbacks = _Playbacks(self._groups, *self._episode)
        playbacks.seek(self._limit)
        return [
            Result(agent.fitness, agent.episode.tick, playback.metrics(index) or {})
            for playback in playbacks.playbacks
            for index, agent in enumerate(playback.agents())
        ]

    def results_so_far(self, tick: int) -> list[Result]:
        """How each agent would end if its episode stopped at this tick."""
        agents = self._ranked.agents_at(min(tick, self._limit))
        results = []
        for ((world, _, _), _), (state, episode, fitness, _) in zip(
            self.members, agents, strict=True
        ):
            measured = world.measure(state, world.settings, episode)
            metrics = zip(world.own_metrics, measured, strict=True)
            results.append(
                Result(fitness, episode.tick, {name: float(value) for name, value in metrics})
            )
        return results

    @cached_property
    def _ranked(self) -> _Playbacks:
        return _Playbacks(self._groups, *self._episode)

    @property
    def length(self) -> int:
        """The tick of the last frame."""
        return max(result.steps for result in self.results)
