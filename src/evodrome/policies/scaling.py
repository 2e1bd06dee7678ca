"""Input scaling, and the running statistics of observations that it is taken from."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evodrome.jit import kernel
from evodrome.networks.arrays import read_array
from evodrome.networks.contract import Arrays

_LARGEST = 1e150  # of an observation that counts, so that its square is finite
_REACH = 100  # an input's whole range spans at most this many units once it is scaled
_STILL = 1e-12  # a range below this share of the input's size is rounding error
SUMMARY_SIZE = 4  # of one input over an episode: its mean, variance, least and greatest


class InputScaling(NamedTuple):
    """The network sees (observation - offset) * scale."""

    offset: tuple[float, ...]
    scale: tuple[float, ...]


def scaling_arrays(scaling: InputScaling | None) -> Arrays:
    """The scaling as arrays to store beside genomes."""
    return {"input_scaling": np.array(scaling)} if scaling and scaling.scale else {}


def read_scaling(arrays: Mapping[str, Any], inputs: int) -> InputScaling | None:
    if "input_scaling" not in arrays:
        return None
    table = read_array(arrays, "input_scaling", (2, inputs), -_LARGEST, _LARGEST)
    return InputScaling(*map(tuple, table.tolist()))


@kernel
def add_to_summary(summary: Any, value: float, earlier: int) -> None:
    """Take in a value that follows so many `earlier` ones, by Welford's method."""
    if not earlier:
        summary[0], summary[1], summary[2], summary[3] = value, 0.0, value, value
    gap, share = value - summary[0], 1 / (earlier + 1)
    summary[0] += share * gap
    summary[1] = (1 - share) * (summary[1] + share * gap * gap)
    summary[2], summary[3] = min(summary[2], value), max(summary[3], value)


class Observations(NamedTuple):
    """Some of what agents observed in play, before any scaling."""

    values: NDArray[np.float64]  # [samples, inputs]
    weights: NDArray[np.float64]  # [samples]: how many steps each stands for
    steps: int  # that were played

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[Any, int]], inputs: int, steps: int) -> Self:
        """From pairs of an observation and its weight."""
        values = np.array([row for row, _ in rows], float).reshape(len(rows), inputs)
        return cls(values, np.array([weight for _, weight in rows], float), steps)

    @classmethod
    def from_summaries(cls, summaries: NDArray[np.float64], steps: NDArray[np.float64]) -> Self:
        """Samples with the statistics of episodes [episodes, inputs, SUMMARY_SIZE]."""
        mean, variance, low, high = summaries.transpose(2, 0, 1)
        with np.errstate(invalid="ignore"):
            values = [mean - np.sqrt(variance), mean + np.sqrt(variance), low, high]
        weights = [steps / 2, steps / 2, 0 * steps, 0 * steps]
        return cls(np.concatenate(values), np.concatenate(weights), 0)


class InputStatistics(NamedTuple):
    """Five arrays of one number for each input. Sums run in the order of the samples."""

    weight: NDArray[np.float64]
    mean: NDArray[np.float64]
    variance: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]

    @classmethod
    def empty(cls, inputs: int) -> Self:
        zero = np.zeros(inputs)
        return cls(zero, zero, zero, zero + _LARGEST, zero - _LARGEST)

    def including(self, observations: Observations) -> InputStatistics:
        """The statistics with these observations too. NaN and infinite ones are left out."""
        valid = np.abs(observations.values) < _LARGEST
        values = np.where(valid, observations.values, self.mean)
        weights = valid * observations.weights[:, None]
        weight = self.weight + weights.sum(axis=0)
        shares = weights / np.maximum(weight, 1)
        kept = np.maximum(1 - shares.sum(axis=0), 0)
        mean = self.mean + (shares * (values - self.mean)).sum(axis=0)
        variance = kept * (self.variance + (self.mean - mean) ** 2)
        variance += (shares * (values - mean) ** 2).sum(axis=0)
        low = np.minimum(self.low, values.min(axis=0, where=valid, initial=_LARGEST))
        high = np.maximum(self.high, values.max(axis=0, where=valid, initial=-_LARGEST))
        return InputStatistics(weight, mean, variance, low, high)

    def scaling(self, categories: NDArray[np.bool_]) -> InputScaling:
        """The scaling that gives each input a mean of 0 and a standard deviation of about 1.

        The inputs that stand for `categories` stay 0 and 1.
        """
        reach, size = self.high - self.low, np.abs(self.mean)
        # A rare event, such as a foot touching down, has a tiny deviation and is magnified less.
        spread = np.maximum(np.sqrt(self.variance), reach / _REACH)
        # An input that has never moved may yet do so, by about its own size.
        spread = np.where(reach > _STILL * size, spread, size)
        spread = np.where((spread > 1 / _LARGEST) & ~categories, spread, 1.0)
        offset = np.where(categories, 0.0, self.mean)
        return InputScaling(tuple(offset.tolist()), tuple((1 / spread).tolist()))
