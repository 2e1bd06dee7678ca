"""Self-play and `against`, from training to the champion's file."""

import json
import shutil
import sqlite3
import subprocess
import sys

import numpy as np
import pytest

import evodrome
from evodrome.algorithms import ALGORITHMS
from evodrome.errors import InputError
from evodrome.reports.chart_data import chart_columns
from evodrome.reports.result import describe_deed, guide_of
from evodrome.runs.records import Candidate, ChampionScore
from evodrome.training.diagnosis import diagnose
from evodrome.training.hall import draw_members, elo_rating, hall_with
from tests.commands import evodrome as command
from tests.commands import evodrome_json
from tests.games import game_name, save_game
from tests.training.test_promises import results_of

VOLLEY = {
    "world": {"name": "volley", "steps": 200},
    "training": {"validate_every": 2, "validation_episodes": 16, "heldout_episodes": 20},
}
RANKED = """
players = 2
steps: int = 1
def observe(self, player): return [1.0, self.random.random()]
"""
NEARER = """
players = 2
actions = continuous(*"abcdef")
def reset(self): self.target = self.random.uniform(-0.8, 0.8)
def observe(self, player): return [self.target, player]
def step(self, actions):
    errors = [sum(abs(guess - self.target) for guess in action) for action in actions]
    lead = errors[1] - errors[0]
    return (lead, -lead), True
"""


def train(folder, experiment=VOLLEY, **options):
    options = {"population": 16, "generations": 9, "seed": 3, "threads": 1} | options
    return evodrome.train(experiment, out=folder, **options)


def champion(generation, hall=(), shares=None):
    facts = {"stage": 0, "meets_goal": False, "validation": {}, "hall": shares or {}}
    return Candidate(ChampionScore(generation=generation, **facts), None, None, hall)


def born(members):
    return [member.standing.generation for member in members]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    settings = {"training.hall_size": 3, "training.scale_inputs": True}
    return train(tmp_path_factory.mktemp("run"), generations=24, settings=settings)


def test_the_hall_is_bounded_and_spans_the_run():
    latest = champion(0)
    for generation in range(1, 1000):
        latest = champion(generation, hall_with(latest, 12))
    ages = 999 - np.array(born(latest.hall))
    assert len(ages) == 12 and (ages[0], ages[-1]) == (999, 1)
    assert np.all(ages[:-1] <= 4 * ages[1:])
    assert born(hall_with(latest, 1)) == [999] and born(hall_with(latest, 2)) == [0, 999]


def test_whoever_beats_the_champion_is_met_most():
    latest = champion(9, (champion(0), champion(4)), {0: 1.0, 4: 0.2})
    drawn = born(member for seed in range(300) for member in draw_members(latest, 2, seed))
    shares = [drawn.count(generation) / 600 for generation in (0, 4, 9)]
    assert shares == pytest.approx(np.array([0.05, 0.85, 0.55]) / 1.45, abs=0.04)


def test_ratings_are_on_the_elo_scale():
    assert elo_rating([100], [5], [10]) == 100
    assert elo_rating([0], [1e6], [1.1e6]) == pytest.approx(400, abs=0.1)
    assert elo_rating([0, 800], [1e6, 1e5], [1.1e6, 1.1e6]) == pytest.approx(400, abs=0.1)
    assert elo_rating([0], [10], [10]) == pytest.approx(400 * np.log10(21), abs=0.1)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_self_play_is_a_function_of_its_experiment_and_seed(tmp_path, algorithm):
    options = {"algorithm": algorithm, "settings": {"training.hall_size": 2}}
    expected = results_of(train(tmp_path / "one", **options))
    assert results_of(train(tmp_path / "three", threads=3, **options)) == expected
    part = train(tmp_path / "parts", generations=5, **options)  # which ends between validations
    resumed = evodrome.resume(part.path, generations=9)
    assert (results_of(resumed), resumed.state.comparable_from) == (expected, 0)


