"""Where an experiment on the user's own problem starts from, since it has no recipe."""

from typing import Any

from evodrome.engine.functions import FunctionTask
from evodrome.worlds.contract import Task, World

_HIDDEN = 8
_MOST_FOR_CMAES = 600  # weights
_MARGIN = 0.02  # of a threshold


def default_tables(task: Task) -> dict[str, Any]:
    if isinstance(task, World):
        return {"training": {"episodes": 4}}
    if isinstance(task, FunctionTask):
        # Plain Python is slow, and one call for a whole population may be shown in a window.
        validation, heldout = (5, 20) if task.settings.together else (10, 100)
        episodes = {"validation_episodes": validation, "heldout_episodes": heldout}
        return {"training": {"generations": 100, **episodes}}
    return _environment_tables(task)


def _environment_tables(task: Any) -> dict[str, Any]:
    inputs, outputs = len(task.inputs), len(task.actions.names)
    small = (inputs + 1) * _HIDDEN + (_HIDDEN + 1) * outputs <= _MOST_FOR_CMAES
    training: dict[str, Any] = {
        "generations": 150,
        "episodes": 2,
        "validation_episodes": 64,
        "validate_every": 5,
    }
    if (threshold := task.spec.reward_threshold) is not None:
        goal = float(threshold) + _MARGIN * abs(float(threshold))
        training |= {"goal": {"fitness": {"at_least": goal}}, "goal_margin": 4.0}
    return {
        "network": {"hidden": [_HIDDEN]},
        "algorithm": {"name": "cmaes", "population": 32} if small else {"name": "pgpe"},
        "training": training,
    }
