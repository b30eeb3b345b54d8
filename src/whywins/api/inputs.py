"""Where an analysis gets its table: from imported results, or from the runs of a request or of a saved model."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from whywins.api.access import imported_table, opened, opened_for
from whywins.api.catalogue import Catalogue, Named, vouch_for
from whywins.api.options import Data, Indicators, Instances, RunOptions
from whywins.api.problems import domain_of, find_domain, instances_of
from whywins.api.provenance import as_recorded, problem_here, requested, require_trusted, require_unchanged, with_code
from whywins.base.errors import InputError, listing, unknown
from whywins.base.findings import counted
from whywins.base.provenance import Provenance
from whywins.binpacking.domain import PACKING
from whywins.causal.variables import BUDGET_NAME, behaviour_name
from whywins.experiment.clocks import EffortUnit, Timekeeper
from whywins.experiment.lab import Lab, RunCount
from whywins.experiment.measuring import require_indicators
from whywins.experiment.plan import Plan
from whywins.experiment.tables import requested_table
from whywins.experiment.timing import EVALUATIONS, SECONDS, Timing, reached_limit
from whywins.intervention.explanation import Explanation
from whywins.problem import trajectory
from whywins.problem.algorithm import Algorithm
from whywins.problem.domain import Domain
from whywins.problem.instance import ProblemInstance
from whywins.results.curves import Horizon
from whywins.results.effort import is_clocked
from whywins.results.horizons import table_at
from whywins.results.table import ResultsTable, WinRule, penalised
from whywins.store.store import Store


@dataclass(frozen=True, kw_only=True)
class Measuring:
    """What a table holds besides the runs."""

    indicators: Indicators = ()
    range_cuts: Sequence[float] = ()
    cheap_only: bool = False
    only: Sequence[str] = ()
    knobs: bool = True
    opening: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Inputs:
    table: ResultsTable
    provenance: Provenance
    plan: Plan | None = None  # None for imported results

    @property
    def labels(self) -> dict[str, str]:
        """The indicators in plain words."""
        return labels_for(self.table, self.plan.lab.domain if self.plan else None, self.provenance.labels)


@contextmanager
def planned(
    specs: Sequence[Named], on: Instances, options: RunOptions, measuring: Measuring, default: Sequence[str] = ()
) -> Iterator[Plan]:
    """With no `specs`, bin packing instances get the `default` algorithms."""
    vouch_for([*(named.spec for named in specs), *measuring.indicators])
    with opened_for(options["store"], on) as store:
        domain = domain_of(store, on, options["problem"])
        catalogue = Catalogue(store, domain)
        if not specs and not (default and domain is PACKING):
            raise InputError(
                "Name the algorithms, such as ta-multi ta-single or file.py:function. `whywins list` shows them."
            )
        algorithms = catalogue.resolve_all(specs or list(map(Named, default)), options["time_limit"])
        instances = instances_of(store, on, domain, every_form=any(algorithm.codes for algorithm in algorithms))
        if not isinstance(on, str):
            store.instances.keep(instances)
        features = catalogue.features(measuring.indicators, measuring.range_cuts)
        features = replace(features.without(domain.costly if measuring.cheap_only else ()), only=measuring.only)
        lab = lab_for(store, domain, options, algorithms)
        # A knob that only some instances lack would tell the searched ones, and so their winners, from the rest.
        has_knobs = measuring.knobs and all(instance.knobs for instance in instances if instance.searched)
        yield Plan(lab, algorithms, instances, features if has_knobs else replace(features, knobs=None))


@contextmanager
def inputs_for(
    specs: Sequence[Named],
    on: Data,
    options: RunOptions,
    measuring: Measuring,
    default: Sequence[str] = (),
    further_runs: Callable[[Plan], int] = lambda plan: 0,
) -> Iterator[Inputs]:
    """With no `specs`, imported results give all their algorithms. `further_runs` are the most that will follow."""
    provenance = replace(requested(on, options), only=list(measuring.only), labels=dict(measuring.labels))
    if (whole := imported_table(options["store"], on)) is not None:
        if measuring.indicators or measuring.range_cuts:
            raise InputError(
                "Imported results have no instances to measure. Add your indicators to their table of features."
            )
        table = _with_timing(_chosen(whole, specs), options)
        if measuring.only:
            require_indicators(measuring.only, table.features.columns)
            table = replace(table, features=table.features[list(measuring.only)])
        table = table_at(replace(table, win_rule=_win_rule(options)), _horizon(options))
        renamed = {named.name: str(named.spec) for named in specs if named.name}
        yield Inputs(table, replace(provenance, left_out=len(whole) - len(table), specs=renamed))
        return
    with planned(specs, cast(Instances, on), options, measuring, default) as plan:
        plan.lab.pace.expect(further_runs(plan))
        yield completed(plan, provenance, measuring.opening)


def completed(plan: Plan, provenance: Provenance, opening: bool = False) -> Inputs:
    """The plan that comes back has its clock settled, so that every further table has the same."""
    lab = plan.lab
    lab.note_request(plan.algorithms)
    table, count = requested_table(lab, plan.algorithms, plan.instances, plan.features, opening)
    for name, failures in table.runs.groupby("algorithm", observed=True)["failure"]:
        if failures.notna().all():
            raise InputError(f"Every run of {name} failed. The first: {failures.iloc[0]}. Correct the solver.")
    timekeeper = Timekeeper(lab, table, plan.algorithms, plan.instances)
    clock = EffortUnit(lab.timing.clock) if lab.timing.clock else timekeeper.suitable()
    lab = replace(lab, timing=replace(lab.timing, clock=clock.unit))
    table = lab.timing.applied(table)
    cautions = _cautions(table, plan.algorithms)
    if clock.reason:
        cautions.append(f"Effort is in CPU seconds, since {clock.reason}. `--clock evaluations` overrides that.")
    if clock.unit == SECONDS and count.reused and len(plan.algorithms) > 1:
        cautions += _of_stored_seconds(timekeeper, count)
    provenance = replace(
        with_code(provenance, lab.domain, plan.algorithms, plan.features),
        runs=lab.runs,
        effort=clock.unit,
        provable=lab.domain.provable,
        cautions=cautions,
        searched=sum(instance.searched for instance in plan.instances) or None,
    )
    return Inputs(table, provenance, replace(plan, lab=lab))


def lab_for(store: Store, domain: Domain, options: RunOptions, algorithms: Sequence[Algorithm]) -> Lab:
    return Lab(
        store,
        domain,
        runs=options["runs"],
        seed=options["seed"],
        jobs=options["jobs"],
        scheduler=options["scheduler"],
        horizon=_horizon(options),
        win_rule=_win_rule(options),
        timing=timing_of(options, algorithms),
    )


def timing_of(options: RunOptions, algorithms: Sequence[Algorithm]) -> Timing:
    """The cutoff is the shortest limit, so that every algorithm has had its chance within it."""
    par = options["par"]
    clock = options["clock"]
    if options["measure"] is None:
        if par is not None:
            raise InputError("--par is the penalty for a timeout where time is the measure. Add --measure time.")
        return Timing(clock=clock)
    if options["budget"] is not None or options["seconds"] is not None:
        raise InputError("--measure time is of whole runs, so --budget and --seconds do not apply. Use --time-limit.")
    if clock == EVALUATIONS:
        raise InputError("--measure time is in seconds. For the fewest evaluations, use --win time in its place.")
    limits = [options["time_limit"], *(algorithm.time_limit for algorithm in algorithms)]
    timing = Timing(is_measure=True, cutoff=min(filter(None, limits), default=None), clock=clock or SECONDS)
    return timing if par is None else replace(timing, par=par)


def _horizon(options: RunOptions) -> Horizon:
    evaluations = math.inf if options["budget"] is None else options["budget"]
    seconds = math.inf if options["seconds"] is None else options["seconds"]
    return Horizon(evaluations, seconds)


def _win_rule(options: RunOptions) -> WinRule:
    return WinRule(options["win"], options["tolerance"], options["exact"])


def _with_timing(table: ResultsTable, options: RunOptions) -> ResultsTable:
    """Imported results have the measure and the clock that they were read with. Only the penalty can change."""
    measure = table.measure
    if (options["measure"] or options["par"] is not None) and not measure.is_runtime:
        raise InputError(f"These results are of {measure.name}. Import them again with the run time as --measure.")
    if options["clock"] and options["clock"] != (SECONDS if measure.is_runtime else measure.time):
        raise InputError("--clock is for runs that are made here. The effort of imported results is their --time.")
    if options["par"] is None:
        return table
    measure = replace(measure, par=Timing(par=options["par"]).par)
    failed = table.runs["failed"].to_numpy(bool)
    values, _ = penalised(np.where(failed, table.runs.get("written", np.nan), table.runs["value"]), failed, measure)
    return replace(table, measure=measure, runs=table.runs.assign(value=values))


def _chosen(whole: ResultsTable, specs: Sequence[Named]) -> ResultsTable:
    if not all(isinstance(named.spec, str) for named in specs):
        raise InputError(f"These are imported results, so name their algorithms: {', '.join(whole.algorithms)}.")
    table = whole.only([str(named.spec) for named in specs] or whole.algorithms)
    names = {old: named.name for old, named in zip(table.algorithms, specs, strict=False) if named.name}
    return table.renamed(names) if names else table


def _cautions(table: ResultsTable, algorithms: Sequence[Algorithm]) -> list[str]:
    lines = _of_differing_answers(table) if table.measure.is_runtime else []
    is_uncounted = table.means("time").isna().all()
    for algorithm in algorithms:
        own = table.runs[table.runs["algorithm"] == algorithm.name]
        if seen := len(algorithm.training_keys.intersection(table.instances.index)):
            lines.append(f"{algorithm.name} was fitted on {counted(seen, 'instance')} among these, which flatters it.")
        if is_uncounted[algorithm.name] and not is_clocked(table):
            lines.append(f"{algorithm.name} reports no evaluations, so equal quality counts as a tie.")
        for remark, count in own["remark"].value_counts().items():
            if not table.measure.is_runtime:
                lines.append(f"In {counted(count, 'run')}, {algorithm.name} {remark}. Each is scored by its answer.")
        failures = own["failure"][~reached_limit(own)] if table.measure.is_runtime else own["failure"]
        if (failures := failures.dropna()).size:
            lines.append(f"The first failure of {algorithm.name}: {failures.iloc[0]}.")
    return lines


def _of_differing_answers(table: ResultsTable) -> list[str]:
    objectives = table.means("objective")
    if not (count := int((~np.isclose(objectives.min(axis=1), objectives.max(axis=1), equal_nan=True)).sum())):
        return []
    return [f"The answers differ in quality on {counted(count, 'instance')}, which a comparison of time leaves out."]


def _of_stored_seconds(timekeeper: Timekeeper, count: RunCount) -> list[str]:
    """Runs that were made at different times did not take turns."""
    remedy = "To time them in turns, use a new --store."
    if drift := timekeeper.drift():
        favoured, other, factor = drift
        return [
            f"The stored seconds favour {favoured} over {other} by a factor of {factor:.2f}, against a few runs that "
            f"were timed again just now. {remedy}"
        ]
    earlier = list(count.reused_by)
    if count.executed and 0 < len(earlier) < len(timekeeper.algorithms):
        return [
            f"The runs of {listing(earlier)} were timed earlier than the others, perhaps under other load. {remedy}"
        ]
    return []


@contextmanager
def reopened(model: Explanation, options: RunOptions) -> Iterator[Plan]:
    """Only the store, the problem, the timing and where to run are taken from `options`. The rest is the model's."""
    provenance = model.provenance
    if not provenance.runnable:
        raise InputError(
            "This model is of imported results, so there is no solver to run. `select` builds a selector from them."
        )
    options = as_recorded(options, provenance)
    given = None if options["problem"] is None else find_domain(options["problem"])
    require_trusted(provenance)
    require_unchanged(provenance)
    domain = given or find_domain(problem_here(provenance), from_file=True)
    with opened(options["store"]) as store:
        catalogue = Catalogue(store, domain)
        algorithms = catalogue.saved_algorithms(provenance)
        lab = lab_for(store, domain, options | {"runs": provenance.runs, "seed": provenance.seed}, algorithms)
        lab = replace(lab, timing=replace(lab.timing, clock=lab.timing.clock or provenance.effort or EVALUATIONS))
        yield Plan(lab, algorithms, _instances(store, domain, provenance), catalogue.saved_features(provenance))


