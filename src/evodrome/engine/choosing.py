"""Which evaluator runs a task."""

from typing import NamedTuple

from evodrome.engine.contract import Evaluator
from evodrome.worlds.contract import Task


class Hardware(NamedTuple):
    """Where training runs. On the CPU it never changes a result."""

    threads: int | None = None  # None uses every core
    device: str = "cpu"
    ray: str | None = None  # "local" or a cluster's address


def local_evaluator(task: Task, threads: int | None = None) -> Evaluator:
    """The evaluator for this machine's CPU, which gives all validation and held-out scores."""
    from evodrome.engine.cpu import CpuEvaluator

    return CpuEvaluator(threads)


def training_evaluator(task: Task, hardware: Hardware) -> Evaluator | None:
    """The evaluator that `hardware` asks for, or None if the local one serves."""
    return None
