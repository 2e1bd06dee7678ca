"""`evodrome replay`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

import evodrome
from evodrome.cli import options
from evodrome.errors import InputError
from evodrome.scene import Layout


def replay(
    source: options.RunOrChampion,
    out: Annotated[
        Path, Option(metavar="FILE.gif|.png", help="An animation, or the end with any paths.")
    ],
    generation: Annotated[
        str | None,
        Option(metavar="N|FIRST-LAST", help="Stored generations; the latest by default."),
    ] = None,
    champion: Annotated[
        bool, Option("--champion", help="Show the champion alone, in a held-out episode.")
    ] = False,
    episode: Annotated[
        int, Option(metavar="N", help="Which of the episodes to show; 1 is the first.")
    ] = 1,
    speed: Annotated[
        float | None, Option(help="Times the world's own pace. By default long episodes speed up.")
    ] = None,
    layout: Annotated[
        Layout | None,
        Option(help="All on one board, the fittest side by side, or one. The task has a default."),
    ] = None,
    agent: Annotated[
        int | None, Option(metavar="RANK", help="Show this agent alone; 1 is the fittest.")
    ] = None,
    elite: options.Elite = None,
    against: options.Against = None,
    world: options.World = None,
) -> None:
    """Draw a generation, a range of them or the champion."""
    span = None
    if generation is not None:
        if not (match := re.fullmatch(r" *([0-9]{1,18})(?: *- *([0-9]{1,18}))? *", generation)):
            raise InputError(f"--generation {generation}: expected a number, or a range like 0-20.")
        span = int(match[1]), int(match[2] or match[1])
    evodrome.replay(
        source,
        out,
        generation=span,
        champion=champion,
        episode=episode,
        speed=speed,
        layout=layout,
        agent=agent,
        elite=elite,
        against=against,
        world=world,
    )
    print(f"The picture is in {out}")
