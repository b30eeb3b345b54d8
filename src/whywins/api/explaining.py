"""Building causal models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from whywins.api.access import instances_of, opened
from whywins.api.catalogue import spread
from whywins.api.predicting import load_model, probing
from whywins.api.registry import find_indicators
from whywins.api.setting import Setting, setting_for
from whywins.base.errors import InputError
from whywins.binpacking import indicators as instance_indicators
from whywins.causal.evidence import gather
from whywins.causal.learning import SUBSAMPLES, find_method, learn_model
from whywins.causal.model import CausalModel
from whywins.causal.survey import Survey, pairs_that_matter
from whywins.experiment.features import Features
from whywins.experiment.tables import results_table
from whywins.problem import trajectory
from whywins.problem.algorithm import RunFailed, run_once
from whywins.results.comparison import compare_table
from whywins.results.table import ResultsTable

_TRACE_POINTS = 300
_MOST_TRACED = 20_000_000  # accepted solutions


def explain(
    *algorithms: Any,
    on: Any,
    method: str = "default",
    indicators: Sequence[Any] = (),
    ranges: Any = None,
    subsamples: int = SUBSAMPLES,
    **running: Any,
) -> CausalModel | Survey:
    """A causal model of two algorithms. With more, a survey of the pairs that matter.

    `indicators` are functions of an instance. `ranges` is a selector whose size ranges become indicators.
    """
    find_method(method)  # a wrong name is refused before the runs
    specs, cuts, notes = spread(algorithms), list[float](), list[str]()
    if len(specs) == 1 and not str(specs[0]).endswith("-pool"):
        raise InputError("An explanation needs two algorithms. Name another.")
    if ranges is not None:
        on, cuts, notes = _with_ranges(on, load_model(ranges), running.get("store"))
    features = Features(own=[find_indicators(spec) for spec in indicators], range_cuts=cuts)
    with setting_for(specs, on, features, **running) as setting:
        if len(setting.table.algorithms) < 2:
            raise InputError("These results hold one algorithm, and an explanation needs two.")
        if len(setting.table.algorithms) == 2:
            return _model(setting, setting.table, method, subsamples, notes)
        models = [
            _model(setting, setting.table.only(pair), method, subsamples, notes)
            for pair in pairs_that_matter(setting.table)
        ]
        return Survey(compare_table(setting.table, provenance=setting.provenance), models)


def _with_ranges(on: Any, selector: Any, store: Any) -> tuple[Any, list[float], list[str]]:
    """Evolved cuts have seen the labels of their training instances, so those instances are left out."""
    if not hasattr(getattr(selector, "policy", None), "cuts"):
        raise InputError("--ranges takes a selector saved by `select --selector evolved-knn`.")
    with opened(store, create=not isinstance(on, str)) as source:
        instances, seen = instances_of(source, on), set(selector.provenance["instance_keys"])
    unseen = [instance for instance in instances if instance.key not in seen]
    if not unseen:
        raise InputError(
            "The ranges were evolved on all of these instances. Evolve them with --split alternate, or explain others."
        )
    note = f"{len(instances) - len(unseen):,} instances are left out, since the size ranges were evolved on them."
    return (
        (unseen, list(selector.policy.cuts), [note])
        if len(unseen) < len(instances)
        else (on, list(selector.policy.cuts), [])
    )


def _model(setting: Setting, table: ResultsTable, method: str, subsamples: int, notes: list[str]) -> CausalModel:
    provenance, seed = (
        {**setting.provenance, "cautions": [*setting.provenance.get("cautions", []), *notes]},
        setting.provenance["seed"],
    )
    if setting.lab is None or setting.instances is None:
        return learn_model(table, method, subsamples, seed, provenance=provenance)
    pair = [next(a for a in setting.algorithms if a.name == name) for name in table.algorithms]
    provenance |= {"algorithms": {a.name: a.identity for a in pair}, "instance_keys": list(table.instances.index)}
    probes = None
    if method == "default" and (short := probing(pair)):
        probed = results_table(replace(setting.lab, runs=1), list(short.values()), setting.instances)
        probes = replace(table, behaviour={name: probed.behaviour[probe.name] for name, probe in short.items()})
    model = learn_model(
        table, method, subsamples, seed, probes, instance_indicators.MEANINGS | trajectory.MEANINGS, provenance
    )
    return replace(model, trajectories=_trajectories(setting, table, model))


def _trajectories(setting: Setting, table: ResultsTable, model: CausalModel) -> list[dict[str, Any]]:
    """Each algorithm's run on a typical instance that it wins, beside its rival's run there."""
    assert setting.lab and setting.instances
    evidence, samples = gather(table, model.a, model.b), []
    traced = [a for a in setting.algorithms if a.name in table.algorithms and "asn" in table.behaviour[a.name]]
    for side, winner in enumerate(table.algorithms if traced else ()):
        rule = next((rule for rule in model.rules if rule.side == side), model.overall)
        short = np.all([table.behaviour[algorithm.name]["asn"] < _MOST_TRACED for algorithm in traced], axis=0)
        if not len(rows := np.flatnonzero(rule.covers(evidence, len(table)) & (evidence.outcome == side) & short)):
            continue
        rows = rows[evidence.on_quality[rows] == (evidence.on_quality[rows].mean() > 0.5)]  # its usual kind of win
        instance = sorted((setting.instances[row] for row in rows.tolist()), key=len)[len(rows) // 2]
        for algorithm in traced:
            try:
                trace = run_once(algorithm, instance, setting.lab.task(algorithm, instance).seeds[0], trace=True).trace
            except RunFailed:
                continue
            if trace is not None and len(trace):
                steps = np.unique(np.geomspace(1, len(trace), _TRACE_POINTS).round().astype(int))
                points = {"steps": steps.tolist(), "fitness": trace[steps - 1].round(6).tolist()}
                samples.append({"instance": instance.name, "winner": winner, "algorithm": algorithm.name, **points})
    return samples
