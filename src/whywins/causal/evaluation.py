"""Accuracy on held-out groups, and whether rules or a forest should predict. Each fold repeats the whole fit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, cast

import numpy as np

from whywins.base.parallel import in_parallel
from whywins.causal.accuracy import Accuracy, CalibrationBand
from whywins.causal.calibration import best_sharpness, sharpened
from whywins.causal.clustering import grouped_share_interval
from whywins.causal.evidence import Evidence
from whywins.causal.fitting import Fit, overall_rule
from whywins.causal.forest_growing import TREES, learn_forest
from whywins.causal.model import EXPLAINED, NO_PATTERN
from whywins.causal.rule_learning import learn_rules
from whywins.causal.rules import probabilities
from whywins.causal.variables import FOREST, RULES, SIDES
from whywins.results.folds import MOST_FAMILY_FOLDS, Fold, folds_of
from whywins.results.statistics import estimate_mean

Chances = dict[str, np.ndarray]  # for each predictor, a row for each instance with the probability of each side
Predictor = Callable[[Evidence, Evidence], Chances]  # it learns from the first, and gives chances for the second
_CALIBRATION_EDGES = (0.6, 0.7, 0.8, 0.9, 0.97)
_UNSCORED = Accuracy(pre_run=None, rules=None, post_run=None, majority=None, naive_bayes=None, random_forest=None)
_FAMILY_SCORES = ("pre_run", RULES, "post_run", "majority", "random_forest")
_GROUPS = "groups"
_FAMILIES = "families"
_PROBES = "probes"
_FAMILY_TREES = TREES // 2  # that score is only a guide, and nothing is calibrated on it
_FOREST_ALPHA = 0.1  # one-sided: the forest must clearly beat the rules, which are easier to read


@dataclass(frozen=True, eq=False)
class _CrossValidation:
    """Instances in folds, and a way to predict them."""

    evidence: Evidence
    fold: np.ndarray
    predict: Predictor


def _held_out(trials: Mapping[str, _CrossValidation], jobs: int | None) -> dict[str, Chances]:
    """Each trial's chances. All their folds share one queue, so that no core waits between trials."""
    tasks = [(title, fold) for title, trial in trials.items() for fold in folds_of(trial.fold)]

    def predicted(task: tuple[str, Fold]) -> Chances:
        title, (training, test) = task
        trial = trials[title]
        return trial.predict(trial.evidence.rows(training), trial.evidence.rows(test))

    chances: dict[str, Chances] = {title: {} for title in trials}
    answers = in_parallel(predicted, tasks, jobs, "Cross-validating", holds_gil=True)
    for (title, (_, test)), found in zip(tasks, answers, strict=True):
        for name, part in found.items():
            whole = chances[title].setdefault(name, np.zeros((len(trials[title].fold), SIDES)))
            whole[test] = part
    return chances


def _with_baselines(fit: Callable[[Evidence], Fit], tree_count: int) -> Predictor:
    def predict(known: Evidence, unseen: Evidence) -> Chances:
        majority = usual_chances(known, len(unseen))
        before_run = known.before_run()
        forest = learn_forest(before_run, tree_count).votes(unseen, len(unseen)) if before_run.names else majority
        return fit(known).chances(unseen) | {"majority": majority, "random_forest": forest}

    return predict


def usual_chances(evidence: Evidence, count: int) -> np.ndarray:
    return np.tile(overall_rule(evidence, "", "").probabilities, (count, 1))


def are_right(chances: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    return chances.argmax(axis=1) == outcome


def squared_errors(chances: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    return np.square(chances - np.eye(SIDES)[outcome]).sum(axis=1)


def scores(chances: Chances, outcome: np.ndarray) -> dict[str, float]:
    return {name: float(are_right(predicted, outcome).mean()) for name, predicted in chances.items()}


def accuracy_of(chances: Chances, evidence: Evidence) -> Accuracy:
    """Every score with its interval, and how honest the pre-run probabilities are."""
    outcome = evidence.outcome
    accuracy = cast(Accuracy, scores(chances, outcome))
    accuracy["intervals"] = {
        name: grouped_share_interval(are_right(predicted, outcome), evidence.groups)
        for name, predicted in chances.items()
    }
    accuracy["brier"] = {name: float(squared_errors(chances[name], outcome).mean()) for name in ("pre_run", "majority")}
    accuracy["calibration"] = _calibration(chances["pre_run"], outcome)
    return accuracy


def _calibration(chances: np.ndarray, outcome: np.ndarray) -> list[CalibrationBand]:
    confidence = chances.max(axis=1)
    right = are_right(chances, outcome)
    bands = np.searchsorted(_CALIBRATION_EDGES, confidence)
    members = [bands == band for band in np.unique(bands)]
    return [
        CalibrationBand(predicted=confidence[inside].mean(), observed=right[inside].mean(), count=inside.sum())
        for inside in members
    ]


@dataclass(frozen=True)
class Validation:
    accuracy: Accuracy = field(default_factory=_UNSCORED.copy)
    sharpness: dict[str, float] = field(default_factory=dict)  # of each predictor that is calibrated

    @property
    def forest_predicts(self) -> bool:
        return FOREST in self.sharpness


class FoldFit(Protocol):
    def __call__(self, known: Evidence, /, graph: bool = True) -> Fit: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Validator:
    evidence: Evidence
    fold: np.ndarray
    families: np.ndarray  # a number for each instance
    fit: FoldFit
    as_published: bool  # the paper has no forest and no calibration
    jobs: int | None

    def validate(self, whole: Fit, probed: Evidence | None) -> Validation:
        """Score the predictors on held-out groups and, where there is a pattern, on families that were never seen."""
        evidence = self.evidence
        scores_families = whole.status == EXPLAINED and bool(self.families.any())
        found = _held_out(self._trials(scores_families, probed), self.jobs)
        chances = self._with_rivals(found[_GROUPS]) | found.get(_PROBES, {})
        overall = overall_rule(evidence, "", "").probabilities
        sharpness = {}
        for predictor, votes in self._to_calibrate(whole, chances).items():
            rate = are_right(votes, evidence.outcome).mean()
            sharpness[predictor] = best_sharpness(votes, overall, votes.argmax(axis=1), rate)
            chances["pre_run"] = sharpened(votes, overall, sharpness[predictor])
        accuracy = accuracy_of(chances, evidence)
        if _FAMILIES in found:
            chances = self._with_rivals(found[_FAMILIES])
            chances["pre_run"] = chances["random_forest" if FOREST in sharpness else RULES]
        if scores_families:
            accuracy["families_held_out"] = scores({name: chances[name] for name in _FAMILY_SCORES}, evidence.outcome)
        return Validation(accuracy, sharpness)

    def _trials(self, scores_families: bool, probed: Evidence | None) -> dict[str, _CrossValidation]:
        """The slowest first. Where the folds already keep families whole, those need no trial of their own."""
        trials = {_GROUPS: _CrossValidation(self.evidence, self.fold, _with_baselines(self.fit, TREES))}
        family_parts = set(zip(self.families.tolist(), self.fold.tolist(), strict=True))
        if scores_families and len(family_parts) > len(np.unique(self.families)):
            predict = _with_baselines(partial(self.fit, graph=False), _FAMILY_TREES)
            trials[_FAMILIES] = _CrossValidation(self.evidence, self.families % MOST_FAMILY_FOLDS, predict)
        if probed is not None:
            trials[_PROBES] = _CrossValidation(probed, self.fold, _by_probe)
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
