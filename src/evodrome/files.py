"""Reading users' text files within a size limit, and writing files whole or not at all."""

import os
import uuid
from pathlib import Path

from evodrome.errors import InputError

MEGABYTE = 1 << 20


def read_text(path: Path, limit: int = 16 * MEGABYTE) -> str:
    """The file's UTF-8 text, without a byte-order mark and with plain newlines."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it with the UTF-8 encoding.") from error
    if len(text) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB.")
    return text


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that no reader and no crash sees half of it."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()


def inert_cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
