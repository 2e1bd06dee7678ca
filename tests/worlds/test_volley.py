from dataclasses import astuple

import numpy as np
import pytest

from evodrome.backends.cpu.playback import TilePlayback
from evodrome.networks.layered import Layered, LayeredSettings
from evodrome.numerics.random import derive_seed
from evodrome.policies.opponent import Opponent
from evodrome.policies.policy import Policy
from evodrome.tasks.episodes import Episode
from evodrome.tasks.matches import facing
from evodrome.worlds.volley import Body, Court, Volley, VolleySettings
from tests import slime_volley
from tests.references import volley as reference

WORLD = Volley()
EPISODE = Episode(5, 0, 0, np.empty(0))
needs_original = pytest.mark.skipif(not slime_volley.is_installed(), reason="no slimevolleygym")


def random_court(random):
    left, right = (
        Body(side * random.uniform(2, 22.5), max(1.5, random.uniform(-1, 4.5)), 0, speed)
        for side, speed in zip((-1, 1), random.uniform(-13, 13, 2), strict=True)
    )
    near = random.choice([left[:2], right[:2], (0, 3), (23, 9), (-23, 9), (0, 46)])
    x, y = np.clip(near + random.uniform(-2.5, 2.5, 2), (-23.4, 2.01), (23.4, 47.4))
    ball = Body(x, y, *random.uniform(-25, 25, 2))
    return Court(left, right, ball, random.choice([0, 0, 0, 3]), *random.integers(5, size=2))


def test_each_step_is_the_references():
    random, seen = np.random.default_rng(1), set()
    for _ in range(4000):
        court, actions = random_court(random), random.uniform(-1, 1, (2, 3))
        left, right, ball = (reference.Disc(*body) for body in court[:3])
        for player, discs in enumerate([(left, ball, right), (right, ball, left)]):
            observed = WORLD.observe(court, player, WORLD.settings, EPISODE)
            assert observed == pytest.approx(reference.observe(*discs, player))
        seen |= (touched := reference.step(left, right, ball, not court.wait, actions))
        after, rewards, done = WORLD.step(court, actions, WORLD.settings, EPISODE)
        point = ("right floor" in touched) - ("left floor" in touched)
        assert rewards == (point, -point)
        assert after[4:] == (court.left_points + (point > 0), court.right_points + (point < 0))
        assert done == (5 in after[4:]) and after.wait == (30 if point else max(court.wait - 1, 0))
        assert after.left + after.right == pytest.approx(astuple(left) + astuple(right))
        assert after.ball[:2] == (0, 12) if point else after.ball == pytest.approx(astuple(ball))
    assert seen == {"left", "right", "top", "wall", "ceiling", "net", "left floor", "right floor"}


def test_serves_fill_their_ranges():
    episodes = (EPISODE._replace(seed=derive_seed(seed)) for seed in range(8000))
    serves = [WORLD.reset(WORLD.settings, episode).ball[2:] for episode in episodes]
    quantiles = np.quantile(serves, [0, 0.5, 1], axis=0).T
    np.testing.assert_allclose(quantiles, [[-20, 0, 20], [10, 17.5, 25]], atol=1)


def test_a_gust_changes_only_a_ball_that_passes_the_net():
    windy, still = VolleySettings(gust=3), ((0, 0, 0),) * 2
    for x, is_changed in (-0.1, True), (-5, False):
        court = WORLD.reset(windy, EPISODE)._replace(ball=Body(x, 9, 10, 0), wait=0)
        calm, blown = (
            WORLD.step(court, still, s, EPISODE)[0].ball for s in (WORLD.settings, windy)
        )
        assert blown[:2] == calm[:2] and (blown != calm) == is_changed
        assert blown == pytest.approx(calm, abs=3)


def test_coaching_costs_the_player_who_has_the_ball():
    coached, still = VolleySettings(coaching=3), ((0, 0, 0),) * 2
    for x, rewards in (-7, (-0.5, 0)), (20, (0, -0.8)):
        court = WORLD.reset(coached, EPISODE)._replace(ball=Body(x, 9, 0, 0))
        assert WORLD.step(court, still, coached, EPISODE)[1] == pytest.approx(rewards)


def test_depth_pays_for_a_ball_far_into_the_other_side():
    deep, still = VolleySettings(depth=3), ((0, 0, 0),) * 2
    for x, rewards in (-17, (0, 0.5)), (20, (0.8, 0)), (11, (0, 0)):
        court = WORLD.reset(deep, EPISODE)._replace(ball=Body(x, 9, 0, 0))
        assert WORLD.step(court, still, deep, EPISODE)[1] == pytest.approx(rewards)


@needs_original
@pytest.mark.parametrize("seed", range(3))
def test_a_compiled_game_is_the_originals_step_for_step(seed):
    """Our baseline plays a noisy copy. The original is given our bodies before each step."""
    network = Layered(LayeredSettings(**slime_volley.BASELINE_NETWORK), 12, 3)
    baseline = slime_volley.baseline_genome()[None]
    noisy = baseline + np.random.default_rng(seed).normal(0, 0.3, baseline.shape).astype("f4")
    world = facing(WORLD, [Opponent("baseline", WORLD.interface, network, baseline)])
    playback, env = TilePlayback(world, network, noisy, seed, 1), slime_volley.environment(seed)
    bodies = lambda: (env.game.agent_left, env.game.agent_right, env.game.ball)  # noqa: E731
    (agent,), done = playback.agents(), False
    while not done:
        for theirs, ours in zip(bodies(), agent.state[:3], strict=True):
            vars(theirs).update(ours._asdict())
        playback.advance(1)
        actions = playback.values(0)[12:15], playback.opponent_values(0)[12:15]
        seen, reward, done, info = env.step(*actions)
        before, (agent,) = agent, playback.agents()
        assert (agent.fitness - before.fitness, agent.alive) == (reward, not done)
        assert agent.state.wait == env.game.delayScreen.life
        for player, theirs in enumerate([] if reward else [info["otherObs"], seen]):
            ours = WORLD.observe(agent.state, player, WORLD.settings, EPISODE)
            assert ours == pytest.approx(theirs, abs=1e-9)
    assert agent.episode.tick > 500


@needs_original
def test_a_layered_network_presses_the_baselines_keys():
    network = Layered(LayeredSettings(**slime_volley.BASELINE_NETWORK), 12, 3)
    ours = Policy(WORLD.interface, network, slime_volley.baseline_genome()[None])
    theirs, env = slime_volley.original().BaselinePolicy(), slime_volley.environment(0)
    seen = env.reset()
    for _ in range(500):
        keys = [int(amount > 0) for amount in ours.act(seen)]
        assert keys == theirs.predict(seen)
        theirs.outputState = ours.values[15:22].astype(float)  # or rounding errors would grow
        seen = env.step(keys)[0]
