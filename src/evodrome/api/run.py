"""A stored run, as Python users meet it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from evodrome.api.arguments import listed
from evodrome.errors import InputError
from evodrome.experiments.opponents import OpponentRecord
from evodrome.experiments.schema import Experiment
from evodrome.experiments.task_names import Code
from evodrome.experiments.writing import EXPERIMENT_FILE
from evodrome.files import user_path
from evodrome.runs.champion import CHAMPION_FILE, Champion, read_champion
from evodrome.runs.database import DATABASE_FILE
from evodrome.runs.elites import Elites
from evodrome.runs.reader import RunReader
from evodrome.runs.records import Score
from evodrome.runs.stored_task import StoredTask
from evodrome.tasks.contract import Task

if TYPE_CHECKING:
    from evodrome.replays.sources import RunReplays


class Run:
    """A run's folder as it was when opened; `evodrome.load` it again to see later training."""

    def __init__(self, path: str | Path, task_class: type[Task] | None = None) -> None:
        """`task_class` is the user's own task, if the run has one and its code has been loaded."""
        self.path = user_path(path, "run")
        self.task_class = task_class
        self.reader = RunReader(self.path)
        self.state = self.reader.state()

    @property
    def experiment(self) -> Experiment:
        return self.reader.header.experiment

    @property
    def heldout(self) -> Score | None:
        """The champion's score on episodes that played no part in the run."""
        return self.state.heldout

    @property
    def summary(self) -> dict[str, Any]:
        """What `evodrome train --json` prints."""
        return self.reader.summary(self.state)

    @cached_property
    def history(self) -> dict[str, NDArray[Any]]:
        """An array for each column, with one value for each generation. Missing ones are NaN."""
        return self.reader.history_columns()

    @cached_property
    def champion(self) -> Champion:
        return self.reader.champion_policy(self.state)

    @cached_property
    def elites(self) -> Elites:
        """The archive of MAP-Elites, or the Pareto front of several objectives."""
        return Elites(self.reader)

    @property
    def stored_task(self) -> StoredTask:
        return self.reader.stored_task(self.task_class)

    def replays(self, code: Code | None = None) -> RunReplays:
        from evodrome.replays.sources import RunReplays  # as slow to import as the engine

        return RunReplays(self.reader, self.task_class, code)

    def _repr_html_(self) -> str:
        from evodrome.reports.page import notebook_frame

        return notebook_frame({self.path.name: self.replays()})

    def __repr__(self) -> str:
        return f"<Run {self.path}: {self.state.generations} generations, {self.state.status}>"


Against = str | Path | Run | Champion | Sequence[str | Path | Run | Champion] | None


def load(path: str | Path | Run) -> Run | Champion:
    """Open a run's folder or a champion file. Nothing in either is executed."""
    if isinstance(path, Run):
        return Run(path.path, path.task_class)
    path = user_path(path, "run or champion")
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a run's folder or a {CHAMPION_FILE}.")
    in_a_run = path.name in (DATABASE_FILE, EXPERIMENT_FILE)  # which Run explains
    return Run(path) if path.is_dir() or in_a_run else read_champion(path)


def stored_in(source: str | Path | Run | Champion) -> Run | Champion:
    return source if isinstance(source, Run | Champion) else load(source)


def run_of(source: str | Path | Run | Champion) -> Run:
    if isinstance(source, Champion):
        raise InputError("This needs a run or its folder, and got a champion alone.")
    return source if isinstance(source, Run) else Run(source)


def opponents_in(against: Against) -> list[OpponentRecord]:
    """One or several runs, champions or paths, each named as the user gave it."""
    return [champion_of(source).as_opponent(source_name(source)) for source in listed(against)]


def changes_against(against: Against) -> dict[str, Any]:
    """The change that embeds these opponents in an experiment."""
    files = [record.as_file().model_dump() for record in opponents_in(against)]
    return {"against": files} if files else {}


def source_name(source: str | Path | Run | Champion) -> str:
    if isinstance(source, Champion):
        return f"a champion of {source.record.world.get('name')}"
    return str(source.path if isinstance(source, Run) else source)


def champion_of(source: str | Path | Run | Champion, elite: int | None = None) -> Champion:
    opened = stored_in(source)
    if elite is not None:
        return run_of(opened).elites[elite]
    return opened.champion if isinstance(opened, Run) else opened
