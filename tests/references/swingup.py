"""The swing-up's equations, term by term, with the system's sine and cosine."""

import math


def step(state, push):
    x, speed, angle, spin = state
    g, m, total, length, b, force = 9.82, 0.5, 1.0, 0.6, 0.1, 10 * push
    s, c = math.sin(angle), math.cos(angle)
    linear = (4 * force - 4 * b * speed + 3 * m * g * s * c - 2 * m * length * spin**2 * s) / (
        4 * total - 3 * m * c**2
    )
    angular = (
        6 * total * g * s + 6 * (force - b * speed) * c - 3 * m * length * spin**2 * s * c
    ) / (4 * length * total - 3 * m * length * c**2)
    after = x + 0.01 * speed, speed + 0.01 * linear, angle + 0.01 * spin, spin + 0.01 * angular
    reward = (1 + math.cos(after[2])) / 2 * math.cos(math.pi * after[0] / 4.8)
    return after, reward, abs(after[0]) > 2.4
