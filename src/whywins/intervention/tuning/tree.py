"""Which finished candidate to use where: a small tree of cuts on indicators."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from whywins.base.rounding import round_between
from whywins.causal.conditions import condition_type
from whywins.intervention.derived import Branch
from whywins.intervention.tuning.benchmark import Benchmark
from whywins.intervention.tuning.space import Candidate
from whywins.intervention.tuning.trials import Performance, Trials
from whywins.results.statistics import mean_test

Causes = Mapping[str, np.ndarray]  # each instance's value; a missing one is minus infinity
LEAST_IN_A_LEAF = 6  # slots
_DEPTH = 3
_LEAF_PRICE = 0.01  # of what choosing for each slot would gain
_EFFORT_SLACK = 1.05  # in one leaf; the whole tree is held to the limit itself
NESTED_ALPHA = 0.2  # two-sided, and needed on both sides of a cut, once the first cut has passed


@dataclass(frozen=True)
class Cut:
    indicator: str
    up_to: float
    low: "Tree"
    high: "Tree"


@dataclass(frozen=True)
class Tree:
    choice: Candidate  # the best single setting for all that reach this node
    cut: Cut | None = None

    def leaves(self, causes: Causes, inside: np.ndarray) -> Iterator[tuple[Candidate, np.ndarray]]:
        """Each leaf's choice, with its instances as a mask."""
        if (cut := self.cut) is None:
            yield self.choice, inside
            return
        is_low = causes[cut.indicator] <= cut.up_to
        yield from cut.low.leaves(causes, inside & is_low)
        yield from cut.high.leaves(causes, inside & ~is_low)

    def choices(self) -> list[Candidate]:
        """Those of every node, since any may become a leaf."""
        return [self.choice, *(self.cut.low.choices() + self.cut.high.choices() if self.cut else [])]

    def branches(self, causes: Causes, limits: Mapping[str, float] | None = None) -> list[Branch]:
        """Low sides come first, so only upper limits need stating."""
        limits = limits or {}
        if (cut := self.cut) is None:
            conditions = [
                condition_type(name, causes[name])(name, above=None, up_to=up_to, takes_missing=True)
                for name, up_to in limits.items()
            ]
            return [Branch(tuple(conditions), self.choice.algorithm)]
        return cut.low.branches(causes, {**limits, cut.indicator: cut.up_to}) + cut.high.branches(causes, limits)


class TreeGrower:
    """Grows, tests and trims trees on the runs made so far."""

    def __init__(self, trials: Trials, causes: Causes, inside: np.ndarray) -> None:
        self.trials = trials
        self.causes = causes
        self.inside = inside

    def parts(self, tree: Tree, benchmark: Benchmark) -> list[tuple[Candidate, np.ndarray]]:
        """Each leaf's choice, with its slots as a mask over the benchmark."""
        return [(choice, inside[benchmark.rows]) for choice, inside in tree.leaves(self.causes, self.inside)]

    def losses(self, tree: Tree, benchmark: Benchmark) -> np.ndarray:
        parts = self.parts(tree, benchmark)
        return np.select([mask for _, mask in parts], [self.trials.losses(choice, benchmark) for choice, _ in parts])

    def standing(self, tree: Tree, benchmark: Benchmark) -> Performance:
        parts = self.parts(tree, benchmark)
        efforts = np.select(
            [mask for _, mask in parts], [self.trials.efforts(choice, benchmark) for choice, _ in parts]
        )
        return self.trials.standing_of(self.losses(tree, benchmark), efforts, benchmark)

    def grown(self, single: Candidate, benchmark: Benchmark) -> Tree:
        grower = _Grower(self.trials, self.causes, single, benchmark)
        return replace(grower.grow(np.arange(len(benchmark)), _DEPTH)[0], choice=single)

    def tested(self, tree: Tree, benchmark: Benchmark, alpha: float) -> Tree:
        """A cut stays if, on these other groups, it beats each of its settings used alone on both sides."""
        if (cut := tree.cut) is None:
            return tree
        low, high = self._sides(cut, benchmark)
        cut = replace(cut, low=self.tested(cut.low, low, NESTED_ALPHA), high=self.tested(cut.high, high, NESTED_ALPHA))
        tree = replace(tree, cut=cut)
        rivals = dict.fromkeys([tree.choice, *(choice for choice, _ in self.parts(tree, benchmark))])
        return tree if all(self._beats(tree, rival, benchmark, alpha) for rival in rivals) else Tree(tree.choice)

    def polished(self, tree: Tree, benchmark: Benchmark) -> Tree:
        """The same settings, with each cut placed by all of these slots and by the instances nearest to it."""
        return self._polished(tree, benchmark.slots, self.inside)

    def _polished(self, tree: Tree, slots: np.ndarray, inside: np.ndarray) -> Tree:
        if (cut := tree.cut) is None:
            return tree
        values = self.causes[cut.indicator]
        rows = np.flatnonzero(inside)[np.argsort(values[inside], kind="stable")]
        place = int((values[rows] <= cut.up_to).sum())
        nearest = rows[max(place - 2 * LEAST_IN_A_LEAF, 0) : place + 2 * LEAST_IN_A_LEAF]
        repeats = self.trials.lab.runs
        benchmark = Benchmark.even(np.union1d(slots, nearest * repeats), repeats).within(inside)
        for side in (cut.low, cut.high):
            for choice, mask in self.parts(side, benchmark):
                self.trials.run({choice: benchmark.part(mask)})
        order = np.argsort(values[benchmark.rows], kind="stable")
        ordered = values[benchmark.rows][order]
        places = _cut_places(ordered)
        if len(places):
            costs = np.cumsum((self.losses(cut.low, benchmark) - self.losses(cut.high, benchmark))[order])[places]
            cut = replace(cut, up_to=_cut_after(ordered, int(places[costs.argmin()])))
        is_low = values <= cut.up_to
        low = self._polished(cut.low, slots, inside & is_low)
        high = self._polished(cut.high, slots, inside & ~is_low)
        return replace(tree, cut=replace(cut, low=low, high=high))

    def _sides(self, cut: Cut, benchmark: Benchmark) -> tuple[Benchmark, Benchmark]:
        is_low = self.causes[cut.indicator] <= cut.up_to
        return benchmark.within(is_low), benchmark.within(~is_low)

    def _beats(self, tree: Tree, rival: Candidate, benchmark: Benchmark, alpha: float) -> bool:
        elsewhere = [mask for choice, mask in self.parts(tree, benchmark) if choice is not rival]
        part = benchmark.part(np.any([*elsewhere, benchmark.slots < 0], axis=0))
        groups = self.trials.pilot.groups[part.rows]
        if len(np.unique(groups)) < 2:
            return False
        gains = part.weights * (self.trials.losses(rival, part) - self.losses(tree, part))
        return bool(gains.sum() > 0) and mean_test(gains, groups) < alpha


