"""`evodrome eval`."""

import json
from typing import Annotated, Any

from typer import Option

import evodrome
from evodrome.cli import options
from evodrome.cli.streams import prints_diverted


def evaluate(
    source: options.RunOrChampion,
    elite: options.Elite = None,
    world: options.World = None,
    episodes: Annotated[int | None, Option(help="How many episodes to score.")] = None,
    seed: Annotated[int | None, Option(help="Which episodes; the run's seed by default.")] = None,
    tracks: options.Tracks = None,
    assignments: options.Assignments = None,
    blank: Annotated[
        list[str] | None, Option(metavar="INPUT", help="Feed the network zero for this input.")
    ] = None,
    against: options.Against = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Score a champion on held-out episodes."""
    from evodrome.experiments.overrides import parse_assignments

    changes = parse_assignments(assignments or ())
    with prints_diverted(as_json):
        stored = evodrome.load(source)
        score = evodrome.evaluate(
            stored,
            elite=elite,
            world=world,
            episodes=episodes,
            seed=seed,
            tracks=tracks or (),
            settings=changes,
            blank=blank or (),
            against=against,
            threads=threads,
        )
    print(json.dumps(score) if as_json else _describe(score, stored, elite, changes))


def _describe(
    score: dict[str, Any],
    stored: evodrome.Run | evodrome.Champion,
    elite: int | None,
    changes: dict[str, Any],
) -> str:
    """As `train` does, but with no verdict: the goal was set for the run's own conditions."""
    from evodrome.api.run import champion_of
    from evodrome.experiments.draft import Draft
    from evodrome.experiments.overrides import override
    from evodrome.reports import result
    from evodrome.reports.wording import describe_score
    from evodrome.tasks.guide import Guide

    record = champion_of(stored, elite).record
    if not record.standing.validated and score == record.heldout:
        return result.describe_training_score(score)
    world = override(Draft({"world": record.world}), changes).tables["world"]
    own = result.guide_of(stored.reader.header) if isinstance(stored, evodrome.Run) else Guide()
    guide = result.built_in_guide(world) or own
    deed = result.describe_deed(guide, score, "The champion" if elite is None else f"Elite {elite}")
    sentences = f"{deed} {result.describe_caveat(guide, score)}".strip()
    return f"{sentences}\n{describe_score(score, result.shares_in(guide, score))}"
