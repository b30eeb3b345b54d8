"""How far a fit can be trusted on new groups, and whether the rules or a forest should predict."""

from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import numpy as np

from whywins.causal.accuracy import Accuracy
from whywins.causal.calibration import best_sharpness, sharpened
from whywins.causal.evaluation import (
    Chances,
    Trial,
    accuracy_of,
    are_right,
    held_out,
    scores,
    squared_errors,
    usual_chances,
    with_baselines,
)
from whywins.causal.evidence import Evidence
from whywins.causal.fitting import Fit, overall_rule
from whywins.causal.forest_learning import TREES
from whywins.causal.model import EXPLAINED, NO_PATTERN
from whywins.causal.rule_learning import learn_rules
from whywins.causal.rules import probabilities
from whywins.causal.variables import FOREST, RULES
from whywins.results.folds import MOST_FAMILY_FOLDS
from whywins.results.statistics import estimate_mean

_UNSCORED = Accuracy(pre_run=None, rules=None, post_run=None, majority=None, naive_bayes=None, random_forest=None)
_FAMILY_SCORES = ("pre_run", RULES, "post_run", "majority", "random_forest")
_GROUPS = "groups"
_FAMILIES = "families"
_PROBES = "probes"
_FAMILY_TREES = TREES // 2  # that score is only a guide, and nothing is calibrated on it
_FOREST_ALPHA = 0.1  # one-sided: the forest must clearly beat the rules, which are easier to read


@dataclass(frozen=True)
class Assessment:
    accuracy: Accuracy = field(default_factory=_UNSCORED.copy)
    sharpness: dict[str, float] = field(default_factory=dict)  # of each predictor that is calibrated

    @property
    def forest_predicts(self) -> bool:
        return FOREST in self.sharpness


class FoldFit(Protocol):
    def __call__(self, known: Evidence, /, graph: bool = True) -> Fit: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Assessor:
    evidence: Evidence
    fold: np.ndarray
    families: np.ndarray  # a number for each instance
    fit: FoldFit
    as_published: bool  # the paper has no forest and no calibration
    jobs: int | None

    def assess(self, whole: Fit, probed: Evidence | None) -> Assessment:
        """Score the predictors on held-out groups and, where there is a pattern, on families that were never seen."""
        evidence = self.evidence
        scores_families = whole.status == EXPLAINED and bool(self.families.any())
        found = held_out(self._trials(scores_families, probed), self.jobs)
        chances = self._with_rivals(found[_GROUPS]) | found.get(_PROBES, {})
        overall = overall_rule(evidence, "", "").probabilities
        sharpness = {}
        for predictor, votes in self._to_calibrate(whole, chances).items():
            sharpness[predictor] = best_sharpness(votes, overall, evidence.outcome)
            chances["pre_run"] = sharpened(votes, overall, sharpness[predictor])
        accuracy = accuracy_of(chances, evidence)
        if _FAMILIES in found:
            chances = self._with_rivals(found[_FAMILIES])
            chances["pre_run"] = chances["random_forest" if FOREST in sharpness else RULES]
        if scores_families:
            accuracy["families_held_out"] = scores({name: chances[name] for name in _FAMILY_SCORES}, evidence.outcome)
        return Assessment(accuracy, sharpness)

    def _trials(self, scores_families: bool, probed: Evidence | None) -> dict[str, Trial]:
        """The slowest first. Where the folds already keep families whole, those need no trial of their own."""
        trials = {_GROUPS: Trial(self.evidence, self.fold, with_baselines(self.fit, TREES))}
        family_parts = set(zip(self.families.tolist(), self.fold.tolist(), strict=True))
        if scores_families and len(family_parts) > len(np.unique(self.families)):
            predict = with_baselines(partial(self.fit, graph=False), _FAMILY_TREES)
            trials[_FAMILIES] = Trial(self.evidence, self.families % MOST_FAMILY_FOLDS, predict)
        if probed is not None:
            trials[_PROBES] = Trial(probed, self.fold, _by_probe)
        return trials

    def _with_rivals(self, chances: Chances) -> Chances:
        rivals = {RULES: chances["pre_run"]}
        if not self.as_published:
            # Holding a group out tilts the rest against it, so a usual winner chosen in each fold falls below chance.
            rivals["majority"] = usual_chances(self.evidence, len(self.evidence))
        return chances | rivals

    def _to_calibrate(self, whole: Fit, chances: Chances) -> Chances:
        """The held-out votes of each predictor that the model keeps. The last of them is the one that predicts."""
        if self.as_published:
            return {}
        votes = {}
        if self.evidence.groups is not None and len(whole.rules) > 1:
            votes[RULES] = chances[RULES]
        if whole.status in (EXPLAINED, NO_PATTERN) and self._forest_is_better(chances):
            votes[FOREST] = chances["random_forest"]
        return votes

    def _forest_is_better(self, chances: Chances) -> bool:
        """Whether it is right more often than the rules and the usual winner, and clearly nearer the truth."""
        evidence = self.evidence
        forest = chances["random_forest"]
        for rival in (chances[RULES], chances["majority"]):
            saved = squared_errors(rival, evidence.outcome) - squared_errors(forest, evidence.outcome)
            is_nearer = estimate_mean(saved, evidence.groups).is_positive(_FOREST_ALPHA)
            right_more_often = are_right(forest, evidence.outcome).sum() > are_right(rival, evidence.outcome).sum()
            if not (is_nearer and right_more_often):
                return False
        return True


def _by_probe(known: Evidence, unseen: Evidence) -> Chances:
    return {"probe": probabilities(learn_rules(known, "", ""), unseen, len(unseen))}
