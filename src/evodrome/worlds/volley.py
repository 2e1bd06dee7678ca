"""Slime volleyball for two players, step for step the game of David Ha's `slimevolleygym`."""

import math
from collections.abc import Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Literal, NamedTuple

from pydantic import Field

from evodrome import scene
from evodrome.jit import kernel
from evodrome.numerics import between, clip
from evodrome.policies.interface import Interface, continuous
from evodrome.policies.scaling import InputScaling
from evodrome.tasks.contract import MAX_STEPS
from evodrome.tasks.episodes import Episode
from evodrome.tasks.matches import side_of
from evodrome.tasks.world import World, WorldSettings

TICK = 1 / 30  # s
GRAVITY = -9.8 * 2 * 1.5  # y is up
WALL, FLOOR, CEILING = 24.0, 1.5, 48.0
NET_TOP, NET_RADIUS = 3.5, 0.5
PLAYER_RADIUS, RUN_SPEED, JUMP_SPEED = 1.5, 17.5, 13.5
BALL_RADIUS, BALL_SPEED = 0.5, 22.5
SERVE_HEIGHT, SERVE_WAIT = 12.0, 30  # the ball hangs still for so many steps
NUDGE = 0.1  # a ball is pushed out of a disc by whole steps of this
GAP = NUDGE * TICK  # and is put this far inside a wall
LIVES = 5
UNIT = 10.0  # of the inputs

_MIDDLE = (1.2, 0.2, 0.0, 0.0, 1.2, 0.8, 0.0, 0.0, 1.2, 0.2, 0.0, 0.0)
_SCALE = (3.0, 5.0, 0.3, 1.0, 3.0, 2.5, 1.5, 1.0)
SCALINGS = {
    "original": None,
    "centred": InputScaling(_MIDDLE, (*_SCALE, 1.0, 2.0, 0.2, 0.3)),
    "no opponent": InputScaling(_MIDDLE, (*_SCALE, 0.0, 0.0, 0.0, 0.0)),
}

Keys = tuple[float, float, float]  # forward, backward and jump, each pressed above 0


class Body(NamedTuple):
    x: float
    y: float
    vx: float
    vy: float


class Court(NamedTuple):
    left: Body  # player 0
    right: Body
    ball: Body
    wait: int  # steps until the serve
    left_points: int
    right_points: int


class VolleySettings(WorldSettings):
    steps: int = Field(3000, ge=1, le=MAX_STEPS)
    """The most steps that a game lasts."""
    scaling: Literal["original", "centred", "no opponent"] = "original"
    """How the network scales its inputs, in play and in exports: not at all, about the middle of
    its own half, or like that and with the opponent's four at 0."""
    coaching: float = Field(0.0, ge=0, le=100)
    """What a player loses in a second for each unit of sideways distance from a ball on its own
    side. It teaches beginners, who seldom touch the ball by chance."""
    depth: float = Field(0.0, ge=0, le=100)
    """What a player earns in a second for each unit by which the ball is beyond the middle of the
    opponent's side. It teaches long shots, which win too seldom to be learnt from points alone."""
    gust: float = Field(0.0, ge=0, le=100)
    """The most by which each part of the ball's velocity changes, at random, as it passes over
    the net. It makes for harder and more varied balls to train on."""


@kernel
def serve(seed: int, number: int) -> Body:
    vx, vy = between(seed, 2 * number, -20.0, 20.0), between(seed, 2 * number + 1, 10.0, 25.0)
    return Body(0.0, SERVE_HEIGHT, vx, vy)


@kernel
def move_player(player: Body, keys: Keys, side: float) -> Body:
    """`side` is -1 on the left, and 1 on the right."""
    forward, backward, jump = keys[0] > 0, keys[1] > 0, keys[2] > 0
    vx = side * ((RUN_SPEED if backward else 0.0) - (RUN_SPEED if forward else 0.0))
    take_off = JUMP_SPEED if jump else 0.0
    vy = take_off if player.y <= FLOOR + GAP else player.vy + GRAVITY * TICK
    out, y = side * (player.x + vx * TICK), player.y + vy * TICK
    near, far = NET_RADIUS + PLAYER_RADIUS, WALL - PLAYER_RADIUS
    vx = vx if (near < out) & (out < far) else 0.0
    return Body(side * clip(out, near, far), max(y, FLOOR), vx, vy if y > FLOOR else 0.0)


