"""Choosing each child's two parents."""

import math

import numpy as np
from numpy.typing import NDArray

from evodrome.algorithms.genetic.settings import GeneticSettings


def count_of(share: float, population: int) -> int:
    """A share of the population, rounded up, where 0.07 of 100 is 7 despite floating point."""
    return math.ceil(share * population * (1 - 1e-12))


def choose_parents(
    ranked: NDArray[np.float64],
    children: int,
    settings: GeneticSettings,
    random: np.random.Generator,
) -> NDArray[np.int64]:
    """Places [2, children] in `ranked`, which is the fitness from best to worst.

    A genome with an invalid score is a parent only when there is no other.
    """
    valid = len(ranked) if ranked[-1] > -np.inf else int(np.isfinite(ranked).sum()) or len(ranked)
    best = min(count_of(settings.parents, len(ranked)), valid)
    if settings.selection == "couples":
        # With an odd number, the one left over shares a partner.
        couples = np.resize(random.permutation(best), ((best + 1) // 2, 2))
        return np.resize(couples, (children, 2)).T
    draws = random.random((2, children))
    if settings.selection == "roulette":
        wheel = np.cumsum(_slices(ranked[:valid], settings.roulette_power))
        places: NDArray[np.int64] = wheel.searchsorted(draws * wheel[-1])
        return places
    if settings.selection == "tournament":
        # The least of k uniform draws, by inverting its distribution.
        return ((1 - (1 - draws) ** (1 / settings.tournament_size)) * valid).astype(np.int64)
    return (draws * best).astype(np.int64)


def _slices(ranked: NDArray[np.float64], power: float) -> NDArray[np.float64]:
    """Roulette weights of at most 1. Negative scores are lifted until the worst is zero."""
    if ranked[0] == ranked[-1]:
        return np.ones_like(ranked)
    scaled = ranked / max(abs(ranked[0]), abs(ranked[-1]))
    lifted = scaled - min(scaled[-1], 0.0)
    slices: NDArray[np.float64] = (lifted / lifted[0]) ** power
    return slices
