"""How a run's champion did, in the sentences that the terminal, the studio and the report show."""

from typing import Any

from evodrome.policies.interface import opponents_named_in
from evodrome.reports.wording import counted, describe_misses, describe_opponents, number, percent
from evodrome.runs.reader import RunReader
from evodrome.runs.records import Header, RunState, Score
from evodrome.tasks.guide import Guide
from evodrome.worlds import BUILT_IN, built_in_world


def guide_of(header: Header) -> Guide:
    """An older run has stored none, so it gets what can be said without its user's code."""
    return header.guide or built_in_guide(header.experiment.heldout_world()) or Guide()


def built_in_guide(world: dict[str, Any]) -> Guide | None:
    """For this `[world]` table, whose settings may be in the words."""
    name = str(world.get("name"))
    return built_in_world(name).guide(world) if name in BUILT_IN else None


def shares_in(guide: Guide, score: Score) -> set[str]:
    """The metrics whose mean is the share of the episodes in which something happened."""
    return {name for name in event_metrics(guide) if _count(score, name) is not None}


def event_metrics(guide: Guide) -> list[str]:
    """Those that the guide words as something that happened, with no number."""
    return [name for name, words in guide.result_words.items() if "{}" not in words]


def describe_result(reader: RunReader, state: RunState) -> str:
    """Empty until the champion has been scored."""
    if not (score := state.heldout):
        return ""
    guide, standing = guide_of(reader.header), reader.standing()
    if standing and not standing.validated:
        deed, caveat = describe_training_score(score), ""
    else:
        deed, caveat = describe_deed(guide, score), describe_caveat(guide, score)
    sentences = [deed]
    if reader.header.experiment.training.goal:
        sentences.append(_describe_verdict(reader.verdict(state), shares_in(guide, score)))
    if standing and standing.rating is not None:
        sentences.append(
            "Its opponents were the run's own champions, who improve as it does, so only a match"
            " with another run compares the two."
        )
    elif opponents := describe_opponents(score):
        sentences.append(f"It played {opponents}.")
    return " ".join([*sentences, caveat]).strip()


def describe_training_score(score: Score) -> str:
    return (
        f"The best agent of the last generation scored {number(score['fitness'])} in training. "
        "It has not been tried on unseen episodes."
    )


def describe_deed(guide: Guide, score: Score, who: str = "The champion") -> str:
    total, noun = score["episodes"], guide.episode_noun
    episodes = counted(total, f"fixed {noun}")
    if score["unseen"]:
        episodes = f"{counted(total, noun)} that it had never seen"
    for name, words in (*guide.result_words.items(), ("fitness", "scored {}")):
        if "{}" in words and isinstance(score.get(name), float | int):
            deed = words.replace("{}", number(score[name], 4))
            return f"{who} {deed}{' on average' * (total > 1)} in {episodes}."
        if total == 1 == _count(score, name):
            return f"{who} {words} in {episodes}."
        if total > 1 and (count := _count(score, name)) is not None:
            deed = f"{who} {words} in {count:,} of {episodes} ({percent(count / total)})."
            if name == "won" and opponents_named_in(score) and (drawn := _count(score, "drawn")):
                deed += f" It drew {drawn:,} and lost {total - count - drawn:,}."
            return deed
    return f"{who} has no valid score in {episodes}: its fitness was not a finite number."


def describe_caveat(guide: Guide, score: Score) -> str:
    """Empty unless the episodes are fixed."""
    if score["unseen"]:
        return ""
    varies = " never varies" if score["episodes"] == 1 else "s never vary"
    return f"The {guide.episode_noun}{varies}, so this says nothing of how it does in others."


def _describe_verdict(verdict: dict[str, Any], shares: set[str]) -> str:
    if verdict["solved"]:
        return "That meets the goal."
    if not (misses := describe_misses(verdict["heldout_misses"], shares)):
        return "That is within the goal, but training ended before it had confirmed so."
    if verdict["goal_met_in_training"]:
        return f"It met the goal in training, but this score misses it: {misses}."
    return f"That misses the goal: {misses}."


def _count(score: Score, metric: str) -> int | None:
    """In how many episodes the metric was 1, unless its mean shows that it is no such metric."""
    mean = score.get(metric)
    if not isinstance(mean, float | int) or not 0 <= mean <= 1:
        return None
    count = mean * score.get("episodes", 1)
    return round(count) if abs(count - round(count)) < 1e-3 else None
