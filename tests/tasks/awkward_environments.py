"""Gymnasium environments whose episodes are long, or are not independent of each other."""

import random

import gymnasium
import numpy as np
from gymnasium import spaces


class Sign(gymnasium.Env):
    """A point for naming the sign of the first number."""

    observation_space = spaces.Box(-1, 1, (2,), np.float32)
    action_space = spaces.Discrete(2)
    length = 10

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tick = 0
        return self.look(), {}

    def look(self):
        self.seen = self.np_random.uniform(-1, 1, 2).astype(np.float32)
        return self.seen

    def step(self, action):
        reward = float((self.seen[0] > 0) == bool(action))
        self.tick += 1
        return self.look(), reward, False, self.tick >= self.length, {}


class GlobalLuck(Sign):
    """Repeatable alone, but copies in one process share their generator."""

    def reset(self, *, seed=None, options=None):
        random.seed(seed)
        return super().reset(seed=seed)

    def look(self):
        self.seen = np.array([random.uniform(-1, 1), random.uniform(-1, 1)], np.float32)
        return self.seen


class Long(Sign):
    """It ends its own episodes, and pays 100 on the last step."""

    length = 1500

    def step(self, action):
        seen, _, terminated, truncated, info = super().step(action)
        return seen, 100.0 * truncated, terminated, truncated, info


class Lone(Sign):
    """One copy to a process, as with emulators."""

    open_copies = 0

    def __init__(self):
        if Lone.open_copies:
            raise RuntimeError("only one copy may be open")
        Lone.open_copies = 1

    def close(self):
        Lone.open_copies = 0


class NumpyLuck(Sign):
    def look(self):
        self.seen = np.random.uniform(-1, 1, 2).astype(np.float32)
        return self.seen


class ClassState(Sign):
    def look(self):
        type(self).seen = self.np_random.uniform(-1, 1, 2).astype(np.float32)
        return self.seen


GENERATOR = np.random.default_rng()


class OwnGenerators(Sign):
    def __init__(self):
        self.random = random.Random()

    def look(self):
        self.seen = self.observation_space.sample() * self.random.random() * GENERATOR.random()
        return self.seen


class Leak(Lone):
    """Its reward remembers the episodes before."""

    bonus = 0.0

    def step(self, action):
        seen, reward, terminated, truncated, info = super().step(action)
        self.bonus += truncated
        return seen, reward + self.bonus, terminated, truncated, info


HISTORY = []


class ClassLeak(Sign):
    episodes = 0

    def reset(self, *, seed=None, options=None):
        ClassLeak.episodes += 1
        HISTORY.append(seed)
        return super().reset(seed=seed)

    def step(self, action):
        seen, reward, *rest = super().step(action)
        return seen, reward + self.episodes + len(HISTORY), *rest


class WarmUp(Sign):
    """The first episode in a process is unlike all later ones."""

    is_warm = False

    def step(self, action):
        seen, reward, terminated, truncated, info = super().step(action)
        WarmUp.is_warm |= truncated
        return seen, reward + self.is_warm, terminated, truncated, info


class FarGoal(Sign):
    """It ends only when the agent has walked 1,500 steps in one direction."""

    def __init__(self, forward):
        self.forward = forward

    def step(self, action):
        self.tick += 1 if action == self.forward else -1
        return self.seen, 0.0, self.tick == 1500, False, {}


class Endless(Sign):
    def step(self, action):
        return self.seen, 1.0, False, False, {}


class Guess(Sign):
    """One choice, which luck pays for far more than skill does."""

    length = 1

    def step(self, action):
        seen, reward, _, _, info = super().step(action)
        return seen, reward + self.np_random.normal(0, 3), True, False, info


class Ledge(Sign):
    """Each step pays `wage`, and the fall that ends an episode pays `fall`."""

    observation_space = spaces.Box(-1, 1, (4,), np.float32)
    action_space = spaces.Box(-1, 1, (2,), np.float32)

    def __init__(self, wage, fall, length=30):
        self.wage, self.fall, self.length = wage, fall, length

    def look(self):
        return self.np_random.uniform(-1, 1, 4).astype(np.float32)

    def step(self, action):
        self.tick += 1
        falls = self.tick == self.length
        return self.look(), self.fall if falls else self.wage, falls, False, {}


for kind in Sign.__subclasses__() + Lone.__subclasses__():
    gymnasium.register(f"{kind.__name__}-v0", entry_point=f"{__name__}:{kind.__name__}")
