"""Errors in a user's code, told briefly and by the user's own line."""

import linecache
import traceback
from pathlib import Path

from evodrome.engine.parcels import is_installed


def place(file: str, line: int | None) -> str:
    """The file and line, and under them the line's text."""
    text = linecache.getline(file, line or 0).strip()
    return f"{file}, line {line}" + (f":\n    {text}" if text else ".")


def describe_error(error: BaseException) -> str:
    """The error and the last line of the user's that led to it, or else the last of any."""
    if isinstance(error, SyntaxError):
        return f"{error.msg}, at {place(error.filename or '', error.lineno)}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if not is_installed(f.filename) and "<frozen" not in f.filename]
    text = f"{type(error).__name__}: {error}".removesuffix(": ").removesuffix(".")
    if own:
        return f"{text}, at {place(own[-1].filename, own[-1].lineno)}"
    if frames:
        return f"{text} (in {Path(frames[-1].filename).name}, line {frames[-1].lineno})."
    return f"{text}."
