"""Accuracy on held-out instances. Every step of the fit is repeated inside each fold."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from whywins.causal.evidence import Evidence
from whywins.causal.fitting import Fit, overall_rule
from whywins.causal.variables import SIDES
from whywins.results.folds import Fold
from whywins.results.statistics import share_interval

_MOST_FOREST_ROWS = 5000  # for each tree
_CALIBRATION_EDGES = (0.6, 0.7, 0.8, 0.9, 0.97)


def held_out_chances(
    evidence: Evidence, folds: Iterable[Fold], fit: Callable[[Evidence], Fit]
) -> dict[str, np.ndarray]:
    chances: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(evidence), SIDES)))
    for train, test in folds:
        known, unseen = evidence.rows(train), evidence.rows(test)
        fitted = fit(known)
        majority = np.array(overall_rule(known, "", "").probabilities)
        baselines = {"majority": majority, "random_forest": _forest(known, unseen, majority)}
        for name, predicted in (fitted.chances(unseen) | baselines).items():
            chances[name][test] = predicted
    return chances


def scores(chances: dict[str, np.ndarray], outcome: np.ndarray) -> dict[str, float]:
    return {name: float((predicted.argmax(axis=1) == outcome).mean()) for name, predicted in chances.items()}


def details(chances: dict[str, np.ndarray], outcome: np.ndarray) -> dict[str, Any]:
    """Intervals for every score, and how honest the pre-run probabilities are."""
    confidence, right = chances["pre_run"].max(axis=1), chances["pre_run"].argmax(axis=1) == outcome
    band = np.searchsorted(_CALIBRATION_EDGES, confidence)
    truth = np.eye(SIDES)[outcome]
    return {
        "intervals": {
            name: share_interval(share * len(outcome), len(outcome)) for name, share in scores(chances, outcome).items()
        },
        "brier": {name: float(np.square(chances[name] - truth).sum(axis=1).mean()) for name in ("pre_run", "majority")},
        "calibration": [
            {"predicted": confidence[band == k].mean(), "observed": right[band == k].mean(), "count": (band == k).sum()}
            for k in np.unique(band)
        ],
    }


def _forest(known: Evidence, unseen: Evidence, majority: np.ndarray) -> np.ndarray:
    train, test = (np.clip(part.before_run().values.T, -1e30, 1e30).astype(np.float32) for part in (known, unseen))
    if not train.shape[1] or len(np.unique(known.outcome)) < 2:
        return majority
    large = len(train) > _MOST_FOREST_ROWS
    forest = RandomForestClassifier(
        random_state=0, max_samples=_MOST_FOREST_ROWS if large else None, n_jobs=-1 if train.size > 20_000 else None
    )
    predicted = np.zeros((len(test), SIDES))
    predicted[:, np.unique(known.outcome)] = forest.fit(train, known.outcome).set_params(n_jobs=1).predict_proba(test)
    return predicted
