"""Passing any value through a raw pointer, as a run of 8-byte words.

A world's callback has one C signature whatever its settings and state are, so they cross as
words: a number is one word, a tuple is its members in turn, and an array is its address and
shape. One word size for everything also keeps the lane loops vectorisable.
"""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

from evodrome.jit.nested import leaves

WORDS, FLOATS = types.CPointer(types.int64), types.CPointer(types.float32)
_WORD = ir.IntType(64)


def to_words(value: Any) -> NDArray[np.int64]:
    """The value's words. Its arrays must be contiguous, and outlive every use of the words."""
    return np.array([word for leaf in leaves(value) for word in _words_of(leaf)], np.int64)


def _words_of(leaf: Any) -> tuple[int, ...]:
    if isinstance(leaf, np.ndarray):
        return leaf.ctypes.data, *leaf.shape
    if isinstance(leaf, float | np.floating):
        return (ctypes.c_int64.from_buffer(ctypes.c_double(float(leaf))).value,)
    return (int(leaf),)


def _stored_as(kind: Any) -> Any:
    return types.float64 if isinstance(kind, types.Float) else types.int64


def _places(builder: Any, base: Any, start: Any, stride: Any) -> Iterator[Any]:
    words = builder.bitcast(base, _WORD.as_pointer())
    for count in range(1 << 20):
        index = builder.add(start, builder.mul(stride, _WORD(count)), flags=["nsw"])
        yield builder.gep(words, [index], inbounds=True)


def _load(context: Any, builder: Any, kind: Any, places: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        members = [_load(context, builder, member, places) for member in kind]
        return context.make_tuple(builder, kind, members)
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder)
        data = builder.inttoptr(builder.load(next(places)), array.data.type)
        shape = [builder.load(next(places)) for _ in range(kind.ndim)]
        strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
        for length in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], length))
        populate_array(array, data, shape, strides, strides[-1], meminfo=None)
        return array._getvalue()
    stored = _stored_as(kind)
    place = builder.bitcast(next(places), context.get_value_type(stored).as_pointer())
    return context.cast(builder, builder.load(place), stored, kind)


def _store(context: Any, builder: Any, value: Any, given: Any, kind: Any, places: Any) -> None:
    if isinstance(kind, types.BaseTuple):
        for index, member in enumerate(kind):
            part = builder.extract_value(value, index)
            _store(context, builder, part, given[index], member, places)
        return
    word = context.cast(builder, context.cast(builder, value, given, kind), kind, _stored_as(kind))
    builder.store(word, builder.bitcast(next(places), word.type.as_pointer()))


def _fits(given: Any, kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        same_length = isinstance(given, types.BaseTuple) and len(given) == len(kind)
        return same_length and all(map(_fits, given, kind, strict=True))
    if isinstance(given, types.Float):  # storing it as anything else would drop its fraction
        return isinstance(kind, types.Float)
    return isinstance(given, types.Integer | types.Boolean)


def _read(typing: Any, base: Any, start: Any, stride: Any, like: Any) -> Any:
    """read(base, start, stride, like): a value of `like`'s type from words start + n * stride."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(context, builder, like.instance_type, _places(builder, *arguments[:3]))

    return like.instance_type(base, types.intp, types.intp, like), emit


def _write(typing: Any, base: Any, start: Any, stride: Any, like: Any, value: Any) -> Any:
    """write(base, start, stride, like, value): the reverse, converting members to `like`'s."""
    if not _fits(value, like.instance_type):
        raise TypeError(f"expected a value like {like.instance_type}, got {value}")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        places = _places(builder, *arguments[:3])
        _store(context, builder, arguments[4], value, like.instance_type, places)

    return types.none(base, types.intp, types.intp, like, value), emit


def _offset(typing: Any, pointer: Any, count: Any) -> Any:
    """offset(pointer, count): the pointer, `count` items further on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(arguments[0], [arguments[1]], inbounds=True)

    return pointer(pointer, types.intp), emit


def _offsets(typing: Any, pointer: Any, counts: Any, stride: Any, length: Any) -> Any:
    """offsets(pointer, counts, stride, length): a tuple, offset by counts[n * stride] in turn."""
    if not isinstance(length, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = _places(builder, arguments[1], _WORD(0), arguments[2])
        counts = [builder.load(next(places)) for _ in range(length.literal_value)]
        # By way of integers, or LLVM sees the common base and counts up each offset in every loop.
        start = builder.ptrtoint(arguments[0], _WORD)
        size = _WORD(context.get_abi_sizeof(context.get_data_type(pointer.dtype)))
        addresses = [builder.add(start, builder.mul(count, size)) for count in counts]
        pointers = [builder.inttoptr(address, arguments[0].type) for address in addresses]
        return context.make_tuple(builder, signature.return_type, pointers)

    return types.UniTuple(pointer, length.literal_value)(pointer, WORDS, types.intp, length), emit


def _start_of(typing: Any, array: Any) -> Any:
    """start_of(array): a pointer to a contiguous array's first item."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), emit


def _recast(typing: Any, pointer: Any, like: Any) -> Any:
    """recast(pointer, like): the same address, as a pointer to items of another type."""
    kind = types.CPointer(like.instance_type)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(kind))

    return kind(pointer, like), emit


def _words_at(typing: Any, address: Any) -> Any:
    """words_at(address): a pointer to the words there."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], _WORD.as_pointer())

    return WORDS(address), emit


def _on_stack(typing: Any, like: Any, count: Any) -> Any:
    """on_stack(like, count): a pointer to a constant count of unset items, until the return."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_data_type(like.instance_type), count.literal_value)

    return types.CPointer(like.instance_type)(like, count), emit


def _call(typing: Any, address: Any, values: Any) -> Any:
    """call(address, (integers, pointers and arrays)): call a C function that returns an int64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        passed = []
        for index, kind in enumerate(values):
            value = builder.extract_value(arguments[1], index)
            if isinstance(kind, types.Array):
                passed.append(context.make_array(kind)(context, builder, value).data)
            elif isinstance(kind, types.CPointer):
                passed.append(value)
            else:
                passed.append(context.cast(builder, value, kind, types.int64))
        function = ir.FunctionType(_WORD, [value.type for value in passed])
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), passed)

    return types.int64(types.int64, values), emit


def _take_numbers(typing: Any, counter: Any, count: Any) -> Any:
    """take_numbers(counter, count): add to counter[0] atomically, and return its old value."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", data, arguments[1], "monotonic")

    return types.int64(counter, types.int64), emit


read, write, offset = intrinsic(_read), intrinsic(_write), intrinsic(_offset)
start_of = intrinsic(_start_of)
recast = intrinsic(_recast)
on_stack, offsets = map(intrinsic(prefer_literal=True), (_on_stack, _offsets))
call, take_numbers, words_at = intrinsic(_call), intrinsic(_take_numbers), intrinsic(_words_at)
