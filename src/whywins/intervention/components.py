"""What each parameter of an algorithm does, changed alone from the algorithm's own settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from whywins.base.errors import InputError
from whywins.base.findings import Findings
from whywins.base.labels import Labels
from whywins.base.provenance import Provenance
from whywins.experiment.lab import Lab
from whywins.experiment.tables import results_table
from whywins.intervention.explanation import Explanation
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.problem.settings import setting_text
from whywins.problem.spaces import Value
from whywins.results.effort import CLOCK_BIAS, is_clocked
from whywins.results.folds import random_rows
from whywins.results.gaps import losses_on, scale_for
from whywins.results.pairs import QUALITY, TIME
from whywins.results.statistics import ALPHA, Interval, excludes_zero, mean_interval

if TYPE_CHECKING:
    import networkx as nx

TRIALS = 3  # runs of each setting on each instance
_LEAST_INSTANCES = 5
_MOST_INSTANCES = 500


@dataclass(frozen=True, eq=False)
class Flip:
    """One parameter changed, with the others at the algorithm's own settings."""

    parameter: str
    level: Value
    algorithm: Algorithm

    @property
    def setting(self) -> str:
        return setting_text(self.parameter, self.level)


def flips_of(algorithm: Algorithm, ends_only: bool = False) -> list[Flip]:
    """With `ends_only`, just the first and last level of each parameter, and none that the algorithm keeps."""
    own = algorithm.parameters
    flips = []
    for parameter, space in algorithm.design.items():
        levels = [level for level in space.levels if level != own[parameter]]
        if ends_only:
            levels = [] if parameter in algorithm.kept else list(dict.fromkeys(levels[:1] + levels[-1:]))
        for level in levels:
            variant = algorithm.variant({parameter: level})
            if variant is not None and variant.identity != algorithm.identity:
                flips.append(Flip(parameter, level, variant))
    return flips


@dataclass(frozen=True)
class Shift:
    """From the algorithm's own setting."""

    change: float
    interval: Interval

    @property
    def clear(self) -> bool:
        return excludes_zero(self.interval)


@dataclass(frozen=True)
class ComponentEffect:
    region: str
    component: str
    level: Value
    instead_of: Value
    loss: Shift  # in the measure; below zero is better
    log_time: Shift  # of the effort

    @property
    def setting(self) -> str:
        return setting_text(self.component, self.level)


@dataclass(frozen=True, kw_only=True)
class ComponentsRequest:
    """What `components` was asked, so that a report can say how to ask again."""

    model: Explanation
    algorithm: str | None  # as a command names it; None if only Python can
    trials: int
    provenance: Provenance  # for its timing


@dataclass(frozen=True, eq=False, repr=False)
class ComponentEffects(Findings):
    algorithm: str
    unit: str
    effects: list[ComponentEffect]
    labels: Mapping[str, str] = field(default_factory=dict)  # indicators in plain words
    request: ComponentsRequest | None = None  # None within a redesign

    @property
    def names(self) -> Labels:
        return Labels(self.labels)

    def graph(self) -> "nx.DiGraph":
        """Components, and the outcomes that each clearly changes."""
        import networkx as nx

        graph = nx.DiGraph()
        for effect in self.effects:
            for outcome, estimate in {"quality": effect.loss, "time": effect.log_time}.items():
                if estimate.clear:
                    graph.add_nodes_from([(effect.component, {"tier": "design"}), (outcome, {"tier": "outcome"})])
                    graph.add_edge(effect.component, outcome)
        return graph


def measure_components(
    lab: Lab,
    algorithm: Algorithm,
    instances: Sequence[ProblemInstance],
    regions: Mapping[str, np.ndarray],
    trials: int = TRIALS,
) -> ComponentEffects:
    """`regions` are masks over the instances. Every setting meets the same instances and seeds."""
    if not (flips := flips_of(algorithm)) or trials < 1:
        raise InputError(
            f"A component experiment needs 1 or more trials, and {algorithm.name} to declare `parameters`."
        )
    rows = random_rows(len(instances), _MOST_INSTANCES, np.random.default_rng(lab.seed))
    variants = [algorithm, *(flip.algorithm for flip in flips)]
    table = results_table(lab.with_runs(trials), variants, [instances[row] for row in rows.tolist()])
    costs = table.costs.to_numpy()
    scale = scale_for(table.measure, TIME if table.measure.is_runtime else QUALITY, costs)
    of_time = scale_for(table.measure, TIME, costs)
    clock_bias = CLOCK_BIAS if is_clocked(table) else 0.0
    parts = {region: mask[rows] for region, mask in regions.items() if mask[rows].sum() >= _LEAST_INSTANCES}
    alpha = ALPHA / max(2 * len(flips) * len(parts), 1)
    effects = []
    for region, inside in parts.items():
        groups = table.groups.rows(inside).codes
        quality, time = (losses_on(each, table, np.flatnonzero(inside)) for each in (scale, of_time))
        for column, flip in enumerate(flips, 1):
            effect = ComponentEffect(
                region=region,
                component=flip.parameter,
                level=flip.level,
                instead_of=algorithm.parameters[flip.parameter],
                loss=_change(quality, column, alpha, groups, clock_bias if scale.aspect == TIME else 0.0),
                log_time=_change(time, column, alpha, groups, clock_bias),
            )
            effects.append(effect)
    return ComponentEffects(algorithm.name, f"log {scale}" if scale.is_ratio else str(scale), effects)


def _change(losses: np.ndarray, column: int, alpha: float, groups: np.ndarray, bias: float) -> Shift:
    """From the first column, which is the algorithm's own setting. The interval allows for the measurement's `bias`."""
    changes = losses[:, column] - losses[:, 0]
    low, high = mean_interval(changes, alpha, groups=groups)
    return Shift(float(changes.mean()), (low - bias, high + bias))
