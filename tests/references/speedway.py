"""The speedway world in plain Python: angles, and every wall at every step."""

import math

from tests.references.plane import Gates, ahead, ray, segment_distance, share_along

LEFT, STRAIGHT, RIGHT, BRAKE = range(4)
PACE = 4


class Drive:
    def __init__(self, track, laps, step_limit, patience):
        self.walls, self.gates = track.segments.tolist(), Gates(track)
        self.middles = [((a[0] + b[0]) / 2, (a[1] + b[1]) / 2) for a, b in self.gates.gates]
        self.gaps = [math.dist(self.middles[i - 1], end) for i, end in enumerate(self.middles)]
        self.point, self.angle = track.start[:2], math.radians(track.start.degrees)
        self.laps, self.step_limit, self.patience = laps, step_limit, patience
        self.speed = self.ticks = self.idle = self.fitness = 0
        self.start = self.distance()
        self.line_ticks = []
        self.crashed = self.done = False

    def observe(self):
        angles = [self.angle + math.radians(90 - 22.5 * index) for index in range(9)]
        rays = [1 / ray(self.point, angle, self.walls, 500) for angle in angles]
        return [*rays, 1 / max(self.speed, 1)]

    def distance(self):
        """Along the middles of the gates, from the first."""
        laps, gate = divmod(self.gates.passed, len(self.gaps))
        share = share_along(self.point, self.middles[gate - 1], self.middles[gate])
        return (
            laps * sum(self.gaps) + sum(self.gaps[:gate]) + share * self.gaps[gate] - self.gaps[0]
        )

    def step(self, action):
        self.ticks += 1
        self.angle += math.radians({LEFT: -15, RIGHT: 15}.get(action, 0))
        self.speed = self.speed * 0.6 if action == BRAKE else self.speed + 1.4
        before, after = self.point, ahead(self.point, self.angle, self.speed)
        self.crashed = any(segment_distance(before, after, *wall) <= 4 for wall in self.walls)
        if self.crashed:
            self.done = True
            return
        self.point = after
        self.idle = 0 if self.gates.follow(before, after) else self.idle + 1
        if self.gates.passed > len(self.line_ticks) * len(self.gaps):
            self.line_ticks.append(self.ticks)
        self.fitness = max(self.fitness, self.distance() - self.start)
        if finished := self.gates.laps >= self.laps:
            saved = self.step_limit - self.ticks
            self.fitness = self.laps * sum(self.gaps) - self.start + PACE * saved
        self.done = finished or self.ticks >= self.step_limit or self.idle >= self.patience
