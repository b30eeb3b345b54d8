"""An explanation's experiment, repeated on fresh instances and set beside the first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whywins.base.errors import InputError, unknown
from whywins.causal.variables import behaviour_name, knob_of
from whywins.experiment.plan import Plan
from whywins.intervention.causes.design import Design
from whywins.intervention.causes.experiment import repeat
from whywins.intervention.claims import BEHAVIOUR, FEATURE, NOT_TESTABLE, Claim
from whywins.intervention.explanation import Explanation, Verification, VerificationRequest
from whywins.results.dominance import PairedRuns
from whywins.results.gaps import leading_gaps
from whywins.results.table import ResultsTable

PAIRS = 100
_LEAST_PAIRS = 4


def verify_model(model: Explanation, plan: Plan, table: ResultsTable, request: VerificationRequest) -> Verification:
    """Every knob and edit is tested, claimed or not."""
    if request.pairs < _LEAST_PAIRS:
        raise InputError(f"Give --pairs of {_LEAST_PAIRS} or more.")
    design = Design(plan.lab, plan.algorithms, plan.instances, seed=request.seed + 1)  # `explain` has seed 0
    behaviours = [behaviour_name(name, algorithm) for algorithm, frame in table.behaviour.items() for name in frame]
    known = [*(factor.name for factor in design.factors), *table.features, *behaviours]
    for name in request.also:
        if name not in known:
            raise unknown("indicator", name, known)
    experiment = None
    if design.factors:
        scale = model.scale or leading_gaps(PairedRuns.of_pair(table)).scale
        experiment = repeat(design, scale, plan.features, request.pairs)
        experiment = replace(experiment, claims=[_beside(claim, model) for claim in experiment.claims])
    was_set = {factor.name for factor in design.factors}
    measured = [name for name in dict.fromkeys([*model.causes, *request.also]) if knob_of(name) not in was_set]
    return Verification(model, experiment, _untestable(measured, behaviours), request)


def of_imported_results(model: Explanation) -> Verification:
    return Verification(model, None, _untestable(model.causes, behaviours=()))


def _untestable(names: Sequence[str], behaviours: Sequence[str]) -> list[Claim]:
    return [Claim(name, BEHAVIOUR if name in behaviours else FEATURE, NOT_TESTABLE, claimed=True) for name in names]


def _beside(claim: Claim, model: Explanation) -> Claim:
    """With the change that the first experiment's curve foretells between the same two values."""
    claim = replace(claim, claimed=claim.variable in map(knob_of, model.causes))
    curve = next((first.curve for first in model.claims if first.variable == claim.variable), None)
    if curve is None or claim.change is None:
        return claim
    ends = [claim.change.start, claim.change.end]
    if curve.is_numeric:
        places = np.interp(np.array(ends, float), np.array(curve.values, float), range(len(curve.values)))
    else:
        places = np.array([curve.values.index(word) for word in ends])
    start, end = np.interp(places, range(len(curve.gaps)), curve.gaps)
    margins = np.interp(places, range(len(curve.gaps)), np.ptp(curve.intervals, axis=1) / 2)
    return replace(claim, predicted=float(end - start), predicted_margin=float(np.hypot(*margins)))
