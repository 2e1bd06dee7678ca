"""Evolved NEAT networks on CartPole: the engine, beside neat-python with Gymnasium."""

import functools

import gymnasium
import neat
import numpy as np

from benchmarks.timing import best_seconds, report
from evodrome.algorithms.neat import Neat, NeatSettings
from evodrome.engine.contract import draw_episodes
from evodrome.engine.cpu import CpuEvaluator
from evodrome.networks.contract import Circuit
from evodrome.networks.graph import Graph, GraphSettings
from evodrome.worlds.cartpole import CartPole

PEER_GENOMES = 30  # an even sample, since the whole population would take it minutes


def peer_network(circuit: Circuit) -> neat.nn.FeedForwardNetwork:
    """The same network. neat-python's tanh is of 2.5 z, which the bias and the response undo."""
    nodes, functions = [], (neat.activations.tanh_activation, neat.aggregations.sum_aggregation)
    for node in circuit.nodes:
        links = [(link.source, link.weight) for link in circuit.links if link.target == node.slot]
        nodes.append((node.slot, *functions, node.bias / 2.5, 1 / 2.5, links))
    return neat.nn.FeedForwardNetwork([0, 1, 2, 3], [4, 5], nodes)


def peer_steps(environment: gymnasium.Env, networks: list[neat.nn.FeedForwardNetwork]) -> int:
    steps = 0
    for network in networks:
        (observation, _), ended, timed_out = environment.reset(seed=1), False, False
        while not (ended or timed_out):
            left, right = network.activate(observation.tolist())
            observation, _, ended, timed_out, _ = environment.step(int(right > left))
            steps += 1
    return steps


def compare(population: int, generations: int, one: CpuEvaluator, every: CpuEvaluator) -> None:
    world, network = CartPole(), Graph(GraphSettings(), 4, 2)
    algorithm = Neat(NeatSettings(population=population), network, seed=1)
    for generation in range(generations):
        episodes = draw_episodes(world, 1, 1, "training", generation)
        algorithm.tell(every.evaluate(world, network, algorithm.ask(), episodes).fitness[:, 0])
    genomes, episodes = algorithm.ask(), draw_episodes(world, 4, 1, "heldout")
    sample = np.linspace(0, population - 1, PEER_GENOMES, dtype=int)
    networks = [peer_network(network.circuit(genomes, index)) for index in sample]
    peer = functools.partial(peer_steps, gymnasium.make("CartPole-v1"), networks)
    contenders = {
        f"{name} thread": functools.partial(evaluator.evaluate, world, network, genomes, episodes)
        for name, evaluator in (("one", one), ("every", every))
    }
    seconds = best_seconds(contenders | {"peer": peer})
    peer_rate, steps = peer() / seconds["peer"], contenders["one thread"]().steps.sum()
    facts = algorithm.statistics()
    print(
        f"Population {population:,} after {generations} generations: "
        f"{facts['nodes']:.1f} nodes, {facts['links']:.1f} links"
    )
    report("  neat-python with Gymnasium", peer_rate / 1e3, "k steps/s")
    for name in contenders:
        report(f"  Evodrome, {name}", steps / seconds[name] / 1e6, "M steps/s")
        report("    speed-up", steps / seconds[name] / peer_rate, target="300x")


def main() -> None:
    with CpuEvaluator(1) as one, CpuEvaluator() as every:
        for population, generations in ((150, 10), (1000, 30), (150, 100)):
            compare(population, generations, one, every)


if __name__ == "__main__":
    main()
