import itertools
import tomllib

import numpy as np
import pytest

from evodrome.algorithms.diversity import diversity
from evodrome.algorithms.genetic import Genetic, GeneticSettings
from evodrome.algorithms.genetic.crossover import cross
from evodrome.algorithms.genetic.mutation import Mutator, origin_of
from evodrome.algorithms.genetic.selection import choose_parents, count_of
from evodrome.algorithms.genetic.settings import Mutation
from evodrome.errors import InputError
from evodrome.networks.layered import Layered, LayeredSettings
from evodrome.recipes import recipe_text
from evodrome.settings import parse

NETWORK = Layered(LayeredSettings(hidden=(9,)), 4, 3)  # 45 + 30 weights
DRAWS = 40_000


def classic(world):
    table = tomllib.loads(recipe_text(f"{world}-classic"))["algorithm"]
    return parse(GeneticSettings, {key: value for key, value in table.items() if key != "name"})


def parents_for(ranked, children=DRAWS, **settings):
    random = np.random.default_rng(0)
    return choose_parents(np.array(ranked, float), children, GeneticSettings(**settings), random)


def shares(ranked, **settings):
    return np.bincount(parents_for(ranked, **settings).ravel(), minlength=len(ranked)) / DRAWS / 2


def mutated(mutation, settings=None, start=1.0):
    genomes = np.full((4000, NETWORK.size), start, np.float32)
    Mutator(mutation, origin_of(settings or GeneticSettings(), NETWORK)).apply(genomes, 7)
    return genomes


@pytest.mark.parametrize(
    ("ranked", "settings", "expected"),
    [
        ([4, 3, 2, 1], {"parents": 0.5}, [1, 1, 0, 0]),
        ([4, -np.inf, -np.inf, -np.inf], {"parents": 0.5}, [1, 0, 0, 0]),
        ([-np.inf] * 4, {"parents": 1}, [1, 1, 1, 1]),
        ([4, 3, 2, 1], {"selection": "roulette"}, [4, 3, 2, 1]),
        ([4, 3, 2, 0], {"selection": "roulette", "roulette_power": 2}, [16, 9, 4, 0]),
        ([2, -1, -2, -np.inf], {"selection": "roulette"}, [4, 1, 0, 0]),
        ([-1, -2, -4], {"selection": "roulette"}, [3, 2, 0]),
        ([0, 0, 0, -np.inf], {"selection": "roulette"}, [1, 1, 1, 0]),
        ([1e308, 0, -1e308], {"selection": "roulette", "roulette_power": 2}, [4, 1, 0]),
        ([4, 3, 2, 1], {"selection": "tournament", "tournament_size": 2}, [7, 5, 3, 1]),
        ([4, 3, -np.inf], {"selection": "tournament", "tournament_size": 1}, [1, 1, 0]),
    ],
)
def test_selection_has_the_stated_odds(ranked, settings, expected):
    found = shares(ranked, **settings)
    np.testing.assert_allclose(found, np.divide(expected, sum(expected)), atol=0.006)
    assert list(found > 0) == [odds > 0 for odds in expected]


def test_ten_couples_have_eight_children_each():
    parents = parents_for(range(100, 0, -1), 80, selection="couples", parents=0.2)
    couples, children = np.unique(parents, axis=1, return_counts=True)
    assert sorted(couples.ravel()) == list(range(20)) and children.tolist() == [8] * 10


def test_shares_round_up_without_floating_point_surprises():
    assert [count_of(share, 100) for share in (0, 0.001, 0.07, 0.075, 1)] == [0, 1, 7, 8, 100]


def crossed(kind):
    """Children of an all-zero mother and an all-one father."""
    genomes = np.repeat(np.array([[0], [1]], np.float32), NETWORK.size, axis=1)
    children = np.full((3000, NETWORK.size), np.nan, np.float32)
    cross(kind, NETWORK, genomes, np.repeat([[0], [1]], len(children), axis=1), 5, children)
    return children


def test_no_crossover_copies_one_parent():
    assert not crossed("none").any()


def test_uniform_crossover_tosses_a_fair_coin_for_each_weight():
    children = crossed("uniform")
    np.testing.assert_allclose(children.mean(axis=0), 0.5, atol=0.04)
    np.testing.assert_allclose(np.corrcoef(children.T), np.eye(NETWORK.size), atol=0.09)


@pytest.mark.parametrize(("kind", "bounds"), [("one-point", [0, 75]), ("per-layer", [0, 45, 75])])
def test_cuts_fall_once_and_anywhere_inside_each_part(kind, bounds):
    for start, stop in itertools.pairwise(bounds):
        part = crossed(kind)[:, start:stop]
        assert (np.diff(part) >= 0).all()
        assert set(part.sum(axis=1)) == set(range(1, stop - start))


@pytest.mark.parametrize("rate", [0, 0.003, 0.1, 0.9, 1])
def test_each_weight_mutates_at_the_rate(rate):
    changed = mutated(Mutation(kind="uniform", rate=rate)) != 1
    np.testing.assert_allclose(changed.mean(), rate, rtol=0.08)
    np.testing.assert_allclose(changed.mean(axis=0), rate, atol=0.02)


