"""64-bit arithmetic that knows when it differs from Python's unbounded integers.

Each operation gives its wrapped result, and whether that overflowed. LLVM's own overflow
intrinsics would keep the lane loops from vectorising.
"""

import operator
from typing import Any, NamedTuple

from evodrome.jit.checks.values import Value

LOWEST, HIGHEST = -(2**63), 2**63 - 1
LARGEST_MODULUS = 2**56  # up to here, a float finds a product's quotient closely enough


def add(a: Value, b: Value) -> tuple[Value, Value]:
    total = a + b
    return total, ((a ^ total) & (b ^ total)) < 0


def subtract(a: Value, b: Value) -> tuple[Value, Value]:
    rest = a - b
    return rest, ((a ^ b) & (a ^ rest)) < 0


def multiply(a: Value, b: Value) -> tuple[Value, Value]:
    product = a * b
    for factor, other in (a, b), (b, a):
        if isinstance(known := getattr(factor.raw, "constant", None), int) and known > 0:
            return product, (other > HIGHEST // known) | (other < -(-LOWEST // known))
    return product, abs(a.real() * b.real() - product.real()) > 2.0**62


def shift_left(a: Value, count: Value) -> tuple[Value, Value]:
    shifted = (a << (count & 63)).unless(count > 63, 0)
    return shifted, ~shift_right(shifted, count).equals(a)


def shift_right(a: Value, count: Value) -> Value:
    return a >> count.unless(count > 63, 63)


def power(base: Value, exponent: Value, bits: int = 64) -> Value:
    """By the exponent's lowest `bits`."""
    result = base.like(1)
    known = getattr(exponent.raw, "constant", None)
    for bit in range(min(bits, (known % 2**64).bit_length()) if isinstance(known, int) else bits):
        result = result.unless(((exponent >> bit) & 1) > 0, result * base)
        base = base * base
    return result


def checked_power(base: Value, exponent: Value) -> tuple[Value, Value]:
    """For an exponent that is not negative, or a base of 1 or -1."""
    # Beyond 63 only the powers of 0, 1 and -1 fit, and those depend on parity alone.
    small = exponent.unless(exponent > 63, 62 + (exponent & 1))
    small = exponent if getattr(exponent.raw, "constant", None) in range(64) else small
    result, estimate = power(base, small, 6), power(base.real(), small, 6)
    beyond = (exponent > 63) & ((base > 1) | (base < -1))
    return result, beyond | (abs(estimate - result.real()) > 2.0**62)


OVERFLOWING = {operator.add: add, operator.sub: subtract, operator.mul: multiply}


class Term(NamedTuple):
    """A sum or product on its way to a `%`, which can undo its overflow."""

    wrapped: Value
    overflowed: Value
    operation: Any = None
    operands: tuple[Term, ...] = ()

    def residue(self, modulus: Value) -> Value:
        """A number that is congruent to the true value, and nearer to zero than `modulus`."""
        if not self.operands:
            return self.wrapped % modulus
        a, b = (operand.residue(modulus) for operand in self.operands)
        result: Value = self.operation(a, b)
        if self.operation is operator.mul:
            result -= (a.real() * b.real() / modulus.real()).whole() * modulus
        return result % modulus
