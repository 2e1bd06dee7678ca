"""What a world must declare, checked before any of it is run."""

from types import FunctionType
from typing import Any, get_args

from evodrome.annotations import signature_of
from evodrome.errors import InputError
from evodrome.policies.interface import Actions
from evodrome.scene import Layout
from evodrome.settings import Settings
from evodrome.tasks.contract import MAX_STEPS, OUTCOMES, Task
from evodrome.tasks.world import World
from evodrome.tracebacks import user_errors

PARAMETERS = {
    "reset": ("settings", "episode"),
    "observe": ("state", "settings", "episode"),
    "step": ("state", "action", "settings", "episode"),
    "measure": ("state", "settings", "episode"),
}
MATCH_PARAMETERS = PARAMETERS | {
    "observe": ("state", "player", "settings", "episode"),
    "step": ("state", "actions", "settings", "episode"),
}
MAX_SCRATCH = 1_000_000


def check_class(kind: type[World]) -> None:
    """What must hold before the world can even be made."""
    name = kind.__name__
    if not (isinstance(kind.Settings, type) and issubclass(kind.Settings, Settings)):
        raise InputError(f"{name}.Settings must be a subclass of evodrome.WorldSettings.")
    check_players(kind)
    for function, parameters in (PARAMETERS if kind.players == 1 else MATCH_PARAMETERS).items():
        found = getattr(kind, function, None)
        if isinstance(found, FunctionType):
            given = list(signature_of(found).parameters)
            if len(given) == len(parameters) and given[0] != "self":
                continue
        raise InputError(
            f"{name} needs `def {function}({', '.join(parameters)})`, as a @staticmethod with no "
            "`self`. Numbers that it needs go in the settings, or in constants."
        )


def check_players(kind: Any) -> None:
    if type(kind.players) is not int or kind.players not in (1, 2):
        raise InputError(f"{kind.__name__}.players is {kind.players!r:.60}. Set it to 1 or 2.")


def check_interface(task: Task) -> None:
    name = type(task).__name__
    if not isinstance(getattr(task, "actions", None), Actions):
        raise InputError(f'{name} needs `actions = choice("a", "b")` or `continuous("a")`.')
    for listed in ("inputs", "metrics"):
        names = getattr(task, listed, None)
        if not hasattr(names, "__len__") or isinstance(names, str | set):
            raise InputError(f'{name} needs `{listed}` as names, such as ("x", "y") or ("x",).')
        if len(set(names)) < len(names):  # type: ignore[arg-type]
            raise InputError(f"{name}.{listed} has a name twice. Give each its own.")
    layouts, known = task.layouts, get_args(Layout)
    if not (isinstance(layouts, list | tuple) and layouts and all(x in known for x in layouts)):
        raise InputError(f"{name}.layouts must list some of {known}, not {layouts!r:.60}.")
    for taken in {*OUTCOMES, "against"}.intersection(task.metrics) if task.players == 2 else ():
        raise InputError(
            f"{name}.metrics has {taken!r}, which every match reports itself. Remove or rename it."
        )


def check_declarations(world: World) -> None:
    name = type(world).__name__
    with user_errors(name):
        if not hasattr(getattr(world, "State", None), "_fields"):
            raise InputError(f"{name} needs `State`: a NamedTuple of floats, ints and bools.")
        check_interface(world)
        for unknown in set(world.interface.inputs) - set(world.inputs):
            raise InputError(f"{name}.chosen_inputs gives {unknown!r}, which is not in its inputs.")
        if not 1 <= world.step_limit() <= MAX_STEPS:
            raise InputError(f"{name}: the step limit must be from 1 to {MAX_STEPS:,}.")
        if not 0 <= world.scratch_size() <= MAX_SCRATCH:
            raise InputError(f"{name}.scratch_size must be from 0 to {MAX_SCRATCH:,}.")
