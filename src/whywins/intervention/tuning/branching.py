"""Looking for regions whose best setting differs, and keeping only those that other groups bear out."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from whywins.experiment.meter import OverAllowance
from whywins.intervention.tuning.panel import Panel
from whywins.intervention.tuning.search import Search
from whywins.intervention.tuning.space import Candidate, SearchSpace
from whywins.intervention.tuning.tree import LEAST_IN_A_LEAF, Causes, Planter, Tree
from whywins.intervention.tuning.trials import Trials

_PROBE_SHARE = 0.25  # of the runs left, for a first look at both ends of each cause
_ROUND_SHARES = (0.3, 0.3)  # of the runs left, for each round of searching within the leaves
_CLEAR_GAIN = 2  # standard errors, for a region's champion to be run everywhere
_GRADUAL = 3  # leaves; so many suggest that the best setting drifts, and that finer leaves would pay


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
            ends = [end for name in self.causes for end in self._ends(name)]
            self._search(ends, single, _PROBE_SHARE)
            tree = self._tested_tree(single, whole)
            for number, share in enumerate(_ROUND_SHARES if tree.cut else ()):
                leaves = [inside for _, inside in tree.leaves(self.causes, self.planter.everywhere)]
                if number == 0 and tree.cut and len(leaves) >= _GRADUAL:
                    leaves = [half for inside in leaves for half in self._halves(tree.cut.indicator, inside)]
                self._search(leaves, single, share)
                if (finer := self._tested_tree(single, whole)).cut:
                    tree = finer
            tree = self.planter.polished(tree, whole)
        return tree

    def _search(self, regions: Sequence[np.ndarray], single: Candidate, share: float) -> None:
        """Each region's champion runs the whole panel, if it clearly beats the single setting at home."""
        meter = self.trials.meter
        panels = [panel for inside in regions if len(panel := self.choosing.within(inside)) >= LEAST_IN_A_LEAF]
        allowance = share * meter.left / max(len(panels), 1)
        for panel in panels:
            champion = Search(self.trials, self.space, panel, self.rng).improve(meter.spent + allowance)
            gain = self.trials.gain(champion, single, panel)
            if gain.value > _CLEAR_GAIN * gain.error:
                self.trials.run({champion: self.choosing})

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
