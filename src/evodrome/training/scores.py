"""Episodes summed up as a score."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.engine.contract import Evaluator, Results, draw_episodes
from evodrome.networks.contract import Network
from evodrome.runs.records import Score
from evodrome.worlds.contract import Task

# Student's t at 97.5%, for 1 to 4 degrees of freedom.
_SMALL_SAMPLE_T = (12.7062, 4.3027, 3.1824, 2.7764)


def finite(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None


def episode_means(results: Results, metrics: Sequence[str]) -> dict[str, NDArray[np.float64]]:
    """Each genome's mean fitness and metrics, by name."""
    columns = {"fitness": results.fitness}
    columns.update((name, results.metrics[..., index]) for index, name in enumerate(metrics))
    return {name: _row_means(column) for name, column in columns.items()}


def _row_means(table: NDArray[np.float64]) -> NDArray[np.float64]:
    if table.shape[1] == 1:
        return table[:, 0]
    # A running sum has one order on every CPU, which `mean` does not promise.
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(np.add.accumulate(table, axis=1)[:, -1] / table.shape[1])


def score(task: Task, results: Results, genome: int = 0) -> Score:
    """One genome's score over the episodes of `results`."""
    means = episode_means(results, task.metrics)
    values = results.fitness[genome]
    mean = finite(means.pop("fitness")[genome])
    distinct = task.distinct_episodes()
    interval = None
    if mean is not None and len(values) == distinct:  # there is nothing more to sample
        interval = [mean, mean]
    elif mean is not None and len(values) > 1:
        variance = math.fsum((values - mean) ** 2) / (len(values) - 1)
        margin = _student_t(len(values) - 1) * math.sqrt(variance / len(values))
        interval = [mean - margin, mean + margin] if math.isfinite(margin) else None
    return {
        "episodes": len(values),
        "unseen": distinct is None,
        "fitness": mean,
        "fitness_ci95": interval,
        **{name: finite(column[genome]) for name, column in means.items()},
    }


def mean_ranges(
    task: Task, results: Results, genome: int, errors: float
) -> dict[str, NDArray[np.float64]]:
    """One genome's mean fitness and metrics, less and plus this many standard errors."""
    table = np.column_stack([results.fitness[genome], results.metrics[genome]])
    margins = errors * table.std(axis=0) / math.sqrt(max(len(table) - 1, 1))
    sampled = len(table) != task.distinct_episodes()  # the mean of all episodes has no error
    ends = table.mean(axis=0) + sampled * np.outer([-1, 1], margins)
    return dict(zip(["fitness", *task.metrics], ends.T, strict=True))


def heldout_score(
    evaluator: Evaluator, task: Task, network: Network[Any], genome: Any, count: int, seed: int
) -> Score:
    episodes = draw_episodes(task, count, seed, "heldout")
    return score(task, evaluator.evaluate(task, network, genome, episodes))


def _student_t(freedom: int) -> float:
    if freedom <= len(_SMALL_SAMPLE_T):
        return _SMALL_SAMPLE_T[freedom - 1]
    # The Cornish-Fisher series (Abramowitz and Stegun, 26.7.5), within 0.001 from 5 on.
    return (
        1.959964
        + (2.37227 + (2.82250 + (2.55585 + 1.58953 / freedom) / freedom) / freedom) / freedom
    )
