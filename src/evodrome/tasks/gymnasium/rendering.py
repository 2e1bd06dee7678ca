"""An environment's frames, made inside a worker process by repeating a recorded episode."""

import contextlib
import functools
import io
import os
import pickle
import random
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.registration import load_env_creator
from PIL import Image

from evodrome.errors import InputError
from evodrome.processes.worker import report_progress

_LONGEST_SIDE = 640  # pixels
_LONGEST_SHADED_SIDE = 400  # of a frame with many colours, which costs ten times the bytes
_FEW_COLOURS = 4096
_USUAL_RATE = 30


class Recording(NamedTuple):
    """What repeats one agent's episode."""

    seed: int
    actions: list[Any]
    fitness: list[float]  # so far, at each tick from 0


class FrameFormat(NamedTuple):
    width: int
    height: int
    rate: float  # steps a second


class _Repeat:
    """The episode that this worker's environment is in."""

    current: _Repeat | None = None

    def __init__(self, task: bytes, recording: bytes) -> None:
        self.key = task, recording
        self.recording: Recording = pickle.loads(recording)
        self.environment = _begin(task, self.recording.seed)
        self.tick, self.fitness, self.ended = 0, 0.0, False

    def advance(self, tick: int) -> None:
        while self.tick < tick and not self.ended:
            report_progress()
            _, reward, *endings, _ = self.environment.step(self.recording.actions[self.tick])
            self.tick, self.ended = self.tick + 1, any(endings)
            self.fitness += float(reward)


def frame_format(variables: Mapping[str, str], task: bytes) -> FrameFormat:
    os.environ.update(variables)
    creator = _rendering(task).spec.entry_point
    known = getattr(
        load_env_creator(creator) if isinstance(creator, str) else creator, "metadata", 0
    )
    if isinstance(known, dict) and "rgb_array" not in known.get("render_modes", ()):
        raise InputError(
            f'{_rendering(task).title} has no picture, because "rgb_array" is not among the '
            "render_modes of its metadata."
        )
    _Repeat.current = None
    environment = _begin(task, 0)
    rate = environment.metadata.get("render_fps") or _USUAL_RATE
    return FrameFormat(*_render(environment).size, float(rate))


def frame(
    variables: Mapping[str, str], task: bytes, recording: bytes, tick: int
) -> tuple[bytes, bool]:
    """A WebP file, and whether the rewards up to this tick were those that were recorded."""
    os.environ.update(variables)
    repeat = _Repeat.current
    if not repeat or repeat.key != (task, recording) or tick < repeat.tick:
        repeat = _Repeat.current = _Repeat(task, recording)
    repeat.advance(tick)
    image, file = _render(repeat.environment), io.BytesIO()
    is_flat = image.getcolors(_FEW_COLOURS) is not None and _is_mostly_flat(image)
    image.thumbnail((_LONGEST_SIDE if is_flat else _LONGEST_SHADED_SIDE,) * 2)
    image.save(file, "WEBP", lossless=is_flat, quality=20 if is_flat else 65, method=1)
    expected = repeat.recording.fitness[tick]
    agrees = np.isclose(repeat.fitness, expected, rtol=1e-6, equal_nan=True)
    return file.getvalue(), repeat.tick == tick and bool(agrees)


def _is_mostly_flat(image: Image.Image) -> bool:
    """Whether nine pixels in ten are like their neighbour, so that lossless storage is small."""
    rows = np.asarray(image)[::8]
    return bool((rows[:, 1:] == rows[:, :-1]).all(axis=2).mean() > 0.9)


@functools.lru_cache(4)
def _rendering(pickled: bytes) -> Any:
    task = pickle.loads(pickled)
    options = task.settings.options | {"render_mode": "rgb_array"}
    task.settings = task.settings.model_copy(update={"options": options})
    return task


def _begin(pickled: bytes, seed: int) -> Any:
    task = _rendering(pickled)
    return task.player().begin(seed, task.isolation)[0]


def _render(environment: Any) -> Image.Image:
    report_progress()
    with _luck_kept(environment):
        pixels = np.asarray(drawn := environment.render())
    if not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        got = f"an array of the shape {pixels.shape}" if pixels.ndim else f"{drawn!r:.40}"
        raise InputError(f"Its render() gave {got}, and not rows of RGB pixels.")
    return Image.fromarray(pixels.astype(np.uint8)).convert("RGB")


@contextlib.contextmanager
def _luck_kept(environment: Any) -> Iterator[None]:
    """Training never renders, so what rendering draws from a generator must not count."""
    own = environment.unwrapped.np_random.bit_generator
    states = own.state, random.getstate(), np.random.get_state()
    yield
    own.state = states[0]
    random.setstate(states[1])
    np.random.set_state(states[2])
