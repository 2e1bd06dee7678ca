import difflib
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import evodrome

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(str(EXAMPLES / name))


def test_flappy_learns_and_has_a_picture(tmp_path):
    world = f"{EXAMPLES / 'flappy.py'}:Flappy"
    assert "Its picture can be drawn." in evodrome.check(world)
    run = evodrome.train(world, generations=20, seed=1, out=tmp_path / "run")
    assert run.heldout["pipes"] > 13
    evodrome.replay(run, tmp_path / "flappy.png")
    assert len(np.unique(Image.open(tmp_path / "flappy.png"))) > 5


def test_gymnasium_task(run_example):
    found = run_example("gymnasium_task.py")
    assert found["total"] / found["episodes"] >= 475


def test_ask_and_tell(run_example):
    cases = run_example("ask_tell.py")["CASES"]
    best = evodrome.load("xor.json")
    assert {bits: round(best.act(bits)[0]) for bits in cases} == cases


def test_map_elites(run_example):
    assert len(run_example("map_elites.py")["archive"]) >= 10
    assert evodrome.evaluate("forager.json", episodes=100)["lifetime"] > 150


def test_a_neat_python_game_is_ported_in_ten_lines(run_example):
    before, after = (
        (EXAMPLES / name).read_text().splitlines()
        for name in ("neat_python_game.py", "ported_game.py")
    )
    edits = difflib.SequenceMatcher(None, before, after).get_opcodes()
    assert sum(max(b - a, d - c) for kind, a, b, c, d in edits if kind != "equal") <= 10
    assert run_example("ported_game.py")["run"].heldout["fitness"] >= 14
