"""A track from a closed centre line and the road's width on either side of it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from evodrome.errors import InputError
from evodrome.numerics import atan2
from evodrome.worlds.driving.tracks.geometry import (
    Floats,
    Indices,
    along,
    crosses,
    crossing_share,
    dot,
    following,
    joining,
    length,
    middle,
    preceding,
    round_corners,
    simplify,
    to_the_right,
    unit,
)
from evodrome.worlds.driving.tracks.layout import as_points
from evodrome.worlds.driving.tracks.model import (
    MAX_COORDINATE,
    MAX_GATES,
    MAX_LENGTH,
    MAX_VERTICES,
    ROAD_WIDTH,
    TOLERANCE,
    Road,
    Start,
    Track,
    TrackError,
    start_is_clear,
)
from evodrome.worlds.driving.tracks.proximity import close_pairs

SECTIONS_PER_GATE = 4  # and gates are one road width apart
NARROWEST, WIDEST = 20.0, 2000.0
_FEWEST_GATES = 4
_LONGEST_FOLD = 32  # in sections: walls that meet again sooner are a fold, later a bridge
_MAX_CROSSINGS = 400


def from_drawing(corners: ArrayLike, width: ArrayLike = ROAD_WIDTH) -> Track:
    """A track on a smooth curve that follows a closed polygon, starting near its first corner.

    `width` is a number, or one for each corner.
    """
    points = _checked_points(corners)
    kept = np.flatnonzero(length(following(points) - points) > 0)
    step = max(ROAD_WIDTH / 8, 200 * ROAD_WIDTH * len(kept) / MAX_VERTICES)
    halves = _spread_widths(width, width, len(points))[:, :1] / 2
    rounded = round_corners(np.concatenate([points, halves], axis=1)[kept], step=step)
    curve = rounded[:, :2]
    try:
        return from_centre_line(curve, rounded[:, 2], rounded[:, 2])
    except TrackError as error:
        nearest = int(np.argmin(length(points - curve[error.index])))
        raise TrackError(error.text, "point", nearest) from None


def from_centre_line(points: ArrayLike, right: ArrayLike, left: ArrayLike) -> Track:
    """A checked track that starts at the first point. Widths are numbers, or one for each point."""
    centre = _checked_points(points)
    widths = _checked_widths(left, right, len(centre))
    samples, origins = _resample(np.concatenate([centre, widths], axis=1))
    line = samples[:, :2]
    tangents = unit(following(line) - preceding(line))
    offsets = to_the_right(tangents)
    sections = joining(line - samples[:, 2:3] * offsets, line + samples[:, 3:] * offsets)
    spacing = float(length(following(line) - line).max())
    crossings, knots = _cut_folds(sections, spacing)
    advance = dot(following(sections) - sections, unit(following(line) - line)[:, None])
    reversals = (advance.min(axis=1) < -spacing / 4) | (dot(along(sections), offsets) <= 0)
    for section in [*knots.tolist(), *np.flatnonzero(reversals).tolist()]:
        raise TrackError(
            "the road doubles back on itself here, more tightly than its width allows. Check the "
            "order of the points, open the bend, or narrow the road.",
            "point",
            int(origins[section]),
        )
    if len(crossings) > _MAX_CROSSINGS:
        raise InputError(
            f"the walls cross one another {len(crossings):,} times, and the limit is "
            f"{_MAX_CROSSINGS}. Give one lap only, with its points in driving order."
        )
    (x, y), (ahead_x, ahead_y) = middle(sections[-1]).tolist(), tangents[-1].tolist()
    start = Start(x, y, atan2(ahead_y, ahead_x) * (180 / math.pi))
    return _assemble(samples, sections, crossings, start)


def _checked_points(points: ArrayLike) -> Floats:
    centre = as_points(points, "the centre line")
    if len(centre) > MAX_VERTICES:
        raise InputError(f"found {len(centre):,} points, and the limit is {MAX_VERTICES:,}.")
    for index in np.flatnonzero(~(np.abs(centre) <= MAX_COORDINATE).all(axis=1)).tolist():
        text = f"a point must lie within {MAX_COORDINATE:,.0f} units of the others and of zero."
        raise TrackError(f"{text} Check its value and its unit.", "point", index)
    if (distinct := np.count_nonzero(length(following(centre) - centre))) < 3:
        raise InputError(f"a centre line needs at least 3 different points, found {distinct}.")
    return centre


def _spread_widths(left: ArrayLike, right: ArrayLike, count: int) -> Floats:
    widths = np.empty((count, 2))
    try:
        widths[:, 0], widths[:, 1] = left, right
    except TypeError, ValueError:
        raise InputError(f"expected one width for each of the {count} points.") from None
    return widths


def _checked_widths(left: ArrayLike, right: ArrayLike, count: int) -> Floats:
    widths = _spread_widths(left, right, count)
    total = widths[:, 0] + widths[:, 1]
    fine = (widths > 0).all(axis=1) & (total >= NARROWEST) & (total <= WIDEST)
    for index in np.flatnonzero(~fine).tolist():
        raise TrackError(
            f"the road is {total[index]:.4g} units wide here; expected {NARROWEST:.0f} to "
            f"{WIDEST:.0f}, with some on each side of the line. Change the width or the scale.",
            "point",
            index,
        )
    return widths


def _resample(table: Floats) -> tuple[Floats, Indices]:
    """Rows of (x, y, left, right) at even steps, ending on the first; and the row before each."""
    steps = length(following(table[:, :2]) - table[:, :2])
    rows = np.flatnonzero(steps)
    table, steps = table[rows], steps[rows]
    ends = np.cumsum(steps)
    width = float(np.median(table[:, 2] + table[:, 3]))
    gates = round(ends[-1] / width)
    if not _FEWEST_GATES <= gates <= MAX_GATES or ends[-1] > MAX_LENGTH:
        raise InputError(
            f"a lap is {ends[-1] / width:,.1f} road widths long; expected {_FEWEST_GATES} to "
            f"{MAX_GATES:,}, and at most {MAX_LENGTH:,.0f} units. Check that the points and the "
            "widths have the same unit."
        )
    count = gates * SECTIONS_PER_GATE
    places = (np.arange(count) + 1) % count * (ends[-1] / count)
    row = np.searchsorted(ends, places, "right")
    share = (places - (ends - steps)[row]) / steps[row]
    return table[row] + share[:, None] * (following(table) - table)[row], rows[row]


def _cut_folds(sections: Floats, spacing: float) -> tuple[Indices, Indices]:
    """Pull each loop that a wall makes inside a tight bend back to the point where it begins.

    Returns the pairs of sections whose walls cross at a bridge, and the sections of any knots:
    places where the left wall runs into the right.
    """
    count = len(sections)
    walls = np.concatenate(joining(sections, following(sections)).swapaxes(0, 1))
    first, second = close_pairs(walls, walls, 0.0, 1.5 * spacing)
    gap = (second - first) % count
    same_side = first // count == second // count
    wanted = (gap > same_side) & (2 * gap <= count)
    wanted[wanted] = crosses(walls[first[wanted]], walls[second[wanted]])
    first, second, gap, same_side = first[wanted], second[wanted], gap[wanted], same_side[wanted]

    short = gap <= min(_LONGEST_FOLD, count // 3)
    gone = np.zeros((2, count), np.bool_)
    folds = np.flatnonzero(short & same_side)
    for fold in folds[np.argsort(-gap[folds], kind="stable")]:
        entering, leaving = walls[first[fold]], walls[second[fold]]
        if not (gone.flat[first[fold]] or gone.flat[second[fold]]):
            share = crossing_share(entering, leaving)
            side, inside = first[fold] // count, (first[fold] + 1 + np.arange(gap[fold])) % count
            sections[inside, side] = entering[0] + share * along(entering)
            gone[side, inside[:-1]] = True
    left_over = ~(gone.flat[first] | gone.flat[second])
    pairs = np.stack([first, second], axis=1) % count
    return pairs[left_over & ~short], pairs[left_over & short & ~same_side, 0]


def _assemble(line: Floats, sections: Floats, crossings: Indices, start: Start) -> Track:
    count = len(sections)
    closed = np.concatenate([sections, sections[:1]])
    # A wall must end at a bridge, or it would lead a car's own stretch across the other.
    fixed = np.zeros(count + 1, np.bool_)
    fixed[::256] = fixed[count] = fixed[crossings] = fixed[crossings + 1] = True
    kept = simplify(np.concatenate(closed.swapaxes(0, 1)), np.tile(fixed, 2), TOLERANCE)
    left, right = kept[kept <= count], kept[kept > count] - count - 1
    nearby = closed[np.arange(-6, 4) % count]
    if not start_is_clear(start, np.concatenate(joining(nearby[:-1], nearby[1:]))):
        text = "a car on the first point touches a wall. Start where the road is wider."
        raise TrackError(text, "point")
    gates = sections[::SECTIONS_PER_GATE]
    road = Road(line, sections, (left, right), crossings)
    two_way = np.zeros(len(gates), np.bool_)
    return Track((closed[left, 0], closed[right, 1]), gates, two_way, start, road=road)
