"""A miniature of the study of planted causes."""

from functools import partial

import pytest
from planted import examine
from planted_problems import Planted, Plot, solve

import whywins


@pytest.mark.parametrize(
    "plot", [Plot(("size",), "true"), Plot(("size",), "idle lever")], ids=["a true mechanism", "a false one"]
)
def test_experiments_establish_the_planted_causes_and_no_decoy(plot, tmp_path):
    tally = examine(plot, seed=3, store=tmp_path / "store.db", instances=200)
    assert tally.established == tally.true
    assert not tally.placebo_credited


def test_more_pairs_narrow_the_same_experiment():
    whywins.generate("c", problem=Planted(Plot(("size",))), count=100)
    pair = {"a": partial(solve, specialised=True), "b": solve}
    model = whywins.explain(pair, on="c", runs=1, experiments=False, subsamples=3, jobs=1)
    few, many = (
        next(claim for claim in whywins.verify(model, pairs=pairs, jobs=1).claims if claim.variable == "size")
        for pairs in (25, 100)
    )
    assert few.claim == many.claim
    assert few.interval[0] < many.observed < few.interval[1]
    assert many.interval[1] - many.interval[0] < 0.7 * (few.interval[1] - few.interval[0])


def on_other_seeds(instance, seed, report):
    return solve(instance, seed + 1, report)


def test_seed_noise_alone_is_no_difference():
    whywins.generate("c", problem=Planted(Plot(("size",))), count=100)
    model = whywins.explain({"a": on_other_seeds, "b": solve}, on="c", runs=3, jobs=1)
    assert not model.differ
    assert model.causes == []
