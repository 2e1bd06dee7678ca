"""Where an experiment on a Gymnasium environment starts from, since it has no recipe.

Everything follows from the environment's sizes and from trial play, and nothing from its name.
"""

import math
from typing import Any

from evodrome.policies.interface import Interface
from evodrome.tasks.gymnasium.survey import EpisodeShape

_HIDDEN_WEIGHTS = 80  # about as many as the hidden units get between them
_SMALLEST_LINEAR_POLICY = 8  # weights; a smaller one can do too little to be tried alone
_MOST_FOR_CMAES = 500  # weights
_STEPS_PER_WEIGHT = 25_000
_STEPS_PER_TABLE = 1600  # of an agent in a generation, where all inputs are categories
_STEPS_PER_VALIDATION = 20_000  # of one candidate, if its episodes last to the limit
# A hand of cards or a single choice is mostly luck, and costs little.
_BRIEF_EPISODES = {
    "generations": 200,
    "episodes": 48,
    "validation_episodes": 2000,
    "confirmation_episodes": 2000,
    "heldout_episodes": 5000,
}


def environment_tables(
    interface: Interface,
    shape: EpisodeShape,
    step_limit: int,
    threshold: float | None,
    rescale: bool,
) -> dict[str, Any]:
    inputs, outputs = len(interface.inputs), len(interface.actions.names)
    hidden = _within(4, _HIDDEN_WEIGHTS // (inputs + outputs + 1), 16)
    weights = inputs * outputs + hidden * (inputs + outputs)
    training: dict[str, Any] = {
        "generations": 2000,
        "steps": _within(8_000_000, _STEPS_PER_WEIGHT * weights, 50_000_000),
        "scale_inputs": rescale,
        "patience": 20,
        "validation_episodes": _within(16, _STEPS_PER_VALIDATION // step_limit, 200),
        "validation_share": 0.15,
        "validate_every": 5,
    }
    # With small steps, agents that are punished for a fall learn only to keep still.
    is_bold = shape.rewards_caution and interface.actions.kind != "choice"
    algorithm = _algorithm(inputs, outputs, weights, interface.actions.kind == "raw", is_bold)
    if interface.one_hot_inputs().all():
        # One short episode visits few of the states. With many, there is less luck to wait out.
        training |= {"episodes": _within(1, _STEPS_PER_TABLE // step_limit, 16), "patience": 8}
        algorithm.pop("covariance_rate", None)
    if threshold is not None:
        # So wide a margin that the 100 held-out episodes reach the threshold too.
        training |= {"confirmation_episodes": 150, "confirmation_margin": 4.5}
        training["goal"] = {"fitness": {"at_least": float(threshold)}}
    if shape.pays_for_steps:
        training["survival_discount"] = 0.99
    if shape.is_brief:
        training |= _BRIEF_EPISODES
    return {
        "network": {"hidden": [hidden], "activation": "relu", "linear_path": True},
        "algorithm": algorithm,
        "training": training,
    }


def _algorithm(
    inputs: int, outputs: int, weights: int, unbounded: bool, is_bold: bool
) -> dict[str, Any]:
    if weights > _MOST_FOR_CMAES:
        return {"name": "pgpe", "population": 64, "step_size": _rounded(0.25 / math.sqrt(inputs))}
    linear_first = inputs * outputs >= _SMALLEST_LINEAR_POLICY
    # Small steps keep a gait or a balance from falling apart. A tiny network needs bold ones.
    spread = 0.7 if is_bold else 0.12  # of an output, over scaled inputs
    step = spread / math.sqrt(inputs) if linear_first else 3 / (inputs * outputs)
    return {
        "name": "cmaes",
        "population": 32,
        "step_size": _rounded(step),
        "step_growth": 1000 if unbounded else 1.7,
        "bias_step": 0.1,
        "covariance_rate": 0.3,
        "mirrored": True,
        "linear_first": linear_first,
    }


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _within(low: int, value: int, high: int) -> int:
    return min(max(low, value), high)
