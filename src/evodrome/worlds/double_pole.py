"""Two poles of different lengths on one cart: Wieland's task, as the NEAT paper poses it."""

import math
from collections.abc import Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from pydantic import Field

from evodrome import scene
from evodrome.jit import kernel
from evodrome.numerics import cos, sin
from evodrome.policies.interface import continuous
from evodrome.tasks.contract import Tables
from evodrome.tasks.episodes import Episode
from evodrome.tasks.guide import Guide
from evodrome.tasks.world import World, WorldSettings
from evodrome.worlds.carts import CART_LEGEND, draw_cart, rail_scene

GRAVITY = -9.8  # m/s^2
CART_MASS = 1.0  # kg
LONG_MASS, SHORT_MASS = 0.1, 0.01  # kg
LONG_HALF, SHORT_HALF = 0.5, 0.05  # half-lengths, m
HINGE_FRICTION = 2e-6
FORCE = 10.0  # N
HALF_TICK = 0.01  # s; an action lasts two
RAIL_END = 2.4  # m
FALLEN = math.radians(36)
X_SCALE, RATE_SCALE, ANGLE_SCALE = 1 / 4.8, 1 / 2, 1 / 0.52

WOBBLE_STEPS = 100
LEAST_WOBBLE = 1e-9  # keeps the fitness of a perfectly still start finite
GRID_STEPS = 1000
TEST_EPISODES = 1 + 5**4  # the usual start, then the grid
GRID_X, GRID_SPEED, GRID_ANGLE, GRID_SPIN = 2.16, 1.35, math.radians(3.6), math.radians(8.6)


class DoublePoleSettings(WorldSettings):
    blind: bool = False
    """Whether the network sees only the position and the two angles, and so needs memory."""
    start_angle: float = Field(4.0, ge=-36, le=36)
    """The long pole's angle at the start, in degrees."""
    cart_friction: float = Field(0.0, ge=0, le=FORCE)
    """The force against the cart's motion, in newtons. The published equations have 0.0005."""
    fitness: Literal["steps", "damped"] = "steps"
    """The steps survived, or Gruau's measure, which mostly rewards stillness at the end."""
    generalisation: bool = False
    """Add the 625 starts of the generalisation test, of 1,000 steps each, to the usual one."""


class Poles(NamedTuple):
    x: float  # metres
    speed: float  # metres per second
    long_angle: float  # radians from upright
    long_spin: float  # radians per second
    short_angle: float
    short_spin: float


@kernel
def _pole_terms(angle: float, spin: float, mass: float, half: float) -> tuple[float, ...]:
    """A pole's cosine and drive, and the pull and the mass that it adds to the cart."""
    sine, cosine = sin(angle), cos(angle)
    drive = HINGE_FRICTION / (mass * half) * spin + GRAVITY * sine
    pull = mass * half * spin * spin * sine + 0.75 * mass * drive * cosine
    return cosine, drive, pull, mass - 0.75 * mass * cosine * cosine


@kernel
def _rates(poles: Poles, force: float, friction: float) -> Poles:
    long_cosine, long_drive, long_pull, long_mass = _pole_terms(
        poles.long_angle, poles.long_spin, LONG_MASS, LONG_HALF
    )
    short_cosine, short_drive, short_pull, short_mass = _pole_terms(
        poles.short_angle, poles.short_spin, SHORT_MASS, SHORT_HALF
    )
    drag = friction if poles.speed > 0 else -friction if poles.speed < 0 else 0.0
    acceleration = (force - drag + long_pull + short_pull) / (CART_MASS + long_mass + short_mass)
    return Poles(
        poles.speed,
        acceleration,
        poles.long_spin,
        -0.75 / LONG_HALF * (acceleration * long_cosine + long_drive),
        poles.short_spin,
        -0.75 / SHORT_HALF * (acceleration * short_cosine + short_drive),
    )


@kernel
def _moved(poles: Poles, rates: Poles, seconds: float) -> Poles:
    return Poles(
        poles.x + seconds * rates.x,
        poles.speed + seconds * rates.speed,
        poles.long_angle + seconds * rates.long_angle,
        poles.long_spin + seconds * rates.long_spin,
        poles.short_angle + seconds * rates.short_angle,
        poles.short_spin + seconds * rates.short_spin,
    )


@kernel
def _runge_kutta(poles: Poles, force: float, friction: float) -> Poles:
    first = _rates(poles, force, friction)
    second = _rates(_moved(poles, first, HALF_TICK / 2), force, friction)
    third = _rates(_moved(poles, second, HALF_TICK / 2), force, friction)
    fourth = _rates(_moved(poles, third, HALF_TICK), force, friction)
    weighted = _moved(_moved(first, fourth, 1.0), _moved(second, third, 1.0), 2.0)
    return _moved(poles, weighted, HALF_TICK / 6)


@kernel
def _standing(poles: Poles) -> bool:
    steepest = max(abs(poles.long_angle), abs(poles.short_angle))
    return abs(poles.x) <= RAIL_END and steepest <= FALLEN


@kernel
def _on_grid(settings: DoublePoleSettings, episode: Episode) -> bool:
    return settings.generalisation and episode.number % TEST_EPISODES != 0


@kernel
def _grid_value(place: int, limit: float) -> float:
    """5, 25, 50, 75 or 95% of the way from -limit to limit."""
    return limit * max(-0.9, min(0.9, (place % 5 - 2) / 2))


@kernel
def _steps_allowed(settings: DoublePoleSettings, episode: Episode) -> int:
    return GRID_STEPS if _on_grid(settings, episode) else settings.steps


