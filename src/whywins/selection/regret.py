"""Training the default selector: two forests, the nearest instances, and how far each may be trusted."""

from dataclasses import dataclass

import numpy as np

from whywins.results.statistics import clearly_positive
from whywins.selection.forest import Forest, Targets, grow_forest
from whywins.selection.neighbours import Neighbours
from whywins.selection.policies import RegretPolicy, Tier, cautious_choices

# Settled on generated instances, simulated run times and held-out groups; see studies/selectors.
_CAUTIONS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 100.0)  # the last leaves the single best only if no tree objects
_PREMIUM = 0.15  # of the gain on held-out groups, given up because new generators differ more than those do
# Held-out groups flatter the single best, which was picked on them, so their showing no gain is not final.
_CAUTION_WITHOUT_GAIN = 0.25
_LEAST_CAUTION_BEYOND_REACH = 1.0
_SIBLINGS_COVERED = 0.99  # caution is a waste on more of the same, so nearly all of that counts as familiar
_GROUPS_COVERED = 0.95
_MOST_NEIGHBOURS = 2000
_MOST_PROBES = 400  # instances whose distances from the rest measure the reach


@dataclass(frozen=True)
class RegretFit:
    policy: RegretPolicy
    unseen_choices: np.ndarray  # for each training instance, by the trees that did not see it
    neighbour_rows: np.ndarray  # the training instances that the policy keeps


def fit_regret(
    names: list[str], rows: np.ndarray, targets: Targets, groups: np.ndarray | None, trees: int, seed: int
) -> RegretFit:
    """`groups` are numbered from 0 without gaps, and are None where every instance stands alone."""
    single_best = int(targets.losses.mean(axis=0).argmin())
    by_instance = grow_forest(rows, targets, trees, seed)
    by_group = by_instance if groups is None else grow_forest(rows, targets, (trees + 1) // 2, seed, groups)

    kept = np.random.default_rng(seed).permutation(len(rows))[:_MOST_NEIGHBOURS]
    # The root keeps minor features in the distance, since a new kind of instance may show in those alone.
    neighbours = Neighbours.of(rows[kept], np.sqrt(by_instance.importances))
    probes = np.arange(min(len(kept), _MOST_PROBES))
    distances = neighbours.distances(rows[kept[probes]])
    distances[probes, probes] = np.inf
    sibling_reach = _reach(distances, _SIBLINGS_COVERED)
    if groups is not None:
        distances[groups[kept[probes], None] == groups[kept]] = np.inf

    familiar = _least_caution_needed(_unseen_losses(by_instance, rows, single_best), None)
    across_groups = _unseen_losses(by_group, rows, single_best)
    strange = _most_caution_affordable(across_groups, _least_caution_needed(across_groups, groups))
    policy = RegretPolicy(
        needs=names,
        single_best=single_best,
        by_instance=by_instance.trees,
        by_group=None if groups is None else by_group.trees,
        neighbours=neighbours,
        neighbour_losses=by_instance.targets[kept].astype(np.float32),
        familiar=Tier(sibling_reach, familiar),
        strange=Tier(_reach(distances, _GROUPS_COVERED), max(strange, familiar)),
        caution_beyond=max(strange, familiar, _LEAST_CAUTION_BEYOND_REACH),
    )
    return RegretFit(policy, by_instance.unseen_choices, kept)


def _reach(distances: np.ndarray, share: float) -> float:
    """A distance within which this share of the training instances have another."""
    nearest = distances.min(axis=1)
    nearest = nearest[np.isfinite(nearest)]
    return float(np.quantile(nearest, share)) if len(nearest) else 0.0


def _unseen_losses(forest: Forest, rows: np.ndarray, single_best: int) -> dict[float, np.ndarray]:
    """For each caution, the loss beyond the single best's on each instance, when the trees that never saw it choose."""
    forecast = forest.trees.forecast(rows, single_best, forest.unseen)
    everyone = np.arange(len(rows))
    extra = forest.targets - forest.targets[:, [single_best]]
    return {caution: extra[everyone, cautious_choices(forecast, caution, single_best)] for caution in _CAUTIONS}


def _least_caution_needed(losses: dict[float, np.ndarray], groups: np.ndarray | None) -> float:
    """The least caution that is not clearly worse than the best."""
    best = min(losses.values(), key=np.sum)
    return min(caution for caution, found in losses.items() if not clearly_positive(found - best, groups))


def _most_caution_affordable(losses: dict[float, np.ndarray], least: float) -> float:
    """The most caution that keeps nearly all of what `least` gains over the single best."""
    totals = {caution: found.sum() for caution, found in losses.items()}
    gain = -totals[least]
    if gain <= 0:
        return max(least, _CAUTION_WITHOUT_GAIN)
    return max(caution for caution, total in totals.items() if total - totals[least] <= _PREMIUM * gain)
