"""How far a fit can be trusted on new groups, and whether the rules or a forest should predict."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from whywins.causal.calibration import best_sharpness, sharpened
from whywins.causal.clustering import grouped_mean_interval
from whywins.causal.evaluation import (
    Chances,
    Trial,
    are_right,
    details,
    scores,
    squared_errors,
    usual_chances,
    with_baselines,
)
from whywins.causal.evidence import Evidence
from whywins.causal.fitting import Fit, overall_rule
from whywins.causal.forest_learning import TREES
from whywins.causal.rule_learning import learn_rules
from whywins.causal.rules import probabilities
from whywins.causal.variables import FOREST, RULES

_SCORES = ("pre_run", RULES, "post_run", "majority", "naive_bayes", "random_forest")
_FAMILY_SCORES = ("pre_run", RULES, "post_run", "majority", "random_forest")
_MOST_FAMILY_FOLDS = 20
_FAMILY_TREES = TREES // 2  # that score is only a guide, and nothing is calibrated on it
_FOREST_ALPHA = 0.2  # the forest must beat the rules, which are easier to read, by an 80% interval


@dataclass(frozen=True)
class Assessment:
    accuracy: dict[str, Any] = field(default_factory=lambda: dict.fromkeys(_SCORES))
    sharpness: dict[str, float] = field(default_factory=dict)  # of each predictor that is calibrated

    @property
    def forest_predicts(self) -> bool:
        return FOREST in self.sharpness


@dataclass(frozen=True, eq=False)
class Assessor:
    trial: Trial
    fit: Callable[..., Fit]  # of evidence, and perhaps `graph`
    as_published: bool  # the paper has no forest and no calibration
    jobs: int | None

    def _cross_validate(self, probed: Evidence | None) -> Chances:
        chances = self._held_out(self.trial, self.fit, TREES)
        if probed is not None:
            chances |= Trial(probed, self.trial.fold).held_out(_by_probe, self.jobs)
        return chances

    def assess(self, whole: Fit, probed: Evidence | None) -> Assessment:
        evidence = self.trial.evidence
        chances = self._cross_validate(probed)
        overall = overall_rule(evidence, "", "").probabilities
        sharpness = {}
        if not self.as_published and evidence.groups is not None and len(whole.rules) > 1:
            sharpness[RULES] = best_sharpness(chances[RULES], overall, evidence.outcome)
            chances["pre_run"] = sharpened(chances[RULES], overall, sharpness[RULES])
        if not self.as_published and whole.status in ("explained", "no pattern") and self._forest_is_better(chances):
            sharpness[FOREST] = best_sharpness(chances["random_forest"], overall, evidence.outcome)
            chances["pre_run"] = sharpened(chances["random_forest"], overall, sharpness[FOREST])
        return Assessment(scores(chances, evidence.outcome) | details(chances, evidence), sharpness)

    def with_families(self, assessment: Assessment, families: np.ndarray) -> Assessment:
        """Add the accuracy on whole families that were never seen."""
        evidence = self.trial.evidence
        found = assessment.accuracy
        if len(set(zip(families.tolist(), self.trial.fold.tolist(), strict=True))) > len(np.unique(families)):
            fold = families % _MOST_FAMILY_FOLDS
            chances = self._held_out(replace(self.trial, fold=fold), partial(self.fit, graph=False), _FAMILY_TREES)
            if assessment.forest_predicts:
                chances["pre_run"] = chances["random_forest"]
            found = scores(chances, evidence.outcome)
        by_family = {name: found[name] for name in _FAMILY_SCORES}
        return replace(assessment, accuracy=assessment.accuracy | {"families_held_out": by_family})

    def _held_out(self, trial: Trial, fit: Callable[[Evidence], Fit], tree_count: int) -> Chances:
        chances = trial.held_out(with_baselines(fit, tree_count), self.jobs)
        chances[RULES] = chances["pre_run"]
        if not self.as_published:
            # Holding a group out tilts the rest against it, so a usual winner chosen in each fold falls below chance.
            chances["majority"] = usual_chances(trial.evidence, len(trial.evidence))
        return chances

    def _forest_is_better(self, chances: Chances) -> bool:
        """Whether it is right more often than the rules and the usual winner, and clearly nearer the truth."""
        evidence = self.trial.evidence
        forest = chances["random_forest"]
        for rival in (chances[RULES], chances["majority"]):
            saved = squared_errors(rival, evidence.outcome) - squared_errors(forest, evidence.outcome)
            interval = grouped_mean_interval(saved, evidence.groups, _FOREST_ALPHA)
            right_more_often = are_right(forest, evidence.outcome).sum() > are_right(rival, evidence.outcome).sum()
            if interval is None or interval[0] <= 0 or not right_more_often:
                return False
        return True


def _by_probe(known: Evidence, unseen: Evidence) -> Chances:
    return {"probe": probabilities(learn_rules(known, "", ""), unseen, len(unseen))}
