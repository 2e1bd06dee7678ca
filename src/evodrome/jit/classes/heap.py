"""Values in memory: lists on the agent's heap, and constants in the program.

`library/collector.py` describes the layout.
"""

import enum
import struct
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from evodrome.jit.classes import library
from evodrome.jit.classes.assembler import UNKNOWN, Operand, real_literal
from evodrome.jit.classes.flow import NOTHING, Flow, truth_value, whole
from evodrome.jit.classes.kinds import (
    ADDRESS,
    BOOL,
    CONFLICT,
    FLOAT,
    INT,
    MESSAGE,
    NEVER,
    NUMBER,
    TEXT,
    Inference,
    Kind,
    Slot,
    parts_of,
)
from evodrome.jit.classes.library import collector
from evodrome.jit.classes.library.collector import CAPACITY, ITEMS, LENGTH, LIST_WORDS, WIDTH_BITS

EXACT = 2**53  # whole numbers up to here are floats too
TOO_LARGE = "a whole number is too large for compiled code (keep it below 2**53)"
NO_MEMORY = "its lists and objects need more memory than compiled code has"
_MOST_CONSTANT_ITEMS = 200_000


def static(value: Any) -> Operand:
    """Something that exists only while compiling, such as a function or a module."""
    return Operand(Kind("static", detail=value))


def tuple_of(members: Sequence[Operand], cls: type | None = None) -> Operand:
    known: Any = tuple(member.known for member in members)
    if cls or any(value is UNKNOWN for value in known):
        known = UNKNOWN
    kind = Kind("tuple", tuple(member.kind for member in members), cls)
    return Operand(kind, tuple(part for m in members for part in m.parts), known, tuple(members))


