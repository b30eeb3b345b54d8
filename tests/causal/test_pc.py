import networkx as nx
import numpy as np
import pytest
from causallearn.utils.cit import CIT
from hypothesis import given
from hypothesis import strategies as st

from whywins.causal.network import leads_to
from whywins.causal.pc import ChiSquared, run_pc


def levels_of(seed, count=8):
    rng = np.random.default_rng(seed)
    data = rng.integers(3, size=(500, count))
    for column in range(2, count):
        inherited = data[:, rng.integers(column, size=rng.integers(1, 4))].max(axis=1)
        data[:, column] = np.where(rng.random(500) < 0.6, inherited, data[:, column])
    return data


def test_a_collider_is_directed_and_a_chain_is_not():
    rng = np.random.default_rng(0)
    x, y, z = rng.integers(2, size=(3, 2000))
    assert run_pc(np.column_stack([x, y, x + y + z]), [0, 0, 0], 1) == {(0, 2), (1, 2)}
    chain = np.column_stack([x, x + y, x + y + z])
    assert run_pc(chain, [0, 0, 0], 1) == {(0, 1), (1, 0), (1, 2), (2, 1)}
    assert run_pc(chain, [2, 1, 1], 1) == {(1, 0), (1, 2), (2, 1)}
    assert (0, 2) in run_pc(chain, [0, 0, 0], 0)


@pytest.mark.parametrize("seed", range(6))
def test_no_arrow_points_to_an_earlier_tier(seed):
    tiers = np.random.default_rng(seed).integers(3, size=8).tolist()
    arrows = run_pc(levels_of(seed), tiers, 2)
    assert arrows
    assert all(tiers[x] <= tiers[y] for x, y in arrows)


def test_p_values_are_those_of_causal_learn():
    data = levels_of(0)
    for given_variables in [(), (2,), (2, 5)]:
        expected = CIT(data, "chisq")(0, 7, given_variables)
        assert ChiSquared(data, [0] * 8, 2)(0, 7, given_variables) == pytest.approx(expected)


@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_paths_are_those_of_networkx(arrows):
    graph = nx.DiGraph(list(arrows))
    graph.add_nodes_from([0, 1])
    assert leads_to(arrows, 0, 1) == nx.has_path(graph, 0, 1)
