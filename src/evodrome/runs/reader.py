"""The reading side of a run's folder. It works during training, and runs none of the content."""

import contextlib
import json
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.commands import command_line
from evodrome.errors import InputError
from evodrome.experiments.conditions import misses
from evodrome.experiments.reading import read_experiment
from evodrome.experiments.setup import make_network
from evodrome.experiments.writing import EXPERIMENT_FILE, experiment_files
from evodrome.networks.contract import Arrays, Network
from evodrome.policies.scaling import InputScaling, read_scaling
from evodrome.runs.champion import Champion, champion_record
from evodrome.runs.database import DATABASE_FILE, PATIENCE, connect, from_blob, is_locked, reading
from evodrome.runs.migrations import migrate_header
from evodrome.runs.records import (
    Candidate,
    ChampionScore,
    Generation,
    Header,
    PopulationSample,
    RunState,
    check_version,
)
from evodrome.runs.stored_algorithm import StoredAlgorithm
from evodrome.runs.stored_task import StoredTask
from evodrome.runs.writer import is_unstarted
from evodrome.settings import parse
from evodrome.tasks.contract import Task

_HALL = """
SELECT standing, genome FROM champions
WHERE generation IN (SELECT value FROM json_each(?)) ORDER BY generation
"""


def _agrees(written: Any, stored: Any) -> bool:
    """Keys that the file lacks do not count: a later version may have added them."""
    if isinstance(written, dict) and isinstance(stored, dict):
        return all(key in stored and _agrees(item, stored[key]) for key, item in written.items())
    if isinstance(written, list) and isinstance(stored, list):
        return len(written) == len(stored) and all(map(_agrees, written, stored, strict=True))
    return bool(written == stored)


def _why_no_run(path: Path) -> str:
    if not path.exists():
        return "there is no such folder. Check the path."
    if not path.is_dir():
        around = f", {path.parent}" if path.with_name(DATABASE_FILE).is_file() else ""
        return f"it is a file. Give the run's folder{around}."
    if is_unstarted(path):
        return "it was cut off before anything was stored. Train into it again."
    if inside := max(path.glob(f"*/{DATABASE_FILE}"), default=None):
        return f"it holds runs. Give one of them, such as {inside.parent}."
    return f"it has no {DATABASE_FILE}. Check the path."


