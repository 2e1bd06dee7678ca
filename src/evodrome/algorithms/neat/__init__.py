"""NEAT: NeuroEvolution of Augmenting Topologies (Stanley and Miikkulainen, 2002)."""

from evodrome.algorithms.neat.algorithm import Neat
from evodrome.algorithms.neat.settings import NeatSettings

__all__ = ["Neat", "NeatSettings"]
