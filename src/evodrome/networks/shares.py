"""Work on a large population, shared among threads. How it is shared never changes a result."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

_PIECE = 1 << 19  # genes to a compiled call, which Ctrl-C has to wait for
_LEAST_SHARE = 1 << 15  # genes that repay waking a thread
_PIECES_PER_THREAD = 4  # so that a thread that wakes late holds nobody up
_helpers: ContextVar[tuple[int, Any]] = ContextVar("helpers", default=(1, None))


@contextlib.contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Let this thread's calls of `in_shares` use so many threads, itself included."""
    with ThreadPoolExecutor(count, "evodrome") as pool:
        token = _helpers.set((count, pool))
        try:
            yield
        finally:
            _helpers.reset(token)


def pieces(genomes: int, genes: int, count: int = 1) -> list[tuple[int, int]]:
    """At least `count` ranges of genomes, each a small part of a second to a compiled loop."""
    count *= 1 + genes // (count * _PIECE)
    return list(pairwise(sorted({genomes * piece // count for piece in range(count + 1)})))


def in_shares[Result](work: Callable[[int, int], Result], genomes: int, genes: int) -> list[Result]:
    """The results of `work(first, last)` for consecutive ranges of the genomes."""
    threads, pool = _helpers.get()
    threads = max(1, min(threads, genes // _LEAST_SHARE))
    ranges = pieces(genomes, genes, 1 if threads == 1 else _PIECES_PER_THREAD * threads)
    waiting, results = deque(ranges), {}

    def take_pieces() -> None:
        while True:
            try:
                piece = waiting.popleft()
            except IndexError:
                return
            results[piece] = work(*piece)

    helpers = [pool.submit(take_pieces) for _ in range(1, threads)]
    try:
        take_pieces()
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[piece] for piece in ranges]
