import numpy as np
import pytest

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
