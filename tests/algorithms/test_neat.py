from itertools import combinations

import numpy as np
import pytest

from evodrome.algorithms.neat import matching
from evodrome.algorithms.neat.distance import NO_HINT, find_founders
from evodrome.errors import InputError
from evodrome.jit import compiled
from evodrome.networks import shares
from evodrome.networks.graph import Graph
from tests.references.graphs import WILD, Genome, drift, new_neat, unpack

random = np.random.default_rng(0)
HOSTILE = {
    "random": random.random,
    "negative": lambda size: -1000 - random.random(size),
    "huge": lambda size: random.uniform(-1, 1, size) * 1.7e308,
    "patchy": lambda size: np.where(random.random(size) < 0.8, np.nan, random.normal(size=size)),
    "invalid": lambda size: np.full(size, np.nan),
}


def members(neat):
    return dict(neat.statistics()["species"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fitness", HOSTILE)
@pytest.mark.parametrize("threshold", [0.001, 1000])
@pytest.mark.parametrize(
    "choices",
    [
        {"population": 2, "elites": 5, "elite_species_size": 0},
        {"population": 3, "min_species_size": 10, "progress": "min"},
        {"population": 37, "sharing": "fitness", "elites": 0, "progress": "mean"},
        {"population": 101, "sharing": "range", "min_species_size": 6, "progress": "median"},
    ],
)
def test_the_size_is_exact_and_the_best_genome_survives(fitness, threshold, choices):
    harsh = {"stagnation": 1, "protected_species": 0, "species": 0, "threshold": threshold}
    neat, size = new_neat(**harsh, **choices), choices["population"]
    for _ in range(12):
        scores = HOSTILE[fitness](size)
        best = Genome(neat.ask(), np.nan_to_num(scores, nan=-np.inf).argmax())
        neat.tell(scores)
        assert len(neat.ask()) == sum(members(neat).values()) == size
        assert best.genes in [genome.genes for genome in unpack(neat.ask())]
    assert threshold < 1 or len(members(neat)) == 1


@pytest.mark.parametrize("value", [0.0, -3.0])
@pytest.mark.parametrize("sharing", ["rank", "fitness", "range"])
def test_two_hundred_generations_of_constant_fitness_end_normally(value, sharing):
    neat = new_neat(population=50, sharing=sharing, add_node=0.5, max_growth=40)
    for _ in range(200):
        neat.tell(np.full(50, value))
    assert len(neat.ask()) == 50
    assert neat.statistics()["diversity"] > 0
    for genome in unpack(neat.ask()):
        genome.check(neat.network, neat.settings)


def test_rewarding_size_cannot_bloat_a_genome_past_the_limit():
    neat = new_neat(population=20, add_node=1, add_link=1, max_growth=200)
    for _ in range(150):
        neat.tell(neat.ask().sizes)
    assert neat.ask().sizes.max() == neat.network.size + 200


@pytest.mark.parametrize("threshold", [0.01, 100])
def test_the_threshold_steers_toward_the_species_count(threshold):
    neat = drift(new_neat(population=200, species=10, threshold=threshold), 50)
    counts = []
    for _ in range(50):
        neat.tell(random.random(200))
        counts.append(len(members(neat)))
    assert np.mean(counts) == pytest.approx(10, abs=2)


def test_a_fixed_step_steers_the_threshold_within_its_bounds():
    def thresholds(**steering):
        neat = new_neat(threshold_step=0.25, **steering)
        return [drift(neat, 1).state()["threshold"][0] for _ in range(3)]

    assert thresholds(species=50, threshold=50, min_threshold=49.4) == [49.75, 49.5, 49.4]
    assert thresholds(species=2, threshold=0.25, max_threshold=0.8) == [0.5, 0.75, 0.8]


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_nodes_that_reach_no_output_do_not_take_over(seed, recurrent):
    rates = {"add_node": 0.5, "remove_node": 0.2, "add_link": 0.5, "remove_link": 0.5}
    neat = drift(new_neat(2, 1, {"recurrent": recurrent}, seed, population=50, **rates), 600)
    running = [len(neat.network.circuit(neat.ask(), index).nodes) for index in range(50)]
    assert np.mean(running) > 0.8 * neat.statistics()["nodes"]


def test_each_genome_joins_the_oldest_species_within_the_threshold():
    neat = drift(new_neat(population=300, **WILD), 5)
    genomes, expected, founders = unpack(neat.ask()), [], []
    for genome in genomes:
        near = (n for n, other in enumerate(founders) if genome.paper_distance(other, 1, 1) < 7.5)
        expected.append(next(near, len(founders)))
        founders += [genome] * (expected[-1] == len(founders))
    assert 5 < len(founders) < 150
    species, _ = find_founders(neat.ask(), np.full(300, NO_HINT), 7.5, neat.settings)
    assert species.tolist() == expected


def two_species(**choices):
    """80 genomes near one ancestor and 20 near another, too far apart ever to mix."""
    calm = {"add_node": 0, "add_link": 0, "remove_link": 0, "interspecies": 0, "species": 0}
    weights = {"power": 0.01, "replace": 0, "spread": 10}
    neat = new_neat(population=100, weights=weights, **calm, **choices)
    neat.start_from(neat.ask()[np.repeat([0, 1], [80, 20])])
    assert members(neat) == {1: 80, 2: 20}
    return neat


def score_by_species(neat, first, second):
    neat.tell(np.where(neat.state()["membership"] == 0, first, second))


@pytest.mark.parametrize(("sharing", "second"), [("fitness", 75), ("range", 100), ("rank", 100)])
def test_a_species_breeds_by_its_mean_whatever_its_size(sharing, second):
    neat = two_species(sharing=sharing)
    score_by_species(neat, 1.0, 3.0)
    assert members(neat)[2] == pytest.approx(second, abs=1)


@pytest.mark.parametrize(("protected", "left"), [(0, [2]), (2, [1, 2])])
def test_a_stagnant_species_dies_unless_it_is_protected_or_the_best(protected, left):
    neat = two_species(sharing="fitness", stagnation=3, protected_species=protected)
    for _ in range(4):
        assert list(members(neat)) == [1, 2]
        score_by_species(neat, 2.0, 3.0)
    assert list(members(neat)) == left


def test_patience_starts_again_with_new_species():
    neat = two_species(patience=2)
    for _ in range(3):
        assert min(members(neat)) == 1
        neat.tell(np.ones(100))
    assert min(members(neat)) == 3


def test_statistics_match_the_genomes():
    neat = drift(new_neat(population=30, **WILD), 10)
    genomes, facts = unpack(neat.ask()), neat.statistics()
    differences = [one.difference(other) for one, other in combinations(genomes, 2)]
    assert facts["diversity"] == pytest.approx(np.mean(differences), rel=1e-6)
    assert facts["nodes"] == np.mean([len(genome.nodes) for genome in genomes])
    assert facts["links"] == np.mean([sum(on for _, on in g.links.values()) for g in genomes])


@pytest.mark.parametrize(("threads", "piece"), [(1, 100), (3, 100), (4, 10**6)])
def test_working_in_pieces_and_on_threads_changes_nothing(monkeypatch, threads, piece):
    def outcome():
        neat = drift(new_neat(**WILD), 10)
        program = neat.network.program(neat.ask())
        forward, values = compiled(Graph.forward), np.ones((len(neat.ask()), program.slots), "f4")
        for code, weights, own in zip(program[1], program[3], values, strict=True):
            forward(program.code[code:], program.weights[weights:], own)
        return [*neat.state().values(), values]

    whole = outcome()
    monkeypatch.setattr(shares, "_PIECE", piece)
    monkeypatch.setattr(shares, "_LEAST_SHARE", 1)
    with shares.using_threads(threads):
        assert all(map(np.array_equal, outcome(), whole, strict=True))


def test_genes_that_share_a_bucket_are_still_matched(monkeypatch):
    roomy = drift(new_neat(**WILD), 20).state()
    monkeypatch.setattr(matching, "_MOST_BUCKETS", 4)
    assert all(
        map(
            np.array_equal,
            drift(new_neat(**WILD), 20).state().values(),
            roomy.values(),
            strict=True,
        )
    )


@pytest.mark.parametrize("name", ["membership", "species_ids", "species_idle", "threshold"])
@pytest.mark.parametrize("damage", [lambda a: a[1:], lambda a: -1 - a, lambda a: np.tile(a, 2)])
def test_a_damaged_state_is_refused(name, damage):
    state = drift(new_neat(), 5).state()
    with pytest.raises(InputError):
        new_neat().restore(state | {name: damage(state[name])}, 5)


def test_too_many_genes_are_refused_before_any_is_made():
    with pytest.raises(InputError, match="max_growth"):
        new_neat(population=1_000_000, max_growth=1_000_000)
