"""A graph over discrete variables with the counts behind it, and how an experiment's findings enter it."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from whywins.base.errors import unknown
from whywins.causal.rules import Columns
from whywins.causal.variables import OUTCOME, OUTCOME_NAME, UNKNOWN, Variable, knob_of

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

STABLE = 0.5  # the share of subsamples that must find an edge
_TRACE = 1e-9  # of an instance: it fills rows with no experience, and changes no other
Parents = dict[str, list[str]]


def leads_to(arrows: Collection[tuple[Hashable, Hashable]], start: Hashable, end: Hashable) -> bool:
    """Whether a directed path joins the two. PC asks this too often to build a networkx graph each time."""
    reached = {start}
    while further := {target for source, target in arrows if source in reached} - reached:
        reached |= further
    return end in reached


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    directed: bool
    stability: float  # the share of subsamples in which PC joins the two
    hidden_cause_possible: bool
    by_experiment: bool = False

    @property
    def is_established(self) -> bool:
        return self.directed and (self.by_experiment or self.stability >= STABLE)

    def attributes(self) -> dict[str, Any]:
        """As graphs, tables and JSON name them."""
        parts = asdict(self)
        return {"from": parts.pop("source"), "to": parts.pop("target"), **parts}


@dataclass(frozen=True, eq=False)
class Network:
    """The outcome is the last variable. `patterns` are the distinct rows of levels, seen `weights` times."""

    variables: tuple[Variable, ...]
    edges: tuple[Edge, ...]
    patterns: np.ndarray
    weights: np.ndarray
    edits: "Network | None" = None  # those that are causes, counted on edited instances rather than on these

    @cached_property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    def __getitem__(self, name: str) -> Variable:
        """Also an edit, or a knob with words, which stands here as one of them."""
        variables = self.every_variable
        named = [each for each in variables if each.name == name] or [e for e in variables if knob_of(e.name) == name]
        if not named:
            raise unknown("variable in the graph named", name, [each.name for each in variables])
        return named[0]

    @property
    def every_variable(self) -> tuple[Variable, ...]:
        return (*self.edits.variables[:-1], *self.variables) if self.edits else self.variables

    @property
    def every_edge(self) -> tuple[Edge, ...]:
        return (*self.edits.edges, *self.edges) if self.edits else self.edges

    @property
    def causes(self) -> list[str]:
        """The direct causes of the outcome that most subsamples find or an experiment shows, the most stable first."""
        into = [edge for edge in self.edges if edge.target == OUTCOME_NAME and edge.is_established]
        return [edge.source for edge in sorted(into, key=lambda edge: -edge.stability)]

    def neighbours(self, name: str) -> list[str]:
        """The variables joined to this one, in either direction."""
        ends = [(edge.source, edge.target) for edge in self.edges]
        return [second if first == name else first for first, second in ends if name in (first, second)]

    def graph(self) -> "nx.DiGraph":
        """An undecided edge appears once, with `directed` false."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from((v.name, {"tier": v.tier, "levels": v.labels}) for v in self.every_variable)
        graph.add_edges_from((edge.source, edge.target, edge.attributes()) for edge in self.every_edge)
        return graph

    def extension(self, forced: Sequence[tuple[str, str]] = ()) -> tuple[Parents, bool] | None:
        """Each variable's parents once every edge has a direction, and whether that needed no new collider.

        This is Dor and Tarsi's method, except that it always ends. None means that `forced` makes a cycle.
        """
        arrows = {(edge.source, edge.target) for edge in self.edges if edge.directed} | set(forced)
        neighbours = {name: set(self.neighbours(name)) for name in self.names}
        left = list(self.names)
        parents = {}
        consistent = True
        while left:
            near = {x: [y for y in left if y in neighbours[x]] for x in left}
            sinks = [x for x in reversed(left) if not any((x, y) in arrows for y in near[x])]
            if not sinks:
                return None
            undecided = {x: [y for y in near[x] if (y, x) not in arrows] for x in sinks}
            harmless = [x for x in sinks if all(set(near[x]) - {y} <= neighbours[y] for y in undecided[x])]
            consistent &= bool(harmless)
            sink = (harmless or sinks)[0]
            parents[sink] = near[sink]
            left.remove(sink)
        return parents, consistent

    @cached_property
    def parents(self) -> Parents:
        extension = self.extension()
        assert extension is not None  # directed cycles are undone when the graph is learned
        return extension[0]

    def counts(self, name: str, parents: Sequence[str]) -> np.ndarray:
        """An array with an axis for each parent and, last, for the variable."""
        family = [*parents, name]
        shape = tuple(len(self[member].labels) for member in family)
        levels = self.patterns[:, [self.names.index(member) for member in family]]
        known = (levels != UNKNOWN).all(axis=1)
        cells = np.ravel_multi_index(tuple(levels[known].T), shape)
        return np.bincount(cells, self.weights[known], int(np.prod(shape))).reshape(shape)

    def chances(self, name: str, parents: Sequence[str], smoothing: float = _TRACE) -> np.ndarray:
        """Counted probabilities. A row with no experience takes the variable's overall distribution."""
        overall = self.counts(name, []) + smoothing
        counts = self.counts(name, parents) + smoothing * overall / overall.sum()
        return counts / counts.sum(axis=-1, keepdims=True)

    def table(self, name: str = OUTCOME_NAME, parents: Sequence[str] | None = None) -> "pd.DataFrame":
        """The probability table, with the experience behind each row. Rows never seen are left out."""
        import pandas as pd

        parents = self.parents[self[name].name] if parents is None else parents
        counts = self.counts(name, parents)
        rows = []
        for cell in np.ndindex(counts.shape[:-1]):
            if not (total := counts[cell].sum()):
                continue
            levels = {parent: self[parent].labels[level] for parent, level in zip(parents, cell, strict=True)}
            shares = {f"P({label})": n / total for label, n in zip(self[name].labels, counts[cell], strict=True)}
            rows.append({**levels, **shares, "experience": int(total)})
        if not rows:
            return pd.DataFrame()
        return pd.DataFrame(rows).sort_values("experience", ascending=False, kind="stable", ignore_index=True)

    def posterior(self, columns: Columns, count: int, parents: Mapping[str, Sequence[str]] | None = None) -> np.ndarray:
        """The probability of each state of the outcome, given every other variable."""
        levels = {v.name: v.levels(np.asarray(columns[v.name], float))[:, None] for v in self.variables[:-1]}
        levels[OUTCOME_NAME] = np.arange(len(self.variables[-1].states))[None, :]
        joint = np.ones((count, levels[OUTCOME_NAME].size))
        for name, own in (parents or self.parents).items():
            if OUTCOME_NAME in (name, *own):
                joint *= self.chances(name, own, smoothing=1.0)[tuple(levels[member] for member in (*own, name))]
        return joint / joint.sum(axis=1, keepdims=True)

    def naive_bayes(self, columns: Columns, count: int) -> np.ndarray:
        return self.posterior(columns, count, {name: [OUTCOME_NAME] for name in self.names} | {OUTCOME_NAME: []})


