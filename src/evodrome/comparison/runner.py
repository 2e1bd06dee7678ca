"""Training every variant on every seed, and taking an interrupted comparison up again."""

import contextlib
from collections.abc import Generator
from pathlib import Path

from evodrome.backends.local import local_evaluator
from evodrome.backends.select import Hardware
from evodrome.comparison.plan import ComparisonPlan
from evodrome.errors import InputError
from evodrome.experiments.setup import Setup
from evodrome.files import read_text, write_whole
from evodrome.runs.database import DATABASE_FILE, lock
from evodrome.runs.reader import RunReader
from evodrome.runs.writer import slug
from evodrome.tasks.contract import scaled
from evodrome.training.generation import Evolution
from evodrome.training.loop import Controls
from evodrome.training.runner import Outcome, Target, continue_run, start_run
from evodrome.training.scores import heldout_score

PLAN_FILE = "plan.sha256"


def train_all(
    plan: ComparisonPlan, folder: Path, seeds: range, hardware: Hardware
) -> Generator[tuple[str, Outcome]]:
    """Each run with its variant's label, as it ends. The folder is locked until this is closed."""
    _claim(folder, plan)
    with contextlib.closing(lock(folder)):
        homes = [
            folder / f"{n}-{slug(variant.label)}" for n, variant in enumerate(plan.variants, 1)
        ]
        for home, variant in zip(homes, plan.variants, strict=True):
            _check_scores_repeat(home, variant.setup, hardware.threads)
        for seed in seeds:
            for home, (label, setup) in zip(homes, plan.variants, strict=True):
                seeded = setup.with_training(seed=seed)
                yield label, _finish(seeded, home / f"seed-{seed}", Controls(hardware))


def _claim(folder: Path, plan: ComparisonPlan) -> None:
    """Make the comparison's folder, or check that it holds this same comparison."""
    if (folder / PLAN_FILE).is_file():
        if read_text(folder / PLAN_FILE, "a comparison's plan").strip() != plan.digest():
            raise InputError(
                f"{folder} holds a comparison of other settings, code or budget. Repeat "
                "those to continue it, or choose another folder."
            )
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is neither empty nor a comparison. Choose a new folder.")
    else:
        write_whole(folder / PLAN_FILE, plan.digest() + "\n")


def _finish(setup: Setup, folder: Path, controls: Controls) -> Outcome:
    """The run in this folder, after whatever training it still needs."""
    if not (folder / DATABASE_FILE).exists():
        return start_run(Evolution(setup), folder, controls)
    state = (reader := RunReader(folder)).state()
    if reader.header.experiment != setup.experiment or state.until != "goal" or state.budget:
        raise InputError(
            f"{folder} was replaced or trained further, so the comparison would be unfair. "
            "Move it elsewhere, and it is trained again."
        )
    if state.status == "finished":
        return Outcome(folder, setup.task_class, None)
    return continue_run(reader, Target(), controls, setup.task_class, False, setup.algorithm_class)


def _check_scores_repeat(folder: Path, setup: Setup, threads: int | None) -> None:
    """The plan's hash cannot see data files or installed packages, so try a stored score."""
    for database in sorted(folder.glob(f"*/{DATABASE_FILE}")):
        state = (reader := RunReader(database.parent)).state()
        if not state.heldout or not (task := setup.heldout_task()).can_validate():
            continue
        record, genome = (champion := reader.champion_policy(state)).record, champion.genome
        with local_evaluator(task, threads) as evaluator:
            arguments = (
                evaluator,
                scaled(task, champion.interface.scaling),
                champion.network,
                genome,
                record.heldout_episodes,
                record.seed,
            )
            # A task that never repeats itself proves nothing by differing.
            if state.heldout != heldout_score(*arguments) == heldout_score(*arguments):
                raise InputError(
                    f"{reader.folder} no longer gets its stored score, so the task's code or data "
                    "has changed. Choose another folder with --out, or move this comparison away."
                )
        return
