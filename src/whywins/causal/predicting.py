"""A causal model's predictions for new instances."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from whywins.base.parallel import one_library_thread
from whywins.causal.calibration import sharpened
from whywins.causal.exceptions import ExceptionSearch
from whywins.causal.experience import outside_range, seldom_blank_among
from whywins.causal.prediction import Predictions, matched_columns
from whywins.causal.rules import Rule, indicators_of, matching
from whywins.causal.variables import BUDGET_NAME, FOREST, RULES

if TYPE_CHECKING:
    from whywins.causal.model import CausalModel

Values = dict[str, np.ndarray]  # by indicator
_DONORS = 64  # training instances that stand in for a blank


@one_library_thread()
def predict_winners(model: "CausalModel", features: Any, given_names: Iterable[object], probe: bool) -> Predictions:
    names = [str(name) for name in given_names]
    rules = model.probe_rules if probe else model.rules
    decisive = indicators_of(rules)
    defaults = {BUDGET_NAME: np.full(len(names), model.budgets[-1])} if model.budgets else {}
    needed = [name for name in decisive if name not in defaults]
    columns = defaults | matched_columns(features, needed, model.ranges)
    forest = None if probe or model.forest is None or not set(model.forest.needs) <= set(columns) else model.forest
    seldom_blank = seldom_blank_among(dict.fromkeys([*decisive, *(forest.needs if forest else ())]), model.blanks)
    standing = (*rules, model.overall)
    chosen = _chosen_rules(rules, columns, len(names), seldom_blank)
    if forest:
        chances = _chances_by_forest(model, columns, len(names), seldom_blank)
        sides = chances.argmax(axis=1)
        probabilities = chances.max(axis=1)
        grounds = _agreeing_grounds(model, standing, chosen, columns, sides)
    else:
        sides = np.array([rule.side for rule in standing])[chosen]
        probabilities = _chances_by_rule(model, rules, probe)[chosen, sides]
        grounds = _picked(standing, chosen)
    return Predictions(
        instances=names,
        winners=_picked(model.overall.sides, sides),
        probabilities=probabilities.tolist(),
        grounds=grounds,
        outside_range=outside_range(columns, len(names), model.ranges, decisive, seldom_blank, model.experience),
        further={"experience": _picked([rule.count for rule in standing], chosen)},
        is_sample=model.provenance.is_sample,
    )


def _chosen_rules(rules: Sequence[Rule], columns: Values, count: int, seldom_blank: Sequence[str]) -> np.ndarray:
    """A rule says nothing of a blank that training seldom had, so the overall tally, after the last rule, stands in."""
    chosen = matching(rules, columns, count)
    for number, rule in enumerate(rules):
        for name in set(indicators_of([rule])).intersection(seldom_blank):
            chosen[(chosen == number) & np.isnan(columns[name])] = len(rules)
    return chosen


def _chances_by_rule(model: "CausalModel", rules: Sequence[Rule], probe: bool) -> np.ndarray:
    """A row for each rule, and a last one for the overall tally."""
    chances = np.array([rule.probabilities for rule in rules])
    if RULES in model.sharpness and not probe:
        chances = sharpened(chances, model.overall.probabilities, model.sharpness[RULES])
    return np.vstack([chances, model.overall.probabilities])


def _chances_by_forest(model: "CausalModel", columns: Values, count: int, seldom_blank: Sequence[str]) -> np.ndarray:
    """By multiple imputation where training seldom had an instance's blanks: each donor lends it those values."""
    forest, experience = model.forest, model.experience
    assert forest is not None and experience is not None

    def chances_of(values: Values, count: int) -> np.ndarray:
        return sharpened(forest.votes(values, count), model.overall.probabilities, model.sharpness[FOREST])

    chances = chances_of(columns, count)
    lacking = [name for name in seldom_blank if name in forest.needs and np.isnan(columns[name]).any()]
    if lacking:
        rows = np.flatnonzero(np.any([np.isnan(columns[name]) for name in lacking], axis=0))
        given = {name: columns[name][rows] for name in forest.needs}
        chances[rows] = 0.0
        for donor in np.random.default_rng(0).choice(len(experience), _DONORS):
            lent = {name: np.where(np.isnan(given[name]), experience[name][donor], given[name]) for name in lacking}
            chances[rows] += chances_of(given | lent, len(rows)) / _DONORS
    return chances


def _agreeing_grounds(
    model: "CausalModel", rules: Sequence[Rule], chosen: np.ndarray, columns: Values, sides: np.ndarray
) -> list[object]:
    """Each instance's rule, or a narrower one where that does not clearly name the forest's side."""
    assert model.experience is not None
    grounds = _picked(rules, chosen)
    for number, rule in enumerate(rules):
        overruled = np.flatnonzero((chosen == number) & ((sides != rule.side) | (not rule.clear)))
        if not len(overruled):
            continue
        values = np.array([columns[name][overruled] for name in model.experience.names])
        exceptions = ExceptionSearch(rule, model.experience).covering(values, sides[overruled])
        for row, exception in zip(overruled.tolist(), exceptions, strict=True):
            grounds[row] = exception
    return grounds


def _picked(options: Sequence[Any], chosen: np.ndarray) -> list[Any]:
    return np.fromiter(options, object, len(options))[chosen].tolist()
