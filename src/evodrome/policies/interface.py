"""What a task and a network agree on, as plain data that travels with every champion."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from evodrome.policies.scaling import InputScaling
from evodrome.policies.structure import Structure
from evodrome.settings import Settings, parse

MAX_SIGNALS = 100_000
MAX_WHOLE = 2**53  # a float64 holds every whole number up to this
# What every score holds, beside the mean of each metric.
SCORE_KEYS = ("episodes", "unseen", "fitness", "fitness_ci95")


def opponents_named_in(score: Mapping[str, Any]) -> list[str]:
    """Whom a score of matches was earned against."""
    return names if isinstance(names := score.get("against"), list) else []


def metrics_in(score: Mapping[str, Any]) -> list[str]:
    return [name for name in score if name not in SCORE_KEYS and not isinstance(score[name], list)]


Category = tuple[
    Annotated[int, Field(ge=-(2**31), le=2**31)], Annotated[int, Field(ge=0, le=MAX_SIGNALS)]
]


class ActionPart(Settings):
    """One number of a mixed action. A choice has an output for each value, and the others one."""

    kind: Literal["choice", "continuous", "whole", "raw"]
    """A whole number is a continuous one rounded down, with an equal share for each value."""
    low: float = 0.0
    high: float = 0.0

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.low > self.high:
            raise ValueError("a low bound is above its high bound.")
        is_whole = all(not bound % 1 and abs(bound) <= MAX_WHOLE for bound in (self.low, self.high))
        if self.kind in ("choice", "whole") and not is_whole:
            raise ValueError("expected whole numbers as its bounds.")
        return self

    @property
    def outputs(self) -> int:
        return int(self.high - self.low) + 1 if self.kind == "choice" else 1


class Actions(Settings):
    """How a network's outputs become an action."""

    kind: Literal["choice", "continuous", "raw", "mixed"]
    """A choice takes the greatest output's index; continuous outputs are stretched to their
    bounds; raw outputs pass unchanged; a mixed action has `parts` of any kind."""
    names: tuple[str, ...] = Field(min_length=1, max_length=MAX_SIGNALS)
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    first: int = Field(0, ge=-(2**30), le=2**30)
    """What a policy gives for a choice's first name, in environments that do not count from 0."""
    parts: tuple[ActionPart, ...] = Field((), max_length=MAX_SIGNALS)

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        expected = len(self.names) if self.kind == "continuous" else 0
        if len(self.low) != expected or len(self.high) != expected:
            raise ValueError(f"expected {expected} low and high bounds.")
        if sum(part.outputs for part in self.parts) != len(self.names) * (self.kind == "mixed"):
            raise ValueError("only a mixed action has parts, which use each of its outputs.")
        if self.first and self.kind != "choice":
            raise ValueError("only a choice has a first number.")
        if any(low > high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("a low bound is above its high bound.")
        return self

    @property
    def size(self) -> int:
        """How many numbers an action has."""
        return 1 if self.kind == "choice" else len(self.parts or self.names)

    def spans(self) -> list[tuple[ActionPart, int, int]]:
        """Each part, with its first output and the one after its last."""
        ends = accumulate(part.outputs for part in self.parts)
        return [(part, end - part.outputs, end) for part, end in zip(self.parts, ends, strict=True)]

    def decoder(self, output_range: tuple[float, float]) -> NDArray[np.float64]:
        """Gain, shift, low and high of each output, [outputs, 4], as `stretch` takes them."""

        def stretched(low: Any, high: Any, extra: float = 0.0) -> NDArray[np.float64]:
            gain = (high - low + extra) / (output_range[1] - output_range[0])
            return np.stack([gain, low - gain * output_range[0], low, high], axis=-1)

        if self.kind == "continuous":
            return stretched(np.array(self.low), np.array(self.high))
        rows = np.tile([1.0, 0.0, -np.inf, np.inf], (len(self.names), 1))
        for part, start, _ in self.spans():
            if part.kind in ("continuous", "whole"):
                rows[start] = stretched(part.low, part.high, part.kind == "whole")
        return rows


def choice(*names: str) -> Actions:
    """One action of several: `step` receives the index of the greatest output."""
    return parse(Actions, {"kind": "choice", "names": names}, "choice")


def continuous(*names: str, low: ArrayLike = -1.0, high: ArrayLike = 1.0) -> Actions:
    """One number for each name: `step` receives a tuple of floats from `low` to `high`.

    A bound is one number for all, or a list with one for each name.
    """
    given = {"low": low, "high": high}
    bounds = {key: [v] * len(names) if np.ndim(v) == 0 else v for key, v in given.items()}
    return parse(Actions, {"kind": "continuous", "names": names, **bounds}, "continuous")


class Interface(Settings):
    """The named inputs, actions and metrics of a task."""

    inputs: dict[str, str] = Field(min_length=1, max_length=MAX_SIGNALS)
    """Each input's name, in order, with its meaning and unit."""
    actions: Actions
    metrics: tuple[str, ...] = ()
    offset: tuple[float, ...] = ()
    scale: tuple[float, ...] = ()
    """When given, the network sees (observation - offset) * scale."""
    one_hot_from: int | None = Field(None, ge=-(2**31), le=2**31)
    """When given, an observation is one whole number: this sets the first input to 1, the next
    number the second, and so on."""
    categories: tuple[Category, ...] = ()
    """When given, the first value and the count of values of each number of an observation. Each
    value has an input, as with `one_hot_from`; a number with a count of 0 is one input itself."""
    observation_structure: Structure | None = None
    action_structure: Structure | None = None
    """How the environment nests its numbers, unless they are one number or a flat list."""

    @property
    def observed_categories(self) -> tuple[tuple[int, int], ...]:
        """`categories`, also for an observation that is one whole number."""
        first = self.one_hot_from
        return self.categories if first is None else ((first, len(self.inputs)),)

    @property
    def observation_size(self) -> int:
        """How many numbers an observation has."""
        return len(self.observed_categories or self.inputs)

    def fits(self, other: Interface) -> bool:
        """Whether a network for one of them can play in the other."""
        return (list(self.inputs), self.actions) == (list(other.inputs), other.actions)

    def describe(self) -> str:
        actions = self.actions
        bounds = f" from {actions.low!s:.60} to {actions.high!s:.60}" if actions.low else ""
        return f"{list(self.inputs)!s:.300} to {list(actions.names)!s:.300}{bounds}"

    def one_hot_inputs(self) -> NDArray[np.bool_]:
        """Which inputs stand for one value of a category, [inputs]."""
        counts = np.array([n for _, n in self.observed_categories] or [0] * len(self.inputs))
        return np.repeat(counts > 0, np.maximum(counts, 1))

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if sum(max(count, 1) for _, count in self.categories) not in (0, len(self.inputs)):
            raise ValueError("categories should account for each input.")
        if self.observation_structure and self.observation_structure.size != self.observation_size:
            raise ValueError(f"observation_structure should hold {self.observation_size} numbers.")
        structure = self.action_structure
        if structure and (self.actions.kind == "choice" or structure.size != self.actions.size):
            raise ValueError("action_structure does not fit the actions.")
        return self

    @model_validator(mode="after")
    def _check_scaling(self) -> Self:
        if len(self.offset) != len(self.scale) or len(self.scale) not in (0, len(self.inputs)):
            raise ValueError("offset and scale need one number for each input, or none.")
        for name in set(self.metrics).intersection(SCORE_KEYS):
            raise ValueError(f"a score has its own {name!r}. Give that metric another name.")
        return self

    @property
    def scaling(self) -> InputScaling | None:
        return InputScaling(self.offset, self.scale) if self.scale else None

    def scaled(self, scaling: InputScaling | None) -> Self:
        """The same with this scaling. None leaves it as it is."""
        return self.model_copy(update=scaling._asdict()) if scaling else self
