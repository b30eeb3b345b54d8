"""The graph: PC at 95%, and how well each edge stands up to subsampling."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from whywins.base.parallel import in_parallel
from whywins.causal.confirmation import Confirmation
from whywins.causal.evidence import Evidence, Levels, sample_of
from whywins.causal.network import Edge, Network, leads_to
from whywins.causal.pc import Arrows, ChiSquared, one_way, run_pc
from whywins.causal.variables import KNOB, OUTCOME, OUTCOME_NAME, TIERS, UNKNOWN, Variable, knob_of
from whywins.results.statistics import ALPHA

MOST_ROWS = 10_000
LEAST_OF_A_SIDE = 10
_SUBSAMPLE = 0.8  # without replacement, since repeated rows invent dependence
_DECIDED = 0.8  # the share of subsamples that must agree on a direction
_ROWS_FOR_TWO_CONDITIONS = 120
_ROWS_FOR_THREE_CONDITIONS = 800
_RAREST_OUTCOME = 100  # one instance in this many
_INSTRUMENT_ALPHA = ALPHA / 50  # strict, since many instruments and conditions are tried
_MOST_INSTRUMENT_CONDITIONS = 2


def depth_for(rows: int) -> int:
    """The most conditions that leave the chi-squared tables well filled."""
    if rows < _ROWS_FOR_TWO_CONDITIONS:
        return 1
    return 2 if rows < _ROWS_FOR_THREE_CONDITIONS else 3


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
    common = _common_sides(evidence.outcome)
    rows = np.flatnonzero(np.isin(evidence.outcome, common))
    variables = sorted(variables, key=lambda variable: (TIERS.index(variable.tier), variable.name))
    outcome = np.searchsorted(common, evidence.outcome[rows])
    whole = sample_of(evidence.only([variable.name for variable in variables]).rows(rows), variables, outcome, seed)
    variables.append(Variable(OUTCOME_NAME, OUTCOME, states=tuple(sides[side] for side in common.tolist())))
    rng = np.random.default_rng(seed)
    search = _Search(whole.rows(rng.permutation(len(whole))[:MOST_ROWS]), variables, tiered)
    arrows = search.discover(_Draw(chosen=None, order=np.arange(len(variables))))
    draws = [search.draw(rng) for _ in range(subsamples)]
    trials = in_parallel(search.discover, draws, jobs, "Subsampling", holds_gil=True)
    patterns, weights = np.unique(np.where(whole.known, whole.levels, UNKNOWN).T, axis=0, return_counts=True)
    return Network(tuple(variables), search.edges(arrows, trials), patterns, weights)


def _common_sides(outcome: np.ndarray) -> np.ndarray:
    counts = np.bincount(outcome)
    common = np.flatnonzero(counts >= max(LEAST_OF_A_SIDE, len(outcome) / _RAREST_OUTCOME))
    return common if len(common) > 1 else np.sort(np.argsort(-counts)[:2])


@dataclass(frozen=True, eq=False)
class _Draw:
    chosen: np.ndarray | None  # a mask of the instances, or None for all
    order: np.ndarray  # of the variables, on which PC's directions can depend


class _Search:
    """Variables go by their position, and the outcome is the last."""

    def __init__(self, sample: Levels, variables: Sequence[Variable], tiered: bool) -> None:
        self.sample = sample
        self.variables = variables
        self.tiered = tiered
        self.tiers = [TIERS.index(variable.tier) if tiered else 0 for variable in variables]
        self.depth = depth_for(len(sample))
        self.confirmation = Confirmation(sample)

    def draw(self, rng: np.random.Generator) -> _Draw:
        places = np.argsort(rng.permutation(len(self.sample)))
        return _Draw(chosen=places < int(_SUBSAMPLE * len(places)), order=rng.permutation(len(self.variables)))

    def discover(self, draw: _Draw) -> Arrows:
        part = self.sample if draw.chosen is None else self.sample.rows(draw.chosen)
        order = draw.order.tolist()
        tiers = [self.tiers[column] for column in order]
        found = run_pc(part.levels[order].T, tiers, self.depth, part.groups, part.known[order])
        arrows = {(order[x], order[y]) for x, y in found}
        if not self.tiered:
            return arrows
        last = len(self.variables) - 1
        causes = self.confirmation.confirmed(sorted(x for x, y in arrows if y == last), draw.chosen)
        others = {(x, y) for x, y in arrows if last not in (x, y) and not self._are_set_apart(x, y)}
        return others | {(cause, last) for cause in causes}

    def edges(self, arrows: Arrows, trials: list[Arrows]) -> tuple[Edge, ...]:
        joined = Counter(pair for trial in trials for pair in {frozenset(arrow) for arrow in trial})
        agreed = Counter(arrow for trial in trials for arrow in one_way(trial))
        agreement = _DECIDED if self.tiered else 0.0
        directed = {arrow for arrow in one_way(arrows) if agreed[arrow] >= agreement * joined[frozenset(arrow)]}
        directed -= {(x, y) for x, y in directed if leads_to(directed, y, x)}
        sample = self.sample
        test = ChiSquared(sample.levels.T, self.tiers, self.depth + 1, sample.groups, sample.known)
        edges = []
        for low, high in sorted({(min(arrow), max(arrow)) for arrow in arrows}):
            x, y = (high, low) if (high, low) in directed else (low, high)
            is_directed = (x, y) in directed
            is_knob = self.variables[x].tier == KNOB  # drawn at random, so it has no hidden cause
            is_safe = is_directed and (is_knob or _is_visible(x, y, directed, arrows, test))
            edge = Edge(
                source=self.variables[x].name,
                target=self.variables[y].name,
                directed=is_directed,
                stability=joined[frozenset((x, y))] / len(trials) if trials else 1.0,
                hidden_cause_possible=not is_safe,
            )
            edges.append(edge)
        return tuple(edges)

    def _are_set_apart(self, x: int, y: int) -> bool:
        """Knobs do not cause each other. Only the choices of one knob, as in `layout=ring`, are bound together."""
        first = self.variables[x]
        second = self.variables[y]
        return first.tier == second.tier == KNOB and knob_of(first.name) != knob_of(second.name)


def _is_visible(x: int, y: int, directed: Arrows, arrows: Arrows, test: ChiSquared) -> bool:
    """Whether some cause of x bears on y only through x, which a hidden common cause of the two would prevent."""
    others = [source for source, target in directed if target == y and source != x]
    conditions = [given for size in range(_MOST_INSTRUMENT_CONDITIONS + 1) for given in combinations(others, size)]
    for instrument in (source for source, target in directed if target == x):
        if (instrument, y) in arrows or (y, instrument) in arrows:
            continue
        for given in conditions:
            if 0 < test(instrument, y, given) < _INSTRUMENT_ALPHA and test(instrument, y, (*given, x)) > ALPHA:
                return True
    return False
