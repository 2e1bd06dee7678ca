"""The algorithms. Each module is imported only when its algorithm is used."""

import pkgutil
from typing import Any

from evodrome.algorithms.contract import Algorithm
from evodrome.errors import InputError, suggest

ALGORITHMS = {
    "ga": "genetic:Genetic",
    "neat": "neat:Neat",
    "cmaes": "cmaes:CmaEs",
    "pgpe": "pgpe:Pgpe",
}


def algorithm_named(name: str) -> type[Algorithm[Any]]:
    if name not in ALGORITHMS:
        raise InputError(f"There is no algorithm named {name!r}. {suggest(name, ALGORITHMS)}")
    algorithm: type[Algorithm[Any]] = pkgutil.resolve_name(f"{__name__}.{ALGORITHMS[name]}")
    return algorithm
