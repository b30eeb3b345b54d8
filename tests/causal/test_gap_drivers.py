import numpy as np
import pandas as pd
import pytest

import whywins
from whywins.causal.evidence import Evidence
from whywins.causal.gaps import measure_gap


def driver(n, lead):
    outcome = (lead < 0).astype(int)
    return measure_gap(Evidence(("n",), ("instance",), n[None].astype(float), outcome, outcome >= 0, lead=lead)).driver


@pytest.mark.parametrize("large", [20, 50, 130])
def test_the_cut_lies_at_the_leap(large):
    rng = np.random.default_rng(large)
    n = np.r_[rng.integers(10, 30, 200 - large), rng.integers(300, 500, large)]
    lead = np.where(n < 100, 0.1, -0.03) * n**2
    found = driver(n, lead)
    assert 29 <= found.cut < 300
    assert found.size_up_to == pytest.approx(lead[n < 100].mean())
    assert found.size_above == pytest.approx(-lead[n > 100].mean())


@pytest.mark.parametrize("place", [3, 90, 195])
def test_an_outlier_does_not_place_the_cut(place):
    n = np.arange(1, 201)
    lead = np.where(n > 100, 10.0, 1.0) + np.random.default_rng(0).random(200)
    lead[place] = 300
    assert driver(n, lead).cut == 100


def explained(edge, edge_elsewhere=0):
    """The runs vary only where the size is above a half. There, a is better by `edge` on average."""
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"instance": [f"p{number}" for number in range(120)], "size": rng.random(120)})
    is_noisy = features["size"] > 0.5
    luck = rng.normal(size=(2, 4, 120))
    luck -= luck[:, :, is_noisy].mean(axis=(1, 2), keepdims=True)
    edges = np.where(is_noisy, edge, edge_elsewhere)
    runs = pd.concat(
        features[["instance"]].assign(solver=name, seed=seed, cost=100 + is_noisy * luck[side, seed] + side * edges)
        for side, name in enumerate("ab")
        for seed in range(4)
    )
    return whywins.explain("a", "b", on=whywins.read_results(runs, features), subsamples=2)


def test_the_size_of_seed_noise_is_not_the_size_of_a_gap():
    found = explained(edge=0)
    assert found.comparison.leader is None
    assert found.model.overall.gap.driver is None


def test_an_edge_too_small_to_settle_any_instance_is_not_denied():
    pair = explained(edge=0.21).comparison
    assert (pair.quality_losses, pair.better_quality) == (0, "a")


def test_a_constant_gap_does_not_grow_with_the_noise():
    assert explained(edge=0.1, edge_elsewhere=0.1).model.overall.gap.driver is None
