"""Why a world raised inside a tile. Compiled code keeps no line, so Python repeats the step."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evodrome.engine import world_callbacks as row
from evodrome.engine.rehearsal import NotFinite, Rehearsal
from evodrome.engine.rules import unpack_states
from evodrome.engine.world_callbacks import CompiledWorld
from evodrome.errors import InputError
from evodrome.worlds.contract import Episode


def explain_failure(
    compiled: CompiledWorld, tile: NDArray[np.int64], scratch: NDArray[np.float64]
) -> InputError:
    rehearsal, layout = Rehearsal(compiled.world), compiled.layout
    for state, column in zip(unpack_states(compiled.blank, tile[row.STATE :]), tile.T, strict=True):
        seed, number, tick, slot = column[[row.SEED, row.NUMBER, row.TICK, row.SLOT]].tolist()
        if column[row.JOB] < 0 or not seed:  # no agent has used this lane
            continue
        episode = Episode(seed, number, tick, scratch[slot].copy())
        words = column[layout.actions : layout.observation].copy()
        is_choice = compiled.world.actions.kind == "choice"
        action: Any = int(words[0]) if is_choice else tuple(words.view(np.float64).tolist())
        try:
            with contextlib.suppress(NotFinite):
                rehearsal.reset(Episode(seed, number, 0, np.zeros_like(episode.scratch)))
                if column[row.DONE] == row.RUNNING:
                    rehearsal.observe(state, episode)
                    rehearsal.step(state, action, episode)
                else:
                    rehearsal.measure(state, episode)
        except InputError as error:
            return InputError(f"{error}\nThis was after {tick} steps, in {state!r:.300}.")
    name = type(compiled.world).__name__
    return InputError(f"The world {name} raised an error. `evodrome check` may show where.")
