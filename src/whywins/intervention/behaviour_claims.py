"""Testing a behavioural cause: turn the parameter that drives it, and leave the rest as it was."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whywins.base.errors import InputError
from whywins.causal.evidence import Evidence
from whywins.causal.model import CausalModel
from whywins.causal.variables import BEHAVIOUR, behaviour_name, behaviour_parts
from whywins.experiment.features import Features
from whywins.experiment.lab import Lab
from whywins.intervention.duels import Performance, perform
from whywins.intervention.verdicts import LEAST_CHANGE, Claim, effect_text, notable, percentiles
from whywins.packing.instance import Instance
from whywins.solvers.algorithm import Algorithm, with_settings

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
        assert model.network is not None
        self.network = model.network
        # A merged indicator acts through the variable that stands for it in the graph.
        self.hosts = {twin: v.name for v in model.network.variables for twin in v.twins}
        self.suspects = [*model.causes, *(twin for twin, host in self.hosts.items() if host in model.causes)]
        self.pilot, self.subjects = fresh[: len(fresh) // 4], fresh[len(fresh) // 4 :]

    def test(self, name: str, alpha: float) -> Claim:
        claim = Claim(name, f"{name} changes who wins")
        _, owner = behaviour_parts(name, (self.model.a, self.model.b))
        side = (self.model.a, self.model.b).index(owner)
        if not self.pair[side].design:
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
            for other in self.suspects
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
        for parameter, levels in algorithm.design.items():
            for level in (level for level in levels if level != algorithm.parameters[parameter]):
                try:
                    variant = algorithm.configured(**{parameter: level})
                except InputError:  # such as the last move turned off
                    continue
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
        """What the network expects of the first algorithm's wins if only this indicator took its new values."""
        host, states = self.hosts.get(name, name), self.network.variables[-1].states

        def chances(values: np.ndarray) -> np.ndarray:
            if host != name:
                alike = np.corrcoef(*(percentiles(self.training[n], self.training[n]) for n in (host, name)))[0, 1] > 0
                shares = np.clip(percentiles(values, self.training[name]), 0, 1)
                values = np.nanquantile(self.training[host], shares if alike else 1 - shares)
            return self.network.posterior(old | {host: values}, len(values))

        difference = chances(new[name]) - chances(old[name])
        return float(difference[:, states.index(self.model.a)].mean()) if self.model.a in states else 0.0

    def _shifts(self, old: Columns, new: Columns) -> dict[str, float]:
        names = (name for name in self.training.names if self.training.tier(name) == BEHAVIOUR)
        return {
            n: float((percentiles(new[n], self.training[n]) - percentiles(old[n], self.training[n])).mean())
            for n in names
        }
