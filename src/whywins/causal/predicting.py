"""A causal model's predictions for new instances."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from whywins.base.parallel import one_library_thread
from whywins.causal.calibration import sharpened
from whywins.causal.exceptions import ExceptionSearch
from whywins.causal.experience import LEAST_BLANKS, outside_range
from whywins.causal.prediction import Predictions, matched_columns
from whywins.causal.rules import indicators_of, matching
from whywins.causal.variables import BUDGET_NAME, FOREST, RULES

if TYPE_CHECKING:
    from whywins.causal.model import CausalModel


@one_library_thread()
def predict_winners(model: "CausalModel", features: Any, given_names: Iterable[object], probe: bool) -> Predictions:
    names = [str(name) for name in given_names]
    rules = model.probe_rules if probe else model.rules
    decisive = indicators_of(rules)
    defaults = {BUDGET_NAME: np.full(len(names), model.budgets[-1])} if model.budgets else {}
    needed = [name for name in decisive if name not in defaults]
    columns = defaults | matched_columns(features, needed, model.ranges)
    chosen = matching(rules, columns, len(names))
    chances = np.array([rule.probabilities for rule in rules])
    if RULES in model.sharpness and not probe:
        chances = sharpened(chances, model.overall.probabilities, model.sharpness[RULES])
    stated = np.array([own[rule.side] for rule, own in zip(rules, chances, strict=True)])
    forest = None if probe or model.forest is None or not set(model.forest.needs) <= set(columns) else model.forest
    read = {*decisive, *(forest.needs if forest else ())}
    seldom_blank = {name for name in read if not model.experience or model.experience.count_blanks(name) < LEAST_BLANKS}
    predictions = Predictions(
        instances=names,
        winners=_picked([rule.winner for rule in rules], chosen),
        probabilities=stated[chosen].tolist(),
        grounds=_picked(rules, chosen),
        outside_range=outside_range(columns, len(names), model.ranges, decisive, seldom_blank, model.experience),
        further={"experience": _picked([rule.count for rule in rules], chosen)},
        is_sample=model.provenance.is_sample,
    )
    are_whole = np.ones(len(names), bool)
    are_blind = np.zeros(len(names), bool)
    for name in seldom_blank:
        are_blank = np.isnan(columns[name])
        is_tested = np.array([name in indicators_of([rule]) for rule in rules])
        are_whole &= ~are_blank
        are_blind |= are_blank & is_tested[chosen]
    if forest:
        predictions = _by_forest(model, columns, chosen, are_whole, predictions)
    return _by_overall_rule(model, np.flatnonzero(are_blind).tolist(), predictions)


def _by_overall_rule(model: "CausalModel", rows: Sequence[int], predictions: Predictions) -> Predictions:
    """A rule says nothing of an instance that lacks a value which it tests, if training seldom lacked one."""
    overall = model.overall
    for row in rows:
        predictions.winners[row] = overall.winner
        predictions.probabilities[row] = overall.probabilities[overall.side]
        predictions.grounds[row] = overall
        predictions.further["experience"][row] = overall.count
    return predictions


def _by_forest(
    model: "CausalModel",
    columns: dict[str, np.ndarray],
    chosen: np.ndarray,
    are_whole: np.ndarray,
    by_rules: Predictions,
) -> Predictions:
    """The forest's winners, for the instances that have all that it reads.

    Where the `chosen` rule does not clearly name the same winner, the grounds are a narrower rule.
    """
    assert model.forest is not None and model.experience is not None
    votes = model.forest.votes(columns, len(chosen))
    chances = sharpened(votes, model.overall.probabilities, model.sharpness[FOREST])
    sides = chances.argmax(axis=1)
    grounds = list(by_rules.grounds)
    for number, rule in enumerate(model.rules):
        overruled = np.flatnonzero(are_whole & (chosen == number) & ((sides != rule.side) | (not rule.clear)))
        if not len(overruled):
            continue
        values = np.array([columns[name][overruled] for name in model.experience.names])
        exceptions = ExceptionSearch(rule, model.experience).covering(values, sides[overruled])
        for row, exception in zip(overruled.tolist(), exceptions, strict=True):
            grounds[row] = exception
    sides_by_rules = np.array([rule.side for rule in model.rules])[chosen]
    winners = _picked(model.overall.sides, np.where(are_whole, sides, sides_by_rules))
    probabilities = np.where(are_whole, chances.max(axis=1), by_rules.probabilities).tolist()
    return replace(by_rules, winners=winners, probabilities=probabilities, grounds=grounds)


def _picked(options: Sequence[Any], chosen: np.ndarray) -> list[Any]:
    return np.fromiter(options, object, len(options))[chosen].tolist()
