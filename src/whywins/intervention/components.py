"""A randomised experiment over an algorithm's design.

Every trial draws each component afresh, so a component's effect is confounded with nothing. Effects are
contrasts within instances, and their errors are clustered by instance.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from whywins.base.documents import plain
from whywins.base.errors import InputError
from whywins.base.findings import Findings
from whywins.binpacking.instance import Instance
from whywins.experiment.lab import Lab
from whywins.experiment.tasks import Task
from whywins.intervention.duels import perform_tasks
from whywins.problem.algorithm import Algorithm, with_settings
from whywins.results.statistics import ALPHA, Interval

TRIALS = 12  # on each instance
_LEAST_INSTANCES = 5
_LEAST_MEDIATED = 0.25


@dataclass(frozen=True)
class Estimate:
    change: float
    interval: Interval
    through: str | None  # the behaviour that carries most of the change; an inference, not an experiment

    @property
    def clear(self) -> bool:
        return self.interval[0] * self.interval[1] > 0


@dataclass(frozen=True)
class ComponentEffect:
    region: str
    component: str
    level: Any
    instead_of: Any
    bins: Estimate
    log_time: Estimate  # of evaluations

    @property
    def setting(self) -> str:
        return with_settings("", {self.component: self.level})[1:]


@dataclass(frozen=True, eq=False, repr=False)
class ComponentEffects(Findings):
    algorithm: str
    effects: list[ComponentEffect]

    def conclusions(self) -> list[str]:
        lines = [f"Components of {self.algorithm}, each averaged over random settings of the others:"]
        for region in dict.fromkeys(effect.region for effect in self.effects):
            clear = [effect for effect in self.effects if effect.region == region and effect.bins.clear]
            if top := max(clear, key=lambda effect: abs(effect.bins.change), default=None):
                through = f", probably through {top.bins.through}" if top.bins.through else ""
                lines.append(
                    f"For {region}, {top.setting} matters most: {top.bins.change:+.2f} bins an instance{through}."
                )
            else:
                lines.append(f"For {region}, no component clearly changes the number of bins.")
        return lines

    def tables(self) -> dict[str, pd.DataFrame]:
        rows = [
            {
                "region": effect.region,
                "setting": effect.setting,
                "bins": effect.bins.change,
                "bins, interval": effect.bins.interval,
                "bins, through": effect.bins.through,
                "time factor": np.exp(effect.log_time.change),
                "time, interval": tuple(np.exp(effect.log_time.interval).tolist()),
                "time, through": effect.log_time.through,
            }
            for effect in self.effects
        ]
        return {f"Effects of the components of {self.algorithm}": pd.DataFrame(rows)} if rows else {}

    def graph(self) -> nx.DiGraph:
        """Components, the behaviour through which each acts, and the outcomes that it clearly changes."""
        graph = nx.DiGraph()
        for effect in self.effects:
            for outcome, estimate in {"quality": effect.bins, "time": effect.log_time}.items():
                if estimate.clear:
                    graph.add_nodes_from([(effect.component, {"tier": "design"}), (outcome, {"tier": "outcome"})])
                    if estimate.through:
                        graph.add_node(estimate.through, tier="behaviour")
                    nx.add_path(graph, [effect.component, *filter(None, [estimate.through]), outcome])
        return graph

    def to_dict(self) -> dict[str, Any]:
        return plain({"algorithm": self.algorithm, "effects": self.effects, "conclusions": self.conclusions()})


def measure_components(
    lab: Lab,
    algorithm: Algorithm,
    instances: Sequence[Instance],
    regions: Mapping[str, np.ndarray],
    trials: int = TRIALS,
) -> ComponentEffects:
    if not algorithm.design or trials < 2:
        raise InputError(f"A component experiment needs 2 or more trials, and {algorithm.name} to declare parameters.")
    own = algorithm.parameters
    levels = {name: list(dict.fromkeys([own[name], *choices])) for name, choices in algorithm.design.items()}
    tasks, drawn, variants = [], [], dict[tuple[int, ...], Algorithm | None]()
    for instance in instances:
        rng = np.random.default_rng([lab.seed, int(instance.key[:12], 16)])
        for seed in lab.task(algorithm, instance).seeds[:1]:
            for trial in range(trials):
                variant = None
                while variant is None:
                    draw = tuple(rng.integers([len(choices) for choices in levels.values()]).tolist())
                    if draw not in variants:
                        variants[draw] = valid_variant(
                            algorithm, {n: c[k] for (n, c), k in zip(levels.items(), draw, strict=True)}
                        )
                    variant = variants[draw]
                tasks.append(Task(variant, instance, [seed if algorithm.deterministic else seed + trial]))
                drawn.append(draw)
    measured = perform_tasks(lab, tasks)
    contrasts = [(column, name, k) for column, name in enumerate(levels) for k in range(1, len(levels[name]))]
    design = np.array([np.array(drawn)[:, column] == k for column, _, k in contrasts], float).T
    outcomes = np.column_stack([measured.bins, np.log1p(np.nan_to_num(measured.evaluations))])
    behaviour = measured.behaviour.rank(pct=True).fillna(0.5)
    regions = {name: rows for name, rows in regions.items() if len(rows) >= _LEAST_INSTANCES}
    z = NormalDist().inv_cdf(1 - ALPHA / 2 / max(2 * len(contrasts) * len(regions), 1))
    effects = []
    for region, rows in regions.items() if contrasts else []:
        x, y, m = (_within(array, trials, rows) for array in (design, outcomes, behaviour.to_numpy()))
        by_outcome = [_estimates(x, y[:, :, outcome], m, list(behaviour), z) for outcome in range(2)]
        for (_, name, k), bins, time in zip(contrasts, *by_outcome, strict=True):
            effects.append(ComponentEffect(region, name, levels[name][k], levels[name][0], bins, time))
    return ComponentEffects(algorithm.name, effects)


def valid_variant(algorithm: Algorithm, settings: Mapping[str, Any]) -> Algorithm | None:
    """None for settings that do not go together, such as every move turned off."""
    try:
        own = algorithm.parameters
        return algorithm.configured(**{name: value for name, value in settings.items() if value != own[name]})
    except InputError:
        return None


def _within(array: np.ndarray, trials: int, rows: np.ndarray) -> np.ndarray:
    """By instance, trial and column, with each instance's mean taken off."""
    blocks = array.reshape(len(array) // trials, trials, array.shape[1])[rows]
    return blocks - blocks.mean(axis=1, keepdims=True)


def _estimates(x: np.ndarray, y: np.ndarray, m: np.ndarray, behaviours: list[str], z: float) -> list[Estimate]:
    inverse = np.linalg.pinv(np.einsum("itp,itq->pq", x, x))
    change = inverse @ np.einsum("itp,it->p", x, y)
    residual = y - x @ change
    influence = np.einsum("itp,it->ip", x, residual) @ inverse
    half = z * np.sqrt(np.square(influence).sum(axis=0) * len(x) / (len(x) - 1))
    # The part of each change that passes through each behaviour, by the product of coefficients.
    onto = inverse @ np.einsum("itp,itb->pb", x, m)
    unexplained = m - x @ onto
    onward = np.einsum("itb,it->b", unexplained, residual) / (np.square(unexplained).sum(axis=(0, 1)) + 1e-12)
    estimates = []
    for total, width, passed in zip(change.tolist(), half.tolist(), onto * onward, strict=True):
        estimate = Estimate(total, (total - width, total + width), None)
        if estimate.clear and behaviours and (passed / total).max() >= _LEAST_MEDIATED:
            estimate = replace(estimate, through=behaviours[int((passed / total).argmax())])
        estimates.append(estimate)
    return estimates
