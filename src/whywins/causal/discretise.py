"""Which indicators enter the graph, and the cut points of each."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from whywins.base.rounding import round_between
from whywins.causal.cuts import CutSearch
from whywins.causal.evidence import Evidence
from whywins.causal.rule_learning import FALSE_PATTERN_RATE, learn_rules
from whywins.causal.rules import Rule, indicators_of
from whywins.causal.variables import KNOB, TIERS, Variable

MOST_IN_A_TIER = 6
_MOST_LEVELS = 3
_MOST_CANDIDATES = 60
_TWIN_ERRORS = 0.04  # of the errors of a blind guess; for two even levels, an agreement of 98%
_LEAST_MISSING = 10  # for missing values to fill a level of their own
_UNMEASURED = 7  # past every level


def choose_variables(evidence: Evidence, rules: Sequence[Rule]) -> list[Variable]:
    """Confirmed indicators and those that the rules use, then those that say most on their own, then the knobs.

    Copies are merged, except that a confirmed indicator always stands for itself.
    """
    confirmed = [name for name in evidence.confirmed if name in evidence.names]
    required = confirmed + [name for name in indicators_of(rules) if name in evidence.names]
    knobs = [name for name in evidence.names if evidence.tier(name) == KNOB]
    candidates = list(dict.fromkeys(required + _telling(evidence) + knobs))[:_MOST_CANDIDATES]
    chosen: list[tuple[Variable, np.ndarray]] = []
    # Earlier tiers go first, so that of two copies the one that could be the cause stays.
    for name in sorted(candidates, key=lambda name: (name not in confirmed, TIERS.index(evidence.tier(name)))):
        known = evidence.known(name)
        measured = evidence.only([name]).rows(known)
        variable = _supervised(measured, name, rules)
        if not variable.cuts and (name in confirmed or name in knobs):
            variable = equal_frequency(measured, name)
        levels = np.where(known, variable.levels(evidence[name]), _UNMEASURED)
        twin = next((k for k, (_, other) in enumerate(chosen) if _are_copies(levels, other)), None)
        has_room = name in required or sum(other.tier == variable.tier for other, _ in chosen) < MOST_IN_A_TIER
        if name in confirmed:
            chosen.append((variable, levels))
        elif not np.ptp(levels[known]):
            continue
        elif twin is not None:
            kept, kept_levels = chosen[twin]
            chosen[twin] = (replace(kept, twins=(*kept.twins, name)), kept_levels)
        elif has_room:
            chosen.append((variable, levels))
    return [variable for variable, _ in chosen]


def _telling(evidence: Evidence) -> list[str]:
    """The indicators that say more about the winner than chance would, the strongest first."""
    whole = evidence.only([name for name in evidence.names if name not in evidence.opening])
    opening = [evidence.only([name]).rows(evidence.known(name)) for name in evidence.opening]
    p_values = {
        part.names[cut.column]: cut.p_value
        for part in (whole, *opening)
        for cut in CutSearch(part).best(np.arange(len(part)), np.arange(len(part.names)))
    }
    telling = [name for name in p_values if p_values[name] * len(evidence.names) < FALSE_PATTERN_RATE]
    return sorted(telling, key=p_values.__getitem__)


def equal_frequency(evidence: Evidence, name: str) -> Variable:
    """Three levels of about equal size, taking no account of the outcome."""
    values = evidence[name]
    known = np.sort(values[~np.isnan(values)])
    tops = {known[len(known) * level // _MOST_LEVELS] for level in range(1, _MOST_LEVELS) if len(known)}
    return _variable(evidence, name, [round_between(top, known[known > top][0]) for top in tops if top < known[-1]])


def _supervised(evidence: Evidence, name: str, rules: Sequence[Rule]) -> Variable:
    values = evidence[name]
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= _MOST_LEVELS + 1:  # already discrete; merging its levels would leave false dependence
        return _variable(evidence, name, [round_between(low, high) for low, high in pairwise(distinct)])
    alone = learn_rules(evidence.only([name]), "a", "b", _MOST_LEVELS)
    conditions = [condition for rule in (alone if len(alone) > 1 else rules) for condition in rule.conditions]
    cuts = [condition.up_to for condition in conditions if condition.indicator == name and condition.up_to is not None]
    widest_first = list(dict.fromkeys(cuts))
    return _variable(evidence, name, widest_first[: _MOST_LEVELS - 1])


def _variable(evidence: Evidence, name: str, cuts: list[float]) -> Variable:
    values = evidence[name]
    cuts = sorted(cuts)
    missing = np.isnan(values)
    commonest = int(np.bincount(np.searchsorted(cuts, values[~missing]), minlength=1).argmax())
    missing_level = len(cuts) + 1 if missing.sum() >= _LEAST_MISSING else commonest
    return Variable(name, evidence.tier(name), tuple(cuts), missing_level)


def _are_copies(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether each variable's level nearly always tells the other's."""
    size = _UNMEASURED + 1
    joint = np.bincount(first * size + second, minlength=size**2).reshape(size, size)[:_UNMEASURED, :_UNMEASURED]
    for table in (joint, joint.T):
        blind_errors = joint.sum() - table.sum(axis=0).max()
        errors = joint.sum() - table.max(axis=1).sum()
        if not blind_errors or errors > _TWIN_ERRORS * blind_errors:
            return False
    return True
