"""CartPole as Barto, Sutton and Anderson wrote it, with the system's sine and cosine."""

import math


def step(state, action):
    x, speed, angle, spin = state
    force = 10.0 if action == 1 else -10.0
    push = (force + 0.1 * 0.5 * spin**2 * math.sin(angle)) / 1.1
    angular = (9.8 * math.sin(angle) - math.cos(angle) * push) / (
        0.5 * (4 / 3 - 0.1 * math.cos(angle) ** 2 / 1.1)
    )
    linear = push - 0.1 * 0.5 * angular * math.cos(angle) / 1.1
    after = x + 0.02 * speed, speed + 0.02 * linear, angle + 0.02 * spin, spin + 0.02 * angular
    return after, abs(after[0]) > 2.4 or abs(after[2]) > math.radians(12)
