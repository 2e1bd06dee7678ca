"""LLVM's assembly language, as text. A program is written many times over while its types
settle, and llvmlite's builder is too slow for that."""

import struct
from typing import Any, NamedTuple, NoReturn

from evodrome.jit.classes.kinds import ADDRESS, Inference, Kind, Refusal, parts_of

UNKNOWN: Any = object()
_MOST_INSTRUCTIONS = 120_000


class DeadEnd(Exception):
    """No path goes on from here: it has jumped elsewhere, or given up."""


class TooLarge(Exception):
    """The program would take too long to compile."""


class Operand(NamedTuple):
    kind: Kind
    parts: tuple[str, ...] = ()
    known: Any = UNKNOWN  # its value, if that is a constant
    made_of: tuple[Operand, ...] = ()  # a tuple's members, some of which may be constants

    @property
    def raw(self) -> str:
        return self.parts[0]

    def members(self) -> list[Operand]:
        """Of a tuple."""
        if self.made_of:
            return list(self.made_of)
        found, start = [], 0
        for kind in self.kind.members:
            end = start + len(parts_of(kind))
            found.append(Operand(kind, self.parts[start:end]))
            start = end
        return found

    def inside(self) -> Operand:
        """Of a "maybe" or an "unbound", whose first part says whether this is there."""
        return Operand(self.kind.members[0], self.parts[1:])


class Site(NamedTuple):
    """A line of the user's, and why compiled code cannot go on there."""

    file: str
    line: int
    reason: str


class Block:
    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: list[str] = []
        self.ended = False


def machine_type(part: str) -> str:
    return "i64" if part == ADDRESS else part


def real_literal(number: float) -> str:
    return f"0x{struct.pack('>d', number).hex()}"


def zeros(kind: Kind) -> tuple[str, ...]:
    blank = {"double": real_literal(0.0), "i1": "false"}
    return tuple(blank.get(part, "0") for part in parts_of(kind))


class Assembler:
    def __init__(self, inference: Inference) -> None:
        self.inference = inference
        self.line = ("", 0)  # the user's, also while the library's code is written for it
        self.sites: dict[Site, int] = {}  # numbered from 1
        self.declarations: dict[str, str] = {}
        self._count = 0
        self.begin_function()

    def begin_function(self) -> None:
        self._blocks: list[Block] = []
        self._failures: list[str] = []
        self.block = self.new_block()

    def end_function(self, signature: str, on_failure: str) -> str:
        """`on_failure` is the code that runs after giving up, with the site in %site."""
        lines = [f"define {signature} {{"]
        for block in self._blocks:
            if not block.ended:
                self.block = block
                self._fail("compiled code cannot go on here")
            lines += [f"{block.name}:", *block.lines]
        if self._failures:
            lines += ["failed:", f"%site = phi i64 {', '.join(self._failures)}", on_failure]
        return "\n".join([*lines, "}"])

    def new_name(self) -> str:
        self._count += 1
        if self._count > _MOST_INSTRUCTIONS:
            raise TooLarge
        return f"v{self._count}"

    def new_block(self) -> Block:
        self._blocks.append(Block(self.new_name()))
        return self._blocks[-1]

    def emit(self, instruction: str) -> str:
        name = f"%{self.new_name()}"
        self.block.lines.append(f"{name} = {instruction}")
        return name

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def end_block(self, instruction: str) -> None:
        self.do(instruction)
        self.block.ended = True

    def external(self, name: str, result: str, *arguments: tuple[str, str]) -> str:
        """Call one of LLVM's intrinsics, or a pure function of the C library as it is."""
        # Without `nobuiltin`, LLVM turns pow(x, 2) into x * x, which can differ in the last bit.
        pure = "" if name.startswith("llvm.") else "nobuiltin nounwind willreturn readnone"
        kinds = ", ".join(kind for kind, _ in arguments)
        self.declarations[name] = f"declare {result} @{name}({kinds}) {pure}"
        return self.emit(f"call {result} @{name}({', '.join(map(' '.join, arguments))})")

    def both(self, a: str, b: str) -> str:
        if "false" in (a, b):
            return "false"
        return b if a == "true" else a if b == "true" else self.emit(f"and i1 {a}, {b}")

    def negated(self, a: str) -> str:
        return {"true": "false", "false": "true"}.get(a) or self.emit(f"xor i1 {a}, true")

    def require(self, condition: str, reason: str) -> None:
        """Give up unless the condition holds. Python then plays the episode from its start."""
        if condition == "false":
            self.give_up(reason)
        if condition != "true":
            following = self.new_block()
            self._note_failure(reason)
            self.end_block(f"br i1 {condition}, label %{following.name}, label %failed, !prof !0")
            self.block = following

    def give_up(self, reason: str) -> NoReturn:
        self._fail(reason)
        raise DeadEnd

    def refuse(self, reason: str) -> NoReturn:
        raise Refusal(reason)

    def _fail(self, reason: str) -> None:
        self._note_failure(reason)
        self.end_block("br label %failed")

    def _note_failure(self, reason: str) -> None:
        number = self.sites.setdefault(Site(*self.line, reason), len(self.sites) + 1)
        self._failures.append(f"[{number}, %{self.block.name}]")
