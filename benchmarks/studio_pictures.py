"""Remake the gallery's pictures of the worlds, from short runs.

python -m benchmarks.studio_pictures [WORLD...]
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import evodrome
from evodrome import scene
from evodrome.api.staging import repertory
from evodrome.pictures.painter import CAPTION, Painter

GALLERY = Path(evodrome.__file__).parent / "studio" / "static" / "worlds"
SIZE = 800, 400


class Sitting(NamedTuple):
    recipe: str
    generations: int
    settings: dict[str, object]
    moment: int
    trail: int  # ticks of each path
    width: float  # of the view, in the world's units
    middle: tuple[float, float] | None = None  # by default, among the living agents


SITTINGS = {
    "racing": Sitting("racing", 30, {"algorithm.population": 100}, 560, 560, 1000),
    "speedway": Sitting("speedway", 30, {"algorithm.population": 64}, 120, 30, 1500),
    "forage": Sitting("forage", 25, {}, 70, 40, 760),
    "lava": Sitting("lava-classic", 120, {"world.bridges": 1}, 42, 42, 56, (36, 18)),
    "balance": Sitting("balance-classic", 3, {}, 250, 80, 20, (0, -2.8)),
    "cartpole": Sitting("cartpole", 5, {"algorithm.population": 30}, 60, 0, 3.4, (0, -0.45)),
    "xor": Sitting("xor", 12, {}, 3, 0, 6.6, (1.5, -0.8)),
    "double-pole": Sitting("double-pole", 8, {}, 25, 0, 2.8, (0, -0.45)),
    "swingup": Sitting("swingup", 60, {}, 150, 90, 4.4, (0, 0)),
}


def portrait(world: str, folder: Path) -> Image.Image:
    recipe, generations, settings, moment, trail, width, middle = SITTINGS[world]
    run = evodrome.train(
        recipe, generations=generations, settings=settings, seed=1, threads=1, out=folder / world
    )
    showing = repertory(run).generation(most=120)
    frame = showing.frame(moment)
    living = [figure.position for figure in frame.figures if not figure.gone]
    x, y = middle or np.mean(living, axis=0)
    view = x - width / 2, y - width / 4, x + width / 2, y + width / 4
    painter = Painter(showing.scene._replace(bounds=view), SIZE[0], SIZE[1] + CAPTION)
    paths = zip(*map(showing.positions, range(moment - trail, moment + 1)), strict=True)
    faint = scene.faded(scene.YELLOW if world in ("forage", "lava") else scene.BLUE, 0.25)
    painter.add_to_backdrop(scene.Line(path, faint) for path in paths if trail)
    return painter.paint(frame, "", "").crop((0, 0, *SIZE))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for world in sys.argv[1:] or SITTINGS:
            portrait(world, Path(folder)).save(GALLERY / f"{world}.webp", quality=82, method=6)


if __name__ == "__main__":
    main()