def test_a_single_mutation_reaches_one_weight_of_some_children():
    changed = mutated(Mutation(single=True, chance=0.4)) != 1
    assert set(changed.sum(axis=1)) == {0, 1} and changed.any(axis=0).all()
    assert changed.any(axis=1).mean() == pytest.approx(0.4, abs=0.03)


def test_added_noise_has_its_distribution():
    normal = mutated(Mutation(kind="normal", rate=1, size=2)) - 1
    expected = 2 * np.array([-1.96, -0.6745, 0, 0.6745, 1.96])
    np.testing.assert_allclose(
        np.quantile(normal, [0.025, 0.25, 0.5, 0.75, 0.975]), expected, 0, 0.1
    )
    uniform = mutated(Mutation(kind="uniform", rate=1, size=3)) - 1
    np.testing.assert_allclose(np.quantile(uniform, [0, 0.25, 0.5, 1]), [-3, -1.5, 0, 3], atol=0.03)


def test_first_and_redrawn_weights_have_the_initial_distribution():
    settings, biases = classic("speedway"), NETWORK.bias_mask()
    first = Genetic(settings.model_copy(update={"population": 4000}), NETWORK, 1).ask()
    for genomes in (first, mutated(Mutation(kind="redraw", rate=1), settings)):
        assert genomes[:, ~biases].std() == pytest.approx(0.05, rel=0.02)
        assert np.abs(genomes[:, ~biases]).max() > 0.15
        assert np.abs(genomes[:, biases]).max() == pytest.approx(0.01, rel=0.01)
    scaled = Genetic(GeneticSettings(population=4000), NETWORK, 1).ask()
    np.testing.assert_allclose(scaled.std(axis=0), [5**-0.5] * 45 + [10**-0.5] * 30, rtol=0.06)


def test_speedways_mutation_mixes_its_factors():
    (mutation,) = classic("speedway").mutations
    factors = mutated(mutation.model_copy(update={"rate": 1})).ravel()
    whole = np.isin(factors, [-2, -1, 0, 1, 2])
    odds = [(factors == value).mean() for value in (-2, -1, 0, 1, 2)]
    np.testing.assert_allclose(odds, [0.02, 0.02, 0.02, 0.12, 0.02], atol=0.003)
    edges = [-2.5, -1.75, -1.55, -1.35, -1.25, 1.25, 1.35, 1.55, 1.75, 2.5]
    found = np.histogram(factors[~whole], edges)[0] / len(factors)
    np.testing.assert_allclose(found, [0.2, 0, 0.1, 0.02, 0, 0.18, 0.1, 0, 0.2], atol=0.004)


def test_weights_cannot_grow_without_bound():
    doubling = parse(Mutation, {"kind": "scale", "rate": 1, "factors": [{"low": 9, "high": 9}]})
    assert mutated(doubling, start=-5e8).min() == -1e9


def test_racing_keeps_ten_elites_and_ten_soft_copies():
    settings = classic("racing").model_copy(update={"fitness_noise": 0})
    algorithm = Genetic(settings, NETWORK, 1)
    best = algorithm.ask()[::-1][:10]
    algorithm.tell(np.arange(100))
    np.testing.assert_array_equal(algorithm.ask()[:10], best)
    assert 0.03 < np.abs(algorithm.ask()[10:20] - best).max() <= 0.05


def test_fitness_noise_reorders_only_close_scores():
    winners = set()
    for seed in range(30):
        algorithm = Genetic(GeneticSettings(population=3, fitness_noise=0.1), NETWORK, seed)
        before = algorithm.ask().tolist()
        algorithm.tell([100, 98, 80])
        winners.add(before.index(algorithm.ask()[0].tolist()))
    assert winners == {0, 1}


@pytest.mark.parametrize("world", ["racing", "speedway", "forage", "balance"])
@pytest.mark.parametrize("population", [2, 5, 50])
def test_classic_schemes_fill_any_population_of_any_network(world, population):
    lone_weight = Layered(LayeredSettings(hidden=(), biases=False), 1, 1)
    for network in (NETWORK, lone_weight):
        settings = classic(world).model_copy(update={"population": population})
        algorithm = Genetic(settings, network, 1)
        for scores in (np.arange(population), np.zeros(population), np.full(population, np.nan)):
            algorithm.tell(scores)
            assert network.from_arrays({"weights": algorithm.ask()}).shape[0] == population


@pytest.mark.parametrize(
    ("mutation", "message"),
    [
        ({"kind": "scale"}, "needs factors"),
        ({"kind": "scale", "factors": [{"low": 2, "high": 1}]}, "Swap them"),
        ({"kind": "scale", "factors": [{"low": 0.5, "high": 1, "whole": True}]}, "whole numbers"),
        ({"rat": 0.1}, "Did you mean 'rate'"),
    ],
)
def test_bad_mutations_are_explained(mutation, message):
    with pytest.raises(InputError, match=message):
        parse(GeneticSettings, {"mutations": [mutation]})


@pytest.mark.parametrize(("population", "tolerance"), [(2, 1e-6), (45, 1e-5), (150, 0.02)])
def test_diversity_is_the_mean_distance_between_pairs(population, tolerance):
    genomes = np.random.default_rng(0).normal(size=(population, 37)).astype(np.float32)
    distances = [np.abs(one - other).sum() for one, other in itertools.combinations(genomes, 2)]
    assert diversity(genomes) == pytest.approx(np.mean(distances), rel=tolerance)
