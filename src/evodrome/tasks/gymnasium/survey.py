"""What trial play shows about an environment. It uses fixed seeds, and depends on no run's."""

import contextlib
import copy
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, flatten_space
from numpy.typing import NDArray

from evodrome.errors import InputError
from evodrome.numerics.random import derive_seed
from evodrome.policies.interface import Interface
from evodrome.policies.scaling import InputScaling
from evodrome.processes.worker import report_progress
from evodrome.tasks.contract import MAX_STEPS
from evodrome.tasks.gymnasium.isolation import Isolation, Player
from evodrome.tasks.gymnasium.spaces import bounds_of, interface_of, observation_writer
from evodrome.tasks.reported import numbers_in

_SAMPLED_STEPS = 3000
_SAMPLED_NUMBERS = 5_000_000
_STEPS_PER_EPISODE = 200
# Held actions reach further than a new one at each step, as a trained agent will.
_HOLDS = (1, 4, 16, 32)
_COMPARED_STEPS, _STEPS_BETWEEN = 300, 2000
_ENDLESS = 100_000  # an episode that outlasts these steps is taken to have no end
_HELD_TRIALS, _RANDOM_TRIALS = 6, 2  # with one action throughout, and with a new one at each step
_ENDLESS_CUTOFF, _LEAST_CUTOFF = 1000, 10_000
_SHAPE_STEPS, _SHAPE_EPISODES = 600, 8  # at least, of the play that shows how episodes go
_BRIEF = 10  # steps
_PENALTY = 20  # times the size of an ordinary reward


class EpisodeShape(NamedTuple):
    """How episodes of random play go, which the defaults depend on."""

    is_brief: bool = False  # all are over in a few steps, and only the last is rewarded
    pays_for_steps: bool = False  # so that lasting may earn something, and not only how one ends
    rewards_caution: bool = False  # some end in a penalty, and nothing is paid for lasting


class Survey(NamedTuple):
    interface: Interface  # with no scaling
    isolation: Isolation | None  # the cheapest that makes episodes repeat, if any does
    scaling: InputScaling | None
    cutoff: int | None
    shape: EpisodeShape
    reported: tuple[str, ...]  # the numbers that `info` has held
    steady: tuple[str, ...]  # the single numbers that it always holds, and that a seed repeats


def survey(player: Player, steps: int | None, with_scaling: bool) -> Survey:
    """`steps` is the step limit. Without one, this chooses a cutoff."""
    with contextlib.closing(player):
        player.save()
        trial = _Trial(player, steps or MAX_STEPS)
        isolation = trial.find_isolation()
        trial.isolation = isolation or Isolation.SEED
        scaling = trial.measure_scaling() if with_scaling else None
        cutoff = None if steps else trial.choose_cutoff()
        shape = trial.find_shape()
        return Survey(trial.interface, isolation, scaling, cutoff, shape, *trial.find_metrics())


