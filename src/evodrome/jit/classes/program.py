"""From a class and the functions that drive it to one loop over a tile's lanes.

    int64 lanes(operation, first lane, last lane, tile, heaps, settings)

The object's fields are rows of the tile. Each lane has a heap of two halves: lists and objects
are laid out one after another in one half, and between steps the living ones move to the other.
"""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from evodrome.jit.classes.assembler import DeadEnd, Operand, Site, TooLarge
from evodrome.jit.classes.flow import whole
from evodrome.jit.classes.kinds import ADDRESS, GAME, Inference, Refusal
from evodrome.jit.classes.library import collector
from evodrome.jit.classes.library.collector import HALF_HEAP
from evodrome.jit.classes.statements import Statements
from evodrome.jit.compilation import compiling
from evodrome.jit.simd import LANES

HEAP_ROWS = 3  # the half in use, its first free byte, and where the next collection is due
_NURSERY = 2048  # bytes that are used between collections, beyond twice what lives
_MOST_PASSES = 60
_METADATA = """
!0 = !{!"branch_weights", i32 2000, i32 1}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.vectorize.width", i32 1}
"""
_HEAD = """
entry:
%top = alloca i64
%written = alloca i64
%is_empty = icmp sge i64 %first, %last
br i1 %is_empty, label %end, label %lane
lane:
%index = phi i64 [%first, %entry], [%following, %next]
%column = getelementptr i64, ptr %tile, i64 %index
br label %{body}
next:
%following = add nsw i64 %index, 1
%more = icmp slt i64 %following, %last
br i1 %more, label %lane, label %end
end:
ret i64 0
"""


class Driver(NamedTuple):
    """What the engine does with the object. The first operation starts with a new one."""

    operations: Sequence[Callable[[Any], None]]
    numbers: Mapping[str, Any]  # fields that start as the words of `settings`, typed like these
    constants: Mapping[str, Any]  # fields that start as these values
    slot_row: int  # says which of the heaps is the lane's
    fault_row: int  # zero, or the site at which the lane gave up; such a lane is skipped
    first_row: int  # from here on, the rows are the program's


class Assembly(NamedTuple):
    text: str  # empty if there are refusals
    refusals: Sequence[Site]
    sites: Sequence[Site]  # site n is sites[n - 1]
    end_row: int
    heap_words: int  # for each lane


