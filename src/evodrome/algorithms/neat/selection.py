"""Who breeds: stagnation, fitness sharing, elites and the choice of parents."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evodrome.algorithms.neat.breeding import UNCHANGED, Couples
from evodrome.algorithms.neat.settings import NeatSettings
from evodrome.networks.genes import Positions, starts_of

Scores = NDArray[np.float64]


class Species(NamedTuple):
    """One entry for each species, the oldest first."""

    ids: Positions
    records: Scores  # the best progress so far
    idle: Positions  # generations since that record


class Ranking:
    """A scored generation, species by species, each with its best first."""

    def __init__(self, fitness: Scores, membership: Positions) -> None:
        self.fitness, self.membership = fitness, membership
        self._order = np.argsort(-fitness, kind="stable")
        # NumPy sorts single bytes by radix, and there are fewer than 256 species.
        by_species = np.argsort(membership[self._order].astype(np.uint8), kind="stable")
        self.genomes = self._order[by_species]
        self.sizes = np.bincount(membership)
        self.starts = starts_of(self.sizes)[:-1]
        self.best_species = membership[self._order[0]]

    def progress(self, measure: str) -> Scores:
        """Each species' fitness, as stagnation judges it."""
        if measure == "mean":
            return np.bincount(self.membership, self.fitness / self.sizes[self.membership])
        last = self.sizes - 1
        middle = {"max": (0, 0), "min": (last, last), "median": (last // 2, self.sizes // 2)}
        upper, lower = (self.fitness[self.genomes[self.starts + at]] for at in middle[measure])
        return upper / 2 + lower / 2

    def shares(self, sharing: str) -> Scores:
        """Each species' summed shared fitness, which is its mean. Never negative or infinite."""
        if sharing == "rank":
            falling = self.fitness[self._order]
            edges = np.flatnonzero(np.concatenate([[True], falling[1:] != falling[:-1], [True]]))
            # How many genomes each one beats, so that equals get the same.
            worth = np.repeat(len(falling) - edges[1:], edges[1:] - edges[:-1])
            return np.bincount(self.membership[self._order], worth) / self.sizes
        valid = self.fitness[self.fitness > -np.inf]
        if not valid.any():
            return np.zeros(len(self.sizes))
        unit = np.abs(valid).max()
        floor = valid.min() if sharing == "range" else min(valid.min(), 0.0)
        above = np.maximum(self.fitness, floor) / unit - floor / unit
        return np.bincount(self.membership, above) / self.sizes


def age(species: Species, progress: Scores) -> Species:
    improved = progress > species.records
    records = np.maximum(species.records, progress)
    return Species(species.ids, records, np.where(improved, 0, species.idle + 1))


def count_offspring(
    ranking: Ranking, idle: Positions, progress: Scores, settings: NeatSettings
) -> Positions:
    """How many places each species gets. They add up to the population exactly."""
    living = idle < settings.stagnation
    living[np.argsort(-progress, kind="stable")[: settings.protected_species]] = True
    living[ranking.best_species] = True
    assured = living * min(settings.min_species_size, settings.population)
    assured[ranking.best_species] = max(assured[ranking.best_species], 2)
    shares = ranking.shares(settings.sharing) * living
    running = np.cumsum(shares if shares.any() else living)
    # Rounding the running total, not each share, cannot gain or lose a place.
    bounds = np.rint(running / running[-1] * (settings.population - assured.sum())).astype(np.int64)
    assured += bounds
    assured[1:] -= bounds[:-1]
    return assured


def choose_parents(
    ranking: Ranking, offspring: Positions, settings: NeatSettings, random: np.random.Generator
) -> Couples:
    """The children's parents, and then the elites.

    Ties in fitness go to the earlier genome, so in this order a population drifts over plateaus.
    """
    elites = np.minimum(ranking.sizes, settings.elites) * (
        ranking.sizes > settings.elite_species_size
    )
    elites[ranking.best_species] = max(elites[ranking.best_species], 1)
    # A species with any places has at least one child, so that evolution never halts.
    elites = np.minimum(elites, np.maximum(offspring - 1, 0))
    places = np.repeat(ranking.starts - starts_of(elites)[:-1], elites) + np.arange(elites.sum())
    kept = ranking.genomes[places]

    survivors = np.ceil(settings.survival * ranking.sizes - 1e-9).clip(min=1)
    home = np.repeat(np.arange(len(offspring)), offspring - elites)
    first_roll, second_roll, mating = random.random((3, len(home)))

    def pick(species: Positions, roll: Scores) -> Positions:
        return ranking.genomes[
            ranking.starts[species] + (roll * survivors[species]).astype(np.intp)
        ]

    away = home.copy()
    abroad = np.flatnonzero(mating < settings.crossover * settings.interspecies)
    if len(abroad):
        away[abroad] = random.choice(np.flatnonzero(offspring), len(abroad))
    first = pick(home, first_roll)
    second = np.where(mating < settings.crossover, pick(away, second_roll), first)
    fitter = np.where(ranking.fitness[second] > ranking.fitness[first], second, first)
    other = np.concatenate([first + second - fitter, np.full(len(kept), UNCHANGED)])
    return Couples(np.concatenate([fitter, kept]), other)
