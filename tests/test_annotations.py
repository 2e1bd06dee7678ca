"""Users' code may have lazy annotations, `type` aliases and type parameters."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import pytest

import evodrome
from evodrome.experiments.task_names import checked_task, load_task_class
from evodrome.jit.fingerprint import Fingerprint
from evodrome.jit.records import zero_state

if TYPE_CHECKING:
    from collections.abc import Sequence

type Pair = tuple[float, float]
type Speed = float
type Trail = Sequence[float]


@dataclass
class Ball:
    x: float

    def gap(self, others: Sequence[float]) -> float:
        return self.x - first(others)


class Paddle:
    def __init__(self, places: Sequence[float]):
        self.places = [0.5 * place for place in places]


def first[Item](items: Sequence[Item]) -> Item:
    return items[0]


class Side(evodrome.Game):
    inputs, actions = ("x",), evodrome.choice("left", "right")
    steps: int = 10
    speed: Speed = 2
    trail: Trail
    ball: Sequence[Ball]

    def reset(self) -> None:
        self.ball, self.paddle = Ball(self.random.random()), Paddle([1.0])

    def observe(self) -> Sequence[float]:
        return [self.ball.x]

    def step(self, action: int) -> Sequence[float]:
        gap = self.ball.gap(self.paddle.places)
        lead = sum(map(lambda a, b: a * b, [gap, 0.0], [self.speed, 1.0], strict=True))
        self.ball.x = self.random.random()
        return float((lead > 0) == action), False


class Spot(NamedTuple):
    at: Pair
    speed: Speed


class Drift(evodrome.World):
    State = Spot
    inputs, actions = ("x",), evodrome.choice("stay", "go")
    note: Sequence[str] = ()

    @staticmethod
    def reset(settings, episode) -> Spot:
        return Spot((0, 0), 1)

    @staticmethod
    def observe(spot: Spot, settings, episode) -> Sequence[float]:
        return (first(spot.at),)

    @staticmethod
    def step(spot: Spot, action, settings, episode) -> Sequence[object]:
        return spot, action * spot.speed, episode.tick == 9


@pytest.mark.parametrize("task", [Side, Drift])
def test_such_code_is_compiled_and_learnt(task, tmp_path):
    run = evodrome.train(task, generations=5, seed=1, threads=1, out=tmp_path / "run")
    assert run.heldout["fitness"] > 9
    assert task is Drift or evodrome.check(task).compiled  # a world always is


def test_an_alias_counts_as_what_it_stands_for():
    assert checked_task(load_task_class(Side), {"speed": 0.5}).values["speed"] == 0.5
    assert repr(zero_state(Drift)) == "Spot(at=(0.0, 0.0), speed=0.0)"

    def record_of(kind):
        type Number = kind

        class Record(NamedTuple):
            value: Number

        return Record

    digests = [Fingerprint(record_of(kind)).digest for kind in (int, float, int)]
    assert digests[0] == digests[2] != digests[1]
