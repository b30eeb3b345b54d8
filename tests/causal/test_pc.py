import networkx as nx
import numpy as np
import pytest
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge
from hypothesis import given
from hypothesis import strategies as st

from whywins.causal import pc as ours
from whywins.causal.independence import ChiSquared
from whywins.causal.network import leads_to


def levels_of(seed, count=8):
    rng = np.random.default_rng(seed)
    data = rng.integers(3, size=(500, count))
    for column in range(2, count):
        inherited = data[:, rng.integers(column, size=rng.integers(1, 4))].max(axis=1)
        data[:, column] = np.where(rng.random(500) < 0.6, inherited, data[:, column])
    return data


def stock_arrows(data, tiers):
    names = [f"v{column}" for column in range(len(tiers))]
    knowledge = BackgroundKnowledge()
    for name, tier in zip(names, tiers, strict=True):
        knowledge.add_node_to_tier(GraphNode(name), tier)
    found = pc(data, indep_test="chisq", background_knowledge=knowledge, node_names=names, show_progress=False, max_k=2)
    return {(int(x), int(y)) for x, y in np.argwhere(found.G.graph == -1)}


@pytest.mark.parametrize("seed", range(12))
def test_graphs_are_those_of_causal_learn(seed):
    data = levels_of(seed)[:, np.random.default_rng(seed).permutation(8)]
    assert ours.run_pc(data, [0] * 8, 2) == stock_arrows(data, [0] * 8) != set()


@pytest.mark.parametrize("seed", range(6))
def test_tiers_direct_edges_as_in_causal_learn(seed, monkeypatch):
    """Its test stands in for ours, which with tiers would decline some conditions."""
    monkeypatch.setattr(ours, "ChiSquared", lambda data, *_: CIT(data, "chisq"))
    tiers = [0, 0, 0, 1, 1, 1, 1, 2]
    data = levels_of(seed)
    assert ours.run_pc(data, tiers, 2) == stock_arrows(data, tiers) != set()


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
