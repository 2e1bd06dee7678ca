"""One episode of a game, in plain Python."""

import contextlib
import copy
import functools
import numbers
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from evodrome.errors import InputError
from evodrome.policies.policy import Policy
from evodrome.tasks.game_random import GameRandom
from evodrome.tasks.matches import outcomes
from evodrome.tasks.python import SEED_BITS
from evodrome.tracebacks import describe_error, place


class GameEpisode:
    """It has a new instance of the game, so no attribute is left from an earlier episode."""

    def __init__(self, cls: Any, settings: Mapping[str, Any], seed: int, limit: int) -> None:
        self.limit, self.tick, self.fitness, self.done = limit, 0, 0.0, False
        self.seen: Any = ()  # the last observation
        self.game = game = object.__new__(cls)
        with self.explaining():
            for name, value in settings.items():
                setattr(game, name, copy.deepcopy(value) if type(value) is list else value)
            game.tick, game.random = 0, GameRandom(seed & SEED_BITS)
            game.__init__()
            game.reset()

    @property
    def finished(self) -> bool:
        return self.done or self.tick >= self.limit

    def _moves(self) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
        """`observe` and `step`, as the agent meets them."""
        return self.game.observe, self.game.step

    def play(self, act: Callable[[Any], Any], ticks: int) -> None:
        """Observe and step, up to `ticks` times."""
        game, fitness, tick, done = self.game, self.fitness, self.tick, self.done
        (observe, step), end = self._moves(), min(self.limit, tick + ticks)
        seen, result = self.seen, (0.0, False)
        is_choice = type(game).actions.kind == "choice"
        try:
            while tick < end and not done:
                action = act(seen := observe())
                reward, done = result = step(action if is_choice else tuple(action))
                fitness += float(reward)
                game.tick = tick = tick + 1
            self.done = bool(done)
        except Exception as error:
            self.tick = tick
            self.check_result(result)
            if isinstance(error, InputError):  # the network could not read it
                self._check_observation(seen)
            raise self._explain(error) from error
        self.fitness, self.tick, self.seen = fitness, tick, seen

    def observe(self) -> list[float]:
        with self.explaining():
            self.seen = self._check_observation(self._moves()[0]())
        return list(self.seen)

    def step(self, action: Any) -> float:
        """Returns the reward."""
        with self.explaining():
            reward, done = self.check_result(self._moves()[1](action))
            self.game.tick = self.tick = self.tick + 1
            self.fitness, self.done = self.fitness + float(reward), bool(done)
        return float(reward)

    def metrics(self) -> list[float]:
        values = []
        for name in type(self.game).metrics:
            if not hasattr(type(self.game), name) and not hasattr(self.game, name):
                raise InputError(
                    f"{self._name}.metrics names {name!r}, but there is no self.{name} after "
                    f"{self.tick} steps. Set it in reset."
                )
            with self.explaining():
                value = getattr(self.game, name)
                value = value() if callable(value) else value
            if not _is_number(value):
                raise InputError(f"{self._name}'s metric {name} is {value!r:.60}, not a number.")
            values.append(float(value))
        return values

    def copy(self) -> GameEpisode:
        """For drawing and measuring, which must not change what happens next."""
        twin = copy.copy(self)
        try:
            twin.game = copy.deepcopy(self.game)
        except TypeError:  # it holds something like a generator or a window
            twin.game = copy.copy(self.game)
            twin.game.random = copy.copy(self.game.random)
        return twin

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise self._explain(error) from error

    @property
    def _name(self) -> str:
        return type(self.game).__name__

    def _explain(self, error: Exception) -> InputError:
        text = f"{self._name} raised {describe_error(error)}\nThis was after {self.tick} steps."
        if isinstance(error, AttributeError) and error.obj is self.game:
            text += f" Each episode starts with a new {self._name}: set self.{error.name} in reset."
        if "'tuple'" in str(error) and type(self.game).actions.kind != "choice":
            text += " A continuous action is a tuple, even of one number: use action[0]."
        return InputError(text)

    def _check_observation(self, seen: Any) -> list[float]:
        names = list(type(self.game).inputs)
        try:
            values: list[float] = np.ravel(seen).astype(float, casting="same_kind").tolist()
        except TypeError, ValueError:
            raise self.fault(
                "observe", f"must return a list of numbers, not {seen!r:.80}"
            ) from None
        if len(values) != len(names):
            problem = f"returns {len(values)} numbers, but inputs names {len(names)}: {names}"
            raise self.fault("observe", problem)
        return values

    def check_result(self, result: Any) -> Any:
        if not isinstance(result, tuple | list) or len(result) != 2 or not _is_number(result[0]):
            raise self.fault("step", f"must return (reward, done), not {result!r:.80}")
        return result

    def fault(self, method: str, problem: str) -> InputError:
        code = getattr(type(self.game), method).__code__
        where = place(code.co_filename, code.co_firstlineno).partition(":\n")[0].rstrip(".")
        return InputError(f"{self._name}.{method} ({where}) {problem}.")


class MatchEpisode(GameEpisode):
    """A game for two, as one of them meets it: the opponent moves within the agent's step."""

    def __init__(self, side: int, opponent: Policy, *arguments: Any) -> None:
        self.side, self.opponent, self.opponents_fitness = side, opponent, 0.0
        super().__init__(*arguments)

    def _moves(self) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
        return functools.partial(self.game.observe, self.side), self._step_both

    def _step_both(self, action: Any) -> tuple[Any, Any]:
        seen = self.game.observe(1 - self.side)
        try:
            other = self.opponent.act(seen)
        except InputError:
            self._check_observation(seen)
            raise
        other = tuple(other) if type(other) is list else other
        result = self.game.step((other, action) if self.side else (action, other))
        try:
            pair, done = result
            if isinstance(pair, dict | set):  # unpacking would give its keys
                raise TypeError
            first, second = pair
            rewards = float(first), float(second)
        except TypeError, ValueError:
            problem = f"must return ((reward of 0, reward of 1), done), not {result!r:.80}"
            raise self.fault("step", problem) from None
        self.opponents_fitness += rewards[1 - self.side]
        return rewards[self.side], done

    def metrics(self) -> list[float]:
        return [*super().metrics(), *outcomes(self.fitness, self.opponents_fitness)]

    def _explain(self, error: Exception) -> InputError:
        return error if isinstance(error, InputError) else super()._explain(error)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) or getattr(value, "shape", None) == ()