@kernel
def fly(ball: Body) -> Body:
    vy = ball.vy + GRAVITY * TICK
    slowing = BALL_SPEED / max(math.sqrt(ball.vx * ball.vx + vy * vy), BALL_SPEED)
    vx, vy = slowing * ball.vx, slowing * vy
    return Body(ball.x + vx * TICK, ball.y + vy * TICK, vx, vy)


@kernel
def bounce_off(ball: Body, disc: Body, radius: float) -> Body:
    """Push the ball out along the line of centres, and mirror its velocity relative to the disc."""
    dx, dy, reach = ball.x - disc.x, ball.y - disc.y, radius + BALL_RADIUS
    if dx * dx + dy * dy >= reach * reach:
        return ball
    distance = math.sqrt(dx * dx + dy * dy)
    inverse = 1 / distance
    nx, ny = dx * inverse, dy * inverse
    push = NUDGE * math.ceil((reach - distance) * (1 / NUDGE))
    kick = 2 * ((ball.vx - disc.vx) * nx + (ball.vy - disc.vy) * ny)
    return Body(ball.x + push * nx, ball.y + push * ny, ball.vx - kick * nx, ball.vy - kick * ny)


@kernel
def bounce_off_edges(ball: Body, last_x: float) -> Body:
    """The side walls, the ceiling and the sides of the net."""
    x, y, vx, vy = ball
    wall, ceiling, net = WALL - BALL_RADIUS, CEILING - BALL_RADIUS, NET_RADIUS + BALL_RADIUS
    if abs(x) >= wall:
        x, vx = math.copysign(wall - GAP, x), -vx
    if y >= ceiling:
        y, vy = ceiling - GAP, -vy
    side = math.copysign(1.0, last_x)
    if (side * x <= net) & (side * last_x > net) & (y <= NET_TOP):
        x, vx = side * (net + GAP), -vx
    return Body(x, y, vx, vy)


@kernel
def seen_from(side: float, body: Body) -> tuple[float, float, float, float]:
    scale = 1 / UNIT
    return side * scale * body.x, scale * body.y, side * scale * body.vx, scale * body.vy


def _inputs_of(prefix: str, whose: str, x_axis: str) -> dict[str, str]:
    return {
        f"{prefix}x": f"{whose} distance from the net, {x_axis}, in tens",
        f"{prefix}y": f"{whose} height, in tens",
        f"{prefix}vx": f"{whose} velocity along that x, in tens a second",
        f"{prefix}vy": f"{whose} upward velocity, in tens a second",
    }


