"""A game's `self.random`. This one text runs as Python and is compiled, so both draw alike."""

import math
import operator
from collections.abc import MutableSequence, Sequence
from typing import Any

from evodrome.numerics.random import random_bits


class GameRandom:
    """The methods of Python's `random` that games use, seeded for one episode."""

    def __init__(self, seed: int) -> None:
        self._seed, self._draws = seed, 0

    def _bits(self) -> int:
        self._draws += 1
        return random_bits(self._seed, self._draws)

    def _below(self, count: int) -> int:
        if count <= 0:
            raise ValueError("there is nothing to choose from")
        if count < 2**24:
            return (self._bits() * count) >> 32
        return ((self._bits() >> 1) << 32 | self._bits()) % count

    def random(self) -> float:
        return self._bits() * 2.0**-32

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self.random()

    def randint(self, a: int, b: int) -> int:
        return operator.index(a) + self._below(operator.index(b - a) + 1)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        return self.choice(range(start) if stop is None else range(start, stop, step))

    def choice[Item](self, seq: Sequence[Item]) -> Item:
        return seq[self._below(len(seq))]

    def choices[Item](
        self, population: Sequence[Item], weights: Sequence[float] | None = None, *, k: int = 1
    ) -> list[Item]:
        if weights is None:
            return [self.choice(population) for _ in range(k)]
        total, bounds = 0.0, []
        for weight in weights:
            total += weight
            bounds.append(total)
        if len(bounds) != len(population) or not total > 0:
            raise ValueError("expected a weight for each item, and a total above zero")
        points = [total * self.random() for _ in range(k)]
        return [population[sum(1 for bound in bounds[:-1] if bound <= at)] for at in points]

    def sample[Item](self, population: Sequence[Item], k: int) -> list[Item]:
        items = list(population)
        if not 0 <= k <= len(items):
            raise ValueError("the sample is larger than the population, or negative")
        for index in range(k):
            other = index + self._below(len(items) - index)
            items[index], items[other] = items[other], items[index]
        return items[:k]

    def shuffle(self, x: MutableSequence[Any]) -> None:
        for index in range(len(x) - 1, 0, -1):
            other = self._below(index + 1)
            x[index], x[other] = x[other], x[index]

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        radius = math.sqrt(2.0 * self.expovariate())
        return mu + sigma * radius * math.cos(math.tau * self.random())

    normalvariate = gauss

    def expovariate(self, lambd: float = 1.0) -> float:
        return -math.log(1.0 - self.random()) / lambd