def _instances(store: Store, domain: Domain, provenance: Provenance) -> list[ProblemInstance]:
    """As they stand in the model's collections, or failing that, as they were first stored."""
    found: dict[str, ProblemInstance] = {}
    names = [part.strip().partition(":")[0] for part in (provenance.collection or "").split(",")]
    if collections := [name for name in names if name in store.instances.problems()]:
        for instance in instances_of(store, ",".join(collections), domain, every_form=True):
            found.setdefault(instance.key, instance)
            found[instance.form] = instance
    wanted = provenance.instance_forms or provenance.instance_keys
    absent = [identifier for identifier in wanted if identifier not in found]
    stored = store.instances.with_identifiers(absent, domain.from_bytes)
    if len(stored) < len(absent):
        raise InputError(f"{store.database.path} lacks the model's instances. Name the model's own store with --store.")
    for instance in stored:  # outside a collection, nothing says which ones a search picked
        instance.searched = bool(provenance.searched)
    found |= dict(zip(absent, stored, strict=True))
    instances = [found[identifier] for identifier in wanted]
    domain.keep_to(instances)
    return instances


def labels_for(table: ResultsTable, domain: Domain | None, given: Mapping[str, str]) -> dict[str, str]:
    """`domain` is None for imported results."""
    features = [str(name) for name in table.features.columns]
    own = dict(domain.labels) if domain else {}
    behaviours = [(str(name), algorithm) for algorithm, frame in table.behaviour.items() for name in frame.columns]
    subjects = {subject: subject for subject in _subjects_of_choices(table)}
    known = [*features, *(domain.edits if domain else ()), *subjects, *(name for name, _ in behaviours), *own]
    of_one_side = [behaviour_name(*behaviour) for behaviour in behaviours]
    for name, label in given.items():
        if name not in (*known, *of_one_side, BUDGET_NAME):
            raise unknown("indicator to label named", name, dict.fromkeys(known))
        if not isinstance(label, str) or not label.strip():
            raise InputError(f"The label of {name} is no text. Give it a few words.")
    usual = {name: label for name, label in trajectory.LABELS.items() if domain and name not in features}
    return usual | subjects | own | dict(given)


def _subjects_of_choices(table: ResultsTable) -> list[str]:
    """`layout`, if every feature such as `layout=ring` holds only 0 and 1."""
    is_choice: dict[str, bool] = {}
    for name, values in table.features.items():
        subject, _, word = str(name).partition("=")
        if word:
            is_choice[subject] = is_choice.get(subject, True) and bool(values.dropna().isin((0, 1)).all())
    return [subject for subject, holds in is_choice.items() if holds]
