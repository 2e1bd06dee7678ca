"""Users' paths, their text files within a size limit, and files written whole or not at all."""

import contextlib
import os
import uuid
from pathlib import Path

from evodrome.errors import InputError

MEGABYTE = 1 << 20


def user_path(given: object, name: str) -> Path:
    """The argument `name` as a path. Python and Windows' shells leave `~` for us to expand."""
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise InputError(f"{name}: expected a path, got {given!r:.60}.")
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path's raises for an unknown user)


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


def check_replaceable(path: Path, what: str, mark: str, within: int = 200) -> None:
    """A slip of the hand must not replace a user's own file: ours have `mark` near their start."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of the file to write.")
    if path.is_file() and not path.is_symlink():
        with path.open("rb") as file:
            if not (start := file.read(within)) or mark.encode() in start:
                return
    if os.path.lexists(path):
        raise InputError(
            f"{path} exists and is not an earlier {what}. Choose another name, or delete it."
        )


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that no reader and no crash sees half of it."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with contextlib.suppress(FileExistsError):  # opening says better what is in the way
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
