"""One episode of the balance world, in degrees and with the system's sine and cosine."""

import math

from evodrome.numerics import uniform


class Balance:
    def __init__(self, settings, seed):
        self.settings, self.seed = settings, seed
        self.hanging = settings.start == "hanging"
        self.x = self.speed = self.spin = 0.0
        self.angle = math.radians(180 * self.hanging + 4 * uniform(seed, 0) - 2)
        self.tick = self.spell = 0
        self.balanced = True

    def observe(self):
        sine, x = math.sin(self.angle), self.x / 31.365
        seen = [sine, math.degrees(self.spin) / 150, self.speed / 30, x]
        seen = [sine, x] if self.settings.blind else seen
        seen = [*seen, math.cos(self.angle)] if self.settings.cosine else seen
        return [self.settings.gain * value for value in seen]

    def step(self, action):
        """Returns the reward, and whether the episode is over."""
        settings = self.settings
        if self.tick and self.tick % round(60 * settings.kick_seconds) == 0:
            kick = settings.kick * (2 * uniform(self.seed, self.tick) - 1)
            self.spin += math.radians(kick) * math.cos(self.angle)
        linear = 16.7 * action[0] - self.speed
        angular = 1.0355 * (9.81 * math.sin(self.angle) + linear * math.cos(self.angle))
        self.speed += linear / 60
        self.spin += (angular - 0.254 * self.spin) / 60
        self.x += self.speed / 60
        self.angle += self.spin / 60
        self.tick += 1

        lean = abs((math.degrees(self.angle) + 180) % 360 - 180)
        self.spell = self.spell + 1 if lean <= 36 else 0
        reward = 0.0
        if self.spell:
            reward = (self.spell / 60) ** 1.5 - ((self.spell - 1) / 60) ** 1.5
            reward += 0.3 * (1 - abs(self.x) / 31.365) / 60
        grace = 1200 if self.hanging else 0
        off_rail, fell = abs(self.x) > 31.11, lean > 72 and self.tick > grace
        if off_rail or fell:
            self.balanced = False
        disqualified = fell and settings.disqualify and not self.hanging
        return reward, off_rail or disqualified or self.tick == grace + settings.steps

    def measure(self):
        return [self.balanced]