class Volley(World):
    """Land the ball on the other side of the net, five times.

    Each agent runs and jumps to keep the ball off its own floor. The first to five points wins.
    """

    Settings = VolleySettings
    State = Court
    players = 2
    inputs = MappingProxyType(
        _inputs_of("", "the player's", "always positive")
        | _inputs_of("ball_", "the ball's", "positive on the player's side")
        | _inputs_of("opponent_", "the opponent's", "always positive")
    )
    actions = continuous("forward", "backward", "jump")
    metrics = ("points",)
    legend = MappingProxyType(
        {
            "the agent, and its points": scene.BLUE,
            "its opponent, and that one's points": scene.ORANGE,
            "ball": scene.YELLOW,
        }
    )
    episode_noun = "game"
    layouts = ("grid", "single", "overlay")

    @cached_property
    def interface(self) -> Interface:
        return super().interface.scaled(SCALINGS[self.settings.scaling])

    @staticmethod
    def reset(settings: VolleySettings, episode: Episode) -> Court:
        left, right = Body(-WALL / 2, FLOOR, 0.0, 0.0), Body(WALL / 2, FLOOR, 0.0, 0.0)
        return Court(left, right, serve(episode.seed, 0), SERVE_WAIT, 0, 0)

    @staticmethod
    def observe(
        court: Court, player: int, settings: VolleySettings, episode: Episode
    ) -> tuple[float, ...]:
        side = 1.0 if player else -1.0
        own, other = (court.right, court.left) if player else (court.left, court.right)
        return seen_from(side, own) + seen_from(side, court.ball) + seen_from(-side, other)

    @staticmethod
    def step(
        court: Court, actions: tuple[Keys, Keys], settings: VolleySettings, episode: Episode
    ) -> tuple[Court, tuple[float, float], bool]:
        left = move_player(court.left, actions[0], -1.0)
        right = move_player(court.right, actions[1], 1.0)
        ball = court.ball if court.wait else fly(court.ball)
        ball = bounce_off(bounce_off(ball, left, PLAYER_RADIUS), right, PLAYER_RADIUS)
        ball = bounce_off(ball, Body(0.0, NET_TOP, 0.0, 0.0), NET_RADIUS)
        ball = bounce_off_edges(ball, court.ball.x)
        if ball.x * court.ball.x < 0:
            draw, gust = -2 * episode.tick, settings.gust  # serves draw from 0 up
            vx = ball.vx + between(episode.seed, draw - 1, -gust, gust)
            ball = Body(ball.x, ball.y, vx, ball.vy + between(episode.seed, draw - 2, -gust, gust))

        landed = ball.y <= FLOOR + BALL_RADIUS
        left_wins, right_wins = int(landed & (ball.x > 0)), int(landed & (ball.x <= 0))
        left_points, right_points = court.left_points + left_wins, court.right_points + right_wins
        on_right = ball.x > 0
        lesson = settings.coaching * TICK * abs(ball.x - (right.x if on_right else left.x))
        bonus = settings.depth * TICK * max(abs(ball.x) - WALL / 2, 0.0)
        point = float(left_wins - right_wins)
        rewards = (point + bonus, -point - lesson) if on_right else (point - lesson, -point + bonus)
        ball = serve(episode.seed, left_points + right_points) if landed else ball
        wait = SERVE_WAIT if landed else max(court.wait - 1, 0)
        after = Court(left, right, ball, wait, left_points, right_points)
        return after, rewards, max(left_points, right_points) >= LIVES

    @staticmethod
    def measure(court: Court, settings: VolleySettings, episode: Episode) -> tuple[float, ...]:
        return (float(court.left_points + court.right_points),)

    def scenery(self, episode: Episode) -> scene.Scene:
        ground = [(-WALL, 0.0), (-WALL, -FLOOR), (WALL, -FLOOR), (WALL, 0.0)]
        net = [(-NET_RADIUS, -FLOOR), (-NET_RADIUS, -NET_TOP), (NET_RADIUS, -NET_TOP)]
        shapes: list[scene.Shape] = [
            scene.Polygon(ground, scene.SLATE),
            scene.Polygon([*net, (NET_RADIUS, -FLOOR)], scene.GREY),
            scene.Circle(0.0, -NET_TOP, NET_RADIUS, scene.GREY),
            *(scene.Line([(x, 0.0), (x, -WALL)], scene.SLATE, 2) for x in (-WALL, WALL)),
        ]
        return scene.Scene((-WALL, -WALL, WALL, 0.0), shapes)

    def draw(self, state: Court, episode: Episode) -> Sequence[scene.Shape]:
        shapes: list[scene.Shape] = []
        players = (state.left, state.left_points, -1), (state.right, state.right_points, 1)
        for player, (body, points, side) in enumerate(players):
            colour = scene.BLUE if player == side_of(episode.number) else scene.ORANGE
            shapes.append(scene.Polygon([(body.x + x, y - body.y) for x, y in _DOME], colour))
            places = (side * (WALL - 1.2 * (point + 1)) for point in range(points))
            shapes += (scene.Circle(x, -FLOOR / 2, 0.4, colour) for x in places)
        return [*shapes, scene.Circle(state.ball.x, -state.ball.y, BALL_RADIUS, scene.YELLOW)]

    def draw_senses(self, state: Court, episode: Episode) -> Sequence[scene.Shape]:
        return [scene.Reading("score", f"{state.left_points} : {state.right_points}")]

    def position(self, state: Court) -> scene.Point:
        return state.ball.x, -state.ball.y


_DOME = [
    (PLAYER_RADIUS * math.cos(math.pi * n / 10), -PLAYER_RADIUS * math.sin(math.pi * n / 10))
    for n in range(11)
]
