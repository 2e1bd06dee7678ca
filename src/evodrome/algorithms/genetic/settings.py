"""What can be chosen about the genetic algorithm."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from evodrome.algorithms.contract import AlgorithmSettings
from evodrome.settings import PRIMARY, Settings

MAX_SIZE = 1000.0


class Factor(Settings):
    """One way in which a "scale" mutation multiplies a weight."""

    share: float = Field(1.0, gt=0, le=MAX_SIZE)
    """How often this factor is used, in proportion to the others' shares."""
    low: float = Field(ge=-MAX_SIZE, le=MAX_SIZE)
    """The least multiplier."""
    high: float = Field(ge=-MAX_SIZE, le=MAX_SIZE)
    """The greatest multiplier."""
    whole: bool = False
    """Whether the multiplier is a whole number."""
    flip: float = Field(0.0, ge=0, le=1)
    """The chance that the weight's sign flips too."""

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low}) is above high ({self.high}). Swap them.")
        if self.whole and not (self.low.is_integer() and self.high.is_integer()):
            raise ValueError(f"expected whole numbers, got {self.low} and {self.high}.")
        return self


class Mutation(Settings):
    """One kind of change, and the weights that it reaches."""

    kind: Literal["normal", "uniform", "redraw", "scale"] = "normal"
    """Add N(0, size), add U(-size, size), draw the weight as at the start, or multiply it by
    one of `factors`."""
    chance: float = Field(1.0, ge=0, le=1)
    """The chance that a child has this mutation at all."""
    rate: float = Field(0.1, ge=0, le=1)
    """In such a child, the chance that each weight changes."""
    single: bool = False
    """Change exactly one weight, whatever the rate."""
    size: float = Field(0.3, ge=0, le=MAX_SIZE)
    """The spread of what "normal" and "uniform" add."""
    factors: tuple[Factor, ...] = Field((), max_length=100)
    """What "scale" multiplies by."""

    @model_validator(mode="after")
    def _check_factors(self) -> Self:
        if (self.kind == "scale") != bool(self.factors):
            raise ValueError(
                'kind = "scale" needs factors, such as [{low = 0.5, high = 2}], and no other kind '
                "takes them."
            )
        return self


_DEFAULT_MUTATIONS: Any = ({"rate": 0.1, "size": 0.3}, {"single": True, "size": 0.5})


class GeneticSettings(AlgorithmSettings):
    initial: Literal["scaled", "normal", "uniform"] = "scaled"
    """How the first weights are drawn: N(0, size / sqrt(the unit's number of weights)),
    N(0, size) or U(-size, size)."""
    initial_size: float = Field(1.0, ge=0, le=MAX_SIZE)
    """The size in `initial`."""
    initial_bias: float | None = Field(None, ge=0, le=MAX_SIZE)
    """When given, the first biases are drawn from U(-this, this), and not like the weights."""
    fitness_noise: float = Field(0.0, ge=0, lt=1)
    """Each fitness is multiplied by U(1 - this, 1 + this) before selection."""
    selection: Literal["truncation", "couples", "roulette", "tournament"] = Field(
        "truncation", json_schema_extra=PRIMARY
    )
    """How a child's parents are found: any two of the best, fixed couples of the best who share
    the places evenly, in proportion to fitness, or as the winners of small contests."""
    parents: float = Field(0.15, gt=0, le=1)
    """The best share of the population that "truncation" and "couples" breed from."""
    roulette_power: float = Field(1.0, gt=0, le=100)
    """A genome's slice of the roulette wheel is its fitness to this power."""
    tournament_size: int = Field(4, ge=1, le=1000)
    """How many genomes, drawn at random, enter each tournament."""
    elites: float = Field(0.05, ge=0, lt=1)
    """The best share of the population, rounded up, that goes on unchanged."""
    soft_mutations: tuple[Mutation, ...] = Field((), max_length=100)
    """When given, each elite also goes on as a copy with these mutations."""
    crossover: Literal["none", "uniform", "one-point", "per-layer"] = Field(
        "uniform", json_schema_extra=PRIMARY
    )
    """How a child mixes its parents: not at all, weight by weight, at one cut, or at one cut in
    each layer."""
    mutations: tuple[Mutation, ...] = Field(_DEFAULT_MUTATIONS, max_length=100)
    """What happens to each child after crossover, in order."""
