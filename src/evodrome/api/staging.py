"""Which of the code that the user named, if any, a run needs in order to be drawn."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evodrome.api.reopening import reopen
from evodrome.api.run import Run
from evodrome.engine.functions import FunctionTask
from evodrome.errors import InputError
from evodrome.experiments.tasks import GYM, Code, needs_code
from evodrome.pictures.casting import NO_PICTURE, Repertory
from evodrome.runs.champion import Champion
from evodrome.worlds.contract import Task


def repertory(run: Run, code: Code | None = None) -> Repertory:
    return Repertory(run.reader, lambda: drawn_kind(run, code))


def drawn_kind(stored: Run | Champion, code: Code | None) -> type[Task]:
    """The world's class. It asks for no code that would turn out to have no picture."""
    world = stored.experiment.world if isinstance(stored, Run) else stored.record.world
    is_function = FunctionTask.Settings.model_fields.keys() <= world.keys()
    if is_function or str(world.get("name")).startswith(GYM):
        raise InputError(NO_PICTURE)
    return reopen(stored, code).kind


def code_for(world: Mapping[str, Any], codes: Sequence[Code]) -> Code | None:
    """Of several `--world` values, the one with this world's class name or file name."""
    if not needs_code(stored := str(world.get("name"))):
        return None
    file, _, name = stored.rpartition(":")

    def likeness(code: Code) -> tuple[bool, bool]:
        if callable(code):
            return False, code.__name__ == name
        path, _, wanted = str(code).rpartition(":")
        if not path or Path(wanted).suffix:  # a bare file
            return Path(code).name == Path(file).name, False
        return wanted == name and Path(path).name == Path(file).name, wanted == name

    return max((code for code in codes if any(likeness(code))), key=likeness, default=None)
