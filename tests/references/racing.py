"""The racing world in plain Python: angles, and every wall at every tick."""

import math

from tests.references.plane import Gates, ahead, intersect, is_right_of, ray

SWEPT_OUTLINE = [(16, 0), (-8, 8), (-10, 8), (-10, -8), (-8, -8)]


class Race:
    def __init__(self, track, laps, step_limit, patience):
        self.walls, self.gates = track.segments.tolist(), Gates(track)
        self.point, self.angle = track.start[:2], math.radians(track.start.degrees)
        self.laps, self.step_limit, self.patience = laps, step_limit, patience
        self.ticks = self.idle = self.fitness = 0
        self.crashed = self.done = False

    def on_car(self, forward, right):
        return ahead(ahead(self.point, self.angle, forward), self.angle + math.pi / 2, right)

    def observe(self):
        lines = [((-8, -8), -math.pi / 2), ((-8, 8), math.pi / 2), ((16, 0), 0)]
        return [
            ray(self.on_car(*at), self.angle + turn, self.walls, 100) / 100 for at, turn in lines
        ]

    def touches_wall(self):
        outline = [self.on_car(*corner) for corner in SWEPT_OUTLINE]
        edges = list(zip(outline, outline[1:] + outline[:1], strict=True))
        return any(
            any(intersect(a, b, *edge) for edge in edges)
            or all(is_right_of(a, *edge) for edge in edges)
            for a, b in self.walls
        )

    def step(self, action):
        before = self.point
        self.angle += math.radians(2 if action else -2)
        self.point = ahead(before, self.angle, 2)
        self.ticks += 1
        self.crashed = self.touches_wall()
        new_gates = 0 if self.crashed else self.gates.follow(before, self.point)
        self.idle = 0 if new_gates else self.idle + 1
        finished = self.gates.laps >= self.laps
        time_score = self.step_limit + (self.step_limit - self.ticks) if finished else self.ticks
        self.fitness = time_score + 100 * self.gates.passed
        timed_out = self.ticks >= self.step_limit or self.idle >= self.patience
        self.done = self.crashed or finished or timed_out
