"""A run or a champion as an image file."""

import math
import numbers
from pathlib import Path

from evodrome.api.arguments import listed
from evodrome.api.run import Against, Run, champion_of, opponents_in, stored_in
from evodrome.errors import InputError
from evodrome.experiments.task_names import Code
from evodrome.experiments.user_code import stop_if_loading
from evodrome.files import check_replaceable, user_path, write_whole
from evodrome.replays.images import SIGNATURE, gif, png
from evodrome.replays.sources import champion_replay
from evodrome.runs.champion import Champion
from evodrome.scene import Layout
from evodrome.settings import whole_number


def replay(
    source: str | Path | Run | Champion,
    out: str | Path,
    *,
    generation: int | tuple[int, int] | None = None,
    champion: bool = False,
    elite: int | None = None,
    episode: int = 1,
    speed: float | None = None,
    layout: Layout | None = None,
    agent: int | None = None,
    against: Against = None,
    world: Code | None = None,
) -> Path:
    """Write a .png of the agents' paths, or a .gif of their episode.

    It shows the latest generation, a stored one, those from a first to a last, or the champion.
    `elite` is the number of one of a run's elites, to show in the champion's place.
    `episode` chooses among the held-out episodes, or a generation's own; 1 is the first.
    `speed` multiplies the world's own pace; without it, long episodes are sped up to fit.
    `layout` puts a generation on one board ("overlay"), the fittest in a "grid", or one agent
    alone ("single"), whose rank is `agent`. The task has a default.
    With `against`, it shows the champion in a match against that run or champion.
    A run of your own world needs that as `world`: the class or "file.py:Name".
    """
    stop_if_loading()
    out = user_path(out, "out")
    if (suffix := out.suffix.lower()) not in (".gif", ".png"):
        raise InputError(f"{out}: expected a name that ends in .gif or .png.")
    if speed is not None and not (isinstance(speed, numbers.Real) and 0.01 <= speed < math.inf):
        raise InputError(f"speed: expected a number of at least 0.01, got {speed!r}.")
    index = whole_number("episode", episode, 1, 2**62) - 1
    opened = stored_in(source)
    check_replaceable(out, "replay", SIGNATURE, within=1000)  # a GIF's palette comes first
    opponents = opponents_in(against)
    if champion or opponents or elite is not None or not isinstance(opened, Run):
        if generation is not None:
            raise InputError(
                "A champion has no generations, and nor has an elite or a match --against others. "
                "Ask for one or the other."
            )
        task_class = opened.stored_task.load_for_replay(world)
        replays = [
            champion_replay(champion_of(opened, elite), task_class, index, against=opponents)
        ]
        if elite is not None:
            replays[0].title = f"Elite {elite}"
    else:
        generations = _stored(opened, generation)
        if suffix == ".png" and len(generations) > 1:
            raise InputError(f"{out}: a PNG shows one generation. Use a .gif for a range.")
        stored = opened.replays(world)
        replays = [stored.generation(each, index) for each in generations]
    if index >= (count := min(each.episodes for each in replays)):
        raise InputError(f"episode: expected at most {count:,}, since there are no more to show.")
    shown = layout, agent
    write_whole(out, png(replays[0], *shown) if suffix == ".png" else gif(replays, speed, *shown))
    return out


def _stored(run: Run, wanted: int | tuple[int, int] | None) -> list[int | None]:
    if wanted is None:
        return [None]
    if not 1 <= len(ends := listed(wanted)) <= 2:
        raise InputError(f"generation: expected a number or (first, last), got {wanted!r:.60}.")
    first, last = (whole_number("generation", end, 0, 2**62) for end in (ends[0], ends[-1]))
    if first > last:
        raise InputError(f"generation: the range {first}-{last} runs backwards. Swap its ends.")
    stored = run.reader.sample_generations()
    if chosen := [generation for generation in stored if first <= generation <= last]:
        return [*chosen]
    nearest = sorted(sorted(stored, key=lambda generation: abs(generation - first))[:2])
    raise InputError(
        f"{run.path} has not stored generation {first}{f' to {last}' if last > first else ''}. "
        f"The nearest stored: {', '.join(map(str, nearest)) or 'none yet'}."
    )
