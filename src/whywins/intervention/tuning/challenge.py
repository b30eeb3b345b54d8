"""A last contest between a tuned tree and one setting for all.

The leaves get most of the search, so a single setting from before them would be too easy to beat.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from whywins.experiment.meter import OverAllowance
from whywins.intervention.tuning.panel import Panel
from whywins.intervention.tuning.space import Candidate, SearchSpace
from whywins.intervention.tuning.tree import Planter, Tree
from whywins.intervention.tuning.trials import CLEARLY, Mean

_MOST_LEAVES = 3  # the largest, each tried on the whole panel's instances
_HEAT_SHARE = 0.2  # of the panel
PANELS = (_MOST_LEAVES + 1) * _HEAT_SHARE + 1 - _HEAT_SHARE  # the most that it costs


def challenged(tree: Tree, planter: Planter, space: SearchSpace, panel: Panel) -> Tree:
    """The tree with the best single setting now known, or that setting alone unless the tree clearly beats it."""
    trials = planter.trials
    parts = sorted(planter.parts(tree, panel), key=lambda part: -panel.weights[part[1]].sum())
    leaves = [choice for choice, _ in parts]
    blend = space.blend(leaves, [panel.weights[mask].sum() for _, mask in parts])
    contenders = [candidate for candidate in (blend, *leaves[:_MOST_LEAVES]) if candidate]
    heat = panel.part(np.arange(len(panel)) < _HEAT_SHARE * len(panel))

    def best_on(slots: Panel, candidates: list[Candidate]) -> Candidate:
        trials.run(dict.fromkeys(candidates, slots))
        return max(candidates, key=lambda candidate: trials.standing(candidate, slots).rank)

    with suppress(OverAllowance):
        single = best_on(panel, [tree.choice, best_on(heat, contenders)])
        tree = replace(tree, choice=single)
        for choice, mask in parts:
            trials.run({choice: panel.part(mask)})
        lead = Mean.of(trials.losses(single, panel) - planter.losses(tree, panel), panel.weights)
        if lead.value <= CLEARLY * lead.error and trials.standing(single, panel).is_affordable:
            return Tree(single)
    return tree
