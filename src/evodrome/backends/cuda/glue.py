"""Small functions, written out for one world, that move its tuples to and from arrays.

Compiled code can build or take apart a mixed tuple only at fixed indices. The CPU does that with
intrinsics; plain generated Python also runs in the CUDA simulator. No user's text enters it.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from evodrome.jit.nested import leaf_paths, leaves, map_leaves
from evodrome.jit.records import zero_state
from evodrome.policies import signals
from evodrome.tasks.world import World

_CASTS = {float: "np.float64", int: "np.int64", bool: "bool"}


class Glue(NamedTuple):
    typed: Callable[..., Any]  # (state) -> the state with exactly its declared types
    save: Callable[..., Any]  # (state, words, reals): two views of one column
    load: Callable[..., Any]  # (words, reals) -> state
    feed: Callable[..., Any]  # (observation, signals, values)
    decode: Callable[..., Any]  # (values, signals) -> action
    record: Callable[..., Any]  # (metrics, row)


def glue_for(world: World, input_places: list[int]) -> Glue:
    kernels = "action_terms", "greatest", "input_terms", "scale_input", "stretch"
    scope = {"__name__": __name__, "np": np} | {name: getattr(signals, name) for name in kernels}
    zero = zero_state(world)
    paths = [f"state{path}" for path in leaf_paths(zero, "[{index}]")]
    places = [
        f"{'reals' if type(leaf) is float else 'words'}[{n}]" for n, leaf in enumerate(leaves(zero))
    ]

    def join(like: Any, members: list[str]) -> str:
        maker = ""
        if hasattr(like, "_fields"):
            scope[maker := f"Tuple{len(scope)}"] = type(like)
        return f"{maker}({''.join(f'{member}, ' for member in members)})"

    def build(sources: Iterator[str]) -> Any:
        return map_leaves(lambda leaf: f"{_CASTS[type(leaf)]}({next(sources)})", zero, join)

    def define(head: str, *lines: str) -> Any:
        exec("\n    ".join([f"def {head}:", *(lines or ["pass"])]), scope)
        return scope[head.partition("(")[0]]

    feeding = [
        f"values[{n}] = scale_input(np.float64({'0' if at == signals.BLANKED else f'seen[{at}]'}), "
        f"input_terms(signals, {n}))"
        for n, at in enumerate(input_places)
    ]
    count = len(world.actions.names)
    action = f"greatest(values, {len(feeding)}, {count})"
    if world.actions.kind != "choice":
        action = "".join(
            f"stretch(np.float64(values[{len(feeding) + n}]), action_terms(signals, {n})), "
            for n in range(count)
        )
    return Glue(
        define("typed(state)", f"return {build(iter(paths))}"),
        define("save(state, words, reals)", *map("{} = {}".format, places, paths, strict=True)),
        define("load(words, reals)", f"return {build(iter(places))}"),
        define("feed(seen, signals, values)", *feeding),
        define("decode(values, signals)", f"return {action}"),
        define(
            "record(metrics, row)",
            *(f"row[{2 + n}] = metrics[{n}]" for n in range(len(world.metrics))),
        ),
    )


def state_size(world: World) -> int:
    return len(leaves(zero_state(world)))
