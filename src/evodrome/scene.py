"""A picture as data. Worlds describe it; the canvas and Pillow painters draw it.

Coordinates are the world's own units, with y pointing down. Colours are "#rrggbb" or
"#rrggbbaa". Line widths are screen pixels, so lines stay visible at any zoom.
"""

from collections.abc import Sequence
from typing import NamedTuple

Point = tuple[float, float]

BACKGROUND = "#12161d"
WHITE = "#e8ecf1"
GREY = "#6b7686"
SLATE = "#2a313d"
RED = "#ef5350"
GREEN = "#4cc77f"
BLUE = "#4d9fff"
YELLOW = "#ffd54a"
ORANGE = "#ff8a3d"


def faded(colour: str, opacity: float) -> str:
    """The colour with an opacity from 0 to 1."""
    return f"{colour[:7]}{round(255 * min(max(opacity, 0.0), 1.0)):02x}"


class Line(NamedTuple):
    """An open polyline."""

    points: Sequence[Point]
    colour: str = WHITE
    width: float = 1.0
    dashed: bool = False


class Polygon(NamedTuple):
    points: Sequence[Point]
    colour: str = WHITE


class Circle(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str = WHITE
    filled: bool = True


class Cells(NamedTuple):
    """A grid of squares from the corner (x, y). Each digit of a row indexes `palette`."""

    x: float
    y: float
    size: float
    rows: Sequence[str]
    palette: Sequence[str]


class Reading(NamedTuple):
    """A labelled value, shown beside the picture."""

    label: str
    value: float | str


Shape = Line | Polygon | Circle | Cells | Reading


class Scene(NamedTuple):
    """What stays still during an episode."""

    bounds: tuple[float, float, float, float]  # left, top, right, bottom
    shapes: Sequence[Shape] = ()
    background: str = BACKGROUND
