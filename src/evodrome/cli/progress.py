"""Training as the terminal shows it: a live line or plain ones, and then the result."""

import functools
import math
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn

import typer

from evodrome.api.run import Run
from evodrome.api.training import Stopped
from evodrome.cli.options import RUNS
from evodrome.cli.streams import print_result, prints_diverted
from evodrome.commands import command_line
from evodrome.errors import EvodromeError
from evodrome.reports.result import describe_result, guide_of, shares_in
from evodrome.reports.wording import counted, describe_score, number
from evodrome.runs.reader import RunReader
from evodrome.training.diagnosis import diagnose
from evodrome.training.loop import Progress

_LIVE_PAUSE, _PLAIN_PAUSE = 0.1, 2.0  # seconds between updates
_DIAGNOSIS_PAUSE = _ANNOUNCEMENT_PAUSE = 10.0


class _Display:
    def __init__(self) -> None:
        self._due = -math.inf
        self._bar: Any = None
        self._text = self._activity = ""
        self._announcement_due = time.monotonic() + _PLAIN_PAUSE  # a quick run needs none
        self._diagnosis_due = time.monotonic() + _DIAGNOSIS_PAUSE
        self._diagnosed: set[str] = set()

    def diagnose(self, reader: RunReader) -> None:
        """Print each finding once."""
        for key, seen, advice in diagnose(reader):
            if key not in self._diagnosed:
                self._diagnosed.add(key)
                print(f"Note: {seen} {advice}", file=sys.stderr)

    def announce(self, activity: str) -> None:
        self._activity = activity
        if self._bar is None and (now := time.monotonic()) > self._announcement_due:
            self._announcement_due = now + _ANNOUNCEMENT_PAUSE
            print(f"{activity}...", file=sys.stderr)

    def __str__(self) -> str:
        """The live line's text, which its own thread reads while a validation goes on."""
        return f"{self._activity}..." if self._activity else self._text

    def __call__(self, progress: Progress) -> None:
        self._activity = ""
        if (now := time.monotonic()) < self._due:
            return
        if now > self._diagnosis_due:
            self._diagnosis_due = now + _DIAGNOSIS_PAUSE
            self.diagnose(RunReader(progress.folder))
        row = progress.row
        steps = row.steps + progress.validation_steps
        rate, share = steps / max(row.seconds, 1e-9), progress.validation_steps / max(steps, 1)
        scores = (
            f"best {number(row.best)}, mean {number(row.mean)}, champion {number(row.champion)}"
        )
        rating = row.details.get("rating")
        self._text = (
            f"generation {row.generation:,}{f', stage {row.stage + 1}' if row.stage else ''}: "
            f"{scores if rating is None else f'rating {rating:,.0f}'}, "
            f"{f'{number(round(rate / 1e6, 1))} M' if rate >= 1e6 else f'{rate:,.0f}'} steps/s"
            f"{f' ({share:.0%} validation)' if share >= 0.01 else ''}"
        )
        if not sys.stderr.isatty():
            self._due = now + _PLAIN_PAUSE
            print(self._text, file=sys.stderr)
            return
        self._due = now + _LIVE_PAUSE
        if self._bar is None:
            from rich import console
            from rich import progress as bars

            columns = bars.BarColumn(12), bars.TimeElapsedColumn(), "{task.fields[display]}"
            self._bar = bars.Progress(
                *columns,
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task("", total=progress.last_generation, display=self)
            self._bar.start()
        spent = steps / (progress.step_budget or math.inf) * (progress.last_generation or 0)
        self._bar.update(self._task, completed=max(row.generation + 1, spent))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()


def train_in_view(
    training: functools.partial[Run],
    as_json: bool,
    watch: bool,
    code: str | None,
    algorithm: str | None = None,
) -> None:
    """Train, and print the result. With `watch`, in a process of its own with a page to show it."""
    if not watch:
        _train(lambda progress: training(progress=progress), as_json)
    from evodrome.experiments.algorithm_names import is_own
    from evodrome.studio.routes.runs import RunRoutes
    from evodrome.studio.watch import Watch

    hardware = {key: training.keywords[key] for key in ("threads", "device", "ray")}
    own = [algorithm] if algorithm and is_own(algorithm) else []
    with Watch(RunRoutes(RUNS, [code] if code else [], hardware, own)) as page:
        while True:
            try:
                _train(functools.partial(page.follow, training), as_json)
            except typer.Exit, EvodromeError:
                if not page.serve_until_resumed():
                    raise


def _train(training: Callable[[_Display], Run], as_json: bool) -> NoReturn:
    display, exit_code = _Display(), 0
    try:
        with prints_diverted(as_json):
            run = training(display)
    except Stopped as stopped:
        run, exit_code = stopped.run, 128 + stopped.signal
    finally:
        display.close()
    display.diagnose(run.reader)
    print_result(_describe(run), run.summary, as_json)
    raise typer.Exit(exit_code)


def _describe(run: Run) -> str:
    state, stages = run.state, len(run.experiment.curriculum.stages)
    missed = run.summary["heldout_misses"] if state.solved else {}
    ending = "Goal met in training only," if missed else "Solved" if state.solved else "Finished"
    if not state.solved and (stages or run.experiment.training.goal):
        ending = "Goal not reached"
    lines = [
        f"{'Stopped' if state.status == 'stopped' else ending} after "
        f"{counted(state.generations, 'generation')} and {counted(state.evaluations, 'evaluation')}"
        f", in {state.seconds:.2f} s."
    ]
    if state.steps:
        validation = run.summary["validation_steps"]
        lines.append(f"Steps: {state.steps:,} in training and {validation:,} in validation.")
    if stages:
        lines.append(f"Stages passed: {state.stages_passed} of {stages}.")
    if (standing := run.reader.standing()) and standing.rating is not None:
        lines.append(f"Rating {standing.rating:,.0f}, on the Elo scale; the first champion has 0.")
    if result := describe_result(run.reader, state):
        lines.append(result)
    if state.heldout and run.champion.record.standing.validated:
        shares = shares_in(guide_of(run.reader.header), state.heldout)
        lines.append(describe_score(state.heldout, shares))
    lines.append(f"The run is in {run.path}")
    if state.status == "stopped":
        code = ("--world", needed.world) if (needed := run.stored_task.code_needed()) else ()
        lines.append(f"Go on with: {command_line('resume', run.path, *code)}")
    return "\n".join(lines)
