import math

import numpy as np
import pytest

from evodrome import scene
from evodrome.worlds.forage import Forage, dangers_of, food_of
from tests.lockstep import Play, play_beside
from tests.references import forage as reference

STILL = (0.0, 0.0)
GREEDY = [[9, 0, 0, -9] + [0] * 7, [0, 9, -9, 0] + [0] * 7]


def arena(**settings):
    return Forage(Forage.Settings(**settings))


def staged(food=(), dangers=(), at=(500.0, 300.0), **settings):
    """An episode with everything in a chosen place."""
    world = arena(food=len(food), dangers=len(dangers), **settings)
    play = Play(world)
    food_of(0, world.settings, play.episode)[:] = np.ravel(food)
    dangers_of(world.settings, play.episode)[:] = np.ravel(dangers)
    play.state = play.state._replace(x=at[0], y=at[1], trail=at * 3)
    return play


@pytest.mark.parametrize(
    "settings",
    [{}, {"scaling": "focused"}, {"food": 300, "dangers": 3, "food_energy": 0.5, "steps": 150}],
)
def test_every_step_agrees_with_the_reference(settings):
    plays = [play_beside(arena(**settings), reference.Forage, GREEDY, seed) for seed in range(5)]
    assert max(play.state.eaten for play in plays) >= 5


def test_an_empty_arena_reads_as_zeros_and_starves_an_agent_in_100_ticks():
    play = play_beside(arena(food=0, dangers=0), reference.Forage, GREEDY, 1)
    assert play.observe()[:8] == [0] * 8
    assert play.metrics() == {"lifetime": 100, "eaten": 0}


def test_all_the_food_pays_for_700_ticks():
    play = staged(food=[(505, 300)] * 30)
    assert play.finish(STILL) == {"lifetime": 700, "eaten": 30}
    assert (play.fitness, play.state.energy) == (700, 0)
    assert arena(food=60).step_limit() == 1300


def test_each_input_is_the_one_that_it_is_named_for():
    food = [(600, 350), (900, 300), (450, 500), (500, 250), (100, 300)]
    play = staged(food, dangers=[(525, 300), (500, 280)])
    play.step(STILL)
    seen = dict(zip(play.world.inputs, play.observe(), strict=True))
    assert seen == pytest.approx(
        {
            "food_right": 100 / math.hypot(100, 50),
            "food_down": 100 / math.hypot(50, 200),
            "food_up": 2,
            "food_left": 0.25,
            "danger_right": 4,
            "danger_down": 0,
            "danger_up": 5,
            "danger_left": 0,
            "x": 0.5,
            "y": 300 / 680,
            "moved": 0,
        }
    )
    moved = [(play.step((3.0, 4.0)), play.observe()[-1])[1] for _ in range(4)]
    assert moved == pytest.approx([5 / 30, 10 / 30, 15 / 30, 15 / 30])


@pytest.mark.parametrize(
    ("setting", "lifetime"),
    [({"dangers": [(539.9, 300)]}, 3), ({"dangers": [(530, 310)]}, 51), ({"at": (985.0, 9.0)}, 2)],
)
def test_a_danger_within_10_or_leaving_the_arena_is_death(setting, lifetime):
    assert staged(**setting).finish((10.0, 0.0))["lifetime"] == lifetime


def test_no_episode_starts_inside_a_danger():
    world = arena(food=0, dangers=1000)
    # A thousand dangers would cover the start in more than a third of the episodes.
    for seed in range(20):
        play = Play(world, seed)
        assert min(play.state.dangers) >= 10**2
        assert 0 <= play.episode.scratch[4:].min() <= play.episode.scratch[4:].max() <= 1000


def test_eaten_food_vanishes_from_the_eaters_picture_only():
    near, far, danger = (515.0, 300.0), (800.0, 300.0), (500.0, 100.0)
    eater, other = (staged([near, far, (900, 300)], [danger]) for _ in range(2))
    eater.step(STILL)
    world = eater.world

    def green(shapes):
        circles = [shape for shape in shapes if isinstance(shape, scene.Circle) and shape.filled]
        return {circle[:2] for circle in circles if circle.colour.startswith(scene.GREEN)}

    senses = world.draw_senses(eater.state, eater.episode)
    assert green(senses) == {far, (900, 300)}
    assert green(world.draw_shared([eater.state], [eater.episode])) == green(senses)
    both = world.draw_shared([eater.state, other.state], [eater.episode, other.episode])
    assert near in green(both)
    lines = [shape for shape in senses if isinstance(shape, scene.Line) and not shape.dashed]
    sightlines = [(line.colour, line.points[1]) for line in lines if len(set(line.points)) == 2]
    assert sightlines == [(scene.GREEN, far), (scene.RED, danger)]
