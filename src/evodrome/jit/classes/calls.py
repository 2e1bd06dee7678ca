"""Calls and iteration. Every call is inlined, so each has the types of its own arguments.

A generator is inlined where it is consumed: each `yield` writes the body of the consumer's loop.
"""

import ast
import contextlib
import dataclasses
import enum
import functools
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any

from evodrome.annotations import signature_of
from evodrome.jit.classes import library
from evodrome.jit.classes.assembler import UNKNOWN, DeadEnd, Operand
from evodrome.jit.classes.flow import NOTHING, Label, whole
from evodrome.jit.classes.heap import static, tuple_of
from evodrome.jit.classes.kinds import SEQUENCES, TEXT, Refusal, describe
from evodrome.jit.classes.library import numpy_maths, primitives, sequences
from evodrome.jit.classes.objects import Method, is_generated, member_of
from evodrome.jit.classes.operators import Operators, is_tuple
from evodrome.jit.fingerprint import in_library, is_built_in
from evodrome.jit.source import Definition, definition_of, own_nodes

Consumer = Callable[[Operand], Any]
Keywords = dict[str, Operand]

MOST_TURNS = 2_000_000
ENDLESS = "a loop has very many turns"
_DEEPEST = 24
_Missing = type(dataclasses.MISSING)  # a pickled dataclass has an instance of its own


@dataclasses.dataclass(eq=False)
class Scope:
    """One inlined call, or one comprehension."""

    number: int
    node: ast.AST
    function: FunctionType  # whose globals it sees
    parent: Scope | None = None
    returns: Label = dataclasses.field(default_factory=list)
    loops: list[tuple[Label, Label]] = dataclasses.field(default_factory=list)  # break, continue
    consumer: Consumer | None = None


@dataclasses.dataclass(eq=False)
class Closure:
    """A function's source, with its defaults and the scope that it was defined in."""

    node: Definition
    function: FunctionType
    parent: Scope | None
    defaults: dict[str, Callable[[], Operand]]


@dataclasses.dataclass(eq=False)
class Lazy:
    """A generator that has not been consumed."""

    write: Callable[[Consumer], Any]
    loop_depth: int


@functools.lru_cache(4096)
def _yields(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(node))


