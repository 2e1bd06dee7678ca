"""From a `[world]` table's name to the task's class, and from its settings to the task.

Code is loaded only for what the user has just typed, never for what a stored file or a request
says.
"""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evodrome.checker import check_task
from evodrome.errors import InputError, suggest
from evodrome.experiments.user_code import load_module
from evodrome.files import user_path
from evodrome.settings import parse
from evodrome.tasks import KINDS, NAMED_KINDS, base_class
from evodrome.tasks.contract import Task
from evodrome.worlds import BUILT_IN, built_in_world

# A name as `--world` takes it, a task's class, or a fitness function.
Code = str | Path | type[Any] | Callable[..., Any]


class TaskName(NamedTuple):
    """A built-in world's name, "file.py:Name", "gym:ID" or "gym:module:ID"."""

    kind: str  # one of `NAMED_KINDS`, or else empty
    code: str  # the file or module that has to be run, if any
    member: str

    @classmethod
    def parse(cls, name: object) -> TaskName:
        kind, colon, rest = (text := str(name)).partition(":")
        if colon and kind in NAMED_KINDS:
            return cls(kind, *rest.rpartition(":")[::2])
        file, _, member = text.rpartition(":")
        # A bare file may have the colon of a Windows drive.
        bare = Path(member).suffix if file else text.lower().endswith(".py")
        return cls("", text, "") if bare else cls("", file, member)

    @property
    def file(self) -> str:
        return "" if self.kind else self.code


def load_task_class(code: Code, folder: Path = Path(), default: str = "") -> type[Task]:
    """The class for a name or an object, loading its code. `default` is taken from a bare file."""
    if not isinstance(code, str | Path):
        if task_class := _class_for(code):
            return task_class
        shown = code.__name__ if isinstance(code, type) else f"an instance of {type(code).__name__}"
        raise InputError(f"Expected a subclass of evodrome.Game or World, got {shown}.")
    name = TaskName.parse(code)
    if name.kind:
        task_class = base_class(name.kind).from_identifier(str(code).partition(":")[2])
    elif name.file or default or isinstance(code, Path):
        path = folder / user_path(name.file or code, "world")
        task_class = _class_in(path, (name.member if name.file else "") or default)
    else:
        task_class = built_in_world(name.member)
    assert task_class is not None
    return task_class


def _class_for(given: Any) -> type[Task] | None:
    if isinstance(given, type) and issubclass(given, Task):
        return given
    found = (base_class(kind).from_object(given) for kind in KINDS if kind not in NAMED_KINDS)
    return next(filter(None, found), None)


def _class_in(path: Path, wanted: str) -> type[Task]:
    members = vars(module := load_module(path))
    worlds = [
        name
        for name, value in members.items()
        if isinstance(value, type) and value.__module__ == module.__name__ and _class_for(value)
    ]
    if not wanted and len(worlds) == 1:
        wanted = worlds[0]
    if wanted not in members:
        if not worlds:
            raise InputError(
                f"{path} has no {wanted or 'subclass of evodrome.Game or World'} in it."
            )
        problem = f"has no {wanted!r}" if wanted else "has several worlds; write FILE:NAME"
        raise InputError(f"{path} {problem}. {suggest(wanted, worlds)}")
    if not (isinstance(found := members[wanted], type) or inspect.isfunction(found)):
        raise InputError(f"{path}: {wanted} is neither a world's class nor a fitness function.")
    return load_task_class(found)


def name_of(task_class: type[Task]) -> str:
    """What a `[world]` table calls a class."""
    if record := task_class.code_record():
        return record.name
    home = f"{task_class.__module__.removeprefix('evodrome.worlds.')}:{task_class.__name__}"
    return next((name for name, at in BUILT_IN.items() if at == home), home)


def make_task(
    task_class: type[Task],
    world: Mapping[str, Any],
    section: str = "world",
    folder: Path | None = None,
) -> Task:
    """A task with the table's settings. Files are read only if a `folder` is given."""
    settings = {key: value for key, value in world.items() if key != "name"}
    return task_class(parse(task_class.Settings, settings, section, folder))


def checked_task(
    task_class: type[Task], world: Mapping[str, Any], folder: Path | None = None
) -> Task:
    return check_task(task_class, lambda: make_task(task_class, world, folder=folder))[0]
