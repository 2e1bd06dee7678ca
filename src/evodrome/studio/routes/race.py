"""Champions of different runs, together on one track under the same rules."""

import hashlib
import json
from typing import Any

from pydantic import Field

from evodrome.errors import InputError
from evodrome.experiments.task_names import make_task
from evodrome.replays.episode import AgentGroup
from evodrome.replays.race import RaceReplay, standings
from evodrome.reports.race import race_page, results_csv
from evodrome.runs.champion import Champion, champion_text, parse_champion
from evodrome.runs.stored_task import check_fit
from evodrome.settings import Settings
from evodrome.studio.replay_sessions import FramesRequest, ReplaySessions
from evodrome.studio.routes.forms import track_file
from evodrome.studio.routes.runs import RunRoutes
from evodrome.worlds import built_in_world
from evodrome.worlds.driving.tracks import TrackFile
from evodrome.worlds.driving.world import MAX_LAPS, DrivingSettings

MAX_ENTRANTS = 100
RACING_WORLDS = ("racing", "speedway")
# An entrant keeps the settings that shape its inputs. These are the same for all.
_COMMON_SETTINGS = {
    *DrivingSettings.model_fields,
    "acceleration",
    "radius",
    "slip",
    "crash_cost",
    "name",
}


class Entrant(Settings):
    """The text of a champion file, or else the name of a run."""

    name: str = Field(max_length=200)
    text: str | None = None
    run: str | None = None


class Race(Settings):
    entrants: list[Entrant] = Field(min_length=1, max_length=MAX_ENTRANTS)
    track: TrackFile | str
    laps: int = Field(ge=1, le=MAX_LAPS)


def check_entrant(runs: RunRoutes, entrant: Entrant) -> dict[str, Any]:
    """The champion as it is now, with a fingerprint that only a copy of it shares."""
    champion = champion_of(runs, entrant)
    world = _racing_world(champion, entrant.name)
    group = _under_the_rules(champion, entrant.name, track_file("meadow"), 1)
    record = champion.record.model_dump(mode="json")
    driver = [group.world.settings.model_dump(mode="json"), record["network"], record["genome"]]
    return {
        "world": world,
        "algorithm": champion.record.algorithm,
        "fingerprint": hashlib.sha256(json.dumps(driver, sort_keys=True).encode()).hexdigest(),
        "text": champion_text(champion.record),
    }


def champion_of(runs: RunRoutes, entrant: Entrant) -> Champion:
    if entrant.run is not None:
        return runs.open(entrant.run).champion
    return parse_champion(entrant.text or "", entrant.name)


def _racing_world(champion: Champion, name: str) -> str:
    if (world := champion.record.world.get("name")) not in RACING_WORLDS:
        raise InputError(
            f"{name} is a champion of {str(world)[:80]!r}. "
            f"A race needs champions of {' or '.join(RACING_WORLDS)}."
        )
    return str(world)


def race_replay(runs: RunRoutes, race: Race) -> RaceReplay:
    champions = [champion_of(runs, entrant) for entrant in race.entrants]
    names = [entrant.name for entrant in race.entrants]
    worlds = dict(zip(map(_racing_world, champions, names, strict=True), names, strict=True))
    if len(worlds) > 1:
        drives = " and ".join(f"{name} drives in {world}" for world, name in worlds.items())
        raise InputError(f"{drives}. Their cars differ, so hold a race for each.")
    track = track_file(race.track)
    track.tracks()  # a bad track is nobody's fault
    groups = [
        _under_the_rules(champion, name, track, race.laps)
        for name, champion in zip(names, champions, strict=True)
    ]
    return RaceReplay(f"Race on {track.name}", groups, seed=0, number=0)


def _under_the_rules(champion: Champion, name: str, track: TrackFile, laps: int) -> AgentGroup:
    kind = built_in_world(_racing_world(champion, name))
    own = {
        key: value for key, value in champion.record.world.items() if key not in _COMMON_SETTINGS
    }
    try:
        world = make_task(kind, own | {"tracks": [track], "laps": laps})
        check_fit(world.interface, champion.interface)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return AgentGroup(world, champion.network, champion.genome)


def standings_so_far(sessions: ReplaySessions, span: FramesRequest) -> dict[str, Any]:
    return {"rows": standings(sessions.results_so_far(span), span.first)}


def results_table(runs: RunRoutes, race: Race) -> str:
    return results_csv(race_replay(runs, race), [entrant.name for entrant in race.entrants])


def results_page(runs: RunRoutes, race: Race) -> str:
    return race_page(race_replay(runs, race), [entrant.name for entrant in race.entrants])
