"""Running the experiment: the runs that exist come first, and further ones go only to what is undecided."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whywins.experiment.measuring import feature_frame
from whywins.intervention.causes.analysis import Analysis
from whywins.intervention.causes.design import BLOCK_SIZE, LEAST_BLOCKS, MOST_INSTANCES, Design, Look, Observations
from whywins.intervention.causes.sizes import moved_features, summarising_feature
from whywins.intervention.claims import CONFIRMED, INCONCLUSIVE, NOT_TESTABLE, Claim, Experiment
from whywins.problem.features import Features
from whywins.results.dominance import PairedRuns
from whywins.results.gaps import Gaps, choose_scale, leading_gaps
from whywins.results.pairs import QUALITY, Scale

_FURTHER_LOOKS = 2
_FIRST_SHARE = 0.5  # of the runs, for the factors that the collection's own runs do not cover
_FURTHER_SHARE = 0.25  # for each further look
_RUNS = 2  # on each fresh instance: enough to measure seed noise, and further instances tell more than further runs
_AMPLE_BLOCKS = 60
_LEAST_BLOCKS_ALONE = 10


@dataclass(frozen=True, eq=False)
class CauseStudy:
    experiment: Experiment
    observations: Observations | None = None  # None if the runs did not stretch to a single look
    paired: PairedRuns | None = None  # of the same instances


@dataclass
class _Budget:
    design: Design
    blocks: int
    runs: int  # of each algorithm on each instance
    spent: int = 0

    def blocks_for(self, share: float) -> int:
        return min(max(int(share * self.blocks), LEAST_BLOCKS), MOST_INSTANCES // BLOCK_SIZE)

    def looks(self, parts: Sequence[Sequence[int]], share: float) -> list[Look]:
        """A look for each set of factors, which together take this share. None if too few blocks are left."""
        blocks = self.blocks_for(share)
        if not parts or self.spent + blocks > self.blocks:
            return []
        self.spent += blocks
        return [self.design.fresh_look(factors, blocks // len(parts), self.runs) for factors in parts]


def least_allowance(design: Design) -> int:
    """What an experiment needs however small the collection is, where that is no experiment itself."""
    if design.own_look or not design.factors:
        return 0
    return _AMPLE_BLOCKS * design.block_cost(min(design.lab.runs, _RUNS))


def find_causes(design: Design, collection: PairedRuns, features: Features, allowance: int) -> CauseStudy | None:
    """From the collection's own runs, and at most `allowance` further ones. None if nothing can be set."""
    if not design.factors:
        return None
    runs = min(design.lab.runs, _RUNS)
    budget = _Budget(design, allowance // design.block_cost(runs), runs)
    own = design.own_look
    unseen = [column for column in range(len(design.factors)) if own is None or column not in own.varied]
    looks = [*filter(None, [own]), *budget.looks([unseen] if unseen else [], _FIRST_SHARE)]
    if not looks:
        claims = [Claim(factor.name, factor.kind, NOT_TESTABLE) for factor in design.factors]
        return CauseStudy(Experiment(leading_gaps(collection).scale, claims))
    return _sequential(budget, looks, _common_scale(collection, design.paired(looks)), features)


def most_instances(blocks: int) -> int:
    """Those that `repeat` may come to."""
    return round(blocks / _FIRST_SHARE) * BLOCK_SIZE


def repeat(design: Design, scale: Scale, features: Features, blocks: int) -> Experiment:
    """The same on fresh instances alone, with so many blocks in the first look."""
    first = design.fresh_look(range(len(design.factors)), blocks, design.lab.runs)
    return _sequential(
        _Budget(design, round(blocks / _FIRST_SHARE), design.lab.runs, blocks), [first], scale, features
    ).experiment


def _sequential(budget: _Budget, looks: list[Look], scale: Scale, features: Features) -> CauseStudy:
    """Judge the first looks, and look further while something is undecided and there is a pattern to find."""
    design = budget.design
    analysis = Analysis(1 + _FURTHER_LOOKS, design.rng)
    paired = design.paired(looks)
    analysis.judge(_observations(design, looks, paired, scale))
    for _ in range(_FURTHER_LOOKS):
        undecided = analysis.with_verdict(INCONCLUSIVE) if analysis.is_promising() else []
        # A factor that varies alone in its blocks is seen most sharply, and an inert one shows no change at all.
        parts = min(len(undecided), budget.blocks_for(_FURTHER_SHARE) // _LEAST_BLOCKS_ALONE)
        if not (further := budget.looks([undecided[part::parts] for part in range(parts)], _FURTHER_SHARE)):
            break
        looks = [*looks, *further]
        paired = design.paired(looks)
        analysis.judge(_observations(design, looks, paired, scale))
    return CauseStudy(_conclusion(design, analysis, features), analysis.observations, paired)


def _common_scale(collection: PairedRuns, experiment: PairedRuns) -> Scale:
    """Edits may part two algorithms that are level on the collection. Quality leads if it differs in either."""
    leading = [leading_gaps(paired) for paired in (experiment, collection)]
    aspects = [gaps.scale.aspect for gaps in leading if gaps.differ()] or [leading[0].scale.aspect]
    scale = choose_scale(experiment, QUALITY if QUALITY in aspects else aspects[0])
    signs = np.sign([collection.a.cost.mean, collection.b.cost.mean])
    return replace(scale, is_ratio=False) if scale.aspect == QUALITY and np.ptp(signs) else scale


def _observations(design: Design, looks: Sequence[Look], paired: PairedRuns, scale: Scale) -> Observations:
    gaps = Gaps.of_runs(paired, scale)
    return Observations.of(design.factors, list(looks), gaps)


def _conclusion(design: Design, analysis: Analysis, features: Features) -> Experiment:
    observations = analysis.observations
    a, b = (algorithm.name for algorithm in design.pair)
    claims = analysis.described(a, b)
    causes = analysis.with_verdict(CONFIRMED)
    explained = analysis.causes.explained()
    follows = None
    if causes:
        measured = feature_frame(design.lab, observations.typical_instances, replace(features, knobs=None))
        ranks = measured.drop(columns=list(design.lab.domain.knobs), errors="ignore").dropna(axis=1).rank(pct=True)
        moved = {design.factors[column].name: moved_features(observations, column, ranks) for column in causes}
        claims = [replace(claim, also_moved=moved.get(claim.variable, {})) for claim in claims]
        follows = summarising_feature(analysis.causes, ranks) if len(causes) > 1 else None
    low, high = np.clip(explained.interval(), 0, 1).tolist()
    is_known = not np.isnan(explained.mean)
    return Experiment(
        scale=observations.gaps.scale,
        claims=claims,
        instances=len(observations.places),
        varies=bool(causes) or observations.gaps.vary(),
        explained=float(np.clip(explained.mean, 0, 1)) if is_known else None,
        explained_interval=(low, high) if is_known else None,
        follows=follows,
    )