def test_a_killed_run_resumes_to_the_same_result(tmp_path):
    script = f"""
import evodrome, os
def progress(progress):
    if progress.row.generation == 4: progress.store()
    if progress.row.generation == 6: os._exit(9)
evodrome.train({VOLLEY}, population=16, generations=9, seed=3, progress=progress, out="killed")
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert results_of(evodrome.resume(tmp_path / "killed")) == results_of(train(tmp_path / "whole"))


def test_a_game_gives_one_run_compiled_or_not_and_in_workers(tmp_path):
    def outcome(compiled, threads):
        settings = {"world.compiled": compiled, "world.steps": 40, **VOLLEY}
        del settings["world"]
        folder, game = tmp_path / str(threads), game_name("sumo")
        run = train(folder, game, generations=4, settings=settings, threads=threads)
        return run.state.digest, run.heldout

    assert outcome(True, 1) == outcome(False, 2)


def test_a_champion_repeats_its_score_against_its_hall_from_its_file_alone(run, tmp_path):
    hall = run.champion.record.standing.hall
    assert len(hall) == 3 and 0 in hall
    assert run.heldout["against"] == [f"the champion of generation {n}" for n in hall]
    assert sum(run.heldout[name] for name in ("won", "drawn", "lost")) == pytest.approx(1)
    assert evodrome_json("eval", shutil.copy(run.path / "champion.json", tmp_path)) == run.heldout
    assert "Against 3 opponents, from both sides" in command("eval", run.path).stdout


def test_the_rating_is_in_the_history_and_the_charts(run):
    ratings = run.history["rating"]
    assert (ratings[0], ratings[-1]) == (0, run.champion.record.standing.rating)
    assert chart_columns(run.reader)["rating"] == ratings.tolist()


def test_by_default_continuous_actions_become_precise(tmp_path):
    run = evodrome.train(save_game(tmp_path, NEARER), out=tmp_path / "run", seed=3, threads=1)
    errors = [np.subtract(run.champion.act([x, 0]), x) for x in np.linspace(-0.8, 0.8, 9)]
    assert np.abs(errors).mean() < 0.15  # with fixed steps it stays near 0.3


def test_the_rating_climbs_with_skill_and_not_with_luck(tmp_path):
    luck = "def step(self, a):\n    x = self.random.random() - 0.5\n    return (x, -x), True"
    settings = {"training.validate_every": 1, "training.validation_episodes": 200}
    ratings = {}
    for name, body in ("skill", NEARER), ("luck", RANKED + luck):
        game = save_game(tmp_path, body, name=name)
        ratings[name] = train(tmp_path / name, game, generations=60, settings=settings)
    assert ratings["skill"].history["rating"][-1] > 200
    assert np.abs(ratings["luck"].history["rating"]).max() < 120


def test_a_replay_shows_the_episode_that_is_asked_for(run, tmp_path):
    pictures = [
        evodrome.replay(run, tmp_path / "end.png", champion=True, episode=episode).read_bytes()
        for episode in (1, 2, 1)
    ]
    assert pictures[0] == pictures[2] != pictures[1]
    with pytest.raises(evodrome.InputError, match="episode: expected at most"):
        evodrome.replay(run, tmp_path / "end.png", episode=5000)


def test_a_record_of_matches_tells_draws_from_losses(run):
    score = run.heldout | {"episodes": 10, "won": 0.2, "drawn": 0.7, "lost": 0.1}
    deed = describe_deed(guide_of(run.reader.header), score)
    assert deed.endswith("(20%). It drew 7 and lost 1.")


def test_replays_show_matches_that_were_played(run, tmp_path):
    replay = run.replays().champion()
    assert replay.opponent.name == run.heldout["against"][-1] and replay.title.endswith(
        f"as the first player, against {replay.opponent.name}"
    )
    view = replay.agent_view(0, 50)
    assert view.values.shape == view.opponent_values.shape
    assert not np.array_equal(view.values, view.opponent_values)
    evodrome.replay(run, tmp_path / "match.gif", against=run.champion, speed=8)
    evodrome.report(run, tmp_path / "report.html")
    assert '"unavailable"' not in (tmp_path / "report.html").read_text()

    pair = train(tmp_path / "pair", settings={"training.episodes": 2, "world.coaching": 1})
    sides = [pair.replays().generation(6, side).results for side in (0, 1)]
    means = [(left.fitness + right.fitness) / 2 for left, right in zip(*sides, strict=True)]
    assert means == pair.reader.sample(6).fitness.tolist()


def test_opponents_are_embedded_in_the_run(run, tmp_path):
    graph = train(tmp_path / "graph", algorithm="neat", generations=2)
    given = [shutil.copy(run.path / "champion.json", tmp_path), str(graph.path)]
    whole = train(tmp_path / "whole", against=given)
    part = train(tmp_path / "part", against=given, generations=4)
    assert evodrome.evaluate(whole, against=given) == whole.heldout
    shutil.rmtree(graph.path)
    (tmp_path / "champion.json").unlink()
    assert whole.heldout["against"] == given and "rating" not in whole.history
    assert results_of(evodrome.resume(part.path, generations=9)) == results_of(whole)
    assert evodrome.evaluate(whole.path / "champion.json") == whole.heldout
    assert results_of(train(tmp_path / "again", whole.path / "experiment.toml")) == results_of(
        whole
    )


def test_an_experiment_file_may_name_its_opponents(run, tmp_path):
    shutil.copy(run.path / "champion.json", tmp_path / "rival.json")
    (tmp_path / "mine.toml").write_text('against = ["rival.json"]\n[world]\nname = "volley"\n')
    settings = {"world.steps": 200, **{f"training.{k}": v for k, v in VOLLEY["training"].items()}}
    named = train(tmp_path / "named", tmp_path / "mine.toml", settings=settings)
    assert named.state.digest == train(tmp_path / "given", against=run).state.digest


def test_a_mismatched_opponent_is_refused_before_anything_is_written(run, tmp_path):
    other = evodrome.train("cartpole", generations=1, out=tmp_path / "cartpole")
    with pytest.raises(InputError, match=r"cartpole cannot play here: it takes \['x'"):
        train(tmp_path / "new", against=other)
    with pytest.raises(InputError, match="CartPole has one player"):
        train(tmp_path / "new", "cartpole", against=other)
    with pytest.raises(InputError, match="cannot play here"):
        evodrome.evaluate(run, against=other)
    with pytest.raises(InputError, match="says nothing in self-play"):
        train(tmp_path / "new", settings={"training.patience": 5})
    with pytest.raises(InputError, match=r"goal\.won.*says nothing in self-play"):
        train(tmp_path / "new", settings={"training.goal.won.at_least": 0.9})
    with pytest.raises(InputError, match="scores cannot be compared"):
        evodrome.compare("volley", out=tmp_path / "new")
    record = json.loads((run.path / "champion.json").read_text())
    record["against"][0]["genome"]["weights"][0].pop()
    (tmp_path / "cut.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match="the champion of generation 0: "):
        evodrome.evaluate(tmp_path / "cut.json")
    assert not (tmp_path / "new").exists()


def test_diagnoses_know_self_play(tmp_path):
    game = save_game(tmp_path, RANKED + "def step(self, actions): return (0, 0), True")
    drawn = train(tmp_path / "drawn", game, generations=45)
    assert "all-drawn" in [finding.key for finding in diagnose(drawn.reader)]

    sound = train(tmp_path / "sound", save_game(tmp_path, NEARER, name="nearer"), generations=45)
    assert diagnose(sound.reader) == []
    standing = sound.reader.standing()
    forgetful = standing.model_copy(update={"hall": dict.fromkeys(standing.hall, 0.0)})
    with sqlite3.connect(sound.path / "run.sqlite") as database:
        change = "UPDATE champions SET standing = ? WHERE generation = ?"
        database.execute(change, [forgetful.model_dump_json(), standing.generation])
    database.close()
    assert [finding.key for finding in diagnose(sound.reader)] == ["going-in-circles"]
