"""Testing a behavioural cause: turn the parameter that drives it, and leave the rest as it was."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whywins.binpacking.instance import Instance
from whywins.causal.discretise import equal_frequency
from whywins.causal.evidence import Evidence
from whywins.causal.model import CausalModel
from whywins.causal.variables import BEHAVIOUR, OUTCOME_NAME, behaviour_name, behaviour_parts
from whywins.experiment.features import Features
from whywins.experiment.lab import Lab
from whywins.intervention.duels import Performance, perform
from whywins.intervention.verdicts import LEAST_CHANGE, Claim, effect_text, notable, percentiles
from whywins.problem.algorithm import Algorithm, with_settings
from whywins.results.dominance import FIRST

_PILOT_RUNS = 2
Columns = dict[str, np.ndarray]


class BehaviourBench:
    """A pilot on some fresh instances finds the parameter. The experiment then uses others."""

    def __init__(
        self,
        lab: Lab,
        model: CausalModel,
        pair: Sequence[Algorithm],
        training: Evidence,
        fresh: Sequence[Instance],
        features: Features,
    ) -> None:
        self.lab, self.model, self.pair, self.training, self.features = lab, model, pair, training, features
        # Each direct cause, and each indicator merged with one, acts through that cause's variable in the graph.
        causes = [model.network[cause] for cause in model.causes] if model.network else []
        self.hosts = {name: cause.name for cause in causes for name in (cause.name, *cause.twins)}
        self.pilot, self.subjects = fresh[: len(fresh) // 4], fresh[len(fresh) // 4 :]

    def test(self, name: str, suspects: Sequence[str], alpha: float) -> Claim:
        """`suspects` are all the behaviours under test. If another moves along, it could be the cause instead."""
        claim = Claim(name, f"{name} changes who wins")
        _, owner = behaviour_parts(name, (self.model.a, self.model.b))
        side = (self.model.a, self.model.b).index(owner)
        if not self.pair[side].dials:
            return replace(claim, note=f"{owner} declares no parameter that could turn it.")
        if (setting := self._driver(name, side)) is None:
            return replace(claim, note=f"No parameter of {owner} moves it far enough for the model to expect a change.")
        before = [perform(self.lab, algorithm, self.subjects) for algorithm in self.pair]
        after = list(before)
        after[side] = perform(self.lab, self.pair[side].configured(**setting), self.subjects)
        old, new = self._columns(self.subjects, before), self._columns(self.subjects, after)
        predicted = self._change(old, new, name)
        shifts = self._shifts(old, new)
        direction = "raising" if shifts.pop(name) > 0 else "lowering"
        rivals = [
            other
            for other in suspects
            if other != name and self._change(old, new, other) * predicted > predicted**2 / 2
        ]
        claim = Claim(
            name,
            f"{direction} {name} {effect_text(self.model, predicted)}",
            experiment=with_settings(owner, setting),
            also_moved=notable(shifts),
        )
        if abs(predicted) < LEAST_CHANGE / 2:
            return replace(claim, note=f"{claim.experiment} moved it too little for the model to expect a change.")
        return claim.judged(predicted, before[0].beats(before[1]), after[0].beats(after[1]), alpha, rivals)

    def _driver(self, name: str, side: int) -> dict[str, object] | None:
        """The setting for which the model expects the most from this indicator, with the least else moved."""
        lab, algorithm = replace(self.lab, runs=min(self.lab.runs, _PILOT_RUNS)), self.pair[side]
        before = [perform(lab, member, self.pilot) for member in self.pair]
        old, merits = self._columns(self.pilot, before), []
        for parameter, levels in algorithm.dials.items():
            for level in (level for level in levels if level != algorithm.parameters[parameter]):
                variant = algorithm.configured(**{parameter: level})
                after = list(before)
                after[side] = perform(lab, variant, self.pilot)
                new = self._columns(self.pilot, after)
                others = sum(abs(shift) for other, shift in self._shifts(old, new).items() if other != name)
                if abs(change := self._change(old, new, name)) >= LEAST_CHANGE:
                    merits.append((abs(change) / (0.25 + others), {parameter: level}))
        return max(merits, key=lambda merit: merit[0])[1] if merits else None

    def _columns(self, instances: Sequence[Instance], performances: Sequence[Performance]) -> Columns:
        measured = [self.features.of(instance) for instance in instances]
        columns = {name: np.array([values.get(name, np.nan) for values in measured]) for name in self.training.names}
        for owner, performance in zip((self.model.a, self.model.b), performances, strict=True):
            columns |= {
                behaviour_name(str(trait), owner): cells.to_numpy() for trait, cells in performance.behaviour.items()
            }
        return columns

    def _change(self, old: Columns, new: Columns, name: str) -> float:
        """The change in the first algorithm's wins that is expected if only this indicator took its new values."""
        return float((self._chances(old, name, new[name]) - self._chances(old, name, old[name])).mean())

    def _chances(self, old: Columns, name: str, values: np.ndarray) -> np.ndarray:
        """By the outcome's table. An indicator that the model does not call a cause gets its bare association."""
        known, network = self.training[name], self.model.network
        if network is None or name not in self.hosts or self.model.a not in network[OUTCOME_NAME].states:
            variable = equal_frequency(self.training, name)
            levels, count = variable.levels(known), len(variable.labels)
            wins = np.bincount(levels, self.training.outcome == FIRST, count)
            return (wins / np.maximum(np.bincount(levels, minlength=count), 1))[variable.levels(values)]
        if (host := self.hosts[name]) != name:
            alike = (
                np.corrcoef(percentiles(self.training[host], self.training[host]), percentiles(known, known))[0, 1] > 0
            )
            shares = np.clip(percentiles(values, known), 0, 1)
            values = np.nanquantile(self.training[host], shares if alike else 1 - shares)
        chances = network.posterior(old | {host: values}, len(values), {OUTCOME_NAME: network.parents[OUTCOME_NAME]})
        return chances[:, network[OUTCOME_NAME].states.index(self.model.a)]

    def _shifts(self, old: Columns, new: Columns) -> dict[str, float]:
        names = (name for name in self.training.names if self.training.tier(name) == BEHAVIOUR)
        return {
            n: float((percentiles(new[n], self.training[n]) - percentiles(old[n], self.training[n])).mean())
            for n in names
        }
