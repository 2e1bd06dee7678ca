"""NEAT's rows of the published tables: evaluations until a run meets its goal, from seed 1 up."""

import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import evodrome
from benchmarks.timing import report

_EXPERIMENTS = Path(__file__).with_name("neat_experiments")


class Row(NamedTuple):
    title: str
    experiment: str | Path
    seeds: int
    published: int  # mean evaluations in Stanley and Miikkulainen (2002)


ROWS = (
    Row("XOR, the paper's settings", _EXPERIMENTS / "xor-paper.toml", 100, 4755),
    Row("XOR, the xor recipe", "xor", 100, 4755),
    Row("Double pole from 1 degree", _EXPERIMENTS / "double-pole.toml", 100, 3600),
    Row("Blind double pole from 1 degree", _EXPERIMENTS / "double-pole-blind.toml", 20, 33_184),
)


def rerun(row: Row) -> None:
    """An unsolved run counts with all the evaluations of its budget."""
    evaluations, hidden, solved = [], [], 0
    for seed in range(1, row.seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            run = evodrome.train(row.experiment, seed=seed, out=f"{folder}/run", threads=1)
            circuit = run.champion.circuit()
            evaluations.append(run.summary["evaluations"])
            hidden.append(len(circuit.nodes) - circuit.outputs)
            solved += run.summary["solved"]
    print(f"NEAT. {row.title}: {solved} of {row.seeds} seeds solved")
    report("  mean", statistics.mean(evaluations), "evaluations", f"{row.published:,}, published")
    report("  median", statistics.median(evaluations), "evaluations")
    report("  the champions' mean size", statistics.mean(hidden), "hidden nodes")


def main() -> None:
    for row in ROWS:
        rerun(row)


if __name__ == "__main__":
    main()
