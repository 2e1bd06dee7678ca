"""Agents in one episode, advanced a few ticks at a time so that it can be drawn.

It runs on the tiles that training uses, so what is shown is exactly what was scored.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.backends.cpu import world_callbacks as row
from evodrome.backends.cpu.tile import Batch, Tile
from evodrome.backends.cpu.world_callbacks import CompiledWorld
from evodrome.jit.records import states_from_words
from evodrome.jit.simd import LANES
from evodrome.networks.contract import Network
from evodrome.tasks.episodes import Episode, Episodes
from evodrome.tasks.playback import Agent
from evodrome.tasks.world import World


class TilePlayback:
    """A `Playback` of a compiled world."""

    def __init__(
        self,
        world: World | CompiledWorld,
        network: Network[Any],
        genomes: Any,
        seed: int,
        number: int,
        reuse: dict[Any, Any] | None = None,  # as CompiledWorld takes it
    ) -> None:
        self.tick = 0
        if not isinstance(world, CompiledWorld):
            world = CompiledWorld(world, network.output_range, {} if reuse is None else reuse)
        self._world = world
        episodes = Episodes(np.array([seed], np.int64), np.array([number], np.int64))
        self._groups: list[tuple[Tile, Batch]] = []
        for first in range(0, len(genomes), LANES):
            group = genomes[np.arange(first, min(first + LANES, len(genomes)))]
            batch = Batch(self._world, network, group, episodes, watched=True)
            tile = Tile(batch.tile_shape)
            tile.open(batch.jobs)
            tile.run(batch, ticks=0)
            self._groups.append((tile, batch))

    @property
    def finished(self) -> bool:
        return not any(tile.living for tile, _ in self._groups)

    def advance(self, ticks: int) -> None:
        for tile, batch in self._groups:
            tile.run(batch, ticks)
        if self.finished:
            self.tick = max(int(batch.endings[:, row.TICK].max()) for _, batch in self._groups)
        else:
            self.tick += ticks

    def agents(self) -> list[Agent]:
        agents: list[Agent] = []
        for tile, batch in self._groups:
            columns = batch.endings.T.copy()
            columns[:, tile.rows[row.JOB, : tile.living]] = tile.rows[:, : tile.living]
            states = states_from_words(self._world.zero_state, columns[row.STATE :])
            scratch = tile.scratch[columns[row.SLOT]]
            episodes = map(
                Episode, *columns[[row.SEED, row.NUMBER, row.TICK]].tolist(), scratch, strict=True
            )
            fitness = columns[row.FITNESS].view(np.float64).tolist()
            agents += map(
                Agent, states, episodes, fitness, (columns[row.DONE] == 0).tolist(), strict=True
            )
        return agents

    def values(self, agent: int) -> NDArray[np.float32] | None:
        (tile, batch), lane = self._groups[agent // LANES], self._lane_of(agent)
        return None if lane is None else tile.network_values(batch, lane)

    def opponent_values(self, agent: int) -> NDArray[np.float32] | None:
        (tile, batch), lane = self._groups[agent // LANES], self._lane_of(agent)
        return None if lane is None else tile.values[batch.seating.opponent_slots, lane].copy()

    def _lane_of(self, agent: int) -> int | None:
        tile, batch = self._groups[agent // LANES]
        if batch.jobs == 1:  # no other agent takes its lane, so its last values outlive it
            return 0
        lanes = np.flatnonzero(tile.rows[row.JOB, : tile.living] == agent % LANES)
        return int(lanes[0]) if len(lanes) else None

    def metrics(self, agent: int) -> dict[str, float] | None:
        _, batch = self._groups[agent // LANES]
        if batch.endings[agent % LANES, row.DONE] == row.RUNNING:
            return None
        measured = batch.table[agent % LANES, 2:].tolist()
        return dict(zip(self._world.world.metrics, measured, strict=True))
