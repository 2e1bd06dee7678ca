"""The types of compiled values, and how they widen until every use of a place agrees."""

import functools
from collections.abc import Hashable
from typing import Any, NamedTuple


class Refusal(Exception):
    """This line has no compiled form. The text says why, and what to write instead."""


class Kind(NamedTuple):
    name: str
    members: tuple[Kind, ...] = ()  # of a tuple, or what a "maybe" or an "unbound" may hold
    detail: Any = None  # a tuple's class, a list's Slot, an object's classes, a static's value


NEVER, NONE, GAME = Kind("never"), Kind("none"), Kind("game")
BOOL, INT, FLOAT = Kind("bool"), Kind("int"), Kind("float")
NUMBER = Kind("number")  # a float, and whether Python holds it as a whole number
TEXT = Kind("text")  # a constant string; equal ones have one address
MESSAGE = Kind("message")  # a string that was put together, which can be kept but not read
CONFLICT = Kind("conflict")  # a variable that held unrelated things on two paths
NUMERIC = BOOL, INT, FLOAT, NUMBER
SEQUENCES = "list", "row"  # a row is a tuple whose length is known only at run time

ADDRESS = "address"  # an i64 that the collector follows
_PARTS = {
    "bool": ("i1",),
    "int": ("i64",),
    "float": ("double",),
    "number": ("double", "i1"),
    "text": ("i64",),
    "maybe": ("i1",),
    "unbound": ("i1",),
    **dict.fromkeys(("list", "row", "object"), (ADDRESS,)),
}
_WORDS = {
    "none": "None",
    "row": "a tuple",
    "game": "the game",
    "bool": "True or False",
    "int": "a whole number",
    **dict.fromkeys(("float", "number"), "a number"),
    **dict.fromkeys(("text", "message"), "text"),
}


@functools.lru_cache(4096)
def parts_of(kind: Kind) -> tuple[str, ...]:
    """The machine values that hold it. In memory each takes one word."""
    return (*_PARTS.get(kind.name, ()), *(part for k in kind.members for part in parts_of(k)))


def describe(kind: Kind) -> str:
    if kind.name in ("maybe", "unbound"):
        return describe(kind.members[0])
    if kind.name == "static":
        return str(getattr(kind.detail, "__name__", "a function or generator"))
    if kind.name == "object":
        return "a " + " or ".join(cls.__name__ for cls in kind.detail)
    if kind.name == "tuple" and kind.detail:
        return str(getattr(kind.detail, "title", f"a {kind.detail.__name__}"))
    return _WORDS.get(kind.name, f"a {kind.name}")


class Slot:
    """The kind of a field, or of a list's items. Lists that can meet share one slot."""

    def __init__(self) -> None:
        self._kind, self._merged = NEVER, self

    def root(self) -> Slot:
        return self if self._merged is self else self._merged.root()

    @property
    def kind(self) -> Kind:
        return self.root()._kind


class Inference:
    """What outlasts a pass over the program. Passes repeat until one changes nothing."""

    def __init__(self) -> None:
        self.changed = True
        self.uses_numpy = False
        self.fields: dict[type, dict[str, Slot]] = {}
        self.carried: dict[int, dict[Any, Kind]] = {}  # the variables that each loop changes
        self.places: dict[Hashable, int] = {}
        self.models: dict[int, Any] = {}  # by id, a constant and the library's form of it
        self._slots: dict[Hashable, Slot] = {}

    def slot(self, key: Hashable) -> Slot:
        return self._slots.get(key) or self._slots.setdefault(key, Slot())

    def widen(self, slot: Slot, kind: Kind) -> Kind:
        joined = self.join(slot.kind, kind)
        if joined != slot.kind:
            slot.root()._kind, self.changed = joined, True
        return joined

    def join(self, a: Kind, b: Kind) -> Kind:
        """The narrowest kind that holds both. It equals `a` if that will do."""
        if a == b or b == NEVER:
            return a
        if a == NEVER:
            return b
        if CONFLICT in (a, b):
            return CONFLICT
        for wrapper in "unbound", "maybe":
            if wrapper in (a.name, b.name) or (wrapper == "maybe" and NONE in (a, b)):
                return Kind(wrapper, (self.join(_inside(a, wrapper), _inside(b, wrapper)),))
        if a in NUMERIC and b in NUMERIC:
            return INT if {a, b} == {BOOL, INT} else NUMBER
        if {a, b} == {TEXT, MESSAGE}:
            return MESSAGE
        if a.name == b.name == "object":
            return a._replace(detail=tuple(dict.fromkeys((*a.detail, *b.detail))))
        if a.name == b.name and a.name in SEQUENCES:
            self._merge(a.detail.root(), b.detail.root())
            return a
        if a.name == b.name == "tuple" and (a.detail, len(a.members)) == (b.detail, len(b.members)):
            return a._replace(members=tuple(map(self.join, a.members, b.members, strict=False)))
        if all(k.name == "row" or (k.name == "tuple" and not k.detail) for k in (a, b)):
            row = next((k for k in (a, b) if k.name == "row"), None)
            items = functools.reduce(self.join, (*a.members, *b.members), NEVER)
            row = row or Kind("row", detail=self.slot(("row", items)))
            self.widen(row.detail, items)
            return row
        instead = "Give each a variable, list or attribute of its own"
        if a.name == b.name == "static":
            instead = "Choose between them with `if` where they are used"
        elif a in NUMERIC or b in NUMERIC:
            instead += ', and write None for "nothing"'
        raise Refusal(f"{describe(a)} and {describe(b)} are kept in the same place. {instead}")

    def _merge(self, a: Slot, b: Slot) -> None:
        if a is not b:
            b._merged = a
            try:
                self.widen(a, b._kind)
            except Refusal:
                b._merged = b
                raise
            self.changed = True


def _inside(kind: Kind, wrapper: str) -> Kind:
    if kind.name == wrapper:
        return kind.members[0]
    return NEVER if (kind, wrapper) == (NONE, "maybe") else kind