@dataclass(frozen=True)
class ExperimentFindings:
    confirmed: tuple[str, ...] = ()  # the indicators of knobs
    cleared: tuple[str, ...] = ()  # knobs
    edits: Network | None = None  # those that are causes


def with_confirmed(network: Network, confirmed: Sequence[str]) -> Network:
    """Give each confirmed indicator a directed path to the outcome, by an edge of its own if it has no other."""
    established = {(edge.source, edge.target) for edge in network.edges if edge.is_established}
    edges = {(edge.source, edge.target): edge for edge in network.edges}
    for name in network.names:
        observed = edges.get((name, OUTCOME_NAME))
        if name in confirmed and (observed or not leads_to(established, name, OUTCOME_NAME)):
            edges[name, OUTCOME_NAME] = _by_experiment(name, observed.stability if observed else 0.0)
            established.add((name, OUTCOME_NAME))
    return replace(network, edges=tuple(edges.values()))


def edit_network(levels: Mapping[Variable, np.ndarray], winners: np.ndarray, sides: Sequence[str]) -> Network:
    """Who won the edited instances, counted by the level of each edit."""
    variables = (*levels, Variable(OUTCOME_NAME, OUTCOME, states=tuple(sides)))
    rows = np.column_stack([*levels.values(), winners]).astype(np.uint8)
    patterns, weights = np.unique(rows, axis=0, return_counts=True)
    return Network(variables, tuple(_by_experiment(edit.name, 0.0) for edit in levels), patterns, weights)


def _by_experiment(source: str, stability: float) -> Edge:
    return Edge(
        source, OUTCOME_NAME, directed=True, stability=stability, hidden_cause_possible=False, by_experiment=True
    )