class RunReader:
    """Each call reads afresh, and holds nothing open."""

    def __init__(self, folder: Path, patience: float = PATIENCE) -> None:
        self.folder, self._patience = folder, patience
        self._path = folder / DATABASE_FILE
        if not self._path.is_file():
            raise InputError(f"{folder} is not a run: {_why_no_run(folder)}")
        version = self._select("PRAGMA user_version")[0][0]
        check_version(version, self._path)
        rows = self._select("SELECT header FROM header")
        page_size = self._select("PRAGMA page_size")[0][0]
        with reading(self._path):
            if self._path.stat().st_size % page_size:  # SQLite would read the rest as zeros
                raise EOFError("its last page is cut short")
            self.header = parse(Header, migrate_header(json.loads(rows[0][0]), version))

    @cached_property
    def network(self) -> Network[Any]:
        return make_network(self.header.experiment.network, self.header.interface)

    def state(self) -> RunState:
        """Where the run stands. One whose trainer was killed is "stopped"."""
        # Asked on both sides of the read, so that a trainer starting or ending is not missed.
        was_locked = is_locked(self.folder)
        rows = self._select("SELECT tally FROM tally")
        with reading(self._path):
            state = parse(RunState, json.loads(rows[0][0]))
        if state.status == "training" and not was_locked and not is_locked(self.folder):
            state.status = "stopped"
        return state

    def stored_task(self, task_class: type[Task] | None = None) -> StoredTask:
        header, source = self.header, self.header.source
        facts = (
            header.kind,
            header.experiment.world,
            header.interface,
        )
        return StoredTask(
            *facts, source.sha256 if source else None, source, self.folder, task_class
        )

    def stored_algorithm(self) -> StoredAlgorithm:
        name = str(self.header.experiment.algorithm.get("name"))
        return StoredAlgorithm(name, self.header.algorithm_source, self.folder)

    def summary(self, state: RunState) -> dict[str, Any]:
        """What `evodrome train --json` prints."""
        experiment = self.header.experiment
        totals = ("generations", "evaluations", "steps", "seconds", "stages_passed")
        return {
            "run": str(self.folder),
            "world": experiment.world.get("name"),
            "algorithm": experiment.algorithm.get("name"),
            "seed": experiment.training.seed,
            **{name: getattr(state, name) for name in (*totals, "digest", "heldout")},
            "validation_steps": state.validation_steps + state.closing_steps,
            **self.verdict(state),
        }

    def verdict(self, state: RunState) -> dict[str, Any]:
        """A run is only called solved if its held-out score bears that out."""
        missed = misses(self.header.experiment.training.goal, state.heldout)
        return {
            "solved": state.solved and not missed,
            "goal_met_in_training": state.solved,
            "heldout_misses": missed,
        }

    def history(
        self, first: int = 0, most: int | None = None, last: int | None = None
    ) -> list[Generation]:
        """Generations from `first` to `last`; with `most`, no more than that, evenly spread.

        A thinned history is read by key, so its cost does not grow with the run.
        """
        if last is None:
            last = self._select("SELECT coalesce(max(generation), -1) FROM history")[0][0]
        if most is None or last - first < most:
            query = "SELECT * FROM history WHERE generation BETWEEN ? AND ?"
            rows = self._select(query, first, last)
        else:
            wanted = np.linspace(last, first, most).round().astype(int).tolist()
            query = "SELECT * FROM history WHERE generation IN (SELECT value FROM json_each(?))"
            rows = self._select(query, json.dumps(wanted))
        with reading(self._path):
            details = json.loads(f"[{','.join(row[-1] for row in rows)}]")
            return [
                Generation._make((*row[:-1], more)) for row, more in zip(rows, details, strict=True)
            ]

    def history_columns(self) -> dict[str, NDArray[Any]]:
        """An array for each column, with one value for each generation. Missing ones are NaN."""
        rows = self.history()
        with reading(self._path):
            return _columns(rows)

    def check_experiment_file(self) -> None:
        """The database's experiment is the one that counts, so edits to its copy must not pass."""
        path = self.folder / EXPERIMENT_FILE
        stored = tomllib.loads(experiment_files(self.header.experiment)[EXPERIMENT_FILE])
        written = read_experiment(path).tables if path.exists() else {}
        sources = {"world": self.header.source, "algorithm": self.header.algorithm_source}
        for section, source in sources.items():
            if source and isinstance(table := written.get(section), dict):
                table.pop("name", None)  # a user's file may move, and an option says which to use
        if not _agrees(written, stored):
            fresh = command_line("train", path, "--from", self.folder)
            raise InputError(
                f"{path} has been edited, but a run keeps its experiment to the end. Undo the "
                f"edit, or carry the population into a new run with: {fresh}"
            )

    def checkpoint(self) -> Arrays:
        rows = self._select("SELECT state FROM checkpoint")
        with reading(self._path):
            return from_blob(rows[0][0])

    def champion(self, generation: int | None = None) -> Candidate | None:
        """The champion as of a generation or of now. None before the first."""
        rows = self._latest("standing, genome FROM champions", generation)
        with reading(self._path):
            if not rows:
                return None
            champion = self._candidate(*rows[0])
            wanted = [*champion.standing.hall]
            members = self._select(_HALL, json.dumps(wanted)) if wanted else []
            if len(members) < len(wanted):
                raise LookupError("a champion of the hall is missing")
            return champion._replace(hall=tuple(self._candidate(*row) for row in members))

    def _candidate(self, standing: str, blob: bytes) -> Candidate:
        return Candidate(parse(ChampionScore, json.loads(standing)), *self._genomes(blob))

    def standing(self) -> ChampionScore | None:
        """How the champion was chosen. Unlike `champion`, it reads no genome."""
        rows = self._latest("standing FROM champions", None)
        with reading(self._path):
            return parse(ChampionScore, json.loads(rows[0][0])) if rows else None

    def champion_policy(self, state: RunState) -> Champion:
        """The champion as of this state. It comes from the database, since its file can lag."""
        if not (stored := self.champion(state.generations - 1)):
            raise InputError(f"{self.folder} has no champion yet. Resume it to get one.")
        return Champion(champion_record(self.header, self.network, stored, state.heldout))

    def sample_generations(self) -> list[int]:
        return [row[0] for row in self._select("SELECT generation FROM crowds ORDER BY 1")]

    def sample(self, generation: int | None = None) -> PopulationSample:
        """The latest stored sample, or the latest up to a generation."""
        rows = self._latest("generation, stage, fitness, genomes FROM crowds", generation)
        if not rows:
            raise InputError(f"{self.folder} has stored no such generation yet. Train it further.")
        with reading(self._path):
            stored, stage, fitness, blob = rows[0]
            genomes, scaling = self._genomes(blob)
            stage = self.header.experiment.curriculum.stage_after(int(stage))
            fitness = np.frombuffer(fitness, "<f8", len(genomes))
            return PopulationSample(stored, stage, genomes, fitness, scaling)

    def _genomes(self, blob: bytes) -> tuple[Any, InputScaling | None]:
        arrays = from_blob(blob)
        return self.network.from_arrays(arrays), read_scaling(arrays, self.network.inputs)

    def _latest(self, what: str, generation: int | None) -> list[Any]:
        query = f"SELECT {what} WHERE generation <= ? ORDER BY generation DESC LIMIT 1"
        return self._select(query, 2**62 if generation is None else min(generation, 2**62))

    def _select(self, query: str, *values: Any) -> list[Any]:
        with (
            reading(self._path),
            contextlib.closing(connect(self._path, patience=self._patience)) as database,
        ):
            return database.execute(query, values).fetchall()


_COUNTS = ("generation", "evaluations", "steps", "stage", "invalid")


def _columns(rows: list[Generation]) -> dict[str, NDArray[Any]]:
    columns = {
        name: np.array([row[place] for row in rows], int if name in _COUNTS else float)
        for place, name in enumerate(Generation._fields[:-1])
    }
    details = [_flatten(row.details) for row in rows]
    for name in details[0] if details else ():
        columns[name] = np.array([more.get(name) for more in details], float)
    return columns


def _flatten(details: dict[str, Any]) -> dict[str, Any]:
    flat = {k: len(v) if isinstance(v, list) else v for k, v in details.items() if k != "metrics"}
    return flat | {f"mean_{name}": mean for name, mean in details.get("metrics", {}).items()}
