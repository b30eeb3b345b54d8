import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whywins
from whywins.binpacking.generators import generate_instances
from whywins.binpacking.selection.evolution import Fitness, crossover, evolve, mutate, trim
from whywins.binpacking.selection.policy import encoded

INSTANCES = generate_instances(3, 2, max_items=100)
CHROMOSOMES = st.lists(st.floats(0.01, 0.99), min_size=1, max_size=12, unique=True).map(
    lambda genes: tuple(sorted(genes))
)


def test_operators_by_hand():
    assert crossover((0.1, 0.4, 0.8), (0.2, 0.3, 0.5, 0.9), 1) == (0.1, 0.4, 0.5, 0.9)
    assert trim((0.125, 0.5, 0.625, 1.0), 3) == (0.125, 0.5625, 1.0)
    assert encoded([whywins.Instance([25, 26, 50, 51], 100)], (0.25, 0.5)).ravel().tolist() == [0.25, 0.5, 0.25]


@given(CHROMOSOMES, CHROMOSOMES, st.integers(1, 8), st.integers(0, 999))
def test_offspring_are_ascending_and_short_enough(first, second, most, seed):
    rng = random.Random(seed)
    crossed = crossover(first, second, rng.randrange(len(first)))
    assert abs(len(mutated := mutate(crossed, rng)) - len(crossed)) <= 1
    assert 1 <= len(child := trim(mutated, most)) <= most
    assert list(child) == sorted(child)


@given(CHROMOSOMES)
def test_the_fast_encoding_is_the_plain_one(chromosome):
    known, held = Fitness(INSTANCES[:20], np.zeros(20, int)).encode(chromosome)
    plain = encoded(INSTANCES[:20], chromosome)
    assert (held == plain[:, 4::5]).all()
    assert (known == np.delete(plain, np.s_[4::5], axis=1)).all()


def test_evolution_finds_the_cut_that_decides_the_label():
    rng = np.random.default_rng(0)
    instances = [whywins.Instance(rng.integers(1, 100, 30), 100) for _ in range(200)]
    fitness = Fitness(instances, np.array([(instance.weights <= 70).mean() > 0.7 for instance in instances]))
    assert fitness(best := evolve(fitness, 3, 0)) >= 0.95 > fitness((0.25, 0.33, 0.5))
    assert evolve(fitness, 3, 0) == best


@pytest.mark.parametrize("selector", ["default", "causal", "fixed-knn", "evolved-knn:iterations=50", "per-bin"])
def test_a_saved_selector_predicts_and_packs_as_it_was_judged(selector, command):
    whywins.import_instances(INSTANCES, "c")
    judged = command("select", "--on", "c", "--selector", selector, "--split", "alternate", "--save", "s.json")
    compared = command("compare", "s.json", "ffd", "--on", "c:test")
    assert [compared["algorithms"]["s.json"][key] for key in ("optimal", "extra_bins")] == [
        judged["optimal"],
        judged["extra_bins"],
    ]
    assert {row["winner"] for row in command("predict", "s.json", "--on", "c:test")} <= set(judged["algorithms"])
    assert "flatters" not in str(compared["conclusions"])
    assert "flatters" in str(command("compare", "s.json", "ffd", "--on", "c")["conclusions"])


def test_evolved_ranges_explain_only_instances_that_they_never_saw():
    evolved = whywins.select(on=INSTANCES, selector="evolved-knn:length=3,iterations=30", split="alternate")
    assert "size-ranges-of-evolved-knn-length-3-iterations-30" in whywins.figures(evolved)
    model = whywins.explain("adjd", "djt", on=INSTANCES, ranges=evolved, subsamples=2)
    assert model.overall.count == len(evolved.table)
    assert sum(name.startswith("share_") for name in model.ranges) == len(evolved.model.policy.cuts) + 1
    assert len(whywins.predict(model, INSTANCES[:3])) == 3


def test_the_targets_on_the_papers_test_half(classic):
    def scores(*algorithms, **options):
        found = whywins.select(*algorithms, on="classic-1370", split="alternate", store=classic, **options)
        return {name: (row["optimal"], row["extra_bins"]) for name, row in found.scores.items()}

    four = scores(selector=["default", "fixed-knn"])
    assert (four["single_best"], four["fixed-knn"], four["virtual_best"]) == ((430, 450), (509, 240), (542, 187))
    optimal, extra = four["default"]
    assert optimal >= 532 and extra <= 205

    wide = scores("wide-pool")
    assert wide["single_best"] == (632, 53)
    optimal, extra = wide["default"]
    assert optimal >= 632 and extra <= 53


def test_the_papers_ten_folds_are_of_single_instances(classic):
    found = whywins.evolve(on="classic-1370", lengths=[3], repeats=1, store=classic)
    assert round(found.ten_fold["fixed"], 3) == 0.679


def test_the_default_travels_to_other_generators(classic):
    default = whywins.select(on="classic-1370", test_on="classic-245", store=classic).scores["default"]
    assert default["optimal"] >= 187 and default["extra_bins"] <= 85
