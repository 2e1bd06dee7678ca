"""Taking a champion away."""

from pathlib import Path

from evodrome import exporters
from evodrome.api.run import Run, champion_of
from evodrome.files import user_path
from evodrome.runs.champion import Champion


def export(
    source: str | Path | Run | Champion, out: str | Path, *, format: str | None = None
) -> Path:
    """Write a champion as a file that runs without Evodrome, and return its path.

    `format` is "onnx", "python", "c" or "js"; by default the ending of `out` decides.
    """
    out = user_path(out, "out")
    exporters.write(champion_of(source), out, format)
    return out
