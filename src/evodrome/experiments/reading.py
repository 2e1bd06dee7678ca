"""Experiments as users give them: a recipe or a file, with changes laid over it."""

import copy
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evodrome.algorithms import algorithm_named
from evodrome.errors import InputError
from evodrome.experiments.tasks import GYM, load_kind, name_of, needs_code
from evodrome.files import read_text
from evodrome.recipes import recipe_text
from evodrome.worlds.contract import Task

Tables = dict[str, Any]


class Source(NamedTuple):
    """An experiment before validation."""

    name: str  # a short one, for folders and tables
    tables: Tables
    folder: Path  # what its paths are relative to
    kind: type[Task] | None = None  # the task, if the user gave a class and not a name


def read_experiment(experiment: str | Path | Mapping[str, Any] | type[Task]) -> Source:
    """A recipe's name, a TOML file, its tables, "gym:ID", "file.py:Name" or a world's class."""
    if not isinstance(experiment, str | Path | Mapping):
        if callable(experiment) and not isinstance(experiment, type):
            raise InputError("Give a function as train(fitness=f, inputs=..., outputs=...).")
        kind = load_kind(experiment)
        return Source(kind.__name__, {"world": {"name": name_of(kind)}}, Path(), kind)
    if isinstance(experiment, Mapping):
        return Source("run", copy.deepcopy(dict(experiment)), Path())
    path, name = Path(experiment), str(experiment)
    if path.suffix.lower() != ".toml" and (name.startswith(GYM) or needs_code(name)):
        short = Path(name.rpartition(":")[2]).stem
        return Source(short, {"world": {"name": name}}, Path())
    if path.suffix.lower() == ".toml" or path.is_file():
        try:
            return Source(path.stem, tomllib.loads(read_text(path)), path.parent)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"{path}: not valid TOML: {error}. `evodrome show cartpole` prints an example."
            ) from error
    return Source(str(experiment), tomllib.loads(recipe_text(str(experiment))), Path())


def parse_value(text: str) -> Any:
    """A TOML value. A bare word is text, since shells eat the quotes around it."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return text.strip()


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Changes by dotted key, from texts such as "network.hidden=[8, 8]"."""
    changes = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: expected section.key=value.")
        changes[key.strip()] = parse_value(value)
    return changes


def apply_changes(tables: Tables, changes: Mapping[str, Any]) -> Tables:
    """A copy of the tables with each dotted key set. A number in a key picks a list's item."""
    tables = copy.deepcopy(tables)
    if "algorithm.name" in changes:
        _swap_algorithm(tables, str(changes["algorithm.name"]))
    if "world.tracks" in changes and isinstance(training := tables.get("training"), dict):
        for world in map(training.get, ("validation_world", "heldout_world")):
            if isinstance(world, dict):  # whoever names tracks wants to be scored on them
                world.pop("tracks", None)
    for key, value in changes.items():
        if key.endswith(".tracks") and isinstance(value, list | tuple):
            value = [_from_here(track) for track in value]
        *path, last = key.split(".")
        try:
            table: Any = tables
            for part in path:
                table = table[int(part)] if isinstance(table, list) else table.setdefault(part, {})
            table[int(last) if isinstance(table, list) else last] = copy.deepcopy(value)
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise InputError(f"{key}: no such setting, because of what holds it.") from error
    return tables


def _from_here(track: Any) -> Any:
    """A changed path is relative to the working folder, not to the experiment's file."""
    if isinstance(track, str | Path):
        return str(Path(track).absolute() if Path(track).is_file() else track)
    return track


def _swap_algorithm(tables: Tables, name: str) -> None:
    algorithm, network = tables.get("algorithm", {}), tables.get("network", {})
    if not isinstance(algorithm, dict) or not isinstance(network, dict):
        return  # validation reports it
    if name == (before := algorithm.get("name", "ga")):
        return
    tables["algorithm"] = {"name": name}
    kind = algorithm_named(name).network_kind
    if kind != algorithm_named(str(before)).network_kind:
        tables["network"] = {"kind": kind}
        if network.get("recurrent", "none") not in ("none", False):  # the task needs memory
            tables["network"]["recurrent"] = "hidden" if kind == "layered" else True
