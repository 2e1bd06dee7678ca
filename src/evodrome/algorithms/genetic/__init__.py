"""A genetic algorithm for layered networks, made of parts that its settings choose."""

from evodrome.algorithms.genetic.breeding import Genetic
from evodrome.algorithms.genetic.settings import GeneticSettings

__all__ = ["Genetic", "GeneticSettings"]
