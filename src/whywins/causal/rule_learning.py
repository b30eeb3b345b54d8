"""Rules as the leaves of a small tree, in which every cut has passed a test against chance."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from whywins.causal.clustering import effective_share
from whywins.causal.conditions import Condition, condition_type, narrowed, with_words
from whywins.causal.cuts import CutSearch, ScoredCut
from whywins.causal.evidence import Evidence
from whywins.causal.rules import Rule
from whywins.causal.variables import SIDES, TIE_NAME

# Settled on generated instances.
MOST_RULES = 8
MOST_INDICATORS = 6
_MOST_REGIONS = 4
FALSE_PATTERN_RATE = 0.01  # the chance, over all indicators, that noise yields a first cut
_FALSE_REFINEMENT_RATE = 0.05
_OVERGROWTH = 3  # times the rules allowed; a weak cut may open the way to strong ones, and pruning undoes the rest
_RIVALS = 6  # the best cuts of a region, each of which is tried with the cuts after it
_MANY_INDICATORS = 50  # past this, the next cut is sought only in a shortlist, to save time
_SHORTLIST = 4 * _RIVALS
_FIRST_CUT_WEIGHT = 1.25  # its gain is certain, while the cuts after it may never be made
_ROUNDING = 1e-6
_WORTH_AFTER_CHOOSING = 0.7  # a cut is put where lucky groups flatter it, so intervals must be wider
_PRIOR_WEIGHT = 3.0  # instances' worth of the parent region in a rule's probability
_WORTH_TELLING = 0.12  # neighbours with one winner stay apart if their probabilities differ this much


@dataclass(eq=False)
class _Region:
    rows: np.ndarray
    conditions: tuple[Condition, ...]
    counts: np.ndarray  # of each side
    probabilities: np.ndarray
    proposal: ScoredCut | None = None
    promise: float = 0.0
    parts: list["_Region"] = field(default_factory=list)

    def leaves(self) -> Iterator["_Region"]:
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.leaves()

    def forks(self) -> Iterator["_Region"]:
        if self.parts:
            yield self
        for part in self.parts:
            yield from part.forks()


def learn_rules(evidence: Evidence, a: str, b: str, most: int = MOST_RULES) -> tuple[Rule, ...]:
    """Rules that cover every instance once, the widest first. Without a pattern there is one."""
    tree = _RuleTree(CutSearch(evidence), len(evidence.names))
    root = tree.grow(_OVERGROWTH * most)
    _prune(root, most)
    leaves = sorted(root.leaves(), key=lambda region: -len(region.rows))
    return tuple(counted_rule(evidence, a, b, leaf.rows, leaf.conditions, leaf.probabilities) for leaf in leaves)


def learn_regions(evidence: Evidence, a: str, b: str) -> tuple[Rule, ...]:
    """Coarser rules, whose regions are large enough to experiment in."""
    return learn_rules(evidence, a, b, _MOST_REGIONS)


def counted_rule(
    evidence: Evidence, a: str, b: str, rows: np.ndarray, conditions: tuple[Condition, ...], chances: np.ndarray
) -> Rule:
    outcome = evidence.outcome[rows]
    counts = np.bincount(outcome, minlength=SIDES)
    on_quality = np.bincount(outcome[evidence.on_quality[rows]], minlength=SIDES)
    worth = effective_share(evidence.outcome == chances.argmax(), evidence.groups, rows)
    if conditions and evidence.groups is not None:
        worth *= _WORTH_AFTER_CHOOSING
    return Rule(
        conditions=with_words(conditions, evidence),
        sides=(a, b, TIE_NAME),
        counts=tuple(counts.tolist()),
        on_quality=tuple(on_quality.tolist()),
        probabilities=tuple(chances.tolist()),
        worth=worth,
    )


class _RuleTree:
    def __init__(self, search: CutSearch, columns: int) -> None:
        self.search = search
        self.columns = np.arange(columns)
        self.used = set[int]()
        self.competitors = np.full(columns, columns)  # an indicator in use competes only with the others in use

    def grow(self, most: int) -> _Region:
        root = self._region(np.arange(len(self.search.evidence)), (), np.array([1, 1, 0]) / 2)
        for _ in range(most - 1):
            region = max(root.leaves(), key=lambda leaf: leaf.promise)
            if region.proposal is None:
                break
            if region.proposal.column not in self.used and len(self.used) == MOST_INDICATORS:
                self._propose(region)
            else:
                self._divide(region, region.proposal)
        return root

    def _region(self, rows: np.ndarray, conditions: tuple[Condition, ...], prior: np.ndarray) -> _Region:
        counts = np.bincount(self.search.evidence.outcome[rows], minlength=SIDES)
        region = _Region(rows, conditions, counts, (counts + _PRIOR_WEIGHT * prior) / (len(rows) + _PRIOR_WEIGHT))
        self._propose(region)
        return region

    def _credible(self, rows: np.ndarray, columns: np.ndarray, rate: float) -> Iterator[ScoredCut]:
        return iter(self.search.best(rows, columns, rate / self.competitors))

    def _propose(self, region: _Region) -> None:
        """Among the best few cuts, take the one that does best together with the next cut on each side."""
        columns = self.columns if len(self.used) < MOST_INDICATORS else np.array(sorted(self.used))
        rate = _FALSE_REFINEMENT_RATE if region.conditions else FALSE_PATTERN_RATE
        credible = list(islice(self._credible(region.rows, columns, rate), _SHORTLIST))
        promising = columns
        if len(columns) > _MANY_INDICATORS:
            promising = np.array([cut.column for cut in credible])
        region.proposal = None
        region.promise = 0.0
        for cut in credible[:_RIVALS]:
            low = self.search.goes_low(cut, region.rows)
            following = sum(self._next_gain(region.rows[side], promising) for side in (low, ~low))
            promise = _FIRST_CUT_WEIGHT * cut.gain + following
            if promise > region.promise + _ROUNDING:
                region.proposal = cut
                region.promise = promise

    def _next_gain(self, rows: np.ndarray, columns: np.ndarray) -> float:
        best = next(self._credible(rows, columns, _FALSE_REFINEMENT_RATE), None)
        return best.gain if best else 0.0

    def _divide(self, region: _Region, cut: ScoredCut) -> None:
        self.used.add(cut.column)
        self.competitors[list(self.used)] = len(self.used)
        name = self.search.evidence.names[cut.column]
        values = self.search.evidence.values[cut.column][region.rows]
        threshold = self.search.roundest_threshold(cut, region.rows)
        saw_missing = bool(np.isnan(values).any())
        kind = condition_type(name, self.search.evidence[name])
        below = kind(name, None, threshold, takes_missing=cut.missing_goes_low, saw_missing=saw_missing)
        above = kind(name, threshold, None, takes_missing=not cut.missing_goes_low, saw_missing=saw_missing)
        if threshold is None:  # the low side has every known value, so the other's range is empty
            above = replace(above, above=0.0, up_to=0.0)
        low = below.holds(values)
        region.parts = [
            self._region(region.rows[rows], narrowed(region.conditions, side), region.probabilities)
            for rows, side in ((low, below), (~low, above))
        ]


def _prune(root: _Region, most: int) -> None:
    """Undo the cuts that tell a reader least, until the rules are few and each is worth reading."""
    merits = {fork: _merit(fork) for fork in root.forks()}
    while root.parts:
        weakest = min(root.forks(), key=merits.__getitem__)
        if len(list(root.leaves())) <= most and merits[weakest] > 0:
            break
        above = [fork for fork in root.forks() if fork is not weakest and weakest in fork.forks()]
        weakest.parts = []
        merits |= {fork: _merit(fork) for fork in above}


def _merit(fork: _Region) -> float:
    """The squared error that the cuts below a region save and the calls that they mend, for each rule they add."""
    leaves = list(fork.leaves())
    side = fork.probabilities.argmax()
    chances = np.array([leaf.probabilities for leaf in leaves])
    counts = np.array([leaf.counts for leaf in leaves])
    mended = (counts.max(axis=1) - counts[:, side]).sum()
    if not mended and np.ptp(chances[:, side]) < _WORTH_TELLING:
        return 0.0
    saved = counts.sum(axis=1) @ np.square(chances - fork.probabilities).sum(axis=1)
    return (saved + mended) / (len(leaves) - 1)
