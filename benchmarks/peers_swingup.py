"""Wall time to a score of 600 on the swing-up, against evosax with the same dynamics in JAX.

The peer gets all that the recipe has learnt: the small network and the short training episodes.
Its population is on the last axis, and many generations run in one compiled call. Its checks of
the score are not timed; Evodrome's validation and storing are. Compilation is shown apart.
"""

import functools
import statistics
import tempfile
import time

import jax
import jax.numpy as jnp
import numpy as np
import optax
from evosax.algorithms import CMA_ES, PGPE

import evodrome
from benchmarks.timing import report
from evodrome.engine.contract import draw_episodes
from evodrome.engine.cpu import CpuEvaluator
from evodrome.networks.layered import Layered, LayeredSettings
from evodrome.worlds.contract import Episode, WorldSettings
from evodrome.worlds.swingup import SwingUp

BAR, SEEDS = 600, range(1, 8)
HIDDEN, TRAINING_STEPS, EPISODES = 8, 300, 4
CHUNK, MOST_GENERATIONS = 50, 1500
NETWORK = Layered(LayeredSettings(hidden=(HIDDEN,)), 5, 1)
WORLD, JUDGE = SwingUp(), CpuEvaluator()

# Each peer's kind, population, options and parameters, the best of those tried on other seeds.
PEERS = {
    "PGPE": (PGPE, 32, {"optimizer": optax.adam(0.2)}, {"std_init": 0.6}),
    "PGPE, population 16": (PGPE, 16, {"optimizer": optax.adam(0.1)}, {"std_init": 0.3}),
    "CMA_ES": (CMA_ES, 32, {}, {"std_init": 0.3}),
}


def reaches_bar(genome: np.ndarray) -> bool:
    """Both sides face this one test. A small one first spares most of its cost."""
    for count, bar in ((200, BAR - 100), (4000, BAR)):
        episodes = draw_episodes(WORLD, count, 0, "benchmark")
        if JUDGE.evaluate(WORLD, NETWORK, genome, episodes).fitness.mean() < bar:
            return False
    return True


def jax_returns(genomes, starts, steps=TRAINING_STEPS):
    """Returns [episodes, population] of genomes [population, size] from starts [4, episodes]."""
    weights = jnp.tile(genomes.T, starts.shape[1])
    inner, outer = weights[: 6 * HIDDEN].reshape(HIDDEN, 6, -1), weights[6 * HIDDEN :]

    def advance(carry, _):
        x, speed, angle, spin, sine, cosine, alive, total = carry
        seen = x, speed, cosine, sine, spin
        hidden = jnp.tanh(inner[:, 0] + sum(inner[:, 1 + i] * seen[i] for i in range(5)))
        action = outer[0] + sum(outer[1 + unit] * hidden[unit] for unit in range(HIDDEN))
        push, whirl = 10 * jnp.clip(action, -1, 1) - 0.1 * speed, 0.3 * spin**2 * sine
        mass = 4 - 1.5 * cosine**2
        x, angle = x + 0.01 * speed, angle + 0.01 * spin
        speed += 0.01 * (4 * push + 1.5 * 9.82 * sine * cosine - 2 * whirl) / mass
        spin += 0.01 / 0.6 * (6 * 9.82 * sine + (6 * push - 3 * whirl) * cosine) / mass
        sine, cosine = jnp.sin(angle), jnp.cos(angle)
        total += jnp.where(alive, (1 + cosine) / 2 * jnp.cos(jnp.pi / 4.8 * x), 0)
        return (x, speed, angle, spin, sine, cosine, alive & (abs(x) <= 2.4), total), None

    x, speed, angle, spin = jnp.repeat(starts, len(genomes), axis=1)
    start = x, speed, angle, spin, jnp.sin(angle), jnp.cos(angle), jnp.ones_like(x, bool), 0 * x
    return jax.lax.scan(advance, start, length=steps)[0][-1].reshape(-1, len(genomes))


def peer_seconds(kind, population, options, changes, seeds=SEEDS) -> tuple[list[float], float]:
    """The seconds to the bar for each seed, and those of compilation."""
    origin = jnp.zeros(NETWORK.size)
    algorithm = kind(population, origin, **options)
    parameters = algorithm.default_params.replace(**changes)
    spreads, middles = np.array([[2.4, 10, np.pi / 2, 10], [0, 0, np.pi, 0]])[..., None]

    def generation(seed, state, _):
        keys = jax.random.split(jax.random.fold_in(seed, state.generation_counter))
        genomes, state = algorithm.ask(keys[0], state, parameters)
        starts = middles + spreads * jax.random.uniform(keys[1], (4, EPISODES), minval=-1)
        fitness = jax_returns(genomes, starts).mean(axis=0)
        return algorithm.tell(keys[0], genomes, -fitness, state, parameters)[0], None

    def chunk(seed, state):
        return jax.lax.scan(functools.partial(generation, seed), state, length=CHUNK)[0]

    started = time.perf_counter()
    first = algorithm.init(jax.random.key(0), origin, parameters)
    first = jax.tree.map(lambda leaf: jnp.asarray(np.asarray(leaf)), first)  # no weak types
    train = jax.jit(chunk).lower(jax.random.key(0), first).compile()
    compiling, times = time.perf_counter() - started, []
    for seed in seeds:
        state, seconds = first, 0.0
        for _ in range(MOST_GENERATIONS // CHUNK):
            started = time.perf_counter()
            state = jax.block_until_ready(train(jax.random.key(seed), state))
            seconds += time.perf_counter() - started
            if reaches_bar(np.asarray(state.mean)[None]):
                break
        else:
            seconds = np.inf
        times.append(seconds)
    return times, compiling


def our_seconds(seed: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        run = evodrome.train("swingup", seed=seed, generations=MOST_GENERATIONS, out=folder)
        for generation in np.flatnonzero(run.history["validation"] == run.history["champion"]):
            if reaches_bar(run.reader.champion(int(generation))[1]):
                return run.history["seconds"][generation]
    return np.inf


def check_same_dynamics() -> None:
    world = SwingUp(WorldSettings(steps=100))
    episodes = draw_episodes(world, 16, 0, "benchmark")
    genomes = np.random.default_rng(0).normal(0, 0.3, (4, NETWORK.size)).astype(np.float32)
    starts = [
        world.reset(world.settings, Episode(int(s), 0, 0, np.empty(0))) for s in episodes.seeds
    ]
    theirs = jax_returns(genomes, np.array(starts).T[:4], 100)
    ours = JUDGE.evaluate(world, NETWORK, genomes, episodes).fitness
    np.testing.assert_allclose(theirs, ours.T, atol=0.05)


def main() -> None:
    check_same_dynamics()
    ours = statistics.median(map(our_seconds, SEEDS))
    report(f"Median time to {BAR} over {len(SEEDS)} seeds: Evodrome", ours, "s")
    medians = []
    for name, peer in PEERS.items():
        times, compiling = peer_seconds(*peer)
        medians.append(statistics.median(times))
        report(f"  evosax {name} (after {compiling:.1f} s of compiling)", medians[-1], "s")
    report("Evodrome / the best evosax", ours / min(medians), target="at most 0.25")


if __name__ == "__main__":
    main()
