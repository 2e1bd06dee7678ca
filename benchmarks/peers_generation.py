"""A whole generation (breed, evaluate, select) against evosax, PyGAD and neat-python.

The task is CartPole with 4-16-2 tanh networks. None of the peers has a simulator, so each gets
the fastest rollout that we know, from `gymnax_peer`. Evodrome's time includes storing the run.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.gymnax_peer import STYLES, cartpole_evaluator  # isort: skip

import jax
import neat
import numpy as np
import optax
import pygad
from evosax.algorithms import Open_ES, SimpleGA

import evodrome
from benchmarks.timing import best_seconds, report
from benchmarks.workloads import ALL_BALANCE, HIDDEN, NETWORK, balancing_genomes

Rollout = Callable[[np.ndarray], np.ndarray]
WINDOW = 10  # generations that are timed together


def fastest_rollout(population: int) -> Rollout:
    loaders = {style: cartpole_evaluator(HIDDEN, style) for style in STYLES}
    genomes = balancing_genomes(population)
    seconds = best_seconds({style: load(genomes) for style, load in loaders.items()})
    load = loaders[min(seconds, key=seconds.get)]
    return lambda genomes: load(np.asarray(genomes, np.float32))()


def evosax_generations(kind: type, population: int, rollout: Rollout) -> Callable[[], None]:
    genomes, key = balancing_genomes(population), jax.random.key(0)
    algorithm = kind(population, genomes[0], std_schedule=optax.constant_schedule(0.01))
    parameters = algorithm.default_params
    start = (genomes, np.zeros(population, np.float32)) if kind is SimpleGA else (genomes[0],)
    state = algorithm.init(key, *start, parameters)

    @jax.jit
    def tell_and_ask(state, genomes, fitness):
        own = jax.random.fold_in(key, state.generation_counter)
        state, _ = algorithm.tell(own, genomes, -fitness, state, parameters)
        return algorithm.ask(own, state, parameters)

    def run() -> None:
        nonlocal genomes, state
        for _ in range(WINDOW):
            genomes, state = tell_and_ask(state, genomes, rollout(genomes))
        genomes.block_until_ready()

    return run


def pygad_generations(population: int, rollout: Rollout) -> Callable[[], None]:
    def fitness(_, genomes, places):
        """It skips genomes that it has scored, and a new batch size would make JAX recompile."""
        return rollout(np.resize(genomes, (population, NETWORK.size)))[: len(genomes)]

    return pygad.GA(
        WINDOW,
        population // 7,
        fitness,
        fitness_batch_size=population,
        initial_population=balancing_genomes(population),
        gene_type=np.float32,
        mutation_num_genes=1,
        suppress_warnings=True,
    ).run


def neat_python_generation(population: int, rollout: Rollout) -> Callable[[], None]:
    """One generation, with the topology fixed so that the batched rollout can run it."""
    parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet
    path = Path(__file__).with_name("peers_fixed_topology.ini")
    config = neat.Config(*parts, neat.DefaultStagnation, str(path))
    config.pop_size = population
    inputs, outputs = config.genome_config.input_keys, config.genome_config.output_keys

    def weights(genome) -> list[float]:
        hidden, row = [key for key in genome.nodes if key not in outputs], []
        for targets, sources in ((hidden, inputs), (outputs, hidden)):
            for target in targets:
                row.append(genome.nodes[target].bias)
                row += [genome.connections[source, target].weight for source in sources]
        return row

    def score(genomes, _) -> None:
        rows = np.resize([weights(genome) for _, genome in genomes], (population, NETWORK.size))
        for (_, genome), fitness in zip(
            genomes, np.resize(rollout(rows), len(genomes)), strict=True
        ):
            genome.fitness = float(fitness)

    evolution = neat.Population(config)
    return lambda: evolution.run(score, 1)


def our_seconds(population: int) -> tuple[float, float]:
    """A generation's time among the first ten, and in the best window once most agents last."""
    settings = ALL_BALANCE | {"training.validate_every": 10**6}
    early, late = [], []
    for seed in range(1, 4):
        with tempfile.TemporaryDirectory() as folder:
            history = evodrome.train(
                "cartpole", population=population, generations=200, seed=seed, settings=settings,
                out=folder,
            ).history  # fmt: skip
        windows = np.diff(history["seconds"][::WINDOW]) / WINDOW
        lasting = np.diff(history["steps"][::WINDOW]) / WINDOW / population >= 450
        early.append(windows[0])
        late += windows[lasting].tolist()
    return min(early), min(late)


def main() -> None:
    for population in (50, 1024):
        rollout = fastest_rollout(population)
        contenders = {
            "evosax SimpleGA": evosax_generations(SimpleGA, population, rollout),
            "evosax Open_ES": evosax_generations(Open_ES, population, rollout),
            "PyGAD": pygad_generations(population, rollout),
        }
        seconds = {name: time / WINDOW for name, time in best_seconds(contenders, 4).items()}
        seconds |= best_seconds({"neat-python": neat_python_generation(population, rollout)}, 1)
        for name, time in seconds.items():
            report(f"Population {population:,}: {name}", 1000 * time, "ms")
        phases = "in the first ten generations", "once episodes average 450 steps or more"
        for phase, ours in zip(phases, our_seconds(population), strict=True):
            report(f"  Evodrome, {phase}", 1000 * ours, "ms")
            report("    the fastest peer / Evodrome", min(seconds.values()) / ours, target="10")


if __name__ == "__main__":
    main()
