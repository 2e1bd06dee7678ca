"""LLVM values with Python's operators, so that emitted arithmetic reads like arithmetic."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

WHOLE, REAL = ir.IntType(64), ir.DoubleType()


def _operator(whole: str, real: str = "", swap: bool = False) -> Callable[[Value, Any], Value]:
    def emit(self: Value, other: Any) -> Value:
        pair = self.raw, self.like(other).raw
        instruction = getattr(self.builder, real if self.is_real else whole)
        return Value(self.builder, instruction(*(pair[::-1] if swap else pair)))

    return emit


def _comparison(sign: str) -> Callable[[Value, Any], Value]:
    def emit(self: Value, other: Any) -> Value:
        compare = self.builder.fcmp_ordered if self.is_real else self.builder.icmp_signed
        return Value(self.builder, compare(sign, self.raw, self.like(other).raw))

    return emit


class Value:
    """Whole numbers wrap around, and `%` takes the sign of its left side, as in the hardware."""

    def __init__(self, builder: Any, raw: Any) -> None:
        self.builder, self.raw = builder, raw
        self.is_real = not isinstance(raw.type, ir.IntType)

    __add__, __radd__ = _operator("add", "fadd"), _operator("add", "fadd", swap=True)
    __sub__, __rsub__ = _operator("sub", "fsub"), _operator("sub", "fsub", swap=True)
    __mul__, __rmul__ = _operator("mul", "fmul"), _operator("mul", "fmul", swap=True)
    __truediv__, __mod__ = _operator("sdiv", "fdiv"), _operator("srem")
    __and__, __or__, __xor__ = _operator("and_"), _operator("or_"), _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("ashr")
    __lt__, __le__, equals = _comparison("<"), _comparison("<="), _comparison("==")
    __gt__, __ge__ = _comparison(">"), _comparison(">=")

    def __invert__(self) -> Value:
        return Value(self.builder, self.builder.not_(self.raw))

    def __abs__(self) -> Value:
        if not self.is_real:
            return self.unless(self < 0, 0 - self)
        bits = Value(self.builder, self.builder.bitcast(self.raw, WHOLE))  # NVVM has no llvm.fabs
        return Value(self.builder, self.builder.bitcast((bits & (2**63 - 1)).raw, REAL))

    def like(self, other: Any) -> Value:
        """A Python number as a constant of this value's type."""
        return other if isinstance(other, Value) else Value(self.builder, self.raw.type(other))

    def unless(self, condition: Value, other: Any) -> Value:
        chosen = self.builder.select(condition.raw, self.like(other).raw, self.raw)
        return Value(self.builder, chosen)

    def apply(self, intrinsic: str, *others: Any) -> Value:
        arguments = [self.raw, *(self.like(other).raw for other in others)]
        kind = ir.FunctionType(self.raw.type, [self.raw.type] * len(arguments))
        function = self.builder.module.declare_intrinsic(f"llvm.{intrinsic}", [self.raw.type], kind)
        return Value(self.builder, self.builder.call(function, arguments))

    def real(self) -> Value:
        return Value(self.builder, self.builder.sitofp(self.raw, REAL))

    def whole(self) -> Value:
        return Value(self.builder, self.builder.fptosi(self.raw, WHOLE))

    def is_finite(self) -> Value:
        return abs(self) < float("inf")

    def is_nan(self) -> Value:
        return ~self.equals(self)