class _Trial:
    def __init__(self, player: Player, limit: int) -> None:
        self.player, self.limit, self.isolation = player, limit, Isolation.SEED
        environment = player.environment
        self.observed = environment.observation_space
        self.interface = interface_of(self.observed, environment.action_space)
        self.actions = copy.deepcopy(environment.action_space)  # with a generator of its own
        self.seen = np.zeros(len(self.interface.inputs))
        self.write = observation_writer(self.interface, self.observed, self.seen)
        self.info: dict[Any, Any] = {}  # the last step's

    def find_isolation(self) -> Isolation | None:
        for self.isolation in Isolation:
            if self._repeats():
                return self.isolation
            # The next trial begins as a new worker would, or a leak that settles would pass it.
            self.player.close()
            self.player.restore()
        return None

    def measure_scaling(self) -> InputScaling:
        """Each input's centre and inverse spread in random play. Categories stay 0 and 1."""
        is_one_hot = self.interface.one_hot_inputs()
        if is_one_hot.all():
            return InputScaling((), ())
        flat: Any = flatten_space(self.observed)
        low, high = bounds_of(flat)
        steps = min(_SAMPLED_STEPS, _SAMPLED_NUMBERS // len(low))
        seen = self._random_play(steps, _STEPS_PER_EPISODE)[:, :-1]
        seen = np.where(np.isfinite(seen), seen, 0.0)
        centre, reach = seen.mean(axis=0), np.ptp(seen, axis=0)
        # A rare event, such as a foot touching down, has a tiny deviation: do not magnify it.
        spread = np.maximum(seen.std(axis=0), reach / 6)
        by_bounds = np.where(np.isfinite(high - low) & (high > low), (high - low) / 2, 1.0)
        spread = np.where(reach > 1e-9 * np.maximum(abs(centre), 1e-3), spread, by_bounds)
        centre = np.where(abs(centre) < spread / 4, 0.0, centre)  # keep the symmetry about zero
        centre[is_one_hot], spread[is_one_hot] = 0.0, 1.0
        step = 10.0 ** np.floor(np.log10(spread) - 3)
        offset = [float(f"{value:.15g}") for value in np.round(centre / step) * step]
        return InputScaling(tuple(offset), tuple(float(f"{1 / value:.4g}") for value in spread))

    def choose_cutoff(self) -> int:
        """Far beyond the longest episode if every trial ends. Otherwise agents would often play
        up to the cutoff, so it is short."""
        longest, is_endless = 0, False
        for episode, hold in enumerate((_ENDLESS,) * _HELD_TRIALS + (1,) * _RANDOM_TRIALS):
            # Once one has gone on, the rest only look for an end that lies straight ahead.
            if is_endless and hold == 1:
                break
            most = _LEAST_CUTOFF if is_endless else _ENDLESS
            length = sum(1 for _ in self._episode(episode, hold, most + 1))
            is_endless |= length > most
            longest = max(longest, length if length <= most else 0)
        if is_endless:
            return max(_ENDLESS_CUTOFF, 2 * longest)
        own = getattr(self.player.environment.spec, "max_episode_steps", None) or 0
        return min(MAX_STEPS, max(_LEAST_CUTOFF, 10 * max(longest, own)))

    def find_shape(self) -> EpisodeShape:
        episodes: list[list[float]] = []
        while len(episodes) < _SHAPE_EPISODES or sum(map(len, episodes)) < _SHAPE_STEPS:
            hold = _HOLDS[len(episodes) % len(_HOLDS)]
            episodes.append(list(self._episode(len(episodes), hold, _STEPS_PER_EPISODE)))
        during = [reward for rewards in episodes for reward in rewards[:-1]]
        if not any(during):
            return EpisodeShape(is_brief=max(map(len, episodes)) <= _BRIEF)
        worst_end = min(rewards[-1] for rewards in episodes)
        is_punished = worst_end < -_PENALTY * sum(map(abs, during)) / len(during)
        paid = sum(reward > 0 for reward in during) / len(during)
        return EpisodeShape(pays_for_steps=paid > 0.1, rewards_caution=is_punished and paid < 0.5)

    def find_metrics(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        first, again = (
            [numbers_in(self.info) for _ in self._episode(0, 1, most)]
            for most in (_STEPS_BETWEEN, _STEPS_PER_EPISODE)
        )
        reported = tuple(dict.fromkeys(name for info in first for name in info))
        steady = tuple(
            name
            for name in reported
            if name in self.info
            and all(name in info for info in first)
            and all(a[name] == b.get(name) for a, b in zip(first, again, strict=False))
        )
        return reported, steady

    def _repeats(self) -> bool:
        """Whether some episodes are the same again after others, which are played to their end."""
        steps = min(_COMPARED_STEPS, _SAMPLED_NUMBERS // len(self.seen))
        before = self._random_play(steps, steps // 2)
        played = 0
        for episode in itertools.count(_COMPARED_STEPS):
            played += 10 + sum(1 for _ in self._episode(episode, 1, _STEPS_BETWEEN))
            if played >= _STEPS_BETWEEN // 2:
                break
        return np.array_equal(before, self._random_play(steps, steps // 2), equal_nan=True)

    def _random_play(self, steps: int, longest: int) -> NDArray[np.float64]:
        """The inputs and the reward of at least these steps, [steps, inputs + 1]."""
        rows: list[NDArray[np.float64]] = []
        for episode in itertools.count():
            rewards = self._episode(episode, _HOLDS[episode % len(_HOLDS)], min(steps, longest))
            rows += [np.append(self.seen, reward) for reward in rewards]
            if len(rows) >= steps:
                break
        return np.array(rows)

    def _episode(self, number: int, hold: int, longest: int) -> Iterator[float]:
        """Each step's reward, while `seen` holds what the step began with."""
        seed = derive_seed("scaling", number) >> 31
        self.actions.seed(seed)
        environment, observation = self.player.begin(seed, self.isolation)
        for tick in range(min(longest, self.limit)):
            report_progress()
            if isinstance(self.observed, Box) and np.shape(observation) != self.observed.shape:
                raise InputError(
                    f"The environment gave an observation of the shape {np.shape(observation)}, "
                    f"but its observation_space has {self.observed.shape}. Make them agree."
                )
            self.write(observation)
            if tick % hold == 0:
                action = self.actions.sample()
            observation, reward, terminated, truncated, self.info = environment.step(action)
            yield float(reward)
            if terminated or truncated:
                return
