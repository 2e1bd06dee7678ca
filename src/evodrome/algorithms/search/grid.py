"""A grid of cells over behaviours, and how many agents have ended in each."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evodrome.algorithms.search.settings import Search
from evodrome.errors import InputError
from evodrome.jit import compiled
from evodrome.networks.arrays import read_array
from evodrome.networks.contract import Arrays

Values = NDArray[np.float64]  # [agents, metrics]
Places = NDArray[np.int64]

GREATEST = 1e300  # greater metrics count as this, so that no range overflows
_HEADROOM = 0.1  # of its width, when a range grows; so it seldom has to


class Grid(NamedTuple):
    """Cells are numbered in C order: the last behaviour counts fastest."""

    shape: Places
    ranges: Values  # [2, behaviours]: least and greatest. NaN until something has been seen.
    growing: NDArray[np.bool_]

    @classmethod
    def of(cls, search: Search, names: Sequence[str], cells: int | None = None) -> Grid:
        ranges = [search.bounds.get(name, (math.nan, math.nan)) for name in names]
        shape = np.array([cells or search.cells_of(name) for name in names], np.int64)
        return cls(shape, np.array(ranges).T.copy(), np.isnan(ranges)[:, 0])

    @property
    def size(self) -> int:
        return math.prod(self.shape.tolist())

    @property
    def widths(self) -> Values:
        """Of a cell, along each behaviour. A range that is still a point counts as 1 wide."""
        spans = self.ranges[1] - self.ranges[0]
        widths: Values = np.where(spans > 1 / GREATEST, spans, 1.0) / self.shape
        return widths

    def holding(self, behaviours: Values) -> Grid:
        """This same grid, unless a range that may grow has to."""
        if not (self.growing.any() and len(behaviours)):
            return self
        least, greatest = behaviours.min(axis=0), behaviours.max(axis=0)
        low, high = self.ranges
        below, above = self.growing & ~(least >= low), self.growing & ~(greatest <= high)
        if not (below | above).any():
            return self
        spare = np.nan_to_num(_HEADROOM * (high - low))
        ranges = np.where([below, above], [least - spare, greatest + spare], self.ranges)
        return self._replace(ranges=ranges.clip(-GREATEST, GREATEST))

    def cells(self, behaviours: Values) -> Places:
        cells = np.empty(len(behaviours), np.int64)
        _cells_of_behaviours(np.ascontiguousarray(behaviours), self.ranges, self.shape, cells)
        return cells

    def recounted(self, counts: Places, earlier: Grid) -> Places:
        """The counts of an earlier grid's cells, each moved to the cell that has its centre."""
        used = counts.nonzero()[0]
        places = np.stack(np.unravel_index(used, earlier.shape.tolist()), axis=1)
        centres = earlier.ranges[0] + (places + 0.5) * (
            np.diff(earlier.ranges, axis=0) / self.shape
        )
        return np.bincount(self.cells(centres), counts[used], len(counts)).astype(np.int64)

    def to_arrays(self, key: str) -> Arrays:
        return {} if np.isnan(self.ranges).any() else {key: self.ranges}

    def restored(self, arrays: Mapping[str, Any], key: str, needed: bool) -> Grid:
        """This grid with its stored ranges. They are only `needed` once something is in it."""
        if key not in arrays and not needed:
            return self
        stored = read_array(arrays, key, self.ranges.shape, -GREATEST, GREATEST)
        if (stored[0] > stored[1]).any():
            raise InputError(f"expected {key!r} to go from least to greatest.")
        return self._replace(ranges=np.where(self.growing, stored, self.ranges))


@compiled
def _cells_of_behaviours(behaviours: Values, ranges: Values, shape: Places, cells: Places) -> None:
    for agent in range(len(cells)):
        cell = 0
        for axis in range(len(shape)):
            span = ranges[1, axis] - ranges[0, axis]
            share = (behaviours[agent, axis] - ranges[0, axis]) / span if span > 0.0 else 0.0
            place = int(min(max(share, 0.0), 1.0) * shape[axis])
            cell = cell * shape[axis] + min(place, shape[axis] - 1)
        cells[agent] = cell


class Visits:
    """How many agents have ended in each cell of a grid."""

    def __init__(self, grid: Grid, key: str) -> None:
        self.grid, self._key = grid, key
        self.counts = np.zeros(grid.size, np.int64)

    def add(self, behaviours: Values) -> None:
        if (grid := self.grid.holding(behaviours)) is not self.grid:
            self.grid, self.counts = grid, grid.recounted(self.counts, self.grid)
        np.add.at(self.counts, grid.cells(behaviours), 1)

    def state(self) -> Arrays:
        return {f"{self._key}_counts": self.counts.copy()} | self.grid.to_arrays(
            f"{self._key}_ranges"
        )

    def restore(self, state: Mapping[str, Any]) -> None:
        counts = read_array(state, f"{self._key}_counts", self.counts.shape, 0, 2**53, np.int64)
        self.grid = self.grid.restored(state, f"{self._key}_ranges", bool(counts.any()))
        self.counts = counts
