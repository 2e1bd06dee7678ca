"""What self-play learns, judged by opponents that it never met; and volley against its baseline.

python -m benchmarks.learning.two_players [PART]... [--seeds N]

Volley is judged in the original simulator: pip install --no-deps slimevolleygym
"""

import math
import runpy
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import evodrome
from benchmarks.timing import run_parts
from evodrome.experiments.task_names import make_task
from evodrome.policies.opponent import Opponent
from evodrome.replays.live_match import LiveMatch
from evodrome.runs.champion import Champion, champion_record
from tests import slime_volley
from tests.games import game_name

GAMES = 500
SCRIPTED_GAMES = 200
EARLY = 4, 9, 19  # generations


def baseline() -> Champion:
    experiment = {"world": {"name": "volley"}, "network": slime_volley.BASELINE_NETWORK}
    with evodrome.Arena(experiment, threads=1) as arena:
        return arena.champion(slime_volley.baseline_genome())


def runs(experiment: str, seeds: int, **options) -> Iterator[evodrome.Run]:
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            run = evodrome.train(experiment, seed=seed, threads=1, out=folder, **options)
            cost = (
                f"{run.state.steps / 1e6:,.0f} M steps, {time.process_time() - started:.0f} CPU s"
            )
            print(f"{Path(experiment).name}, seed {seed}: {cost}", flush=True)
            yield run


def judge(run: evodrome.Run) -> None:
    """The Python export against the baseline, with nothing of ours in the loop."""
    evodrome.export(run, run.path / "exported.py")
    policy = runpy.run_path(str(run.path / "exported.py"))["Policy"]()
    env, scores = slime_volley.environment(0), []
    for _ in range(GAMES):
        seen, done = env.reset(), False
        policy.reset(), env.policy.reset(), scores.append(0)
        while not done:
            seen, reward, done, _ = env.step(policy.act(seen.tolist()))
            scores[-1] += reward
    error = statistics.stdev(scores) / math.sqrt(GAMES)
    print(f"  in the original: {statistics.fmean(scores):.3f} ± {error:.3f}", flush=True)


def self_play(seeds: int = 3) -> None:
    for run in runs("volley", seeds):
        judge(run)


def against(seeds: int = 3) -> None:
    for run in runs("volley-against", seeds, against=baseline()):
        print(f"  in ours: {run.heldout['fitness']:.3f}", flush=True)
        judge(run)


def against_script(run: evodrome.Run, script: Callable[[np.ndarray], object]) -> None:
    champion, outcomes = run.champion, []
    task = make_task(run.task_class, champion.record.world)
    opponent = Opponent("the champion", champion.interface, champion.network, champion.genome)
    for game in range(SCRIPTED_GAMES):
        match = LiveMatch(task, opponent, side=game % 2, seed=game)
        while not match.finished:
            match.step(script(match.observation))
        outcomes.append([match.metrics[name] for name in ("lost", "drawn", "won")])
    print("  against the script: won, drawn, lost", *np.mean(outcomes, axis=0), flush=True)
    for generation in EARLY:
        record = champion_record(
            run.reader.header, run.reader.network, run.reader.champion(generation), None
        )
        score = evodrome.evaluate(run, against=Champion(record), episodes=200, threads=1)
        shares = (score[name] for name in ("won", "drawn", "lost"))
        print(f"  against its champion after {generation + 1} generations:", *shares, flush=True)


def pong(seeds: int = 3) -> None:
    def follow_the_ball(seen):
        gap = seen[2] - seen[0]
        return 1 + int(gap > 0.02) - int(gap < -0.02)

    for run in runs(game_name("pong"), seeds):
        against_script(run, follow_the_ball)


def sumo(seeds: int = 3) -> None:
    def charge(seen):
        towards = seen[4:6] - seen[0:2]
        return towards / np.hypot(*towards)

    for run in runs(game_name("sumo"), seeds):
        against_script(run, charge)


if __name__ == "__main__":
    run_parts(__doc__, self_play, against, pong, sumo)
