"""Conditions on fitness and metrics, for goals and for a curriculum's stages."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import model_validator

from evodrome.settings import Settings


class Bounds(Settings):
    at_least: float | None = None
    """The lowest acceptable mean."""
    at_most: float | None = None
    """The highest acceptable mean."""

    @model_validator(mode="after")
    def _check_any(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("give at_least, at_most or both.")
        return self


# Keyed by "fitness" or the name of one of the world's metrics.
Condition = dict[str, Bounds]


def holds(condition: Condition, means: Mapping[str, Any]) -> Any:
    """Whether all bounds hold, for numbers or for arrays of them. NaN meets no bound."""
    met: Any = True
    for name, bounds in condition.items():
        if bounds.at_least is not None:
            met = met & (means[name] >= bounds.at_least)
        if bounds.at_most is not None:
            met = met & (means[name] <= bounds.at_most)
    return met
