"""Finding, within a brood, two instances that differ in one indicator and in as little else as can be."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from whywins.intervention.broods import Brood
from whywins.intervention.claims import LEAST_CHANGE
from whywins.intervention.subject import Subject, associated_score

_MODELLED_WEIGHT = 4.0  # of an indicator that the model uses, in the distance between two instances
_UNNOTICED = 0.05  # the most that the rules may expect from whatever else moved


@dataclass(frozen=True)
class Design:
    """What makes a pair. It is settled on a pilot, so that more pairs repeat the same experiment."""

    indicator: str
    low: float  # the low member's indicator is at most this
    high: float  # and the high member's at least this
    direction: float
    held: Mapping[str, float | None] = field(default_factory=dict)  # on one side of a cut or, with None, equal
    loose: tuple[str, ...] = ()  # rivals that could not be held
    most_distance: float = np.inf


@dataclass(frozen=True)
class MatchedPair:
    brood: int
    low: int
    high: int
    distance: float
    predicted: float


def closest_pair(subject: Subject, design: Design, place: int, brood: Brood) -> MatchedPair | None:
    names = subject.training.names
    column = names.index(design.indicator)
    lows = np.flatnonzero(brood.values[column] <= design.low)
    highs = np.flatnonzero(brood.values[column] >= design.high)
    if not len(lows) or not len(highs):
        return None
    low = brood.values[:, lows, None]
    high = brood.values[:, None, highs]
    fits = np.ones((len(lows), len(highs)), bool)
    for rival, cut in design.held.items():
        held = names.index(rival)
        fits &= low[held] == high[held] if cut is None else (low[held] <= cut) == (high[held] <= cut)
    if not fits.any():
        return None
    moved_alone = np.repeat(low, len(highs), axis=2)
    moved_alone[column] = high[column]
    expected = subject.expected_by_rules(moved_alone)
    if design.indicator in subject.in_rules:
        predicted = expected - brood.expected[lows, None]
    else:
        associated = associated_score(brood.values[column], subject.training[design.indicator], subject.scores)
        predicted = associated[highs] - associated[lows, None]
    fits &= predicted * design.direction >= LEAST_CHANGE
    if not design.loose:
        fits &= np.abs(brood.expected[highs] - expected) < _UNNOTICED
    modelled = {*subject.in_rules, *subject.model.causes, *design.held}
    weights = np.array([_MODELLED_WEIGHT if name in modelled else 1.0 for name in names])
    weights[column] = 0.0
    gaps = np.square(brood.ranks[:, lows, None] - brood.ranks[:, None, highs])
    distances = np.where(fits, np.tensordot(weights, gaps, 1), np.inf)
    row, col = np.unravel_index(distances.argmin(), distances.shape)
    if not fits[row, col] or distances[row, col] > design.most_distance:
        return None
    return MatchedPair(place, int(lows[row]), int(highs[col]), float(distances[row, col]), float(predicted[row, col]))
