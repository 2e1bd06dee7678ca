"""Starting and resuming runs."""

import contextlib
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from evodrome.api.run import Run
from evodrome.engine.choosing import Hardware
from evodrome.errors import InputError
from evodrome.experiments.reading import apply_changes, read_experiment
from evodrome.experiments.schema import MAX_GENERATIONS
from evodrome.experiments.setup import Setup
from evodrome.runs.database import DATABASE_FILE, reading
from evodrome.runs.reader import RunReader
from evodrome.runs.records import Header
from evodrome.runs.writer import RunWriter, check_vacant, new_folder
from evodrome.training.evolution import Contender, Evolution
from evodrome.training.loop import Controls, Loop, Progress


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended training. `run` is stored, and can be resumed."""

    def __init__(self, run: Run, number: int = signal.SIGINT) -> None:
        super().__init__(f"Stopped. Go on with evodrome.resume({str(run.path)!r}).")
        self.run = run
        self.signal = number


def train(
    experiment: str | Path | Mapping[str, Any],
    *,
    algorithm: str | None = None,
    population: int | None = None,
    generations: int | None = None,
    forever: bool = False,
    seed: int | None = None,
    tracks: Sequence[str | Path] = (),
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    threads: int | None = None,
    device: str = "cpu",
    ray: str | None = None,
    progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
) -> Run:
    """Train a recipe, a TOML file or its tables, and return the stored run.

    `settings` maps dotted keys, such as "network.hidden", to values. Without `generations` the
    run ends at the experiment's goal or budget. Setting `stop` ends it early, ready to resume.
    """
    source = read_experiment(experiment)
    shortcuts = {
        "algorithm.name": algorithm,
        "algorithm.population": population,
        "training.seed": seed,
        "world.tracks": list(tracks) or None,
    }
    changes = {**(settings or {}), **{k: v for k, v in shortcuts.items() if v is not None}}
    evolution = Evolution(Setup(apply_changes(source.tables, changes), source.folder))
    evolution.tally.until = _target(generations, forever) or "goal"
    controls = Controls(Hardware(threads, device, ray), progress, stop or threading.Event())
    return start_run(evolution, source.name if out is None else Path(out), controls)


def resume(
    run: str | Path | Run,
    *,
    generations: int | None = None,
    forever: bool = False,
    threads: int | None = None,
    device: str = "cpu",
    ray: str | None = None,
    progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
) -> Run:
    """Continue a run, to the target that it had or to a new total of `generations`."""
    controls = Controls(Hardware(threads, device, ray), progress, stop or threading.Event())
    opened = run if isinstance(run, Run) else Run(run)
    return continue_run(opened, _target(generations, forever), controls)


def start_run(evolution: Evolution, place: str | Path, controls: Controls) -> Run:
    """Store and train a new run, in a given folder or in a new one named for a string."""
    setup = evolution.setup
    header = Header(experiment=setup.experiment, interface=setup.interface)
    if isinstance(place, Path):
        check_vacant(place)
    with Loop(evolution, header, controls) as loop:
        folder = place if isinstance(place, Path) else new_folder(place)
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(RunWriter(folder, setup.network)) as writer:
            with loop.signals:
                writer.create(header, evolution.tally, evolution.algorithm.state())
            loop.run(writer)
    return _outcome(Run(folder, setup.kind), loop)


def continue_run(run: Run, until: int | Literal["forever"] | None, controls: Controls) -> Run:
    setup = Setup(run.experiment.model_dump(mode="json"), kind=run.kind)
    with contextlib.closing(RunWriter(run.path, setup.network)) as writer:
        evolution = _restore(setup, run.reader)  # only now, when nobody else can be writing
        done = evolution.tally.generations
        if isinstance(until, int) and until < done:
            raise InputError(
                f"{run.path} already has {done} generations. Give the total that it should reach."
            )
        evolution.tally.until = until or evolution.tally.until
        with Loop(evolution, run.reader.header, controls) as loop:
            loop.run(writer)
    return _outcome(Run(run.path, setup.kind), loop)


def _restore(setup: Setup, reader: RunReader) -> Evolution:
    evolution = Evolution(setup)
    evolution.tally = reader.tally()
    state, champion = reader.checkpoint(), reader.champion()
    with reading(reader.folder / DATABASE_FILE):
        evolution.algorithm.restore(state, evolution.tally.generations)
        if evolution.tally.generations and not champion:
            raise ValueError("it has generations and no champion")
    evolution.champion = Contender(*champion) if champion else None
    return evolution


def _target(generations: int | None, forever: bool) -> int | Literal["forever"] | None:
    if generations is not None and forever:
        raise InputError("Give a number of generations or forever, not both.")
    if generations is not None and not 1 <= generations <= MAX_GENERATIONS:
        raise InputError(f"generations: expected 1 to {MAX_GENERATIONS:,}, got {generations}.")
    return "forever" if forever else generations and int(generations)


def _outcome(run: Run, loop: Loop) -> Run:
    if loop.signals.received:
        raise Stopped(run, loop.signals.received)
    return run
