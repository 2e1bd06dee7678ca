"""The defaults follow from how an environment's episodes go."""

import pytest

import evodrome
from tests.tasks import awkward_environments
from tests.tasks.test_gymnasium_episodes import task_named


@pytest.mark.parametrize(
    ("options", "step_size", "is_brief"),
    [
        ({"wage": -0.1, "fall": -100}, 0.35, False),  # keeping still is the trap
        ({"wage": 1, "fall": -100}, 0.06, False),  # a balance, which bold steps would upset
        ({"wage": -0.1, "fall": -0.1}, 0.06, False),
        ({"wage": 0, "fall": -1}, 0.06, False),
        ({"wage": 0, "fall": 1, "length": 3}, 0.06, True),
        ({"wage": 1, "fall": 0, "length": 3}, 0.06, False),  # agents may learn to last far longer
    ],
)
def test_steps_and_episode_counts_suit_the_rewards(options, step_size, is_brief):
    tables = task_named("Ledge", options=options).default_tables()
    assert tables["algorithm"]["step_size"] == step_size
    assert (tables["training"].get("episodes", 1) > 1) == is_brief


@pytest.mark.parametrize(("wage", "is_discounted"), [(1, True), (0, False), (-0.01, False)])
def test_a_prize_at_the_end_is_not_taken_for_a_reward_for_lasting(wage, is_discounted):
    tables = task_named("Ledge", options={"wage": wage, "fall": 5}).default_tables()
    assert bool(tables["training"].get("survival_discount")) == is_discounted


def test_a_single_lucky_choice_is_learnt(tmp_path):
    name = f"gym:{awkward_environments.__name__}:Guess-v0"
    run = evodrome.train(name, generations=6, seed=1, threads=1, out=tmp_path / "run")
    assert run.heldout["fitness"] > 0.85  # guessing earns 0.5
    assert [run.champion.act([x, 0.0]) for x in (-0.5, 0.5)] == [0, 1]
