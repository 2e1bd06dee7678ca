"""What went wrong in a user's compiled function, and on which line, as one 32-bit status.

The status names an instruction and not a line, so cached code stays right when lines move.
A positive status ended the function. A negative one let it go on with NaN or infinity.
"""

import enum
import zlib
from collections.abc import Iterator
from typing import Any

from evodrome.jit.fingerprint import Fingerprint, codes_in, is_built_in

Line = tuple[str, int]

# The global that marks a function as one to check. It holds the site number of each line.
SITES = "__evodrome_sites__"
_SITE_BITS = 26
SITE_MASK = (1 << _SITE_BITS) - 1
FIRST_STATUS = 1 << 30  # Numba's own statuses lie nearer to zero


class Fault(enum.Enum):
    """The exception, and its text. Python would catch those before OVERFLOW in a `try`."""

    RAISED = Exception, "an error"
    INDEX = IndexError, "the index is out of range"
    UNBOUND = UnboundLocalError, "a variable is read before it has a value"
    ZERO_DIVISION = ZeroDivisionError, "division by zero"
    DOMAIN = ArithmeticError, "the result is not a finite real number"
    NOT_FINITE = ValueError, "NaN or infinity cannot become a whole number"
    NEGATIVE_SHIFT = ValueError, "negative shift count"
    OVERFLOW = (
        OverflowError,
        "a whole number needs more than the 64 bits that compiled code has (use a float, or "
        "apply % or & in the same expression)",
    )
    NEGATIVE_POWER = (
        ValueError,
        "a whole number has a negative power (write the base as a float, as in 2.0 ** n)",
    )
    MIXED = (
        OverflowError,
        "a variable holds both floats and whole numbers, and one is too large for a float to "
        "keep its digits (use two variables)",
    )
    HUGE_ANGLE = ValueError, "an angle is beyond 1e19 radians (keep it small with % math.tau)"
    STOPPED = RuntimeError, "a loop was stopped"

    def status(self, site: int = 0) -> int:
        return FIRST_STATUS | list(Fault).index(self) << _SITE_BITS | site

    @staticmethod
    def of(status: int) -> Fault:
        return list(Fault)[(abs(status) - FIRST_STATUS) >> _SITE_BITS]

    def __str__(self) -> str:
        kind, text = self.value
        return str(text) if self is Fault.RAISED else f"{kind.__name__}: {text}"


def sites_in(*functions: Any) -> Iterator[tuple[Line, int]]:
    """The line and site number of each instruction that the functions reach."""
    for function in Fingerprint(*functions).functions:
        if is_built_in(function):
            continue
        for code in codes_in(function.__code__):
            digest = Fingerprint(code).digest
            for index, (line, *_) in enumerate(code.co_positions()):
                if line:
                    site = zlib.crc32(f"{digest} {index}".encode()) & SITE_MASK
                    yield (code.co_filename, line), site


def line_of(status: int, *functions: Any) -> Line | None:
    site = abs(status) & SITE_MASK
    return next((line for line, number in sites_in(*functions) if number == site), None)
