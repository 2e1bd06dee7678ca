"""From a `[world]` table to the task that it names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evodrome.errors import InputError
from evodrome.settings import parse
from evodrome.worlds import built_in_world
from evodrome.worlds.contract import Task


def task_kind(world: Mapping[str, Any]) -> type[Task]:
    """The class that a `[world]` table names. It loads no code that the table points to."""
    if not isinstance(name := world.get("name"), str):
        raise InputError('world.name: is required, as in name = "cartpole".')
    return built_in_world(name)


def make_task(
    kind: type[Task], world: Mapping[str, Any], section: str = "world", folder: Path | None = None
) -> Task:
    """A task with the table's settings. Files are read only if a `folder` is given."""
    settings = {key: value for key, value in world.items() if key != "name"}
    return kind(parse(kind.Settings, settings, section, folder))
