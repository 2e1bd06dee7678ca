"""One episode of the forage world, with lists of points and a loop over each."""

import math

from evodrome.numerics import uniform


def point(seed, draw):
    return 1000 * uniform(seed, draw), 680 * uniform(seed, draw + 1)


def distances(points, here):
    """To the closest point in each quadrant: right, down, up, left."""
    closest = [math.inf] * 4
    for x, y in points:
        dx, dy = x - here[0], y - here[1]
        quadrant = (0 if dx >= 0 else 3) if abs(dx) >= abs(dy) else (1 if dy > 0 else 2)
        closest[quadrant] = min(closest[quadrant], math.hypot(dx, dy))
    return closest


def alarm(distance):
    return max(35 - distance, 0) / 10


class Forage:
    def __init__(self, settings, seed):
        self.settings = settings
        self.path = [point(seed, 0)] * 4
        self.food = [point(seed, 2 + 2 * index) for index in range(settings.food)]
        dangers = [point(seed, 2002 + 2 * index) for index in range(settings.dangers)]
        self.dangers = [
            ((x + 500) % 1000 if math.dist((x, y), self.path[0]) < 10 else x, y) for x, y in dangers
        ]
        self.energy, self.tick = settings.energy, 0

    def observe(self):
        x, y = here = self.path[-1]
        food = [100 / max(distance, 1) for distance in distances(self.food, here)]
        dangers, moved = distances(self.dangers, here), math.dist(here, self.path[-4])
        if self.settings.scaling == "original":
            return [*food, *(100 / distance for distance in dangers), x / 1000, y / 680, moved / 30]
        appeals = [nearness and (nearness / max(food)) ** 8 for nearness in food]
        walls = alarm(1000 - x) - alarm(x), alarm(680 - y) - alarm(y)
        return [*appeals, *map(alarm, dangers), *walls, moved / 30]

    def step(self, action):
        """Returns the reward, and whether the episode is over."""
        x, y = here = self.path[-1][0] + action[0], self.path[-1][1] + action[1]
        self.path.append(here)
        uneaten = [place for place in self.food if math.dist(place, here) >= 20]
        self.energy += (len(self.food) - len(uneaten)) * self.settings.food_energy - 1
        self.food = uneaten
        self.tick += 1
        inside = 0 <= x <= 1000 and 0 <= y <= 680
        safe = all(math.dist(place, here) >= 10 for place in self.dangers)
        return 1.0, not (inside and safe and self.energy > 0) or self.tick == self.settings.steps

    def measure(self):
        return [self.tick, self.settings.food - len(self.food)]
