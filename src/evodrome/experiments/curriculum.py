"""World settings that change during a run: in stages, or along curves."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evodrome.experiments.conditions import Condition, holds
from evodrome.numerics import exp
from evodrome.settings import Settings


class Stage(Settings):
    world: dict[str, Any] = Field(default_factory=dict)
    """World settings that replace the experiment's during this stage."""
    until: Condition = Field(default_factory=dict)
    """What an agent's means over its training episodes must meet for it to count."""
    share: float = Field(0.0, ge=0, le=1)
    """The share of the population that must count, rounded up; at least one agent."""
    streak: int = Field(1, ge=1)
    """For how many generations in a row."""

    def is_met(self, means: Mapping[str, NDArray[np.float64]]) -> bool:
        """Whether enough of a generation counts, given each agent's mean fitness and metrics."""
        counts = np.broadcast_to(holds(self.until, means), means["fitness"].shape)
        needed = math.ceil(round(self.share * len(counts), 9))  # 0.06 * 50 is a hair above 3
        return int(counts.sum()) >= max(1, needed)


class Curve(Settings):
    shape: Literal["linear", "logistic"] = "linear"
    """How the setting moves from `start` to `end`."""
    start: float
    """The value that it leaves."""
    end: float
    """The value that it reaches, and the one that validation and held-out episodes use."""
    generations: int = Field(100, ge=1)
    """Linear: the generation at which it arrives."""
    midpoint: float = 100.0
    """Logistic: the generation at which it is half-way."""
    rate: float = Field(0.05, gt=0)
    """Logistic: the steepness, per generation."""

    def at(self, generation: int) -> float:
        if self.shape == "linear":
            done = generation / self.generations
        else:
            done = 1 / (1 + exp(-self.rate * (generation - self.midpoint)))
        return self.end if done >= 1 else self.start + (self.end - self.start) * done


def round_counts(world: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes, with a curve's fractions rounded where the world's setting counts things."""
    return {
        name: round(value) if type(world.get(name)) is int and isinstance(value, float) else value
        for name, value in changes.items()
    }


class Curriculum(Settings):
    stages: tuple[Stage, ...] = Field((), max_length=1000)
    """Stages to pass in turn. Training stays in the last one once it is passed."""
    curves: dict[str, Curve] = Field(default_factory=dict)
    """World settings, by name, that follow the generation number."""

    def stage_after(self, stages_passed: int) -> int:
        """The index of the stage in force."""
        return max(0, min(stages_passed, len(self.stages) - 1))

    def changes(self, stage: int, generation: int | None = None) -> dict[str, Any]:
        """The world settings in force. Without a generation, curves are at their ends."""
        curves = self.curves.items()
        values = {name: c.end if generation is None else c.at(generation) for name, c in curves}
        return {**(self.stages[stage].world if self.stages else {}), **values}