@kernel
def _advance(
    poles: Poles, push: float, settings: DoublePoleSettings, episode: Episode
) -> tuple[Poles, bool]:
    """The state after one action, and whether the episode ends there."""
    force, friction = FORCE * push, settings.cart_friction
    moved = _runge_kutta(_runge_kutta(poles, force, friction), force, friction)
    return moved, not _standing(moved) or episode.tick + 1 >= _steps_allowed(settings, episode)


class DoublePole(World):
    """Push a cart to keep a long and a short pole upright together.

    An episode ends when either pole leans by 36 degrees or the cart leaves the rail.
    """

    Settings = DoublePoleSettings
    State = Poles
    inputs = MappingProxyType(
        {
            "x": "cart position / 4.8 m",
            "speed": "cart velocity / 2 m/s",
            "long_angle": "long pole's angle from upright / 0.52 rad",
            "long_spin": "long pole's angular velocity / 2 rad/s",
            "short_angle": "short pole's angle from upright / 0.52 rad",
            "short_spin": "short pole's angular velocity / 2 rad/s",
        }
    )
    actions = continuous("push")
    ticks_per_second = 50
    metrics = ("balanced", "generalised")
    legend = MappingProxyType({**CART_LEGEND, "short pole": scene.ORANGE})

    @classmethod
    def guide(cls, world: Tables) -> Guide:
        """In the generalisation test the metrics are scaled, so they count no episodes."""
        words = {} if world.get("generalisation") else {"balanced": "kept both poles up to the end"}
        return super().guide(world).model_copy(update={"result_words": words})

    def __new__(cls, settings: DoublePoleSettings | None = None) -> DoublePole:
        # A step that so much as mentions the scratch row is not vectorised, and runs at under a
        # third of the speed, so the fitness that needs one is compiled apart.
        damped = cls is DoublePole and settings is not None and settings.fitness == "damped"
        return super().__new__(DampedDoublePole if damped else cls)

    def chosen_inputs(self) -> Sequence[str]:
        return ("x", "long_angle", "short_angle") if self.settings.blind else list(self.inputs)

    def distinct_episodes(self) -> int:
        return TEST_EPISODES if self.settings.generalisation else 1

    def step_limit(self) -> int:
        return int(max(self.settings.steps, GRID_STEPS * self.settings.generalisation))

    @staticmethod
    def reset(settings: DoublePoleSettings, episode: Episode) -> Poles:
        if not _on_grid(settings, episode):
            return Poles(0.0, 0.0, settings.start_angle * (math.pi / 180), 0.0, 0.0, 0.0)
        place = episode.number % TEST_EPISODES - 1
        x, speed = _grid_value(place // 125, GRID_X), _grid_value(place // 25, GRID_SPEED)
        angle, spin = _grid_value(place // 5, GRID_ANGLE), _grid_value(place, GRID_SPIN)
        return Poles(x, speed, angle, spin, 0.0, 0.0)

    @staticmethod
    def observe(poles: Poles, settings: DoublePoleSettings, episode: Episode) -> tuple[float, ...]:
        return (
            poles.x * X_SCALE,
            poles.speed * RATE_SCALE,
            poles.long_angle * ANGLE_SCALE,
            poles.long_spin * RATE_SCALE,
            poles.short_angle * ANGLE_SCALE,
            poles.short_spin * RATE_SCALE,
        )

    @staticmethod
    def step(
        poles: Poles, action: tuple[float], settings: DoublePoleSettings, episode: Episode
    ) -> tuple[Poles, float, bool]:
        moved, last = _advance(poles, action[0], settings, episode)
        return moved, 1.0, last

    @staticmethod
    def measure(poles: Poles, settings: DoublePoleSettings, episode: Episode) -> tuple[float, ...]:
        """Scaled so that their means are 1 for the usual start, and a count of the grid's."""
        episodes = TEST_EPISODES if settings.generalisation else 1
        passed = float(episodes) if _standing(poles) else 0.0
        return (0.0, passed) if _on_grid(settings, episode) else (passed, 0.0)

    def scenery(self, episode: Episode) -> scene.Scene:
        return rail_scene(RAIL_END, 2 * LONG_HALF)

    def draw(self, state: Poles, episode: Episode) -> Sequence[scene.Shape]:
        poles = [(state.long_angle, 2 * LONG_HALF), (state.short_angle, 2 * SHORT_HALF)]
        return draw_cart(state.x, poles)

    def position(self, state: Poles) -> scene.Point:
        length = 2 * LONG_HALF
        return state.x + length * sin(state.long_angle), -length * cos(state.long_angle)


class DampedDoublePole(DoublePole):
    """Push a cart to keep a long and a short pole upright together, and still."""

    def scratch_size(self) -> int:
        return WOBBLE_STEPS

    @staticmethod
    def step(
        poles: Poles, action: tuple[float], settings: DoublePoleSettings, episode: Episode
    ) -> tuple[Poles, float, bool]:
        """Gruau's fitness: 0.1 x the share survived + 0.9 x 0.75 / the last steps' wobble."""
        moved, last = _advance(poles, action[0], settings, episode)
        wobble = abs(moved.x) + abs(moved.speed) + abs(moved.long_angle) + abs(moved.long_spin)
        episode.scratch[episode.tick % WOBBLE_STEPS] = wobble
        reward = 0.1 / _steps_allowed(settings, episode)
        if last and episode.tick + 1 >= WOBBLE_STEPS:
            total = 0.0
            for index in range(WOBBLE_STEPS):
                total += episode.scratch[index]
            reward += 0.9 * 0.75 / max(total, LEAST_WOBBLE)
        return moved, reward, last
