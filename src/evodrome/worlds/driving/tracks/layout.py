"""A track from walls, gates and a start, as a map.txt file or an editor gives them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evodrome.errors import InputError
from evodrome.worlds.driving.tracks.drivable import check_drivable, warn_of_gaps
from evodrome.worlds.driving.tracks.geometry import (
    Floats,
    along,
    dot,
    following,
    joining,
    length,
    middle,
    preceding,
    simplify,
)
from evodrome.worlds.driving.tracks.model import (
    MAX_COORDINATE,
    MAX_GATES,
    MAX_LENGTH,
    MAX_VERTICES,
    MAX_WALLS,
    TOLERANCE,
    Start,
    Track,
    TrackError,
    facing,
    segments_of,
    start_is_clear,
)
from evodrome.worlds.driving.tracks.proximity import clearance

_SHORTEST_LAP = 100.0
_STARTING_GATES = 16  # how many of the nearest gates are tried as the first
_RANGE = f"finite numbers within {MAX_COORDINATE:,.0f} of zero"


def from_walls(
    walls: Sequence[ArrayLike],
    gates: ArrayLike,
    start: tuple[float, float, float],
    population: int | None = None,
) -> Track:
    """A track that can be driven. A gap in its walls gets a warning.

    `walls` are polylines of (x, y). `gates` are pairs of (x, y) in driving order, each with its
    ends in either order. `start` is x, y and degrees clockwise from +x.
    """
    track = lay_out(walls, gates, start, population)
    warn_of_gaps(check_drivable(track))
    return track


def lay_out(
    walls: Sequence[ArrayLike],
    gates: ArrayLike,
    start: tuple[float, float, float],
    population: int | None = None,
) -> Track:
    """A track that the worlds can run on, though perhaps no car can lap it.

    Stored runs rely on this taking all that it ever took, so new rules go in `check_drivable`.
    """
    pose = Start(*as_points([start], "the start", 3)[0].tolist())
    if not np.abs(pose).max() <= MAX_COORDINATE:
        raise TrackError(f"the start is at {tuple(pose)}; expected {_RANGE}.", "start")
    shapes = checked_walls(walls)
    segments = segments_of(shapes)
    oriented, two_way = _orient(_checked_gates(gates), segments)
    if not start_is_clear(pose, segments):
        raise TrackError(
            f"a car on the start, at ({pose.x:g}, {pose.y:g}), touches a wall. "
            "Move the start to the middle of the road.",
            "start",
        )
    first = _first_gate(pose, oriented, two_way, segments)
    return Track(shapes, oriented, two_way, pose, first, population)


def as_points(values: ArrayLike, what: str, width: int = 2) -> Floats:
    """Rows of `width` numbers."""
    try:
        points = np.array(values, np.float64)
        if points.size and (points.ndim < 2 or points.shape[-1] != width):
            raise ValueError
    except TypeError, ValueError, OverflowError:
        raise InputError(f"{what}: expected {width} numbers for each point.") from None
    return points.reshape(-1, width)


def checked_walls(walls: Sequence[ArrayLike]) -> tuple[Floats, ...]:
    if not 1 <= len(walls) <= MAX_WALLS:
        raise InputError(f"expected 1 to {MAX_WALLS:,} wall shapes, found {len(walls):,}.")
    shapes = [as_points(shape, f"wall {index + 1}") for index, shape in enumerate(walls)]
    for index, shape in enumerate(shapes):
        if len(shape) < 2 or not np.abs(shape).max() <= MAX_COORDINATE:
            text = f"wall {index + 1} needs at least 2 vertices, made of {_RANGE}."
            raise TrackError(text, "wall", index)
    points, ends = np.concatenate(shapes), np.cumsum([len(shape) for shape in shapes])
    if len(points) > MAX_VERTICES:
        raise InputError(f"found {len(points):,} vertices, and the limit is {MAX_VERTICES:,}.")
    fixed = np.zeros(len(points), np.bool_)
    fixed[0] = fixed[ends - 1] = fixed[ends[:-1]] = True
    kept = simplify(points, fixed, TOLERANCE)
    simple = tuple(np.split(points[kept], np.searchsorted(kept, ends[:-1])))
    lengths = length(along(segments_of(simple)))
    if len(lengths) > MAX_WALLS or lengths.sum() > MAX_LENGTH:
        raise InputError(
            f"found {len(lengths):,} straight walls, {lengths.sum():,.0f} units in all. "
            f"The limits are {MAX_WALLS:,} and {MAX_LENGTH:,.0f}."
        )
    return simple


def _checked_gates(gates: ArrayLike) -> Floats:
    ends = as_points(gates, "the gates")
    if len(ends) % 2 or not 3 <= len(ends) // 2 <= MAX_GATES:
        raise TrackError(
            f"found {len(ends):,} gate vertices. Expected two for each gate, and 3 to "
            f"{MAX_GATES:,} gates, spread round the lap in driving order.",
            "gate",
        )
    pairs = ends.reshape(-1, 2, 2)
    for index in np.flatnonzero(~(np.abs(pairs).max(axis=(1, 2)) <= MAX_COORDINATE)).tolist():
        raise TrackError(f"gate {index + 1} must be made of {_RANGE}.", "gate", index)
    for index in np.flatnonzero(length(along(pairs)) < 1).tolist():
        text = f"gate {index + 1} has no width. Put its ends on opposite sides of the road."
        raise TrackError(text, "gate", index)
    lap = length(middle(pairs) - preceding(middle(pairs))).sum()
    if not _SHORTEST_LAP <= lap <= MAX_LENGTH:
        raise TrackError(
            f"a lap through the gates is {lap:,.0f} units long; expected {_SHORTEST_LAP:.0f} to "
            f"{MAX_LENGTH:,.0f}. A car is 24 units long, so draw the road about 100 wide.",
            "gate",
        )
    return pairs


def _orient(gates: Floats, walls: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Each gate as (left, right), judged by the neighbours that are in sight of it."""
    gaps = joining(preceding(middle(gates)), middle(gates))
    arrivals = along(gaps) * (clearance(gaps, walls, 1.0) > 0)[:, None]
    votes = np.sign(dot(arrivals, facing(gates))) + np.sign(dot(following(arrivals), facing(gates)))
    return np.where((votes < 0)[:, None, None], gates[:, ::-1], gates), votes == 0


def _first_gate(start: Start, gates: Floats, two_way: NDArray[np.bool_], walls: Floats) -> int:
    """The gate that lies ahead of the start; the file's first, if none is in sight."""
    offsets = middle(gates) - start.point
    nearest = np.argsort(length(offsets), kind="stable")[:_STARTING_GATES]
    sights = joining(np.tile(start.point, (len(nearest), 1)), middle(gates)[nearest])
    seen = nearest[clearance(sights, walls, 1.0) > 0]
    sense = np.where(two_way, dot(offsets, start.heading), dot(offsets, facing(gates)))
    # With the gate before it passed or out of sight, a gate ahead is the one to drive for.
    ahead = seen[sense[seen] >= 0]
    firsts = ahead[~np.isin((ahead - 1) % len(gates), ahead)]
    if not len(firsts):
        return (int(seen[0]) + 1) % len(gates) if len(seen) else 0
    first = int(firsts[0])
    if not two_way[first] and dot(facing(gates[first]), start.heading) < 0 > dot(
        offsets[first], start.heading
    ):
        raise TrackError(
            f"the start's angle of {start.degrees:g} degrees faces away from gate {first + 1}, "
            "the next in driving order. Turn the start round, or list the gates in reverse.",
            "start",
        )
    return first
