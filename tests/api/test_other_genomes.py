"""Genomes that come from elsewhere: another optimiser's, or an earlier run's."""

import numpy as np
import pytest

import evodrome
from benchmarks.workloads import balancing_genomes

QUICK = {"generations": 1, "population": 20, "threads": 1}


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_arena_scores_each_genome_on_its_own():
    genomes = np.vstack([balancing_genomes(2), np.zeros((1, 114))])
    scores = evodrome.evaluate("cartpole", genomes, episodes=3, seed=4)
    assert scores["fitness"][:2].tolist() == [500, 500]
    assert scores["fitness"][2] == scores["steps"][2] < 12
    with evodrome.Arena("cartpole") as arena:
        assert arena.evaluate(genomes[2], episodes=3, seed=4)["fitness"] == scores["fitness"][2]
        arena.champion(genomes[0]).save("found.json")
        for wrong in np.zeros((2, 113)), np.full((2, 114), np.nan), [], 3.0, "genomes":
            with pytest.raises(evodrome.InputError):
                arena.evaluate(wrong)
    assert evodrome.evaluate("found.json") == evodrome.load("found.json").record.heldout


@pytest.mark.parametrize("algorithm", ["ga", "cmaes", "pgpe"])
def test_a_run_starts_from_a_champion(algorithm):
    with evodrome.Arena("cartpole") as arena:
        arena.champion(balancing_genomes(1)).save("earlier.json")
    run = evodrome.train("cartpole", algorithm=algorithm, start_from="earlier.json", **QUICK)
    assert run.heldout["fitness"] == 500
    assert run.reader.header.started_from == "earlier.json"


def test_a_run_starts_from_a_population_and_takes_over_its_network():
    earlier = evodrome.train("cartpole", algorithm="neat", generations=12, seed=1)
    run = evodrome.train("cartpole", start_from=earlier.path, generations=1, population=150)
    assert run.experiment.network == earlier.experiment.network
    assert run.history["mean"][0] > 3 * earlier.history["mean"][0]


@pytest.mark.parametrize(
    ("experiment", "options", "message"),
    [
        ("xor", {}, "4 inputs and 2 choice outputs"),
        ("cartpole", {"algorithm": "neat"}, "Use --algorithm ga"),
        ("cartpole", {"settings": {"network.hidden": [3]}}, "network.hidden"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(experiment, options, message):
    earlier = evodrome.train("cartpole", **QUICK)
    with pytest.raises(evodrome.InputError, match=message):
        evodrome.train(experiment, start_from=earlier, **options)
