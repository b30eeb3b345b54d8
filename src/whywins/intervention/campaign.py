"""The experiments that are part of `explain`, planned to fit an allowance of runs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from whywins.causal.experiments import ExperimentFindings
from whywins.causal.model import CausalModel
from whywins.causal.statuses import EXPLAINED
from whywins.experiment.meter import Meter, OverAllowance
from whywins.experiment.tables import results_table
from whywins.intervention.ablation import ablate_pair, differences_between
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.claims import BEHAVIOUR, CONFIRMED, FEATURE, INCONCLUSIVE, LEAST_CHANGE, REFUTED, Claim
from whywins.intervention.explanation import Cost, Explanation
from whywins.intervention.subject import Subject
from whywins.intervention.verification import NO_RUNS_LEFT, ClaimTrials
from whywins.results.dominance import Duel
from whywins.results.statistics import ALPHA

# Shares of the runs that are left when each part's turn comes.
_ABLATION_SHARE = 0.35
_FIRST_LOOK_SHARE = 0.4
_MECHANISM_SHARE = 0.6
_UNCLAIMED_SHARE = 0.7
_SECOND_LOOK_SHARE = 0.6  # the rest is for what the refitted model claims
_PAIRS = 100  # for each claim, if the allowance stretches to that
_RUNS_A_PAIR = 4  # two algorithms on two instances
_MOST_PAIRS = 300  # for one that is still undecided
_LEAST_PAIRS = 12
_LEAST_PAIRS_TO_CLEAR = 30  # with fewer, even pairs that never change leave too wide an interval
_LEAST_LEVER_INSTANCES = 15
_MOST_RUNS = 5  # on each instance; further instances tell more than further runs
_LOOKS = 2  # at each claim, which its interval allows for
_MOST_REFITS = 2


@dataclass(frozen=True)
class Outcome:
    claims: list[Claim]
    ablation: Ablation | None
    findings: ExperimentFindings
    cost: Cost


def run_campaign(subject: Subject, allowance: int, refit: Callable[[ExperimentFindings], CausalModel]) -> Outcome:
    """`refit` gives the model that the findings so far lead to, whose new claims are then tested too."""
    lab = subject.lab
    free = lab.spans([lab.task(algorithm, instance) for algorithm in subject.pair for instance in subject.instances])
    meter = Meter(allowance, free)
    campaign = _Campaign(replace(subject, lab=replace(lab, meter=meter)), meter)
    return campaign.run(refit)


def _least_runs(subject: Subject) -> int:
    """One run cannot tell noise from quality, so where that decides wins it would test another outcome."""
    duel = Duel.of(subject.table, subject.model.a, subject.model.b)
    is_relabelled = duel.dominance.outcome != duel.observed.outcome
    return 2 if is_relabelled.mean() >= LEAST_CHANGE else 1


class _Campaign:
    def __init__(self, subject: Subject, meter: Meter) -> None:
        self.meter = meter
        self.subject = subject
        self.claims: dict[str, Claim] = {}
        self.names = ClaimTrials(subject).claims() if subject.model.status == EXPLAINED else []
        wanted = _PAIRS * _RUNS_A_PAIR * len(self.names) or 1
        runs = min(int(_FIRST_LOOK_SHARE * meter.allowance / wanted), _MOST_RUNS)
        runs = max(runs, _least_runs(subject))
        self.trials = ClaimTrials(replace(subject, lab=subject.lab.with_runs(runs)))
        self._ablation_allowance = meter.allowance * (_ABLATION_SHARE if self.names else 1)

    def run(self, refit: Callable[[ExperimentFindings], CausalModel]) -> Outcome:
        names = self.names
        model: CausalModel = self.subject.model
        ablation = self._ablation_in(model) if differences_between(*self.subject.pair) else None
        for refits in range(_MOST_REFITS):
            self._test(names)
            if names and not refits:
                self._test_unclaimed_knobs()
            if not self.trials.played and not self._with_verdict(REFUTED):
                break
            model = refit(self._findings())
            self.trials = self.trials.for_model(Explanation.of(model))
            if not (names := [name for name in self.trials.claims() if self._is_open(name)]):
                break
        else:
            self._test(names)
        if ablation and model is not self.subject.model:  # the same runs, shared out over the regions as they now are
            ablation = self._ablation_in(model)
        cost = Cost(self.meter.spent, int(self.meter.allowance))
        return Outcome(list(self.claims.values()), ablation, self._findings(), cost)

    def _ablation_in(self, model: CausalModel) -> Ablation | None:
        subject = self.subject
        regions = {
            rule.where: rule.covers(subject.training, len(subject.instances))
            for rule in model.rules
            if not model.budgets
        }
        groups = subject.table.groups.codes
        return ablate_pair(subject.lab, subject.pair, subject.instances, groups, regions, self._ablation_allowance)

    def _test(self, names: Sequence[str]) -> None:
        """A first look at each knob and feature, then the behaviours, then more pairs for what is undecided."""
        behaviours = [name for name in names if self.trials.kind(name) == BEHAVIOUR]
        others = [name for name in names if name not in behaviours]
        alpha = ALPHA / (_LOOKS * max(len(self.names), len(self.claims) + len(others), 1))
        pairs = max(min(self._affordable(others, _FIRST_LOOK_SHARE), _PAIRS), _LEAST_PAIRS)
        for name in others:
            self.claims[name] = self.trials.test(name, pairs, alpha)
        undecided = [
            name for name in others if self.claims[name].verdict == INCONCLUSIVE and not self.claims[name].is_doubted
        ]
        if behaviours:
            self._test_behaviours(behaviours, _MECHANISM_SHARE if others else 1.0)
        more = min(pairs + self._affordable(undecided, _SECOND_LOOK_SHARE), _MOST_PAIRS)
        for name in undecided:
            if (again := self.trials.test(name, more, alpha)).interval:
                self.claims[name] = again

    def _test_unclaimed_knobs(self) -> None:
        """With runs to spare, these are cleared, or found to be causes that observation missed."""
        features = self.subject.table.features
        names = self.trials.distinct([name for name in self.trials.unclaimed_knobs() if features[name].nunique() > 1])
        pairs = min(self._affordable(names, _UNCLAIMED_SHARE), _PAIRS)
        if not names or pairs < _LEAST_PAIRS_TO_CLEAR:
            return
        alpha = ALPHA / (_LOOKS * (len(self.claims) + len(names)))
        for name in names:
            if (claim := self.trials.test(name, pairs, alpha)).interval:
                self.claims[name] = claim

    def _is_open(self, name: str) -> bool:
        """Whether it is untested, or was left undecided before the model came to claim it."""
        claim = self.claims.get(name)
        return claim is None or (not claim.claimed and claim.verdict == INCONCLUSIVE)

    def _affordable(self, names: Sequence[str], share: float) -> int:
        """Pairs for each of these. Knobs share one instance of each pair."""
        features = sum(self.trials.kind(name) == FEATURE for name in names)
        instances = 2 * features + (len(names) - features + 1 if len(names) > features else 0)
        runs = sum(1 if algorithm.deterministic else self.trials.subject.lab.runs for algorithm in self.subject.pair)
        return int(share * self.meter.left / max(instances * runs, 1))

    def _test_behaviours(self, names: Sequence[str], share: float) -> None:
        mechanisms = self.trials.mechanisms
        affordable = share * self.meter.left / max(mechanisms.runs_an_instance(names), 1)
        instances = int(min(affordable, _MOST_PAIRS, len(self.subject.instances)))
        for name in names:
            self.claims[name] = Claim.untested(name, BEHAVIOUR, NO_RUNS_LEFT)
        if instances >= _LEAST_LEVER_INSTANCES:
            with suppress(OverAllowance):
                found = mechanisms.test(names, instances, int(affordable / instances), ALPHA)
                self.claims |= {claim.variable: claim for claim in found}

    def _with_verdict(self, verdict: str) -> list[str]:
        return [name for name, claim in self.claims.items() if claim.verdict == verdict]

    def _findings(self) -> ExperimentFindings:
        subject = self.trials.subject
        extra = None
        if played := self.trials.played:
            extra = results_table(
                subject.fresh_lab, subject.pair, played, subject.features, subject.table.opening_window or False
            )
        refuted = [alike for name in self._with_verdict(REFUTED) for alike in self.trials.alike(name)]
        return ExperimentFindings(tuple(refuted), tuple(self._with_verdict(CONFIRMED)), extra)
