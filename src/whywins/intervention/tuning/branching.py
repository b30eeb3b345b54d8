"""Looking for regions whose best setting differs, and keeping only those that other groups bear out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from whywins.experiment.meter import OverAllowance
from whywins.intervention.tuning.panel import Panel
from whywins.intervention.tuning.search import Search
from whywins.intervention.tuning.space import Candidate, SearchSpace
from whywins.intervention.tuning.tree import LEAST_IN_A_LEAF, Causes, Planter, Tree
from whywins.intervention.tuning.trials import CLEARLY, Trials

_PROBE_SHARE = 0.2  # of the runs left, for a first look at both ends of each cause
_FINER_SHARE = 0.25  # of the runs then left, for a look at each half of each leaf


class Brancher:
    """Settings and cuts are chosen on one panel. They are tested on another, which has other groups."""

    def __init__(
        self, trials: Trials, space: SearchSpace, causes: Causes, panels: Sequence[Panel], rng: np.random.Generator
    ) -> None:
        self.trials = trials
        self.space = space
        self.causes = causes
        self.choosing, self.testing = panels
        self.rng = rng
        self.planter = Planter(trials, causes)

    def tree(self, single: Candidate, whole: Panel) -> Tree:
        """The last tree that passed its test before the runs ran out."""
        tree = Tree(single)
        with suppress(OverAllowance):
            self._search([(single, end) for name in self.causes for end in self._ends(name)], _PROBE_SHARE)
            tree = self._tested_tree(single, whole)
            if tree.cut:
                leaves = tree.leaves(self.causes, self.planter.everywhere)
                name = tree.cut.indicator
                self._search([(own, half) for own, inside in leaves for half in self._halves(name, inside)], _FINER_SHARE)
                finer = self._tested_tree(single, whole)
                tree = finer if finer.cut else tree
                tree = self.planter.polished(tree, whole)
        return self._refined(tree, whole, self.trials.meter.allowance) if tree.cut else tree

    def _search(self, regions: Sequence[tuple[Candidate, np.ndarray]], share: float) -> None:
        """A region's champion runs the whole panel, if at home it clearly beats the setting that holds the region."""
        meter = self.trials.meter
        allowance = share * meter.left / max(len(regions), 1)
        for holder, inside in regions:
            panel = self.choosing.within(inside)
            if len(panel) < LEAST_IN_A_LEAF:
                continue
            champion = Search(self.trials, self.space, panel, self.rng).improve(meter.spent + allowance)
            gain = self.trials.gain(champion, holder, panel)
            if gain.value > CLEARLY * gain.error:
                self.trials.run({champion: self.choosing})

    def _refined(self, tree: Tree, panel: Panel, until: float) -> Tree:
        """The cuts are settled, and the runs that are left are shared among the leaves."""
        if (cut := tree.cut) is None:
            if len(panel) < LEAST_IN_A_LEAF:
                return tree
            search = Search(self.trials, self.space, panel, self.rng)
            return Tree(search.simplified(search.improve(until - len(panel)), until))
        low, high = self.planter.sides(cut, panel)
        spent = self.trials.meter.spent
        low_tree = self._refined(cut.low, low, spent + (until - spent) * len(low) / max(len(panel), 1))
        high_tree = self._refined(cut.high, high, until)
        if low_tree == high_tree:
            return low_tree
        return replace(tree, cut=replace(cut, low=low_tree, high=high_tree))

    def _tested_tree(self, single: Candidate, whole: Panel) -> Tree:
        tree = self.planter.grown(single, self.choosing)
        if tree.cut is None:
            return tree
        self.trials.run(dict.fromkeys(_settings_of(tree), self.testing))
        tree = self.planter.tested(tree, self.testing)
        own = self.trials.standing_of(self.planter.losses(tree, whole), self.planter.efforts(tree, whole), whole)
        return tree if own.rank > self.trials.standing(single, whole).rank else Tree(single)

    def _ends(self, name: str) -> list[np.ndarray]:
        """The lowest and the highest third of the instances."""
        values = self.causes[name]
        low, high = np.quantile(values[self.choosing.rows], [1 / 3, 2 / 3], method="nearest")
        ends = [values <= low, values >= high] if low < high else [values < low, values == low, values > low]
        return [end for end in ends if not end.all()]

    def _halves(self, name: str, inside: np.ndarray) -> list[np.ndarray]:
        is_low = self.causes[name] <= np.quantile(self.causes[name][inside], 0.5, method="lower")
        return [inside & is_low, inside & ~is_low]


def _settings_of(tree: Tree) -> list[Candidate]:
    return [tree.choice, *(_settings_of(tree.cut.low) + _settings_of(tree.cut.high) if tree.cut else [])]
