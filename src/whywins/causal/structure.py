"""The graph: PC at 95%, and how well each edge stands up to subsampling."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from whywins.causal.confirmation import Confirmation
from whywins.causal.evidence import Evidence
from whywins.causal.forking import spread
from whywins.causal.independence import TEST_NAME, ChiSquared
from whywins.causal.network import Edge, Network
from whywins.causal.sample import sample_of
from whywins.causal.variables import KNOB, OUTCOME, OUTCOME_NAME, TIERS, UNKNOWN, Variable
from whywins.results.statistics import ALPHA

Arrows = set[tuple[int, int]]  # an undecided edge is there both ways
MOST_ROWS = 10_000
LEAST_OF_A_SIDE = 10
_SUBSAMPLE = 0.8  # without replacement, since repeated rows invent dependence
_DECIDED = 0.8  # the share of subsamples that must agree on a direction
_ROWS_FOR_TWO_CONDITIONS = 120
_ROWS_FOR_THREE_CONDITIONS = 800
_RAREST_OUTCOME = 100  # one instance in this many
_WITNESS_ALPHA = ALPHA / 50  # strict, since many witnesses and conditions are tried


def depth_for(rows: int) -> int:
    """The most conditions that leave the chi-squared tables well filled."""
    if rows < _ROWS_FOR_TWO_CONDITIONS:
        return 1
    return 2 if rows < _ROWS_FOR_THREE_CONDITIONS else 3


def run_pc(
    levels: np.ndarray,
    tiers: Sequence[int],
    depth: int,
    groups: np.ndarray | None = None,
    known: np.ndarray | None = None,
) -> Arrows:
    """`levels` has a column for each variable."""
    names = [f"v{column}" for column in range(len(tiers))]
    knowledge = BackgroundKnowledge()
    for name, tier in zip(names, tiers, strict=True):
        knowledge.add_node_to_tier(GraphNode(name), tier)
    graph = pc(
        levels,
        ALPHA,
        TEST_NAME,
        background_knowledge=knowledge if any(tiers) else None,
        node_names=names,
        show_progress=False,
        max_k=depth,
        tiers=tiers,
        depth=depth,
        groups=groups,
        known=known,
    ).G.graph
    return arrows_of(graph)


def arrows_of(graph: np.ndarray) -> Arrows:
    return {(int(x), int(y)) for x, y in zip(*np.nonzero(graph), strict=True) if graph[x, y] == -1 or graph[y, x] == 1}


def learn_network(
    evidence: Evidence,
    variables: Sequence[Variable],
    sides: Sequence[str],
    tiered: bool,
    subsamples: int,
    seed: int,
    jobs: int | None = 1,
) -> Network:
    """Outcomes too rare to test, such as a handful of ties, take no part in the graph."""
    counts = np.bincount(evidence.outcome)
    common = np.flatnonzero(counts >= max(LEAST_OF_A_SIDE, len(evidence) / _RAREST_OUTCOME))
    if len(common) < 2:
        common = np.sort(np.argsort(-counts)[:2])
    rows = np.flatnonzero(np.isin(evidence.outcome, common))
    variables = sorted(variables, key=lambda variable: (TIERS.index(variable.tier), variable.name))
    outcome = np.searchsorted(common, evidence.outcome[rows])
    whole = sample_of(evidence.only([variable.name for variable in variables]).rows(rows), variables, outcome, seed)
    variables.append(Variable(OUTCOME_NAME, OUTCOME, states=tuple(sides[side] for side in common.tolist())))
    tiers = [TIERS.index(variable.tier) if tiered else 0 for variable in variables]
    rng = np.random.default_rng(seed)
    sample = whole.rows(rng.permutation(len(whole))[:MOST_ROWS])
    depth = depth_for(len(sample))

    confirmation = Confirmation(sample)

    def discover(chosen: np.ndarray | None, order: np.ndarray) -> Arrows:
        part = sample if chosen is None else sample.rows(chosen)
        found = run_pc(part.levels[order].T, [tiers[column] for column in order], depth, part.groups, part.known[order])
        arrows = {(int(order[x]), int(order[y])) for x, y in found}
        if not tiered:
            return arrows
        last = len(variables) - 1
        causes = confirmation.confirmed(sorted(x for x, y in arrows if y == last), chosen)
        others = {(x, y) for x, y in arrows if last not in (x, y) and not _set_apart(variables[x], variables[y])}
        return others | {(cause, last) for cause in causes}

    arrows = discover(None, np.arange(len(variables)))
    size = int(_SUBSAMPLE * len(sample))
    # Each subsample also shuffles the columns, on whose order PC's directions can depend.
    draws = [
        (np.argsort(rng.permutation(len(sample))) < size, rng.permutation(len(variables))) for _ in range(subsamples)
    ]
    trials = spread(lambda draw: discover(*draw), draws, jobs, "Subsampling")
    test = ChiSquared(sample.levels.T, tiers, depth + 1, sample.groups, sample.known)
    patterns, weights = np.unique(np.where(whole.known, whole.levels, UNKNOWN).T, axis=0, return_counts=True)
    edges = _edges(arrows, trials, [variable.name for variable in variables], test, _DECIDED if tiered else 0.0)
    set_by_us = {variable.name for variable in variables if variable.tier == KNOB}
    edges = tuple(
        replace(edge, hidden_cause_possible=False) if edge.directed and edge.source in set_by_us else edge
        for edge in edges
    )
    return Network(tuple(variables), edges, patterns, weights)


def _set_apart(first: Variable, second: Variable) -> bool:
    """Knobs do not cause each other. Only the choices of one knob, as in `layout=ring`, are bound together."""
    return first.tier == second.tier == KNOB and first.name.partition("=")[0] != second.name.partition("=")[0]


def _edges(
    arrows: Arrows, trials: list[Arrows], names: list[str], test: Callable[..., float], agreement: float
) -> tuple[Edge, ...]:
    joined = Counter(pair for trial in trials for pair in {frozenset(arrow) for arrow in trial})
    agreed = Counter((x, y) for trial in trials for x, y in trial if (y, x) not in trial)
    directed = nx.DiGraph(
        [(x, y) for x, y in arrows if (y, x) not in arrows and agreed[x, y] >= agreement * joined[frozenset((x, y))]]
    )
    for cycle in list(nx.strongly_connected_components(directed)):
        directed.remove_edges_from(list(directed.subgraph(cycle).edges))
    edges = []
    for low, high in sorted({(min(arrow), max(arrow)) for arrow in arrows}):
        x, y = (high, low) if directed.has_edge(high, low) else (low, high)
        stability = joined[frozenset((x, y))] / len(trials) if trials else 1.0
        is_directed = directed.has_edge(x, y)
        exposed = not (is_directed and _is_visible(x, y, directed, arrows, test))
        edges.append(Edge(names[x], names[y], is_directed, stability, exposed))
    return tuple(edges)


def _is_visible(x: int, y: int, directed: nx.DiGraph, arrows: Arrows, test: Callable[..., float]) -> bool:
    """Whether some cause of x bears on y only through x, which a hidden common cause of the two would prevent."""
    others = [z for z in directed.predecessors(y) if z != x]
    for witness in directed.predecessors(x):
        if (witness, y) in arrows or (y, witness) in arrows:
            continue
        for given in (subset for size in range(3) for subset in combinations(others, size)):
            if 0 < test(witness, y, given) < _WITNESS_ALPHA and test(witness, y, (*given, x)) > ALPHA:
                return True
    return False
