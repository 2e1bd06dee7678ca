"""What the driving recipes learn, on held-out episodes. Most parts need ../shared/data.

python -m benchmarks.learning.driving [PART]... [--seeds N]
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import evodrome
from benchmarks.timing import SHARED_DATA, run_parts
from evodrome.experiments.draft import Draft
from evodrome.experiments.resolve import resolve
from evodrome.tasks.sampling import draw_episodes

MAP = SHARED_DATA / "maps" / "map.txt"
CIRCUITS = sorted(SHARED_DATA.glob("circuits/*/*.csv"))
RACES = 100  # held out, for every champion of a comparison


def runs(recipe: str, seeds: int, tracks=(), **options) -> Iterator[evodrome.Run]:
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "run")
            yield evodrome.train(recipe, seed=seed, tracks=tracks, threads=1, out=out, **options)


def training_cost(run: evodrome.Run) -> tuple[int, int, int]:
    """Evaluations, episodes and steps. An evaluation is one genome, in however many episodes."""
    setup = resolve(Draft(run.experiment.model_dump(mode="json")))
    task, count = setup.training_task(0, 0), run.experiment.training.episodes
    episodes = len(draw_episodes(task, count, 0, "training").seeds)
    return run.state.evaluations, run.state.evaluations * episodes, run.state.steps


def show(title: str, recipe: str, seeds: int, tracks=(), test=None) -> None:
    """`test(run)` gives a further score of each champion."""
    summaries, costs, scores, seconds, started = [], [], [], 0.0, time.process_time()
    for run in runs(recipe, seeds, tracks):
        seconds += (time.process_time() - started) / seeds
        summaries.append(run.summary)
        # An unsolved run counts as slower than any other.
        costs.append(training_cost(run) if run.state.solved else (np.inf,) * 3)
        scores += [test(run)] if test else []
        started = time.process_time()
    evaluations, episodes, steps = np.median(costs, axis=0)
    print(
        f"{title}: {sum(s['solved'] for s in summaries)} of {seeds} solved, "
        f"{seconds:.1f} CPU seconds a run\n  training, medians: {evaluations:,.0f} evaluations, "
        f"{episodes:,.0f} episodes, {steps / 1e6:.2f} M steps"
    )
    print("  generations", *(s["generations"] for s in summaries))
    for metric in sorted({"finished", "lap_steps"} & summaries[0]["heldout"].keys()):
        print(
            f"  held-out {metric}", *(f"{s['heldout'][metric]:.4g}" for s in summaries), flush=True
        )
    if test:
        print(f"  {test.__name__}: mean {np.mean(scores):.3f}, {min(scores)} to {max(scores)}")


def racing(seeds: int = 20) -> None:
    """The recipes have different goals, so their champions also face the same races."""

    def finished_from_any_start(run: evodrome.Run) -> float:
        settings = {"world.random_start": True, "world.steps": 10**7}
        return evodrome.evaluate(run, settings=settings, episodes=RACES, threads=1)["finished"]

    for recipe in ("racing-classic", "racing"):
        show(f"{recipe} on map.txt", recipe, seeds, [MAP], finished_from_any_start)


def racing_circuits(seeds: int = 1) -> None:
    for path in CIRCUITS:
        if path.stem in ("Spa", "Suzuka"):
            show(f"racing on {path.stem}", "racing", seeds, [path])


def crossover(seeds: int = 20) -> None:
    """Runs go on past their goal, which `evodrome compare` would stop them at."""
    for kind in ("per-layer", "none"):
        options = {"generations": 100, "settings": {"algorithm.crossover": kind}}
        histories = [run.history for run in runs("racing-classic", seeds, [MAP], **options)]
        diversity = np.array([history["diversity"] for history in histories])
        figures = {
            "diversity, generations 10 to 99": diversity[:, 10:].mean(axis=1),
            "its mean change a generation": np.abs(np.diff(diversity[:, 10:])).mean(axis=1),
            "mean fitness, last 20 generations": [h["mean"][-20:].mean() for h in histories],
        }
        for what, values in figures.items():
            low, middle, high = np.percentile(values, [25, 50, 75])
            print(f"crossover {kind}: {what}: {middle:.4g} (quartiles {low:.4g}, {high:.4g})")


def classic(seeds: int = 5) -> None:
    for recipe in ("speedway-classic", "speedway"):
        show(f"{recipe} on meadow", recipe, seeds, ["meadow"])


def circuits(seeds: int = 5) -> None:
    for path in CIRCUITS:
        show(f"speedway on {path.stem}", "speedway", seeds, [path])


def classic_circuits(seeds: int = 5) -> None:
    for path in CIRCUITS:
        show(f"speedway-classic on {path.stem}", "speedway-classic", seeds, [path])


def tour(seeds: int = 5) -> None:
    print(
        f"speedway-tour: share of {RACES} episodes finished, and best lap, on",
        *(p.stem for p in CIRCUITS),
    )
    for run in runs("speedway-tour", seeds):
        scores = [evodrome.evaluate(run, tracks=[path], episodes=RACES) for path in CIRCUITS]
        summary = run.summary
        print(
            f"  seed {summary['seed']}, {summary['generations']} generations, generated tracks "
            f"{summary['heldout']['finished']:.2f}:",
            *(f"{score['finished']:.2f}/{score['lap_steps']:.0f}" for score in scores),
            flush=True,
        )


if __name__ == "__main__":
    run_parts(
        __doc__, racing, racing_circuits, crossover, classic, circuits, classic_circuits, tour
    )
