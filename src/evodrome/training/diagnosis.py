"""Why a run may be stuck: what its history shows, and what to try.

Most signs are normal in a run that is still improving or has reached its goal, so they are
reported only once the champion has stood for a long while short of the goal, or when a run ends
with nothing gained.
"""

import math
import statistics
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from evodrome.runs.reader import RunReader
from evodrome.runs.records import ChampionScore, Generation, RunState

_WINDOW = 20  # generations
_SHORT = 50  # generations, within which many tasks show no gain yet
_COLLAPSED = 0.01  # of the first generation's diversity
_SATURATED = 0.95  # of the sampled outputs
_OVERVIEW = 80  # generations, evenly spread, that stand for the whole run
_LEAST_GAIN = 0.05  # of the range of the first generation's scores
_NOISE = 4.0  # standard errors that a rise must clear
_ALL_DRAWN = 0.95  # of a generation's matches
_LEAST_RATING_GAIN = 50
_WIDE_GAP = 0.3  # of what was gained since the first generation


class Diagnosis(NamedTuple):
    key: str
    seen: str
    advice: str


def diagnose(reader: RunReader) -> list[Diagnosis]:
    """What looks wrong with the run as it is stored now. It reads only a few generations."""
    state = reader.state()
    recent = reader.history(max(state.comparable_from, state.generations - _WINDOW))
    champion = reader.champion()
    opening = reader.history(state.comparable_from, last=state.comparable_from)
    if not (opening and recent and champion):
        return []
    first, standing = opening[0], champion.standing
    found = [*_invalid_scores(recent)]
    if standing.rating is None:
        found += _wide_gap(reader, state, standing, first, recent)
    else:  # scores of self-play are earned against other opponents each time
        found += _signs_in_self_play(standing, recent)
    unbeaten = state.generations - 1 - max(standing.generation, state.comparable_from)
    if state.solved:
        return found
    experiment, has_ended = reader.header.experiment, state.status == "finished"
    rows = reader.history(state.comparable_from, _OVERVIEW) if has_ended else []
    search = experiment.search  # fitness need not rise while selection goes by something else
    explores = search.novelty or search.objectives or "coverage" in first.details
    is_flat = has_ended and not (experiment.curriculum.curves or explores) and _is_flat(rows)
    is_flat = is_flat and not _gains_on_unseen(state, standing, first)
    is_stalled = unbeaten >= max(_WINDOW - 1, state.generations // 3)
    if is_flat or is_stalled:
        found += _signs_of_a_stall(first, recent)
    if is_flat and "flat-fitness" not in {key for key, _, _ in found}:
        found.append(_no_progress(state.generations - state.comparable_from))
    elif has_ended and not is_flat and state.until == "goal" and experiment.training.goal:
        found.append(_short_of_the_goal(standing, is_stalled))
    return found


def _no_progress(generations: int) -> Diagnosis:
    first = "Train for longer. If that does not help, check" if generations < _SHORT else "Check"
    return Diagnosis(
        "no-progress",
        f"No clear gain in {generations:,} generations: the last ones scored no better than the "
        "first, as far as luck lets one tell. That is no fault if the score is as good as the task "
        "allows.",
        f"{first} that the inputs show what matters and that partial progress is rewarded. If "
        "luck decides the scores, raise training.episodes; otherwise try a larger step size or "
        "another algorithm.",
    )


def _is_flat(rows: list[Generation]) -> bool:
    first, last = rows[0], rows[-1]
    if first.stage != last.stage or first.best is None or first.worst is None:
        return False
    if len(rows) < 3:  # too short to tell, unless there was nothing to select
        return all(row.best == row.worst for row in rows)
    if "rating" in first.details:  # in self-play no score rises, since the opponents improve too
        return bool(last.details["rating"] - first.details["rating"] < _LEAST_RATING_GAIN)
    if first.champion is not None and last.champion is not None:
        least = _LEAST_GAIN * min(first.best - first.worst, abs(first.champion) or math.inf)
        if last.champion - first.champion <= least:
            return True
    # A champion's score also creeps up by luck, which the population's does not.
    return not any(_rises([getattr(row, name) for row in rows]) for name in ("best", "mean"))


def _gains_on_unseen(state: RunState, standing: ChampionScore, first: Generation) -> bool:
    """Whether the held-out score lies clearly above the first champion's validation score."""
    score = state.heldout or {}
    low, high = score.get("fitness_ci95") or (0, 0)
    if low == high or first.champion is None or standing.rating is not None:
        return False
    # The interval spans about four standard errors, and validation adds an error of its own.
    error = (high - low) / 4 * math.sqrt(1 + score["episodes"] / standing.validation["episodes"])
    return bool(score["fitness"] - first.champion > _NOISE * error)


def _rises(scores: list[float | None]) -> bool:
    """Whether the last half lies clearly above the first score, or above the first quarter."""
    values = [score / 4 for score in scores if score is not None]  # no difference overflows
    late = values[len(values) // 2 :]
    if len(late) < 2:
        return False
    noise = statistics.stdev(b - a for a, b in pairwise(values)) / math.sqrt(2)
    return any(
        statistics.mean(late) - statistics.mean(early)
        > _NOISE * noise * math.sqrt(1 / len(early) + 1 / len(late))
        for early in (values[:1], values[: max(1, len(values) // 4)])
    )


def _short_of_the_goal(standing: ChampionScore, is_stalled: bool) -> Diagnosis:
    if is_stalled:
        return Diagnosis(
            "plateau",
            f"No champion has been better than that of generation {standing.generation:,}, which "
            "is short of the goal.",
            "Try another seed, a larger population or more hidden units. If the inputs hide part "
            "of the state, set network.recurrent.",
        )
    return Diagnosis(
        "out-of-budget",
        "The budget ended short of the goal, before the search had stalled.",
        "Train it further: resume the run with a larger --max-generations.",
    )


def _invalid_scores(recent: list[Generation]) -> Iterator[Diagnosis]:
    if invalid := sum(row.invalid for row in recent):
        yield Diagnosis(
            "invalid-scores",
            f"{invalid:,} of the latest scores were NaN or infinite, and were ranked last.",
            "Look for a division by zero, or a value that grows without limit, in the fitness. "
            "`evodrome check` finds these in a world.",
        )


def _wide_gap(
    reader: RunReader,
    state: RunState,
    standing: ChampionScore,
    first: Generation,
    recent: list[Generation],
) -> Iterator[Diagnosis]:
    curriculum = reader.header.experiment.curriculum
    interval = state.heldout and state.heldout.get("fitness_ci95")
    if not interval or first.mean is None or standing.stage < len(curriculum.stages) - 1:
        return  # an earlier stage's score says nothing about the last one's
    # A generation's best is partly luck; its mean is not, and a champion should beat it.
    means = [row.mean for row in recent if row.mean is not None and row.stage == standing.stage]
    scores = [standing.validation.get("fitness")]
    scores += [statistics.median(means)] if means and not curriculum.curves else []
    expected = max((score for score in scores if score is not None), default=first.mean)
    if expected - interval[1] > _WIDE_GAP * abs(expected - first.mean) > 0:
        yield Diagnosis(
            "overfitting",
            f"Training and validation scored about {expected:.4g}, but held-out episodes only "
            f"{sum(interval) / 2:.4g}.",
            "Raise training.episodes and training.validation_episodes, or train on more varied "
            "tracks and starts.",
        )


def _signs_in_self_play(standing: ChampionScore, recent: list[Generation]) -> Iterator[Diagnosis]:
    if recent[-1].generation < 2 * _WINDOW:
        return
    drawn = min(row.details.get("metrics", {}).get("drawn") or 0.0 for row in recent)
    if drawn >= _ALL_DRAWN:
        yield Diagnosis(
            "all-drawn",
            f"At least {drawn:.0%} of the matches were drawn in each of the last {len(recent)} "
            "generations, so selection had little to go on.",
            "Unless that is perfect play, reward partial progress or make the game harder.",
        )
    old = {born: share for born, share in standing.hall.items() if born < standing.generation / 2}
    games = (standing.validation.get("episodes") or 0) / max(len(standing.hall), 1)
    # Between equals, the standard error of a share is at most 0.5 / sqrt(games).
    if old and (share := statistics.fmean(old.values())) < 0.5 - 1 / math.sqrt(
        games * len(old) + 1
    ):
        yield Diagnosis(
            "going-in-circles",
            f"The champion takes only {share:.0%} of the points from champions of the first half "
            "of the run, so it has lost skills that they had.",
            "Raise training.hall_size, training.episodes and training.validation_episodes.",
        )


def _signs_of_a_stall(first: Generation, recent: list[Generation]) -> Iterator[Diagnosis]:
    span = f"the last {len(recent)} generations"
    best = recent[-1].best
    all_tie = all(row.best is not None and row.best == row.worst for row in recent)
    if all_tie and (first.best == first.worst or best == first.best):
        yield Diagnosis(
            "flat-fitness",
            f"All agents scored alike in each of {span}, so selection had nothing to go on.",
            "Reward partial progress, or begin with an easier stage of a curriculum.",
        )
    diversity = max((row.diversity or 0.0) for row in recent)
    if first.diversity and diversity < _COLLAPSED * first.diversity:
        yield Diagnosis(
            "collapsed-diversity",
            f"Diversity fell from {first.diversity:.3g} to under {diversity:.3g}: the genomes "
            "are near copies of each other.",
            "Mutate more (or raise the step size), keep more parents, or use a larger population.",
        )
    if all(len(row.details.get("species", ())) == 1 for row in recent):
        yield Diagnosis(
            "one-species",
            f"There was a single species throughout {span}, so new structure had no shelter.",
            "Lower the compatibility threshold, or aim for more species.",
        )
    saturation = [row.details["saturation"] for row in recent if "saturation" in row.details]
    if saturation and min(saturation) >= _SATURATED:
        yield Diagnosis(
            "saturated-outputs",
            f"{min(saturation):.0%} of the networks' outputs sat at their limits, where small "
            "changes to the weights do nothing.",
            "Set training.scale_inputs, and use smaller initial weights and mutations.",
        )
