"""The task behind a stored run or champion, with the user's code if that has been named."""

import contextlib
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evodrome.errors import CodeNeeded, InputError
from evodrome.experiments.task_names import Code, TaskName, checked_task, load_task_class
from evodrome.experiments.writing import SOURCE_FILE
from evodrome.files import user_path
from evodrome.policies.interface import Interface
from evodrome.runs.records import WorldSource
from evodrome.tasks import base_class
from evodrome.tasks.contract import NO_PICTURE, Task

_log = logging.getLogger("evodrome")


class StoredTask(NamedTuple):
    kind: str
    world: Mapping[str, Any]
    interface: Interface
    sha256: str | None
    # Of a run alone: its copy of the user's code, its folder, and the class if it is loaded.
    source: WorldSource | None = None
    folder: Path = Path()
    task_class: type[Task] | None = None

    @property
    def name(self) -> TaskName:
        return TaskName.parse(self.world.get("name"))

    def load(
        self, code: Code | None = None, validation: Callable[..., Any] | None = None
    ) -> tuple[type[Task], bool]:
        """The class, checked to work and to fit the network, and whether it has been edited.

        `code` is `--world`. This raises CodeNeeded if the task is the user's and was not named.
        """
        task_class = self._load_class(code or (self.task_class and _as_it_is_now(self.task_class)))
        if validation:
            task_class = task_class.with_validation(validation)
        if not (record := task_class.code_record()):
            return task_class, False
        if edited := self.differs_from(task_class):
            _log.warning(
                "Warning: %s, or code that it uses, has been edited since training. The changed "
                "code is used, so scores may differ from the stored ones.",
                record.name,
            )
        check_fit(checked_task(task_class, self.world).interface, self.interface)
        return task_class, edited

    def differs_from(self, task_class: type[Task]) -> bool:
        """Whether the class's code has been edited since training."""
        if not (record := task_class.code_record()):
            return False
        edited = self.sha256 not in (None, record.sha256)
        return edited or (self.source and self.source.fingerprint) not in (None, record.fingerprint)

    def load_for_replay(self, code: Code | None = None) -> type[Task]:
        """It asks for no code that would turn out to have no picture."""
        if not base_class(self.kind).playback_name:
            raise InputError(NO_PICTURE)
        return self.load(code)[0]

    def code_needed(self) -> CodeNeeded | None:
        """What to pass as `--world`, if anything: the original file, or else the run's copy."""
        if not self.name.code:
            return None
        return CodeNeeded(*code_to_name(self.world["name"], self.source, self.folder, SOURCE_FILE))

    def own_code(self, codes: Sequence[Code]) -> Code | None:
        """Of several `--world` values, the one that this run was trained with."""
        if not (self.name.file and self.source):
            return next((code for code in codes if code == self.world.get("name")), None)
        return named_among(codes, self.world["name"], self.source, self.folder)

    def _load_class(self, code: Code | None) -> type[Task]:
        if not isinstance(name := self.world.get("name"), str):
            raise InputError('world.name: is required, as in name = "cartpole".')
        if code is None and (needed := self.code_needed()):
            raise needed
        if not self.name.code and code not in (None, name) and not isinstance(code, type):
            raise InputError(f"The world here is {name}, which needs no code. Leave --world out.")
        return load_task_class(code or name, default=self.name.member if self.name.file else "")


def code_to_name(
    stored: str, source: WorldSource | None, folder: Path, copy_name: str
) -> tuple[str, str]:
    """How the user can name a run's code: its original file, or else its copy. And a note."""
    name, exists = TaskName.parse(stored), os.path.isfile  # unlike Path's, it takes any text
    if name.file and source:
        if exists(original := os.path.normpath(folder / (source.path or ""))):
            return f"{original}:{name.member}", ""
        if not exists(name.file) and exists(copy := folder / copy_name):
            note = " The run keeps a copy; read it first if the run is someone else's."
            return f"{copy}:{name.member}", note
    lost = name.file and not exists(name.file)
    return str(stored), " Its file is not in this folder, so put the path right." if lost else ""


def named_among[Named: Code](
    codes: Sequence[Named], stored: str, source: WorldSource, folder: Path
) -> Named | None:
    """The first of `codes` that is a run's own file, even if edited, or else has the same text.

    A class's name proves nothing.
    """
    name = TaskName.parse(stored)
    original = (folder / source.path).resolve() if source.path else None
    if original and not original.is_file():  # the run has been moved
        original = Path(name.file).resolve()
    copies = []
    for code in codes:
        path, text, member = _identify(code)
        if member in (name.member, ""):
            if (path and path.resolve()) == original:
                return code
            copies += [code] if text == source.text else []
    return next(iter(copies), None)


def _as_it_is_now(task_class: type[Task]) -> Code:
    """A file that the user named earlier in this process may have been edited since."""
    record = task_class.code_record()
    if record and record.loaded and record.file and record.file.is_file():
        return f"{record.file}:{task_class.__name__}"
    return task_class


def _identify(code: Code) -> tuple[Path | None, str | None, str | None]:
    """The code's file, its text and the name that is wanted from it. Nothing is run."""
    if callable(code):
        record = load_task_class(code).code_record()
        return (record.file, record.text, code.__name__) if record else (None, None, None)
    name = TaskName.parse(code)
    path, text = user_path(name.file or code, "world"), None
    with contextlib.suppress(OSError, ValueError):
        text = path.read_text("utf-8-sig")
    return path, text, name.member if name.file else ""


def check_fit(task: Interface, network: Interface) -> None:
    if not task.fits(network):
        raise InputError(
            f"The stored network does not fit this world: it takes {network.describe()}, and "
            f"the world has {task.describe()}. Keep the code and settings that choose its inputs."
        )
