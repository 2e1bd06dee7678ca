"""`evodrome report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import evodrome
from evodrome.cli import options


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="One run's folder, or several.")],
    out: Annotated[
        Path, Option(metavar="FILE.html|.csv", help="A page that works offline, or the history.")
    ],
    worlds: options.Worlds = None,
) -> None:
    """Put charts, the champion's network, a replay and the settings in one file."""
    evodrome.report(runs, out, world=worlds or ())
    print(f"The report is in {out}")
