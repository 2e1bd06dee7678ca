"""Built-in functions, and a few from the standard library."""

import copy
import itertools
import math
from collections.abc import Iterator
from typing import Any

from evodrome.jit.classes.library import maths
from evodrome.jit.classes.library.primitives import (
    copy_object,
    each_of,
    give_up,
    indexable,
    is_float,
    kind_is,
    present,
    refuse,
    stands_for,
    uses_numpy,
)


def _absent() -> None:
    """The default of an argument for which None is a value."""


@stands_for(abs)
def absolute(value: Any) -> Any:
    if kind_is(value := present(value), "float"):
        return maths.fabs(value)
    if kind_is(value, "int", "bool", "number"):
        return -value if value < 0 else value + 0
    return value.__abs__()


@stands_for(divmod)
def divide(a: Any, b: Any) -> Any:
    return a // b, a % b


@stands_for(pow)
def power(base: Any, exponent: Any) -> Any:
    return base**exponent


def signed_power(base: int, exponent: int) -> Any:
    return float(base) ** exponent if exponent < 0 else maths.whole_power(base, exponent)


def _extreme(original: Any, greatest: bool) -> None:
    def beats(a: Any, b: Any) -> Any:
        return a > b if greatest else a < b

    @stands_for(original)
    def extreme(*given: Any, key: Any = None, default: Any = _absent) -> Any:
        if len(given) == 2 and key is None:
            return given[1] if beats(given[1], given[0]) else given[0]
        found = False
        for item in _in_any_order(given[0], key) if len(given) == 1 else given:
            rank = item if key is None else key(item)
            if not found or beats(rank, record):  # type: ignore[has-type]  # noqa: F821
                found, best, record = True, item, rank  # noqa: F841
        if found:
            return best
        return give_up("min or max of nothing") if default is _absent else default


_extreme(min, greatest=False)
_extreme(max, greatest=True)


def _in_any_order(items: Any, key: Any) -> Any:
    return items.items if kind_is(items, "Members") and key is None else items


@stands_for(sum)
def sum_(items: Any, start: Any = 0) -> Any:
    total, lost, exact = start, 0.0, False
    for item in items:
        after = total + item
        if is_float(total) or is_float(item):  # Python adds back what rounding lost
            if uses_numpy() or (exact and not is_float(item)):
                give_up("Python adds these numbers in a way of its own (add them in a loop)")
            if exact or is_float(total):
                larger = abs(total) >= abs(item)
                lost += (total - after) + item if larger else (item - after) + total
            exact = True
        total = after
    if lost and math.isfinite(lost):
        return total + lost
    return total


@stands_for(math.prod)
def product_of(items: Any) -> Any:
    total = 1
    for item in items:
        total *= item
    return total