class _Writer(Statements):
    def __init__(self, inference: Inference, cls: type, driver: Driver) -> None:
        super().__init__(inference)
        self.game_class, self.first_field_row = cls, driver.first_row + HEAP_ROWS
        self.driver, self.refusals, self.active = driver, {}, []

    def write(self) -> str:
        functions = [self._operation(number) for number in range(len(self.driver.operations))]
        self.begin_function()
        given = (whole(f"%{name}") for name in ("roots", "low", "target"))
        self.end_block(f"ret i64 {self.run(collector.collect, *given).raw}")
        signature = "internal i64 @collect(i64 %roots, i64 %low, i64 %target) noinline"
        functions.append(self.end_function(signature, "unreachable"))
        cases = " ".join(f"i64 {n}, label %do{n}" for n in range(len(self.driver.operations)))
        shared = "i64 %first, i64 %last, ptr noalias %tile, i64 %heaps, ptr noalias %settings"
        lines = [f"define i64 @lanes(i64 %operation, {shared}) {{"]
        lines.append(f"switch i64 %operation, label %do0 [{cases}]")
        for n in range(len(self.driver.operations)):
            lines += [f"do{n}:", f"call i64 @operation{n}({shared})", "ret i64 0"]
        return "\n".join([*self.declarations.values(), *functions, *lines, "}", _METADATA])

    def _operation(self, number: int) -> str:
        self.begin_function()
        self.variables, self.context, driver = {}, number, self.driver
        self.allocates = False
        head = _HEAD.format(body=self.block.name)
        fault, half, top = (
            self.further("%column", row * LANES)
            for row in (driver.fault_row, driver.first_row, driver.first_row + 1)
        )
        if number == 0:
            slot = self.emit(f"load i64, ptr {self.further('%column', driver.slot_row * LANES)}")
            own = self.emit(f"add i64 %heaps, {self.emit(f'mul i64 {slot}, {2 * HALF_HEAP}')}")
            self.store(half, [own, own, self.emit(f"add i64 {own}, {_NURSERY}")], LANES)
            self.store(fault, ["0"])
        sound = self.emit(f"icmp eq i64 {self.emit(f'load i64, ptr {fault}')}, 0")
        body = self.new_block()
        self.end_block(f"br i1 {sound}, label %{body.name}, label %next, !prof !0")
        self.block = body
        self.do(f"%limit = add i64 {self.emit(f'load i64, ptr {half}')}, {HALF_HEAP}")
        self.do(f"store i64 {self.emit(f'load i64, ptr {top}')}, ptr %top")
        with contextlib.suppress(DeadEnd):
            try:
                if number == 0:
                    self._set_fields()
                self.run(driver.operations[number], Operand(GAME))
            except Refusal as refusal:
                self.note_refusal(refusal)
                raise DeadEnd from None
            if self.allocates:
                self._collect_if_due(half)
                self.store(top, [self.emit("load i64, ptr %top")])
            self.end_block("br label %next")
        shared = "i64 %first, i64 %last, ptr noalias %tile, i64 %heaps, ptr noalias %settings"
        text = self.end_function(
            f"internal i64 @operation{number}({shared}) noinline",
            f"store i64 %site, ptr {fault}\nbr label %next",
        )
        return text.replace("{\n", "{" + head, 1)

    def _set_fields(self) -> None:
        values = {name: self.constant(value) for name, value in self.driver.constants.items()}
        for index, (name, like) in enumerate(self.driver.numbers.items()):
            values[name] = self.load(self.further("%settings", index), self.constant(like).kind)
        words = self.field_words(self.game_class, values)
        self.store(self.further("%column", self.first_field_row * LANES), words, LANES)

    def _collect_if_due(self, half: str) -> None:
        parts = [part for parts in self.layout(self.game_class).values() for part in parts]
        rows = [self.first_field_row + at for at, part in enumerate(parts) if part == ADDRESS]

        def collect() -> None:
            roots = [self.further("%column", row * LANES) for row in rows]
            low, listed = self.emit(f"load i64, ptr {half}"), self.allocate(8 * (5 + len(rows)))
            header = ["0", self.shape_word([ADDRESS]), *[str(len(rows))] * 2]
            header.append(self.emit(f"add i64 {listed}, {8 * collector.LIST_WORDS}"))
            self.store(
                self.pointer(listed), header + [self.emit(f"load i64, ptr {r}") for r in roots]
            )
            other = self._other_half(low)
            top = self.emit(f"call i64 @collect(i64 {listed}, i64 {low}, i64 {other})")
            for index, root in enumerate(roots):
                self.store(root, [self.peek(other, collector.LIST_WORDS + index)])
            living = self.emit(f"sub i64 {top}, {other}")
            room = self.emit(f"sub i64 {HALF_HEAP // 2}, {living}")
            wanted = self.emit(f"add i64 {living}, {_NURSERY}")
            spare = self.external("llvm.smin.i64", "i64", ("i64", room), ("i64", wanted))
            self.store(half, [other, top, self.emit(f"add i64 {top}, {spare}")], LANES)
            self.do(f"store i64 {top}, ptr %top")

        due = self.emit(f"load i64, ptr {self.further(half, 2 * LANES)}")
        top = self.emit("load i64, ptr %top")
        self.branch(self.emit(f"icmp ugt i64 {top}, {due}"), collect, lambda: None)

    def _other_half(self, low: str) -> str:
        halves = self.emit(f"udiv i64 {self.emit(f'sub i64 {low}, %heaps')}, {HALF_HEAP}")
        offset = self.emit(f"mul i64 {self.emit(f'xor i64 {halves}, 1')}, {HALF_HEAP}")
        return self.emit(f"add i64 %heaps, {offset}")


@compiling()
def assemble(cls: type, driver: Driver) -> Assembly:
    """The program's text, or the lines that have no compiled form."""
    inference, reason = Inference(), "the kinds of its values keep changing"
    for _ in range(_MOST_PASSES):
        inference.changed = False
        writer = _Writer(inference, cls, driver)
        try:
            text = writer.write()
        except TooLarge, RecursionError:
            reason = "the game is too large to compile"
            break
        if not inference.changed:
            refusals, end = sorted(writer.refusals.values()), writer.do_free_row().known
            return Assembly(
                "" if refusals else text, refusals, list(writer.sites), end, HALF_HEAP // 4
            )
    return Assembly("", [Site(*writer.line, reason)], [], 0, 0)
