"""A user's algorithm under the contract: checked, seeded, and stored as it was before `ask`."""

import inspect
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evodrome.algorithms.contract import Algorithm, AlgorithmSettings
from evodrome.algorithms.diversity import diversity
from evodrome.algorithms.own.attributes import pack, unpack
from evodrome.algorithms.own.base import UserAlgorithm
from evodrome.annotations import signature_of
from evodrome.errors import InputError
from evodrome.networks.contract import MAX_WEIGHT, Arrays
from evodrome.networks.layered import Layered, Weights
from evodrome.tracebacks import user_errors

_PROVIDED = ("settings", "population", "size", "generation", "random")
_PARAMETERS = {
    "start": ["genomes"],
    "ask": [],
    "tell": ["genomes", "fitness", "metrics"],
    "centre": [],
}


class Adapted(Algorithm[Weights]):
    own_class: ClassVar[type[UserAlgorithm]]
    network: Layered
    _genomes: Weights | None

    def __init__(self, settings: AlgorithmSettings, network: Layered, seed: int) -> None:
        super().__init__(settings, network, seed)
        self._check_size(network.size)
        self._title = f"The algorithm {self.own_class.__name__}"
        self._start(None)

    def ask(self) -> Weights:
        if self._genomes is None:
            self._genomes = self._checked("ask", self._call("ask"), (self.settings.population,))
        return self._genomes

    def _learn(self, fitness: NDArray[np.float64]) -> None:
        self._call("tell", self.ask().astype(np.float64), fitness, self.metrics)
        self._settle()

    def centre(self) -> Weights | None:
        guess = self._call("centre")
        return None if guess is None else self._checked("centre", guess, ())[None]

    def state(self) -> Arrays:
        return self._state

    def _restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Attributes that an edit has added to `start` keep their first values."""
        vars(self._own).update(unpack(state))
        self._settle()

    def start_from(self, genomes: Weights) -> None:
        self._start(genomes.astype(np.float64))

    def statistics(self) -> dict[str, Any]:
        return {"diversity": diversity(self.ask())}

    def _start(self, genomes: NDArray[np.float64] | None) -> None:
        self._own = self.own_class.__new__(self.own_class)
        self._call("__init__")
        self._call("start", genomes)
        self._settle()

    def _settle(self) -> None:
        """`ask` may change the attributes, and a resumed run asks again."""
        kept = {name: value for name, value in vars(self._own).items() if name not in _PROVIDED}
        self._state = pack(kept, self._title)
        self._genomes = None

    def _call(self, method: str, *arguments: Any) -> Any:
        sizes = self.settings.population, self.network.size
        provided = self.settings, *sizes, self.generation, self._random(method)
        vars(self._own).update(zip(_PROVIDED, provided, strict=True))
        with user_errors(f"{self._title}, in {method},"):
            result = getattr(self._own, method)(*arguments)
        self._check_names(method, dict(zip(_PROVIDED, provided, strict=True)))
        return result

    def _check_names(self, method: str, provided: Mapping[str, Any]) -> None:
        """What is kept under one of our names would be lost, or would hide a method."""
        for name, value in vars(self._own).items():
            if name in ("generation", "random"):  # a counter or a generator of its own does no harm
                taken = not isinstance(value, type(provided[name]))
            elif name in provided:
                taken = type(value) is not type(provided[name]) or value != provided[name]
            else:
                taken = name in _PARAMETERS
            if taken:
                use = "Evodrome sets before each call" if name in provided else "is a method"
                raise InputError(
                    f"{self._title}, in {method}, assigns to self.{name}, which {use}. Keep yours "
                    "under another name."
                )

    def _checked(self, method: str, given: Any, rows: tuple[int, ...]) -> Weights:
        shape = *rows, self.network.size
        try:
            weights = np.array(given, np.float64)
            got = f"the shape {weights.shape}" if weights.ndim else f"{given!r:.60}"
        except TypeError, ValueError:
            weights, got = np.empty(0), f"{given!r:.60}"
        if weights.shape != shape:
            wanted = "[self.population, self.size]" if rows else "[self.size]"
            raise InputError(
                f"{self._title}: {method} returned {got}. Return numbers in the shape {wanted}, "
                f"which is {shape} here."
            )
        if not np.isfinite(weights).all():
            raise InputError(
                f"{self._title}: {method} returned NaN or infinite weights in generation "
                f"{self.generation:,}. Mind that an invalid fitness arrives as -inf."
            )
        return np.ascontiguousarray(weights.clip(-MAX_WEIGHT, MAX_WEIGHT), np.float32)


def adapted(own_class: type[UserAlgorithm]) -> type[Adapted]:
    name, settings = own_class.__name__, own_class.Settings
    if not (isinstance(settings, type) and issubclass(settings, AlgorithmSettings)):
        raise InputError(f"{name}.Settings: expected a subclass of evodrome.AlgorithmSettings.")
    for method in ("ask", "tell"):
        if getattr(own_class, method) is getattr(UserAlgorithm, method):
            raise InputError(f"{name} has no method {method}. An algorithm needs ask and tell.")
    for method, parameters in _PARAMETERS.items():
        if inspect.isfunction(function := inspect.getattr_static(own_class, method)):
            try:
                signature_of(function).bind(own_class, *parameters)
            except TypeError:
                raise InputError(
                    f"{name}.{method} takes other arguments than it is given. Write "
                    f"def {method}({', '.join(['self', *parameters])})."
                ) from None
    return type(name, (Adapted,), {"own_class": own_class, "Settings": settings})