class Calls(Operators):
    scope: Scope
    active: list[ast.AST]  # the source of each live scope

    def write_body(self, node: Definition) -> Operand | None:
        raise NotImplementedError

    def run(self, function: Any, *arguments: Operand) -> Operand:
        return self.call(static(function), arguments, {})

    def call(self, callee: Operand, arguments: Sequence[Operand], keywords: Keywords) -> Operand:
        if (callee := self.present(callee)).kind.name != "static":
            callee = self.attribute(callee, "__call__")
        target = callee.kind.detail
        if isinstance(target, Method) and isinstance(name := target.function, str):
            return self.for_each_class(
                target.owner, lambda one: self.call(self.attribute(one, name), arguments, keywords)
            )
        if isinstance(target, Method):
            return self.call(static(target.function), [target.owner, *arguments], keywords)
        if isinstance(target, Closure):
            name = getattr(target.node, "name", "the lambda")
            return self._inline(target, arguments, keywords, name)
        if str(getattr(target, "__module__", "")).startswith("numpy"):
            self.note_numpy()
            numpy_maths.learn(target)
        if target is dict and keywords:
            self.refuse('dict(a=1) does not compile. Write {"a": 1}')
        model = library.MODELS.get(target, target)
        if isinstance(model, type):
            return self._construct(model, arguments, keywords)
        if not isinstance(model, FunctionType) or in_library(model):
            self.refuse(library.advice_on(target))
        if model.__module__ == primitives.__name__:
            write = getattr(self, f"do_{model.__name__}")
            try:
                _signature(write.__func__).bind(self, *arguments, **keywords)
            except TypeError:
                self.refuse(f"{target.__name__} does not compile with these arguments")
            return write(*arguments, **keywords) or NOTHING
        title = getattr(target, "__name__", model.__name__)
        return self._inline(self._closure(model), arguments, keywords, title)

    def _closure(self, function: FunctionType) -> Closure:
        if (node := definition_of(function)) is None:
            self.refuse(f"the text of {function.__name__} cannot be found. Keep it in a saved file")
        names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        values = dict(zip(reversed(names), reversed(function.__defaults__ or ()), strict=False))
        values |= function.__kwdefaults__ or {}
        defaults = {name: functools.partial(self.constant, v) for name, v in values.items()}
        return Closure(node, function, None, dict(defaults))

    def _inline(
        self, closure: Closure, given: Sequence[Operand], keywords: Keywords, title: str
    ) -> Operand:
        node, spec = closure.node, closure.node.args
        names = [each.arg for each in (*spec.posonlyargs, *spec.args)]
        values = dict(zip(names, given, strict=False))
        if spec.vararg:
            values[spec.vararg.arg] = tuple_of(given[len(names) :])
        surplus = len(given) > len(names) and not spec.vararg
        names += [each.arg for each in spec.kwonlyargs]
        missing = {*names} - {*values, *keywords, *closure.defaults}
        if surplus or missing or {*keywords} - ({*names} - {*values}):
            self.refuse(f"{title} does not compile with these arguments")
        values |= keywords
        values |= {name: make() for name, make in closure.defaults.items() if name not in values}

        def write(consumer: Consumer | None) -> Operand:
            with self.entering(node, closure.function, closure.parent) as scope:
                scope.consumer = consumer
                self.variables |= {(scope.number, name): value for name, value in values.items()}
                self.reach(scope.returns, lambda: self.write_body(node))
            return self.land(scope.returns)

        return static(Lazy(write, self.loop_depth)) if _yields(node) else write(None)

    @contextlib.contextmanager
    def entering(self, node: Any, function: FunctionType, parent: Scope | None) -> Iterator[Scope]:
        if not is_built_in(function) and self.active.count(node) > 1:
            self.refuse("a function that calls itself does not compile. Use a loop and a list")
        if len(self.live) > _DEEPEST:
            self.refuse("calls are nested too deeply to compile")
        with self.resuming(Scope(number := self.place(node), node, function, parent), number):
            self.live.append(number)
            self.active.append(node)
            try:
                yield self.scope
            finally:
                self.live.pop()
                self.active.pop()

    @contextlib.contextmanager
    def resuming(self, scope: Scope, context: Any) -> Iterator[None]:
        before = getattr(self, "scope", scope), self.context, self.line
        self.scope, self.context = scope, context
        try:
            yield
        finally:
            self.scope, self.context = before[:2]
        self.line = before[2]  # a refusal keeps its own line

    def _construct(self, cls: Any, arguments: Sequence[Operand], keywords: Keywords) -> Operand:
        if issubclass(cls, BaseException):
            self.give_up(f"it raises {cls.__name__}")
        if issubclass(cls, enum.Enum):
            return self.run(sequences.member_with_value, static(cls), *arguments)
        if hasattr(cls, "_fields") and issubclass(cls, tuple | primitives.Model):
            values = dict(zip(cls._fields, arguments, strict=False)) | keywords
            defaults = getattr(cls, "_field_defaults", {})
            values |= {k: self.constant(v) for k, v in defaults.items() if k not in values}
            if len(arguments) > len(cls._fields) or {*values} != {*cls._fields}:
                self.refuse(f"{cls.__name__} has other fields than these")
            return tuple_of([values[name] for name in cls._fields], cls)
        made = self.new_object(cls)
        self.initialise(made, member_of(cls, "__init__"), arguments, keywords)
        return made

    def initialise(
        self, made: Operand, init: Any, given: Sequence[Operand], named: Keywords
    ) -> None:
        if not is_generated(init):
            if init is not UNKNOWN:
                self.call(static(init), [made, *given], named)
            return
        cls = self.class_of(made)
        owner = next(base for base in cls.__mro__ if vars(base).get("__init__") is init)
        try:
            values = signature_of(init).bind(made, *given, **named).arguments
        except TypeError as error:
            self.refuse(f"{cls.__name__}: {error}")
        for field in dataclasses.fields(owner):
            if field.name in values:
                self.set_field(made, field.name, values[field.name])
            elif not isinstance(field.default_factory, _Missing):
                self.set_field(made, field.name, self.run(field.default_factory))
            elif not isinstance(field.default, _Missing):
                self.set_field(made, field.name, self.constant(field.default))
        if hasattr(owner, "__post_init__"):
            self.run(cls.__post_init__, made)

    def each(self, items: Operand, write: Consumer) -> None:
        """Write a loop over anything that can be iterated."""
        scope, context, line = self.scope, self.context, self.line

        def consume(item: Operand) -> None:
            with self.resuming(scope, context):
                self.line = line
                write(item)

        target = (items := self.present(items)).kind.detail
        if isinstance(target, Lazy):
            if target.loop_depth != self.loop_depth:
                self.refuse("a generator is used more than once. Make it a list")
            target.loop_depth = -1
            target.write(consume)
        elif items.kind.name == "static" and isinstance(target, enum.EnumMeta):
            self.each(self.constant(tuple(target)), write)
        elif target is sequences.Range:
            start, _, step = (member.raw for member in items.members())
            count = self.run_special(items, "len").raw
            self.require(self.emit(f"icmp sle i64 {count}, {MOST_TURNS}"), ENDLESS)

            def at(turn: str) -> Operand:
                return whole(self.emit(f"add i64 {start}, {self.emit(f'mul i64 {turn}, {step}')}"))

            self._count_up(lambda: count, lambda turn: write(at(turn)))
        elif is_tuple(items) and not self._is_uniform(items):
            for member in items.members():
                write(member)
        elif is_tuple(items) or items.kind.name in SEQUENCES or items.kind == TEXT:
            row = self.as_sequence(items)
            self._count_up(lambda: self.length(row), lambda turn: write(self.item(row, turn)))
        elif self.special(items, "iter"):
            self.each(self.run_special(items, "iter"), write)
        else:
            self.refuse(f"a loop over {describe(items.kind)} does not compile")

    def _is_uniform(self, items: Operand) -> bool:
        try:
            functools.reduce(self.inference.join, items.kind.members or [items.kind])
        except Refusal:
            return False
        return bool(items.kind.members)

    def _count_up(self, count: Callable[[], str], write: Callable[[str], Any]) -> None:
        after: Label = []

        def write_turn(turn: str) -> None:
            self.leave_unless(self.emit(f"icmp slt i64 {turn}, {count()}"), after)
            write(turn)

        with contextlib.suppress(DeadEnd):
            self.loop(write_turn)
        self.land(after)

    def append(self, items: Operand, item: Operand) -> None:
        self.inference.widen(items.kind.detail, item.kind)
        self.resize(items, self.emit(f"add nsw i64 {(length := self.length(items))}, 1"))
        self.put(items, length, item)

    def listed(self, items: Operand) -> Operand:
        """A new list, as `list` makes it."""
        if is_tuple(items):
            return self.new_list(items.members())
        made = self.new_list([])
        self.each(items, lambda item: self.append(made, item))
        return made

    def unpacked(self, items: Operand, count: int) -> list[Operand]:
        reason = f"expected {count} values to unpack"
        if is_tuple(items := self.present(items)):
            self.require(str(len(items.kind.members) == count).lower(), reason)
            return items.members()
        items = items if items.kind.name in SEQUENCES else self.listed(items)
        self.require(self.emit(f"icmp eq i64 {self.length(items)}, {count}"), reason)
        return [self.item(items, str(index)) for index in range(count)]


_signature = functools.cache(signature_of)
