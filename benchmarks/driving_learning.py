"""What the driving recipes learn, on held-out episodes. Most parts need ../shared/data.

python -m benchmarks.driving_learning [PART]... [--seeds N]
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

import evodrome
from benchmarks.timing import SHARED_DATA, run_parts

MAP = SHARED_DATA / "maps" / "map.txt"
CIRCUITS = sorted(SHARED_DATA.glob("circuits/*/*.csv"))


def runs(recipe: str, seeds: int, tracks=(), **options) -> Iterator["evodrome.Run"]:
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "run")
            yield evodrome.train(recipe, seed=seed, tracks=tracks, threads=1, out=out, **options)


def show(title: str, recipe: str, seeds: int, tracks=(), **options) -> None:
    started = time.process_time()
    summaries = [run.summary for run in runs(recipe, seeds, tracks, **options)]
    seconds = (time.process_time() - started) / seeds
    # An unsolved run counts as slower than any other.
    evaluations = median(s["evaluations"] if s["solved"] else float("inf") for s in summaries)
    print(
        f"{title}: {sum(s['solved'] for s in summaries)} of {seeds} solved, "
        f"median {evaluations:,.0f} evaluations, {seconds:.1f} CPU seconds a run"
    )
    print("  generations", *(s["generations"] for s in summaries))
    for metric in sorted({"finished", "lap_steps"} & summaries[0]["heldout"].keys()):
        print(
            f"  held-out {metric}", *(f"{s['heldout'][metric]:.4g}" for s in summaries), flush=True
        )


def racing(seeds: int = 20) -> None:
    for recipe in ("racing-classic", "racing"):
        show(f"{recipe} on map.txt", recipe, seeds, [MAP])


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
        "speedway-tour: share of 20 episodes finished, and best lap, on",
        *(p.stem for p in CIRCUITS),
    )
    for run in runs("speedway-tour", seeds):
        scores = [evodrome.evaluate(run, tracks=[path], episodes=20) for path in CIRCUITS]
        summary = run.summary
        print(
            f"  seed {summary['seed']}, {summary['generations']} generations, generated tracks "
            f"{summary['heldout']['finished']:.2f}:",
            *(f"{score['finished']:.2f}/{score['lap_steps']:.0f}" for score in scores),
            flush=True,
        )


if __name__ == "__main__":
    run_parts(__doc__, racing, crossover, classic, circuits, classic_circuits, tour)
