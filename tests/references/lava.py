"""One episode of the lava world, on a board that is laid out in full."""

import functools
import math

from evodrome.numerics import integer, random_bits

MOVES = [(0, -1), (0, 1), (-1, 0), (1, 0)]
CELLS = 64 * 36


@functools.lru_cache(maxsize=64)
def board(seed, density, bridges):
    """Whether each cell is lava, by (x, y)."""
    safe_rows = set()
    for bridge in range(bridges):
        tops = range(36 * bridge // bridges, 36 * (bridge + 1) // bridges - 5)
        top = tops[integer(seed, CELLS + 4 + bridge, len(tops))]
        safe_rows.update(range(top, top + 6))
    return {
        (x, y): 4 <= x < 60
        and y not in safe_rows
        and random_bits(seed, 64 * y + x) / 2**32 < density
        for x in range(64)
        for y in range(36)
    }


class Lava:
    def __init__(self, settings, seed):
        self.settings = settings
        self.board = board(seed, settings.density, settings.bridges)
        self.x, self.y = integer(seed, CELLS, 4), integer(seed, CELLS + 1, 36)
        self.exit = 60 + integer(seed, CELLS + 2, 4), integer(seed, CELLS + 3, 36)
        self.allowed = settings.steps or round(150 + 400 * settings.density)
        self.health, self.tick, self.rightmost = 100, 0, self.x

    def observe(self):
        around = [self.board.get((self.x + dx, self.y + dy), 0.5) for dx, dy in MOVES]
        dx, dy = self.exit[0] - self.x, self.exit[1] - self.y
        if self.settings.scaling == "squashed":
            return [*around, dx / (abs(dx) + 2), dy / (abs(dy) + 2)]
        return [*around, dx / 64, dy / 36]

    def step(self, action):
        """Returns the reward, and whether the episode is over."""
        dx, dy = MOVES[action]
        if (self.x + dx, self.y + dy) in self.board:
            self.x, self.y = self.x + dx, self.y + dy
        if self.board[self.x, self.y]:
            self.health -= 25
        self.rightmost = max(self.rightmost, self.x)
        self.tick += 1
        escaped, died, _ = self.measure()
        if not (escaped or died or self.tick == self.allowed):
            return 0.0, False
        reward = 750 * math.exp(-(abs(self.exit[0] - self.x) + abs(self.exit[1] - self.y)) / 20)
        if escaped:
            reward += 1000 + self.settings.haste * (self.allowed - self.tick)
        if died:
            reward -= 100
        if self.rightmost < 4:
            reward -= 500
        return reward, True

    def measure(self):
        return [(self.x, self.y) == self.exit, self.health <= 0, self.tick]
