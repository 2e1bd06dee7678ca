"""Changes that are laid over an experiment, by dotted key."""

import contextlib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from evodrome.errors import InputError
from evodrome.experiments.algorithm_names import algorithm_record, load_algorithm, outline_of
from evodrome.experiments.draft import Draft, plain_copy
from evodrome.settings import SettingsError
from evodrome.tasks.contract import Tables


def parse_value(text: str) -> Any:
    """A TOML value. A bare word is text, since shells eat the quotes around it."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError, RecursionError:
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


def override(draft: Draft, changes: Mapping[str, Any]) -> Draft:
    """The draft with each dotted key set. A number in a key picks a list's item."""
    tables = dict(plain_copy(draft.tables))
    if "algorithm.name" in changes:
        given = changes["algorithm.name"]
        own = None if isinstance(given, str | Path) else load_algorithm(given)
        name = record.name if (record := algorithm_record(own)) else str(given)
        draft, changes = draft._replace(algorithm_class=own), {**changes, "algorithm.name": name}
        _swap_algorithm(tables, name)
    for key, value in changes.items():
        *path, last = key.split(".")
        try:
            table: Any = tables
            for part in path:
                table = table[int(part)] if isinstance(table, list) else table.setdefault(part, {})
            table[int(last) if isinstance(table, list) else last] = plain_copy(value)
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"{key}: no such setting, because {'.'.join(path)} has no part {last!r}."
            ) from error
    for key in changes:
        if key.startswith("world.") and (place := _overridden_in(tables, key[len("world.") :])):
            problem = f"would have no effect, because {place} sets it. Change or remove that."
            raise SettingsError({key: problem})
    task_class = None if "world.name" in changes else draft.task_class
    return draft._replace(tables=tables, task_class=task_class, changed=draft.changed | {*changes})


def _overridden_in(tables: Tables, setting: str) -> str | None:
    """The part of the curriculum that decides a world's setting for the whole run, if any."""
    with contextlib.suppress(AttributeError, TypeError):  # validation reports a malformed one
        curriculum = tables.get("curriculum", {})
        if setting in curriculum.get("curves", {}):
            return f"curriculum.curves.{setting}"
        stages = curriculum.get("stages")
        if stages and all(setting in stage.get("world", {}) for stage in stages):
            return "each of curriculum.stages"
    return None


def _swap_algorithm(tables: Tables, name: str) -> None:
    algorithm, network = tables.get("algorithm", {}), tables.get("network", {})
    if not isinstance(algorithm, dict) or not isinstance(network, dict):
        return  # validation reports it
    if name == (before := algorithm.get("name", "ga")):
        return
    tables["algorithm"] = {"name": name}
    chosen, usual = outline_of(name), outline_of(str(before)).network_kind
    if chosen.suits(kind := str(network.get("kind", usual))):
        if kind != chosen.network_kind:
            tables["network"] = network | {"kind": kind}
    else:
        tables["network"] = {"kind": (kind := chosen.network_kind)}
        if network.get("recurrent", "none") not in ("none", False):  # the task needs memory
            tables["network"]["recurrent"] = "hidden" if kind == "layered" else True
