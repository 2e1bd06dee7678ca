"""CartPole evaluation against gymnax, on one thread and two, and inside the whole loop."""

import functools
import tempfile
from pathlib import Path

import evodrome
from benchmarks.gymnax_peer import STYLES, cartpole_evaluator
from benchmarks.timing import best_seconds, report
from benchmarks.workloads import HIDDEN, NETWORK, balancing_genomes
from evodrome.engine.contract import draw_episodes
from evodrome.engine.cpu import CpuEvaluator
from evodrome.worlds.cartpole import CartPole

POPULATION = 1024
STEPS = 500


def evaluation(population: int, threads: int | None):
    world = CartPole()
    batch = world, NETWORK, balancing_genomes(population), draw_episodes(world, 1, 0, "training")
    evaluate = functools.partial(CpuEvaluator(threads).evaluate, *batch)
    assert evaluate().steps.min() == STEPS
    return evaluate


def loop_rate() -> float:
    """Steps per second of `train`, once evolution has filled the population with balancers."""
    settings = {"training.episodes": 1, "network.hidden": [HIDDEN], "algorithm.name": "ga"}
    with tempfile.TemporaryDirectory() as folder:
        run = evodrome.train(
            "cartpole", population=POPULATION, generations=700, settings=settings, out=Path(folder)
        )
        steps, seconds = run.history["steps"], run.history["seconds"]
    report("  mean episode in that loop", (steps[-1] - steps[99]) / 600 / POPULATION, "steps")
    return (steps[-1] - steps[99]) / (seconds[-1] - seconds[99])


def main() -> None:
    genomes = balancing_genomes(POPULATION)
    peers = {style: cartpole_evaluator(HIDDEN, style)(genomes) for style in STYLES}
    assert all(peer().min() == STEPS for peer in peers.values())
    seconds = best_seconds({"ours": evaluation(POPULATION, None), **peers}, rounds=40)
    rates = {name: POPULATION * STEPS / time for name, time in seconds.items()}
    for name, rate in rates.items():
        who = "Evodrome" if name == "ours" else f"gymnax, {name} layers"
        report(f"1,024 balancing 4-16-2 networks: {who}", rate / 1e6, "M steps/s")
    report("Evodrome / the best gymnax", rates["ours"] / max(map(rates.get, peers)), target="5")
    report("The whole train loop / evaluation alone", loop_rate() / rates["ours"], target="0.5")
    seconds = best_seconds({str(threads): evaluation(20_000, threads) for threads in (1, 2)})
    report("Two threads / one, on 20,000 networks", seconds["1"] / seconds["2"], target="1.7")


if __name__ == "__main__":
    main()
