"""The training loop: generations until a target, stored as they go."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from evodrome.backends.contract import Evaluator
from evodrome.backends.local import local_evaluator
from evodrome.backends.select import Hardware, training_evaluator
from evodrome.errors import EvodromeError, Interrupted
from evodrome.jit.compilation import seconds_compiling
from evodrome.networks.shares import using_threads
from evodrome.processes.pool import thread_count
from evodrome.runs.champion import CHAMPION_FILE, ChampionRecord, champion_record, write_champion
from evodrome.runs.records import Generation, Header, RunState
from evodrome.runs.writer import RunWriter
from evodrome.tasks.reported import MetricsFound
from evodrome.training.generation import Evolution
from evodrome.training.scores import heldout_score
from evodrome.training.stop_signals import StopSignals

_LONGEST_UNSAVED = 5.0  # seconds
_WORK_PER_COMMIT = 20  # a large checkpoint is saved less often, to keep its cost near 1 in 20
_PARTING_SECONDS = 0.25  # how long a stopped run may spend on its champion and score
_log = logging.getLogger("evodrome")


class Progress(NamedTuple):
    folder: Path
    row: Generation
    last_generation: int | None  # the count at which the run will end at the latest
    validation_steps: int = 0  # so far; `row.steps` are those of training
    step_budget: int | None = None  # the total of both at which the run will end at the latest
    store: Callable[[], None] = lambda: None  # stores the run now, for others to read


@runtime_checkable
class Announcer(Protocol):
    """A `progress` callback that also wants to know when work other than training begins."""

    def announce(self, activity: str) -> None: ...


@dataclass
class Controls:
    """How a run is carried out and watched. None of it changes a result on the CPU."""

    hardware: Hardware = field(default_factory=Hardware)
    # Called after each generation. It may block; that time is not counted.
    progress: Callable[[Progress], None] | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    commit_every: float = 1.0  # seconds; 0 stores each generation before `progress` is called


class Loop:
    """Enter it to open the evaluators, which may fail before anything is written."""

    def __init__(self, evolution: Evolution, header: Header, controls: Controls) -> None:
        self._evolution = evolution
        self._header = header
        self._controls = controls
        self._stored_generations = evolution.state.generations
        self._written: ChampionRecord | None = None
        self._scores_are_current = False
        self.signals = StopSignals(controls.stop)
        if isinstance(controls.progress, Announcer):
            evolution.announce = controls.progress.announce

    def __enter__(self) -> Loop:
        hardware = self._controls.hardware
        setup, stage = self._evolution.setup, self._evolution.stage
        task = setup.training_task(stage, None)
        setup.validation_task(stage)  # which may be refused
        with contextlib.ExitStack() as stack:
            self._local = stack.enter_context(local_evaluator(task, hardware.threads))
            other = training_evaluator(task, hardware)
            self._evaluator: Evaluator = stack.enter_context(other) if other else self._local
            self._local.stop = self._evaluator.stop = self._controls.stop
            self._open = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._open.close()

    def run(self, writer: RunWriter, edited: bool = False) -> None:
        """Train until the state's target or a stop. Whole generations are always kept.

        `edited` says that the task's code is not the one that gave the stored scores.
        """
        state = self._evolution.state
        state.status, state.error = "training", None
        state.heldout = None if edited else state.heldout
        with self.signals, using_threads(thread_count(self._controls.hardware.threads)):
            self._commit(writer)
            try:
                self._complete(writer, edited)
                state.status = "finished"
            except Interrupted:
                state.status = "stopped"
                self._commit(writer)
                self._conclude_briefly(writer)
            except BaseException as error:
                state.status, state.error = "failed", str(error) or type(error).__name__
                with contextlib.suppress(EvodromeError, OSError):
                    self._commit(writer)
                raise
            self._commit(writer)

    def _complete(self, writer: RunWriter, edited: bool) -> None:
        try:
            if not self._scores_are_current:
                self._renew_scores(writer, edited)
            self._train(writer)
            self._conclude(writer)
        except MetricsFound as found:  # at most once, since they are then a setting
            self._evolution.take_up_metrics(found.names)
            setup = self._evolution.setup
            changes = {"experiment": setup.experiment, "interface": setup.interface}
            self._header = self._header.model_copy(update=changes)
            writer.replace_header(self._header)
            self._complete(writer, edited)

    def _renew_scores(self, writer: RunWriter, edited: bool) -> None:
        evolution = self._evolution
        with self._abandonable():
            renewed = evolution.renew_scores(self._local, edited)
        self._scores_are_current = True
        if renewed and evolution.champion:
            if not edited:
                _log.info("The champion's validation score has changed, and the new one is used.")
            writer.add_champion(evolution.champion)
            self._stored_generations = -1  # the checkpoint has changed too
        writer.replace_header(self._header)

    @contextlib.contextmanager
    def _abandonable(self) -> Iterator[None]:
        self.signals.abandon = True
        try:
            if self._local.stop.is_set():
                raise Interrupted
            yield
        finally:
            self.signals.abandon = False

    def _train(self, writer: RunWriter) -> None:
        evolution, controls, state = self._evolution, self._controls, self._evolution.state
        training = evolution.setup.experiment.training
        last = _last_generation(state, state.budget or training.generations)
        most_steps = training.steps if state.until == "goal" and not state.budget else None
        due = time.perf_counter() + controls.commit_every
        counted = _clock(self._evaluator)
        while (
            (last is None or state.generations < last)
            and (most_steps is None or state.steps + state.validation_steps < most_steps)
            and not (state.until == "goal" and evolution.is_solved_by(evolution.champion))
        ):
            with self._abandonable():
                scored = evolution.attempt(self._evaluator, self._local)
            row = evolution.accept(scored)
            now = _clock(self._evaluator)
            state.seconds += now - counted
            row = row._replace(seconds=state.seconds)
            writer.add_generation(row, scored.genomes, scored.fitness, scored.scaler.scaling)
            if scored.challenge.winner:
                writer.add_champion(scored.challenge.winner)
            if (started := time.perf_counter()) >= due:
                self._commit(writer)
                took = time.perf_counter() - started
                wait = max(controls.commit_every, min(_WORK_PER_COMMIT * took, _LONGEST_UNSAVED))
                due = started + wait if controls.commit_every else 0.0
            counted = now
            if controls.progress:
                paused = _clock(self._evaluator)
                facts = writer.folder, row, last, state.validation_steps, most_steps
                controls.progress(Progress(*facts, lambda: self._commit(writer)))
                counted += _clock(self._evaluator) - paused

    def _conclude(self, writer: RunWriter) -> None:
        """Consider the last generation, and score the champion, unless that has been done."""
        evolution, state = self._evolution, self._evolution.state
        setup, training = evolution.setup, evolution.setup.experiment.training
        if state.heldout or not self._scores_are_current:
            return
        if winner := evolution.close(self._local):
            writer.add_champion(winner)
        if not (champion := evolution.reported_champion):
            return
        if not champion.standing.validated:
            state.heldout = champion.standing.validation or None
            return
        task, count = evolution.validator.heldout_task(champion), training.heldout_episodes
        evolution.announce("scoring the champion on held-out episodes")
        state.heldout = heldout_score(
            self._local, task, setup.network, champion.genome, count, training.seed
        )

    def _conclude_briefly(self, writer: RunWriter) -> None:
        self._local.stop = threading.Event()
        timer = threading.Timer(_PARTING_SECONDS, self._local.stop.set)
        timer.start()
        try:
            with contextlib.suppress(Interrupted):
                self._conclude(writer)
        finally:
            timer.cancel()

    def _commit(self, writer: RunWriter) -> None:
        evolution, state = self._evolution, self._evolution.state
        state.digest = evolution.digest()
        moved_on = state.generations != self._stored_generations
        writer.commit(state, evolution.checkpoint() if moved_on else None)
        self._stored_generations = state.generations
        if not (champion := evolution.reported_champion):
            return
        written = self._written
        if not written or (written.standing, written.heldout) != (champion.standing, state.heldout):
            record = champion_record(self._header, evolution.setup.network, champion, state.heldout)
            try:
                write_champion(record, writer.folder / CHAMPION_FILE)
                self._written = record
            except PermissionError:
                # Windows replaces no file that is being read. The next commit tries again.
                if state.status != "training":
                    raise


def _last_generation(state: RunState, budget: int) -> int | None:
    if state.until == "forever":
        return None
    return budget if state.until == "goal" else state.until


def _clock(evaluator: Evaluator) -> float:
    """Seconds that stand still during compilation."""
    return time.perf_counter() - seconds_compiling() - evaluator.seconds_compiling
