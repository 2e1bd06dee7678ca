"""Points, segments and gates in plain Python, for the driving references."""

import math


def meeting(a, b, c, d):
    """How far along ab and along cd, as shares, their lines meet; None if they are parallel."""
    ex, ey, fx, fy = b[0] - a[0], b[1] - a[1], d[0] - c[0], d[1] - c[1]
    determinant = ex * fy - ey * fx
    if determinant == 0:
        return None
    gx, gy = c[0] - a[0], c[1] - a[1]
    return (gx * fy - gy * fx) / determinant, (gx * ey - gy * ex) / determinant


def intersect(a, b, c, d):
    shares = meeting(a, b, c, d)
    return shares is not None and 0 <= shares[0] <= 1 and 0 <= shares[1] <= 1


def share_along(point, a, b):
    """The share of the way from a to b at which the segment is nearest to the point."""
    ex, ey = b[0] - a[0], b[1] - a[1]
    return min(max(((point[0] - a[0]) * ex + (point[1] - a[1]) * ey) / (ex * ex + ey * ey), 0), 1)


def point_distance(point, a, b):
    share = share_along(point, a, b) if a != b else 0
    return math.dist(point, (a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])))


def segment_distance(a, b, c, d):
    if intersect(a, b, c, d):
        return 0.0
    return min(point_distance(*three) for three in [(a, c, d), (b, c, d), (c, a, b), (d, a, b)])


def ahead(point, angle, distance):
    return point[0] + distance * math.cos(angle), point[1] + distance * math.sin(angle)


def ray(origin, angle, walls, reach):
    """The distance to the nearest wall in that direction, at most `reach`."""
    tip, nearest = ahead(origin, angle, 1), reach
    for a, b in walls:
        shares = meeting(origin, tip, a, b)
        if shares and 0 <= shares[0] < nearest and 0 <= shares[1] <= 1:
            nearest = shares[0]
    return nearest


def is_right_of(point, a, b):
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0]) > 0


class Gates:
    """The gates that a car has passed, in order and forwards."""

    def __init__(self, track):
        gates = track.gates.tolist()
        self.gates = gates[track.first_gate :] + gates[: track.first_gate]
        self.passed = 0

    def follow(self, before, after):
        """How many new gates this move passes."""
        old = self.passed
        while True:
            left, right = self.gates[self.passed % len(self.gates)]
            if not (intersect(before, after, left, right) and is_right_of(before, left, right)):
                return self.passed - old
            self.passed += 1

    @property
    def laps(self):
        return max(self.passed - 1, 0) / len(self.gates)
