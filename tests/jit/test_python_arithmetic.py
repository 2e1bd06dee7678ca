"""Users' compiled arithmetic against plain Python: the same value, or a fault with the line."""

import itertools
import math
import random

import numpy as np
import pytest

import evodrome
from evodrome.jit import compiled
from evodrome.jit.checks.faults import Fault, line_of
from evodrome.jit.checks.lowering import last_fault

# These never refuse what Python can compute, unless the result itself is beyond 64 bits.
WHOLE = """a + b; a - b; a * b; a * 1103515245; -3 * a; -a; abs(a); ~a; a // b; a % b
a >> b; a << (b % 200); a << -(b % 2); (a % 23 - 11) ** (b % 70); (a % 4 - 2) ** (b % 99999)
divmod(a, b)[0]; a ** 2; a ** 3; a & b; a | b; a ^ b; (a * 6364136223846793005 + b) & 0xFFFFFFFF
(a ** (b % 300)) & 0xFFFFFF; 3 ** (b % 40); (a % 3 - 1) ** (b % 4 * 64); a ** 0
(a * b + 12345) % 2**32; ((a * b) >> 16) & 0xFFFF; ((a << 13) ^ a * b) & 0xFFFF
(a * 1103515245 + 12345) % 1000003; (a * b * a - b) % (2**55 + 3); (a * b) % -97
(a * b + a) % (b % 1000); (a * b) & 0xFFFFFFFFFFFFFFFF; round(a); math.floor(a); int(a)
int(x); round(x); math.floor(x); math.ceil(x); math.trunc(x); min(a, b); sum((a, b))
p + q; p - q; p * a; -p; abs(p); p << 10; p // q; p % q; p ** q; p & q; p ^ q; int(p); max(p, q)
sum((p, q, p)); x < y; x == y; x != y; not x; bool(x); (a, b, 7)[b % 9 - 4]
evodrome.integer(a, 1, 1000)"""
REAL = """x + y; x * y; x / y; x // y; x % y; divmod(x, y)[1]; a / b; x / p; x ** 2; x ** y; x ** -2
2 ** -(a % 900); 10 ** -3; pow(2, -(a % 9)); min(x / y, 5.0); max(0.0, math.sqrt(x)); min(x, y)
max(x, y); min(1.0, math.exp(x)); math.log(x); math.acos(x); math.pow(x, y); math.atan2(x, y)
math.tan(x); math.tanh(x); math.hypot(x, y); math.hypot(a, b); abs(x); math.copysign(x, y)
round(x, 1); round(x, 2); round(x, b % 9 - 4); x * p; a + x"""
# And these may refuse.
ANGLES = "math.sin(x); math.cos(x); math.cos(a + 0.05 * b); math.sin(a)"
LIMITED = "a ** (b % 5 - 2); (a * b) % (2**61 - 1); (a * b) // 7; evodrome.integer(a, 1, b)"
LIMITED += "; (a if p else 0.5) % 10"
EXPRESSIONS = {
    expression.strip(): group
    for group in (WHOLE, REAL, ANGLES, LIMITED)
    for expression in group.replace("\n", ";").split(";")
}


def samples():
    luck = random.Random(1)
    wholes = [0, 1, -1, 2, -2, 63, 64, 65, 2**31, 3037000500, 2**62, 2**63 - 1, -(2**63)]
    reals = [0.0, 1.0, -1.0, 0.5, 2.5, -0.15, 0.285, 250.0, 1e-200, 1e200, 2.0**63, -(2.0**63)]
    reals += [math.inf, -math.inf, math.nan, math.pi / 2]
    pairs = itertools.cycle(itertools.product(wholes, wholes))
    for (x, y), (a, b) in zip(itertools.product(reals, reals), pairs, strict=False):
        yield a, b, x, y
    for _ in range(400):
        a, b = (luck.choice((-1, 1)) * luck.getrandbits(luck.randint(1, 63)) for _ in "ab")
        x, y = (luck.uniform(-1, 1) * 10 ** luck.uniform(-3, 20) for _ in "xy")
        yield a, b, luck.choice((x, x, luck.randint(-999, 999) / 200)), y


@pytest.fixture(scope="module")
def program():
    """Expression n is on line n + 2, and gives a whole number and a float."""
    lines = ["def compute(n, a, b, x, y, p, q):"]
    for n, (expression, group) in enumerate(EXPRESSIONS.items()):
        is_whole = group is WHOLE
        result = f"0 + ({expression}), 0.0" if is_whole else f"0, 1.0 * ({expression})"
        lines.append(f"    if n == {n}: return {result}")
    scope = {"__name__": "a user's", "math": math, "evodrome": evodrome}
    exec(compile("\n".join([*lines, "    return 0, 0.0"]), "sums.py", "exec"), scope)
    compute = scope["compute"]

    def attempt(n, a, b, x, y):
        whole, real = compute(n, a, b, x, y, a % 2 == 1, b % 3 == 1)
        return last_fault()[0], whole, real

    attempt.__module__ = "evodrome.tests"
    return compute, compiled(attempt)


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_pythons_value_or_a_fault(program, expression):
    (plain, attempt), group = program, EXPRESSIONS[expression]
    n, statuses = list(EXPRESSIONS).index(expression), set()
    for case in samples():
        a, b, x, y = case
        status, *found = attempt(n, *case)
        statuses.add(status)
        try:
            whole, real = plain(n, a, b, x, y, a % 2 == 1, b % 3 == 1)
        except ArithmeticError, ValueError, IndexError:
            assert status, case
            continue
        if isinstance(real, complex) or not -(2**63) <= whole < 2**63:
            assert status, case
        elif status:
            huge = group is ANGLES and Fault.of(status) is Fault.HUGE_ANGLE and abs(x) > 1e19
            overflows = "divmod" in expression or "//" in expression
            assert huge or group is LIMITED or (overflows and (a, b) == (-(2**63), -1)), case
        else:
            close = 1e-12 if group is ANGLES else 1e-300
            exact = 0 if "round" in expression else 1e-14
            assert found == [whole, pytest.approx(real, exact, close, nan_ok=True)], case
    assert 0 in statuses
    assert {line_of(status, plain) for status in statuses - {0}} <= {("sums.py", n + 2)}


def test_sines_have_14_digits_and_are_whole_at_right_angles():
    waves = compiled(lambda angle: (math.sin(angle), math.cos(angle)))
    for angle in (n * 1.2345**power for n in range(-20, 21) for power in range(-20, 50)):
        assert waves(angle) == pytest.approx((math.sin(angle), math.cos(angle)), abs=1e-14)
    for angle in (quarters * math.pi / 2 for quarters in range(-8, 9)):
        assert list(map(int, waves(angle))) == [int(math.sin(angle)), int(math.cos(angle))]


def squares(count):
    while count:
        count -= 1
        yield count * count


def test_generators_and_unsigned_hashes_keep_their_values():
    def hashed(number):
        bits = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
        for square in squares(4):
            bits ^= bits >> np.uint64(square + 1)
        return int(bits >> 40)

    with np.errstate(over="ignore"):
        assert compiled(hashed)(3) == hashed(3)


def test_numpys_numbers_divide_by_zero_and_a_try_catches_pythons():
    def capped(numbers, zero):
        try:
            share = 1 / zero
        except Exception:
            share = 2.0
        return min(1 / numbers[0], 5.0) + share

    assert compiled(capped)(np.zeros(1), 0.0) == 7
