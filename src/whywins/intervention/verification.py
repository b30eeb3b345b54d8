"""Turning each claim of a model into a controlled experiment."""

from collections.abc import Sequence
from dataclasses import replace

import networkx as nx

from whywins.base.errors import InputError, unknown
from whywins.causal.model import CausalModel
from whywins.causal.rules import indicators_of
from whywins.causal.variables import behaviour_name
from whywins.experiment.meter import OverAllowance
from whywins.intervention.claims import BEHAVIOUR, FEATURE, KNOB, REFUTED, Claim
from whywins.intervention.explanation import Explanation
from whywins.intervention.feature_trials import FeatureTrials
from whywins.intervention.knob_trials import KnobTrials
from whywins.intervention.mechanisms import MechanismTrials
from whywins.intervention.subject import Subject
from whywins.intervention.verdicts import ExperimentDesign, Verification
from whywins.problem import trajectory
from whywins.problem.instance import ProblemInstance
from whywins.results.statistics import ALPHA

PAIRS = 100
_LEAST_PAIRS = 4
_MOST_TWINS = 2
NO_GENERATOR = "The problem has no generator, so there are no fresh instances to test it on."
NO_RUNS_LEFT = "The experiments' allowance of runs was spent. `whywins verify` tests it."


def claimed_variables(model: CausalModel) -> list[str]:
    """The indicators in the pre-run rules, the graph's causes, and those merged with either."""
    names = indicators_of(model.rules) + model.causes
    merged = [(v.name, *v.twins[:_MOST_TWINS]) for v in model.network.variables] if model.network else []
    twins = [twin for group in merged if set(group) & set(names) for twin in group]
    return list(dict.fromkeys(names + twins))


class ClaimTrials:
    """The experiments on one model. Asking again with more pairs reuses the earlier ones."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.knobs = KnobTrials(subject)
        self.features = FeatureTrials(subject)
        self.mechanisms = MechanismTrials(subject)
        self.idle_knobs: set[str] = set()

    def for_model(self, model: Explanation) -> "ClaimTrials":
        """The same experiments, continued for a model that has been refitted."""
        trials = ClaimTrials(replace(self.subject, model=model))
        trials.idle_knobs = self.idle_knobs
        trials.knobs.played = self.knobs.played
        trials.features.played = self.features.played
        trials.features.broods.take_over(self.features.broods)
        return trials

    @property
    def played(self) -> list[ProblemInstance]:
        return list((self.knobs.played | self.features.played).values())

    def kind(self, name: str) -> str:
        if name in self.subject.table.knobs:
            return KNOB
        return FEATURE if name in self.subject.training.names else BEHAVIOUR

    def behaviours(self) -> list[str]:
        table = self.subject.table
        return [behaviour_name(name, algorithm) for algorithm, frame in table.behaviour.items() for name in frame]

    def claims(self) -> list[str]:
        """What the model claims, the knobs that may lie behind that, and the behaviour that solvers declare."""
        subject = self.subject
        known = {*subject.training.names, *self.behaviours()}  # the budget, say, is neither
        names = claimed_variables(subject.model)
        if subject.model.network is not None:
            graph = subject.model.graph()
            behind = {ancestor for name in names if name in graph for ancestor in nx.ancestors(graph, name)}
            names += [knob for knob in subject.table.knobs if knob in behind]
        for algorithm in subject.pair:
            declared = [name for name in subject.table.behaviour[algorithm.name] if name not in trajectory.NAMES]
            if algorithm.codes and algorithm.design:
                names += [behaviour_name(name, algorithm.name) for name in declared]
        return self.distinct([name for name in names if name in known and name not in subject.model.symptoms])

    def unclaimed_knobs(self) -> list[str]:
        """Those of which neither the model nor, before its experiments, its draft claims anything."""
        knobs = self.subject.table.knobs
        tested = [claim.variable for claim in self.subject.model.claims if claim.claimed]
        claimed = {alike for name in (*self.claims(), *tested) if name in knobs for alike in self.alike(name)}
        return [name for name in knobs if name not in claimed]

    def distinct(self, names: Sequence[str]) -> list[str]:
        """Knobs come first, since features are matched on them. A choice between two words needs one experiment."""
        kept: dict[str, str] = {}
        for name in sorted(names, key=lambda name: (KNOB, FEATURE, BEHAVIOUR).index(self.kind(name))):
            kept.setdefault(self.alike(name)[0], name)
        return list(kept.values())

    def alike(self, name: str) -> list[str]:
        """The indicators that one experiment settles."""
        if self.kind(name) != KNOB:
            return [name]
        knob = self.knobs.knob_of(name)
        words = [other for other in self.subject.table.knobs if self.knobs.knob_of(other) == knob]
        return words if len(words) == 2 else [name]

    def test(self, name: str, pairs: int, alpha: float) -> Claim:
        """A knob or a feature."""
        untested = Claim.untested(name, self.kind(name))
        if not self.subject.lab.domain.can_generate:
            return replace(untested, note=NO_GENERATOR)
        try:
            if self.kind(name) == FEATURE:
                return self.features.test(name, pairs, alpha, self.idle_knobs)
            claim = self.knobs.test(name, pairs, alpha, is_claimed=name not in self.unclaimed_knobs())
        except OverAllowance:
            return replace(untested, note=NO_RUNS_LEFT)
        if claim.verdict == REFUTED:
            self.idle_knobs.update(self.alike(name))
        return claim


def verify_model(subject: Subject, pairs: int = PAIRS, also: Sequence[str] = ()) -> Verification:
    """Every knob is tested, claimed or not. Intervals allow for the number of claims."""
    if pairs < _LEAST_PAIRS or subject.seed < 0:
        raise InputError(f"Give --pairs of {_LEAST_PAIRS} or more, and a --seed of 0 or more.")
    trials = ClaimTrials(subject)
    known = [*subject.training.names, *trials.behaviours()]
    asked = []
    for name in also:
        words = [indicator for indicator in subject.table.knobs if indicator.startswith(f"{name}=")]
        if name not in known and not words:
            raise unknown("indicator", name, known)
        asked += words or [name]
    earlier = [claim.variable for claim in subject.model.claims if claim.variable in known]
    names = trials.distinct([*trials.claims(), *earlier, *subject.table.knobs, *asked])
    alpha = ALPHA / max(len(names), 1)
    claims = [trials.test(name, pairs, alpha) for name in names if trials.kind(name) != BEHAVIOUR]
    behaviours = [name for name in names if trials.kind(name) == BEHAVIOUR]
    symptoms = [name for name in behaviours if name in subject.model.symptoms]
    claims += trials.mechanisms.test(
        [name for name in behaviours if name not in symptoms], pairs, subject.lab.runs, ALPHA
    )
    note = "It restates the outcome, so it would follow any parameter that changes the outcome."
    claims += [Claim.untested(name, BEHAVIOUR, note) for name in symptoms]
    design = ExperimentDesign(
        pairs=pairs, runs=subject.lab.runs, seed=subject.seed, interval_level=1 - alpha, also=list(also)
    )
    return Verification(subject.model, claims, design)


def untestable(model: CausalModel) -> Verification:
    note = "The results were imported, so there is no solver or generator to experiment with."
    claims = [Claim.untested(name, FEATURE, note) for name in claimed_variables(model)]
    return Verification(model, claims)
