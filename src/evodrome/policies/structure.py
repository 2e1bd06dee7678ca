"""How an environment nests the numbers of an observation or an action, as plain data."""

import itertools
import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evodrome.settings import Settings

Length = Annotated[int, Field(ge=0, le=1_000_000)]


class Structure(Settings):
    """A dict or a tuple of parts, an array, or one whole number.

    Its numbers are in the order of the parts, and an array's are in row-major order.
    """

    kind: Literal["dict", "tuple", "array", "number"]
    keys: tuple[str | int, ...] = ()
    parts: tuple[Structure, ...] = ()
    shape: tuple[Length, ...] = Field((), max_length=32)
    dtype: str = Field("int64", pattern=r"^(bool|u?int(8|16|32|64)|float(16|32|64))$")

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        keys = len(self.parts) if self.kind == "dict" else 0
        if not len(self.keys) == len(set(self.keys)) == keys:
            raise ValueError("a dict needs one key for each part, and nothing else has keys.")
        if self.parts if self.is_leaf else self.shape:
            raise ValueError("only a dict or a tuple has parts, and only an array has a shape.")
        return self

    @property
    def is_leaf(self) -> bool:
        return self.kind in ("array", "number")

    @property
    def size(self) -> int:
        return math.prod(self.shape) if self.is_leaf else sum(part.size for part in self.parts)

    def leaves(self, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Self]]:
        """Each array and number, after the keys and indices that lead to it."""
        if self.is_leaf:
            yield path, self
        for key, part in zip(self.keys or itertools.count(), self.parts, strict=False):
            yield from part.leaves((*path, key))  # type: ignore[misc]

    def places(self, root: str) -> list[str]:
        """Where each number is, as in "observation['hand'][0]"."""
        return [
            root + "".join(f"[{key!r}]" for key in (*path, *index))
            for path, leaf in self.leaves()
            for index in np.ndindex(leaf.shape)
        ]

    def build(self, numbers: Iterator[float]) -> Any:
        """The value that holds the next `size` numbers."""
        if self.kind == "number":
            return int(next(numbers))
        if self.kind == "array":
            return np.fromiter(numbers, self.dtype, self.size).reshape(self.shape)
        parts = [part.build(numbers) for part in self.parts]
        return tuple(parts) if self.kind == "tuple" else dict(zip(self.keys, parts, strict=True))