class _Grower:
    """Each array has a row for each candidate and a column for each slot."""

    def __init__(self, trials: Trials, causes: Causes, single: Candidate, benchmark: Benchmark) -> None:
        self.candidates: Sequence[Candidate] = list(dict.fromkeys([single, *trials.finished(benchmark)]))
        self.values = {name: values[benchmark.rows] for name, values in causes.items()}
        losses = benchmark.weights * np.array([trials.losses(candidate, benchmark) for candidate in self.candidates])
        self.losses = losses - losses[0]
        efforts = np.array([trials.efforts(candidate, benchmark) for candidate in self.candidates])
        allowed = _EFFORT_SLACK * trials.limit * trials.efforts(trials.parent, benchmark)
        self.excess = benchmark.weights * (efforts - allowed)
        self.excess[0] = 0  # the single setting may always stay
        self.price = -_LEAF_PRICE * float(self.losses.min(axis=0).sum())

    def grow(self, columns: np.ndarray, depth: int) -> tuple[Tree, float]:
        """The best tree found, and its loss with a price on each leaf."""
        totals = _if_affordable(self.losses[:, columns].sum(axis=1), self.excess[:, columns].sum(axis=1))
        best = Tree(self.candidates[int(totals.argmin())])
        least = float(totals.min()) + self.price
        for name, values in self.values.items() if depth else ():
            ordered = columns[np.argsort(values[columns], kind="stable")]
            for place in self._promising_places(ordered, values[ordered], depth):
                low, low_loss = self.grow(ordered[: place + 1], depth - 1)
                high, high_loss = self.grow(ordered[place + 1 :], depth - 1)
                if low_loss + high_loss < least:
                    best = replace(best, cut=Cut(name, _cut_after(values[ordered], place), low, high))
                    least = low_loss + high_loss
        return best, least

    def _promising_places(self, ordered: np.ndarray, values: np.ndarray, depth: int) -> list[int]:
        """The best cut by itself, and the middle one, which may pay only once it is cut again."""
        places = _cut_places(values)
        if not len(places):
            return []
        losses = np.cumsum(self.losses[:, ordered], axis=1)
        excess = np.cumsum(self.excess[:, ordered], axis=1)
        low = _if_affordable(losses, excess).min(axis=0)
        high = _if_affordable(losses[:, -1:] - losses, excess[:, -1:] - excess).min(axis=0)
        best = int(places[(low + high)[places].argmin()])
        return list(dict.fromkeys([best, int(places[len(places) // 2])])) if depth > 1 else [best]


def _if_affordable(losses: np.ndarray, excess: np.ndarray) -> np.ndarray:
    return np.where(excess <= 0, losses, np.inf)


def _cut_places(ordered: np.ndarray) -> np.ndarray:
    """The positions after which sorted values may be cut."""
    places = np.flatnonzero((ordered[:-1] < ordered[1:]) & np.isfinite(ordered[:-1]) & np.isfinite(ordered[1:]))
    return places[(places + 1 >= LEAST_IN_A_LEAF) & (len(ordered) - places - 1 >= LEAST_IN_A_LEAF)]


def _cut_after(ordered: np.ndarray, place: int) -> float:
    return round_between(float(ordered[place]), float(ordered[place + 1]))
