"""The algorithms. The command line's help lists them, so this module imports no NumPy."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from evodrome.registry import lookup

if TYPE_CHECKING:
    from evodrome.algorithms.contract import Algorithm

ALGORITHMS = {
    "ga": "genetic:Genetic",
    "neat": "neat:Neat",
    "cmaes": "cmaes:CmaEs",
    "pgpe": "pgpe:Pgpe",
    "map-elites": "map_elites:MapElites",
}
algorithm_named: Callable[[str], type[Algorithm[Any]]] = lookup("algorithm", __name__, ALGORITHMS)
