"""A champion as a file that runs without Evodrome. Each format is one module with a `render`."""

import importlib
from pathlib import Path

from evodrome.errors import InputError, suggest
from evodrome.exporters.header import SIGNATURE
from evodrome.exporters.plan import plan_of
from evodrome.files import check_replaceable, write_whole
from evodrome.runs.champion import Champion

# Each format's module, and the file endings that imply it.
FORMATS = {
    "onnx": ("onnx_model", (".onnx",)),
    "python": ("python", (".py",)),
    "c": ("c99", (".h", ".c")),
    "js": ("javascript", (".js", ".mjs")),
}


def format_for(path: Path, requested: str | None = None) -> str:
    """The requested format, or else the one that the file's name implies."""
    implied = [name for name, (_, endings) in FORMATS.items() if path.suffix.lower() in endings]
    if requested is None and not implied:
        raise InputError(f"{path}: its name implies no format. Give one of: {', '.join(FORMATS)}.")
    chosen = implied[0] if requested is None else str(requested).lower()
    if chosen not in FORMATS:
        raise InputError(f"There is no format named {requested!r}. {suggest(chosen, FORMATS)}")
    return chosen


def render(champion: Champion, format: str, file_name: str = "champion.h") -> bytes:
    """The exported file's content. C takes its prefix and linkage from `file_name`."""
    module = importlib.import_module(f"{__name__}.{FORMATS[format_for(Path(), format)][0]}")
    content: bytes = module.render(plan_of(champion), Path(file_name))
    return content


def write(champion: Champion, path: Path, format: str | None = None) -> None:
    format = format_for(path, format)
    check_replaceable(path, "export", SIGNATURE)
    write_whole(path, render(champion, format, path.name))