@stands_for(any)
def any_(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@stands_for(all)
def all_(items: Any) -> bool:
    return not any_(not item for item in items)


@stands_for(next)
def next_(items: Any, default: Any = _absent) -> Any:
    if not kind_is(items, "static"):
        refuse("next compiles only for a generator")
    for item in items:
        return item
    return give_up("next finds nothing") if default is _absent else default


@stands_for(enumerate)
def enumerate_(items: Any, start: int = 0) -> Iterator[Any]:
    for item in items:
        yield start, item
        start += 1


@stands_for(zip)
def zip_(*given: Any, strict: bool = False) -> Iterator[Any]:
    if len(given) > 1 and kind_is(given[0], "static") and not strict:
        others = each_of(_countable, given[1:])
        for at, first in enumerate(given[0]):  # Python too draws from the first before it stops
            if at >= _shortest(each_of(len, others)):
                return
            yield (first, *each_of(lambda items: items[at], others))  # noqa: B023
        return
    sequences, index = each_of(_countable, given), 0
    if strict and min(each_of(len, sequences)) != max(each_of(len, sequences)):
        give_up("zip is given different lengths")
    while index < _shortest(each_of(len, sequences)):
        yield each_of(lambda items: items[index], sequences)  # noqa: B023
        index += 1


def _shortest(lengths: Any) -> Any:
    return lengths[0] if len(lengths) == 1 else min(lengths[0], _shortest(lengths[1:]))


def _countable(items: Any) -> Any:
    if kind_is(items, "static"):
        refuse("this needs a list, not a generator or items(). Put list(...) around that")
    if kind_is(items, "Listing"):
        return items.items
    is_listed = kind_is(items, "Dictionary", "Counts", "Members", "object")
    return list(items) if is_listed else indexable(items)


def transposed(rows: Any) -> Iterator[Any]:
    for index in range(min([len(row) for row in rows], default=0)):
        yield tuple(row[index] for row in rows)


@stands_for(reversed)
def reversed_(items: Any) -> Iterator[Any]:
    items = _countable(items)
    for index in range(len(items) - 1, -1, -1):
        if index >= len(items):
            return
        yield items[index]


@stands_for(map)
def map_(function: Any, items: Any, *others: Any, strict: bool = False) -> Iterator[Any]:
    if others:
        for arguments in zip(items, *others, strict=strict):
            yield function(*arguments)
    else:
        for item in items:
            yield function(item)


@stands_for(itertools.chain)
def chain(*given: Any) -> Iterator[Any]:
    return flattened(given)


@stands_for(itertools.chain.from_iterable)
def flattened(rows: Any) -> Iterator[Any]:
    for row in rows:
        yield from row


@stands_for(filter)
def filter_(function: Any, items: Any) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


@stands_for(sorted)
def sorted_(items: Any, *, key: Any = None, reverse: bool = False) -> Any:
    """A merge sort. Every stable sort gives one result, unless there is a NaN."""
    items = list(_in_any_order(items, key))
    ranks = items if key is None else [key(item) for item in items]
    order, spare, width = list(range(len(items))), list(range(len(items))), 1
    while width < len(items):
        for low in range(0, len(items), 2 * width):
            middle, high = min(low + width, len(items)), min(low + 2 * width, len(items))
            left, right = low, middle
            for index in range(low, high):
                if right < high and (
                    left == middle or _ahead(ranks[order[right]], ranks[order[left]], reverse)
                ):
                    spare[index], right = order[right], right + 1
                else:
                    spare[index], left = order[left], left + 1
        order, spare, width = spare, order, 2 * width
    return [items[index] for index in order]


def _ahead(a: Any, b: Any, reverse: bool) -> Any:
    if kind_is(a, "float", "number") and (a != a or b != b):
        give_up("a NaN is sorted")
    return b < a if reverse else a < b


@stands_for(itertools.product)
def product(a: Any, b: Any = None, *, repeat: int = 1) -> Iterator[Any]:
    if repeat != (2 if b is None else 1):
        refuse("itertools.product compiles for pairs. Use nested loops")
    firsts = list(a)
    seconds = firsts if b is None else list(b)
    for first in firsts:
        for second in seconds:
            yield first, second


@stands_for(itertools.combinations)
def combinations(items: Any, count: int) -> Iterator[Any]:
    if count != 2:
        refuse("itertools.combinations compiles for pairs. Use nested loops")
    items = list(items)
    for first in range(len(items)):
        for second in range(first + 1, len(items)):
            yield items[first], items[second]


@stands_for(itertools.pairwise)
def pairwise(items: Any) -> Iterator[Any]:
    items = _countable(items)
    for index in range(len(items) - 1):
        yield items[index], items[index + 1]


@stands_for(copy.copy)
def shallow_copy(value: Any) -> Any:
    return copy_object(value) if kind_is(value, "object") else value.copy()


@stands_for(copy.deepcopy)
def deep_copy(value: Any) -> Any:
    if kind_is(value, "Array1", "Array2"):
        return value.copy()
    return refuse("deepcopy does not compile. Copy each list, as in [row[:] for row in grid]")


# What stands for a function when it is called as f(*items).
SPREAD = {zip: transposed, itertools.chain: flattened, math.hypot: maths.norm, min: min, max: max}
