"""Looking for regions whose best setting differs, and keeping only those that other groups bear out."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from whywins.experiment.tasks import OverAllowance
from whywins.intervention.tuning.benchmark import Benchmark
from whywins.intervention.tuning.search import Tuner
from whywins.intervention.tuning.space import Candidate, SearchSpace
from whywins.intervention.tuning.tree import LEAST_IN_A_LEAF, NESTED_ALPHA, Causes, Tree, TreeGrower
from whywins.intervention.tuning.trials import Trials, is_clear_gain
from whywins.results.statistics import ALPHA, estimate_weighted_mean

_PROBE_SHARE = 0.2  # of the runs left, for a look at both ends of each cause
_NESTED_PROBE_SHARE = 0.4
_AMPLE_TESTING = 100  # slots
_TESTING_SHARE = 0.3  # the most, of a region's runs
_LEAST_TESTING = 10  # slots; fewer could not show a difference on both sides of a cut
_MOST_LEAVES = 3  # the largest, each tried on the whole benchmark's instances
_HEAT_SHARE = 0.2  # of the benchmark
_CONTEST_BENCHMARKS = (_MOST_LEAVES + 1) * _HEAT_SHARE + 1 - _HEAT_SHARE  # the most that the last contest costs


@dataclass(frozen=True)
class Brancher:
    """Settings and cuts are chosen on some groups, and tested on the others."""

    trials: Trials
    space: SearchSpace
    causes: Causes
    benchmark: Benchmark
    is_testing: np.ndarray  # for each instance
    inside: np.ndarray  # the instances of the region at hand
    rng: np.random.Generator

    @property
    def whole(self) -> Benchmark:
        return self.benchmark.within(self.inside)

    @property
    def choosing(self) -> Benchmark:
        return self.whole.within(~self.is_testing)

    @property
    def testing(self) -> Benchmark:
        return self.whole.within(self.is_testing)

    @property
    def can_branch(self) -> bool:
        can_be_tested = (self.inside & self.is_testing).sum() * self.trials.lab.runs >= _LEAST_TESTING
        return bool(self.causes and len(self.choosing) >= 2 * LEAST_IN_A_LEAF and can_be_tested)

    def tree(self, single: Candidate) -> Tree:
        """If no cut holds, the runs that are left stay unspent."""
        until = self.trials.meter.allowance - _CONTEST_BENCHMARKS * len(self.benchmark)
        tree = self._split(single, self.trials.meter.left, _PROBE_SHARE, ALPHA)
        return self._refined(tree, until) if tree.cut else tree

    def challenged(self, tree: Tree) -> Tree:
        """The tree with the best single setting now known, or that setting alone unless the tree clearly beats it.

        The leaves get most of the search, so a single setting from before them would be too easy to beat.
        """
        trials = self.trials
        benchmark = self.benchmark
        grower = TreeGrower(trials, self.causes, self.inside)
        parts = sorted(grower.parts(tree, benchmark), key=lambda part: -benchmark.weights[part[1]].sum())
        leaves = [choice for choice, _ in parts]
        blend = self.space.blend(leaves, [benchmark.weights[mask].sum() for _, mask in parts])
        contenders = [candidate for candidate in (blend, *leaves[:_MOST_LEAVES]) if candidate]
        heat = benchmark.first(_HEAT_SHARE * len(benchmark))

        def best_on(slots: Benchmark, candidates: list[Candidate]) -> Candidate:
            trials.run(dict.fromkeys(candidates, slots))
            return max(candidates, key=lambda candidate: trials.standing(candidate, slots).rank)

        with suppress(OverAllowance):
            single = best_on(benchmark, [tree.choice, best_on(heat, contenders)])
            tree = replace(tree, choice=single)
            for choice, mask in parts:
                trials.run({choice: benchmark.part(mask)})
            lead = estimate_weighted_mean(
                trials.losses(single, benchmark) - grower.losses(tree, benchmark), benchmark.weights
            )
            if not is_clear_gain(lead) and trials.standing(single, benchmark).is_affordable:
                return Tree(single)
        return tree

    def _split(self, incumbent: Candidate, runs: float, probe_share: float, alpha: float) -> Tree:
        """The last tree that passed its test before the runs ran out. `runs` are those meant for this region."""
        grower = TreeGrower(self.trials, self.causes, self.inside)
        tree = Tree(incumbent)
        with suppress(OverAllowance):
            self._probe(incumbent, probe_share * runs)
            grown = grower.grown(incumbent, self.choosing)
            if grown.cut is None:
                return tree
            testing = self._ample_testing(_TESTING_SHARE * runs / len(set(grown.choices())))
            self.trials.run(dict.fromkeys(grown.choices(), testing))
            tested = grower.tested(grown, testing, alpha)
            if tested.cut and grower.standing(tested, self.whole).rank > grower.standing(tree, self.whole).rank:
                tree = tested
                tree = grower.polished(tree, self.whole)
        return tree

    def _ample_testing(self, affordable: float) -> Benchmark:
        """A small benchmark is filled up with the other instances of its groups, and then with further seeds."""
        size = int(np.clip(affordable, _LEAST_TESTING, _AMPLE_TESTING))
        if len(self.testing) >= size:
            return self.testing
        repeats = self.trials.lab.runs
        rows = self.rng.permutation(np.flatnonzero(self.inside & self.is_testing))
        others = (rows * repeats + np.arange(repeats)[:, None]).ravel()
        slots = np.concatenate([self.testing.slots, others[~np.isin(others, self.testing.slots)]])
        return Benchmark.even(slots[:size], repeats)

    def _probe(self, incumbent: Candidate, allowance: float) -> None:
        """The champion of each end runs the whole region, if at home it clearly beats the incumbent."""
        ends = [self.choosing.within(end) for name in self.causes for end in self._ends(name)]
        ends = [end for end in ends if LEAST_IN_A_LEAF <= len(end) < len(self.choosing)]
        for end in ends:
            until = min(self.trials.meter.spent + allowance / len(ends), self.trials.meter.allowance)
            champion = Tuner(self.trials, self.space, end, self.rng).improve(until)
            if is_clear_gain(self.trials.gain(champion, incumbent, end)):
                self.trials.run({champion: self.choosing})

    def _refined(self, tree: Tree, until: float) -> Tree:
        """The runs that are left are shared among the leaves. Each is cut for as long as a cut holds, and is tuned."""
        spent = self.trials.meter.spent
        if tree.cut is None and self.can_branch and until > spent:
            tree = self._split(tree.choice, until - spent, _NESTED_PROBE_SHARE, NESTED_ALPHA)
            spent = self.trials.meter.spent
        if (cut := tree.cut) is None:
            if len(self.whole) < LEAST_IN_A_LEAF:
                return tree
            return Tree(Tuner(self.trials, self.space, self.whole, self.rng).finish(until))
        is_low = self.causes[cut.indicator] <= cut.up_to
        low = replace(self, inside=self.inside & is_low)
        high = replace(self, inside=self.inside & ~is_low)
        low_share = len(low.whole) / max(len(self.whole), 1)
        low_tree = low._refined(cut.low, spent + low_share * (until - spent))
        high_tree = high._refined(cut.high, until)
        if low_tree == high_tree:
            return low_tree
        return replace(tree, cut=replace(cut, low=low_tree, high=high_tree))

    def _ends(self, name: str) -> list[np.ndarray]:
        """The lowest and the highest third of the region."""
        values = self.causes[name]
        low, high = np.quantile(values[self.choosing.rows], [1 / 3, 2 / 3], method="nearest")
        return [values <= low, values >= high] if low < high else [values < low, values == low, values > low]
