"""Evodrome: evolve small neural networks that control agents.

Names load on first use, so that the command line starts without NumPy or Numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evodrome.api.comparison import Comparison as Comparison
    from evodrome.api.comparison import compare as compare
    from evodrome.api.evaluation import evaluate as evaluate
    from evodrome.api.exporting import export as export
    from evodrome.api.replaying import replay as replay
    from evodrome.api.run import Run as Run
    from evodrome.api.run import load as load
    from evodrome.api.training import Stopped as Stopped
    from evodrome.api.training import resume as resume
    from evodrome.api.training import train as train
    from evodrome.engine.policy import Policy as Policy
    from evodrome.errors import EvodromeError as EvodromeError
    from evodrome.errors import InputError as InputError
    from evodrome.runs.champion import Champion as Champion

_HOMES = {
    "Champion": "runs.champion",
    "Comparison": "api.comparison",
    "EvodromeError": "errors",
    "InputError": "errors",
    "Policy": "engine.policy",
    "Run": "api.run",
    "Stopped": "api.training",
    "compare": "api.comparison",
    "evaluate": "api.evaluation",
    "export": "api.exporting",
    "load": "api.run",
    "replay": "api.replaying",
    "resume": "api.training",
    "train": "api.training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evodrome' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"evodrome.{_HOMES[name]}"), name)
    return value
