"""Finding food among dangers before the energy runs out.

Each agent has the arena in its scratch row, as four lists: the food's x and y, then the dangers'.
Eaten food, and the padding that fills a list up to whole SIMD vectors, lies far outside.
"""

import math
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from evodrome import scene
from evodrome.interface import continuous
from evodrome.numerics import between, kernel
from evodrome.settings import PRIMARY
from evodrome.worlds.contract import MAX_STEPS, Episode, World, WorldSettings

WIDTH, HEIGHT = 1000.0, 680.0
STRIDE = 10.0  # the longest move along each axis
FOOD_REACH, DANGER_REACH = 20.0, 10.0
MAX_THINGS = 1000
QUADRANTS = ("right", "down", "left", "up")

# A gap is a squared distance. Gaps are compared as int32, in 256ths, because a loop that seeks
# the least float does not vectorise.
GRAIN = 256.0
NO_GAP = np.int32(2**31 - 1)
GONE = -1500.0  # an x further from the arena than any two points in it, whose gaps fit an int32
SIGHT = 1400.0**2  # a greater gap is to nothing
PADDING = 16

Gaps = tuple[float, float, float, float]  # to the closest thing in each quadrant


class ForageSettings(WorldSettings):
    steps: int = Field(0, ge=0, le=MAX_STEPS)
    """The most ticks that an episode lasts; 0 allows as many as all the food can pay for."""
    food: int = Field(30, ge=0, le=MAX_THINGS, json_schema_extra=PRIMARY)
    """How many particles of food there are."""
    food_energy: float = Field(20.0, ge=0, le=1000, json_schema_extra=PRIMARY)
    """The energy in each particle. A tick costs 1."""
    dangers: int = Field(10, ge=0, le=MAX_THINGS, json_schema_extra=PRIMARY)
    """How many deadly zones there are."""
    energy: float = Field(100.0, ge=1, le=1_000_000)
    """The energy at the start."""
    scaling: Literal["original", "balanced"] = "original"
    """The inputs as the original had them, or all brought to within 1."""

    @property
    def balanced(self) -> bool:
        return self.scaling == "balanced"

    @property
    def food_slots(self) -> int:
        return -(-self.food // PADDING) * PADDING

    @property
    def danger_slots(self) -> int:
        return -(-self.dangers // PADDING) * PADDING


class Forager(NamedTuple):
    x: float
    y: float
    trail: tuple[float, float, float, float, float, float]  # x and y, one to three ticks ago
    energy: float
    eaten: int
    food: Gaps
    dangers: Gaps


@kernel
def food_of(settings: ForageSettings, episode: Episode) -> tuple[Any, Any]:
    slots = settings.food_slots
    return episode.scratch[:slots], episode.scratch[slots : 2 * slots]


@kernel
def dangers_of(settings: ForageSettings, episode: Episode) -> tuple[Any, Any]:
    first, slots = 2 * settings.food_slots, settings.danger_slots
    return episode.scratch[first : first + slots], episode.scratch[first + slots :]


@kernel
def scatter(places: tuple[Any, Any], count: int, seed: int, first_draw: int) -> None:
    xs, ys = places
    for index in range(len(xs)):
        x = between(seed, first_draw + 2 * index, 0.0, WIDTH)
        xs[index] = x if index < count else GONE
        ys[index] = between(seed, first_draw + 2 * index + 1, 0.0, HEIGHT)


@kernel
def closest(places: tuple[Any, Any], x: float, y: float) -> Gaps:
    xs, ys = places
    right = down = left = up = NO_GAP
    for index in range(len(xs)):
        across, below = xs[index] - x, ys[index] - y
        gap = np.int32(GRAIN * (across * across + below * below))
        right_or_down, right_or_up = across >= -below, across >= below
        right = min(right, gap if right_or_down & right_or_up else NO_GAP)
        down = min(down, gap if right_or_down & (not right_or_up) else NO_GAP)
        left = min(left, NO_GAP if right_or_down | right_or_up else gap)
        up = min(up, gap if right_or_up & (not right_or_down) else NO_GAP)
    return float(right) / GRAIN, float(down) / GRAIN, float(left) / GRAIN, float(up) / GRAIN


@kernel
def least(gaps: Gaps) -> float:
    return min(min(gaps[0], gaps[1]), min(gaps[2], gaps[3]))


@kernel
def eat(food: tuple[Any, Any], x: float, y: float) -> int:
    """Remove the food within reach, and count it."""
    xs, ys = food
    meals = 0
    for index in range(len(xs)):
        across, below = xs[index] - x, ys[index] - y
        if across * across + below * below < FOOD_REACH * FOOD_REACH:
            xs[index] = GONE
            meals += 1
    return meals


@kernel
def nearness(gap: float) -> float:
    return 100.0 / math.sqrt(max(gap, 1.0)) if gap < SIGHT else 0.0


@kernel
def appeal(gap: float, least_gap: float) -> float:
    return max(least_gap, 1.0) / max(gap, 1.0) if gap < SIGHT else 0.0


@kernel
def threat(gap: float) -> float:
    return 400.0 / max(gap, 100.0) if gap < SIGHT else 0.0


class Forage(World):
    """Find food among dangers, sensing only the closest of each in four directions."""

    Settings = ForageSettings
    State = Forager
    inputs = MappingProxyType(
        {
            **{f"food_{q}": f"nearness of the closest uneaten food, {q}" for q in QUADRANTS},
            **{f"danger_{q}": f"nearness of the closest danger, {q}" for q in QUADRANTS},
            "x": "position across the arena",
            "y": "position down the arena",
            "moved": "distance from where it was three ticks ago",
        }
    )
    actions = continuous("right", "down", low=-STRIDE, high=STRIDE)
    metrics = ("lifetime", "eaten")

    def step_limit(self) -> int:
        settings = self.settings
        longest = math.ceil(settings.energy + settings.food * settings.food_energy)
        return int(settings.steps or longest)

    def scratch_size(self) -> int:
        return int(2 * (self.settings.food_slots + self.settings.danger_slots))

    @staticmethod
    def reset(settings: ForageSettings, episode: Episode) -> Forager:
        x, y = between(episode.seed, 0, 0.0, WIDTH), between(episode.seed, 1, 0.0, HEIGHT)
        food, dangers = food_of(settings, episode), dangers_of(settings, episode)
        scatter(food, settings.food, episode.seed, 2)
        scatter(dangers, settings.dangers, episode.seed, 2 + 2 * MAX_THINGS)
        xs, ys = dangers
        for index in range(settings.dangers):
            across, below = xs[index] - x, ys[index] - y
            if across * across + below * below < DANGER_REACH * DANGER_REACH:
                xs[index] += WIDTH / 2 if xs[index] < WIDTH / 2 else -WIDTH / 2
        trail = x, y, x, y, x, y
        return Forager(x, y, trail, settings.energy, 0, closest(food, x, y), closest(dangers, x, y))

    @staticmethod
    def observe(forager: Forager, settings: ForageSettings, episode: Episode) -> tuple[float, ...]:
        f, d = forager.food, forager.dangers
        across, below = forager.x - forager.trail[4], forager.y - forager.trail[5]
        moved = math.sqrt(across * across + below * below)
        x, y = forager.x * (1 / WIDTH), forager.y * (1 / HEIGHT)
        if settings.balanced:
            best = least(f)
            food = appeal(f[0], best), appeal(f[1], best), appeal(f[2], best), appeal(f[3], best)
            dangers = threat(d[0]), threat(d[1]), threat(d[2]), threat(d[3])
            return food + dangers + (2 * x - 1, 2 * y - 1, moved * (1 / 30))
        food = nearness(f[0]), nearness(f[1]), nearness(f[2]), nearness(f[3])
        dangers = nearness(d[0]), nearness(d[1]), nearness(d[2]), nearness(d[3])
        return food + dangers + (x, y, moved)

    @staticmethod
    def step(
        forager: Forager, action: tuple[float, float], settings: ForageSettings, episode: Episode
    ) -> tuple[Forager, float, bool]:
        """Move, then eat. The tick in which it dies still counts."""
        x, y = forager.x + action[0], forager.y + action[1]
        food, meals = closest(food_of(settings, episode), x, y), 0
        if least(food) < FOOD_REACH * FOOD_REACH:
            meals = eat(food_of(settings, episode), x, y)
            food = closest(food_of(settings, episode), x, y)
        dangers = closest(dangers_of(settings, episode), x, y)
        energy = forager.energy - 1.0 + meals * settings.food_energy
        before = forager.trail
        trail = forager.x, forager.y, before[0], before[1], before[2], before[3]
        outside = (x < 0.0) | (x > WIDTH) | (y < 0.0) | (y > HEIGHT)
        dead = outside | (energy <= 0.0) | (least(dangers) < DANGER_REACH * DANGER_REACH)
        return Forager(x, y, trail, energy, forager.eaten + meals, food, dangers), 1.0, dead

    @staticmethod
    def measure(forager: Forager, settings: ForageSettings, episode: Episode) -> tuple[float, ...]:
        return float(episode.tick), float(forager.eaten)

    def scenery(self, episode: Episode) -> scene.Scene:
        """All food is drawn dimly; a selected agent's uneaten food lights up."""
        fresh = episode._replace(scratch=np.zeros(self.scratch_size()))
        self.reset(self.settings, fresh)
        corners = [(0.0, 0.0), (WIDTH, 0.0), (WIDTH, HEIGHT), (0.0, HEIGHT), (0.0, 0.0)]
        shapes: list[scene.Shape] = [scene.Line(corners, scene.GREY, 2)]
        shapes += _discs(food_of(self.settings, fresh), FOOD_REACH / 2, scene.GREEN)
        shapes += _discs(dangers_of(self.settings, fresh), DANGER_REACH, scene.RED)
        return scene.Scene((-STRIDE, -STRIDE, WIDTH + STRIDE, HEIGHT + STRIDE), shapes)

    def draw(self, state: Forager, episode: Episode) -> Sequence[scene.Shape]:
        colour = scene.faded(scene.YELLOW, 0.15 + 0.85 * state.energy / self.settings.energy)
        return [scene.Circle(state.x, state.y, FOOD_REACH / 2, colour)]

    def position(self, state: Forager) -> scene.Point:
        return state.x, state.y


def _discs(places: tuple[Any, Any], radius: float, colour: str) -> list[scene.Circle]:
    points = zip(places[0].tolist(), places[1].tolist(), strict=True)
    return [scene.Circle(x, y, radius, colour) for x, y in points if x != GONE]