class Heap(Flow):
    def __init__(self, inference: Inference) -> None:
        super().__init__(inference)
        self.allocates = False  # whether the function being written does
        self.constants: dict[Any, Operand] = {}

    def constant_object(self, value: Any) -> Operand:
        raise NotImplementedError

    def constant(self, value: Any) -> Operand:
        if isinstance(value, np.bool_ | np.int64 | np.float64):
            self.note_numpy()
            value = value.item()
        if value is None:
            return NOTHING
        if type(value) is bool:
            return truth_value(str(value).lower())
        if type(value) is int or isinstance(value, enum.IntEnum):
            if not -(2**63) <= value < 2**63:
                self.give_up(TOO_LARGE)
            return whole(int(value))
        if type(value) is float:
            return Operand(FLOAT, (real_literal(value),), value)
        if type(value) is str:
            return self._constant_list(value, value, TEXT)._replace(known=value)
        if isinstance(value, tuple) and (type(value) is tuple or hasattr(value, "_fields")):
            cls = None if type(value) is tuple else type(value)
            return tuple_of([self.constant(member) for member in value], cls)
        if type(value) is list:
            kind = Kind("list", detail=self.inference.slot(("constant", id(value))))
            return self._constant_list(id(value), value, kind)
        if isinstance(value, type | ModuleType) or library.is_function(value):
            return static(value)
        if id(value) not in self.inference.models:
            self.inference.models[id(value)] = value, library.model_of(value)
        if (model := self.inference.models[id(value)][1]) is None:
            return self.constant_object(value)
        if model[0] is None:
            return self.constant_object(model[1])
        if isinstance(value, np.ndarray):
            self.note_numpy()
        return tuple_of([self.constant(member) for member in model[1:]], model[0])

    def note_numpy(self) -> None:
        self.inference.changed |= not self.inference.uses_numpy
        self.inference.uses_numpy = True

    def _constant_list(self, key: Any, items: Sequence[Any], kind: Kind) -> Operand:
        if key not in self.constants:
            if len(items) > _MOST_CONSTANT_ITEMS:
                self.refuse(f"a constant has more than {_MOST_CONSTANT_ITEMS:,} items")
            name, data = self.new_name(), self.new_name()
            self.constants[key] = Operand(kind, (address_of(name),))
            try:
                values = [self.constant(item) for item in items]
                for each in dict.fromkeys(value.kind for value in values if kind != TEXT):
                    self.inference.widen(kind.detail, each)
            except Exception:
                del self.constants[key]
                raise
            item = self.item_kind(kind)
            self.define(
                data, [w for value in values for w in self.words(self.convert(value, item))]
            )
            self.define(name, ["1", "0", str(len(items)), str(len(items)), address_of(data)])
        return self.constants[key]

    def define(self, name: str, words: Sequence[str]) -> None:
        listed = ", ".join(f"i64 {word}" for word in words)
        self.declarations[name] = f"@{name} = private constant [{len(words)} x i64] [{listed}]"

    def convert(self, value: Operand, kind: Kind) -> Operand:
        if kind in (CONFLICT, MESSAGE):
            return Operand(kind)
        if value.kind == kind:
            return value
        if kind.name in ("maybe", "unbound"):
            return self.wrapped(value, kind)
        if kind == INT:
            if value.known is not UNKNOWN:
                return whole(int(value.known))
            return whole(self.emit(f"zext i1 {value.raw} to i64"))
        if kind == NUMBER:
            return Operand(kind, (self.exact_real(value), str(value.kind != FLOAT).lower()))
        if kind.name == "tuple":
            members = map(self.convert, value.members(), kind.members, strict=False)
            return Operand(kind, tuple(part for member in members for part in member.parts))
        if value.kind.name == "tuple":
            if value.known is not UNKNOWN:
                return self._constant_list((kind, repr(value.known)), value.known, kind)
            return self.new_list(value.members(), kind)
        return Operand(kind, value.parts)

    def real(self, value: Operand) -> str:
        if value.kind in (FLOAT, NUMBER):
            return value.raw
        if value.known is not UNKNOWN:
            return real_literal(float(value.known))
        if value.kind == BOOL:
            return self.emit(f"uitofp i1 {value.raw} to double")
        return self.emit(f"sitofp i64 {value.raw} to double")

    def exact_real(self, value: Operand) -> str:
        if value.kind == INT and (value.known is UNKNOWN or abs(value.known) > EXACT):
            shifted = self.emit(f"add i64 {value.raw}, {EXACT}")
            self.require(self.emit(f"icmp ule i64 {shifted}, {2 * EXACT}"), TOO_LARGE)
        return self.real(value)

    def words(self, value: Operand) -> list[str]:
        return list(map(self._word, parts_of(value.kind), value.parts, strict=False))

    def _word(self, part: str, raw: str) -> str:
        if part == "i1":
            return {"true": "1", "false": "0"}.get(raw) or self.emit(f"zext i1 {raw} to i64")
        if part == "double" and raw.startswith("0x"):
            return str(struct.unpack(">q", bytes.fromhex(raw[2:]))[0])
        return self.emit(f"bitcast double {raw} to i64") if part == "double" else raw

    def pointer(self, address: str, word: int | str = 0) -> str:
        return self.further(self.emit(f"inttoptr i64 {address} to ptr"), word)

    def further(self, pointer: str, words: int | str) -> str:
        return self.emit(f"getelementptr i64, ptr {pointer}, i64 {words}") if words else pointer

    def peek(self, address: str, word: int | str) -> str:
        return self.emit(f"load i64, ptr {self.pointer(address, word)}")

    def load(self, pointer: str, kind: Kind, stride: int = 1) -> Operand:
        if kind == NEVER:
            self.give_up("a list is empty")
        parts = []
        for index, part in enumerate(parts_of(kind)):
            stored = "double" if part == "double" else "i64"
            raw = self.emit(f"load {stored}, ptr {self.further(pointer, index * stride)}")
            parts.append(self.emit(f"trunc i64 {raw} to i1") if part == "i1" else raw)
        return Operand(kind, tuple(parts))

    def store(self, pointer: str, words: Sequence[str], stride: int = 1) -> None:
        for index, word in enumerate(words):
            self.do(f"store i64 {word}, ptr {self.further(pointer, index * stride)}")

    def stored_words(self, slot: Slot, value: Operand) -> list[str]:
        return self.words(self.convert(value, self.inference.widen(slot, value.kind)))

    def allocate(self, size: int | str) -> str:
        """The address of `size` bytes."""
        self.allocates = True
        address = self.emit("load i64, ptr %top")
        end = self.emit(f"add i64 {address}, {size}")
        self.require(self.emit(f"icmp ule i64 {end}, %limit"), NO_MEMORY)
        self.do(f"store i64 {end}, ptr %top")
        return address

    def shape_word(self, parts: Sequence[str]) -> str:
        if len(parts) > collector.WIDEST:
            self.refuse("an object or a list's item has too many parts. Move some into a list")
        addresses = sum(1 << index for index, part in enumerate(parts) if part == ADDRESS)
        return str(len(parts) | addresses << WIDTH_BITS)

    def item_kind(self, kind: Kind) -> Kind:
        item: Kind = TEXT if kind == TEXT else kind.detail.kind
        return item

    def new_list(self, items: Sequence[Operand], kind: Kind | None = None) -> Operand:
        kind = kind or Kind("list", detail=self.inference.slot(self.place("list")))
        for item in items:
            self.inference.widen(kind.detail, item.kind)
        words = [word for item in items for word in self.stored_words(kind.detail, item)]
        parts, capacity = parts_of(kind.detail.kind), len(items) or 8
        address = self.allocate(8 * (LIST_WORDS + capacity * len(parts)))
        data = self.emit(f"add i64 {address}, {8 * LIST_WORDS}")
        header = ["0", self.shape_word(parts), str(len(items)), str(capacity), data]
        self.store(self.pointer(address), [*header, *words])
        return Operand(kind, (address,))

    def length(self, items: Operand) -> str:
        return self.peek(items.raw, LENGTH)

    def item_pointer(self, items: Operand, index: str) -> str:
        width = len(parts_of(self.item_kind(items.kind)))
        return self.pointer(self.peek(items.raw, ITEMS), self.emit(f"mul i64 {index}, {width}"))

    def item(self, items: Operand, index: str) -> Operand:
        return self.load(self.item_pointer(items, index), self.item_kind(items.kind))

    def put(self, items: Operand, index: str, value: Operand) -> None:
        words = self.stored_words(items.kind.detail, value)
        self.require_own(items)
        self.store(self.item_pointer(items, index), words)

    def require_own(self, value: Operand) -> None:
        self.require(
            self.emit(f"icmp eq i64 {self.peek(value.raw, 0)}, 0"),
            "it changes something that all episodes share (make a copy of it in reset)",
        )

    def resize(self, items: Operand, length: str) -> None:
        """New items are unset."""

        def grow() -> None:
            self.require(self.emit(f"icmp ult i64 {length}, {2**32}"), NO_MEMORY)
            width = 8 * len(parts_of(self.item_kind(items.kind)))
            capacity = self.emit(f"shl i64 {length}, 1")
            data = self.allocate(self.emit(f"mul i64 {capacity}, {width}"))
            size = self.emit(f"mul i64 {self.length(items)}, {width}")
            self.move(self.pointer(data), self.pointer(self.peek(items.raw, ITEMS)), size)
            self.store(self.pointer(items.raw, CAPACITY), [capacity, data])

        self.require_own(items)
        full = self.emit(f"icmp ugt i64 {length}, {self.peek(items.raw, CAPACITY)}")
        self.branch(full, grow, lambda: None)
        self.store(self.pointer(items.raw, LENGTH), [length])

    def move(self, target: str, source: str, size: str) -> None:
        name = "llvm.memmove.p0.p0.i64"
        self.declarations[name] = f"declare void @{name}(ptr, ptr, i64, i1)"
        self.do(f"call void @{name}(ptr {target}, ptr {source}, i64 {size}, i1 false)")


def address_of(name: str) -> str:
    return f"ptrtoint (ptr @{name} to i64)"
