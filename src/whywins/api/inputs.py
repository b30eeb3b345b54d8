"""Where an analysis gets its table: from imported results, or from runs that it first completes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import cast

from whywins.api.access import imported_table, opened
from whywins.api.catalogue import Catalogue, Named, vouch_for
from whywins.api.labelling import labels_for
from whywins.api.options import Data, Indicators, Instances, RunOptions
from whywins.api.problems import domain_of, instances_of
from whywins.api.provenance import requested, with_code
from whywins.base.errors import InputError
from whywins.base.findings import counted
from whywins.base.provenance import Provenance
from whywins.binpacking.domain import PACKING
from whywins.experiment.lab import Lab
from whywins.experiment.measuring import require_indicators
from whywins.experiment.tables import results_table
from whywins.problem.algorithm import Algorithm
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.results.horizons import table_at
from whywins.results.table import ResultsTable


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
class Plan:
    """What is to be run, and where."""

    lab: Lab
    algorithms: Sequence[Algorithm]
    instances: Sequence[ProblemInstance]
    features: Features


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
    with opened(options.store, create=not isinstance(on, str)) as store:
        domain = domain_of(store, on, options.problem)
        catalogue = Catalogue(store, domain)
        if not specs and not (default and domain is PACKING):
            raise InputError(
                "Name the algorithms, such as ta-multi ta-single or file.py:function. `whywins list` shows them."
            )
        algorithms = catalogue.resolve_all(specs or list(map(Named, default)), options.time_limit)
        instances = instances_of(store, on, domain, every_form=any(algorithm.codes for algorithm in algorithms))
        if not isinstance(on, str):
            store.instances.keep(instances)
        features = catalogue.features(measuring.indicators, measuring.range_cuts)
        features = replace(features.without(domain.costly if measuring.cheap_only else ()), only=measuring.only)
        lab = Lab(
            store,
            domain,
            runs=options.runs,
            seed=options.seed,
            jobs=options.jobs,
            scheduler=options.scheduler,
            horizon=options.horizon,
            win_rule=options.win_rule,
        )
        yield Plan(lab, algorithms, instances, features if measuring.knobs else replace(features, knobs=None))


@contextmanager
def inputs_for(
    specs: Sequence[Named], on: Data, options: RunOptions, measuring: Measuring, default: Sequence[str] = ()
) -> Iterator[Inputs]:
    """With no `specs`, imported results give all their algorithms."""
    provenance = replace(requested(on, options), only=list(measuring.only), labels=dict(measuring.labels))
    if (whole := imported_table(options.store, on)) is not None:
        if measuring.indicators or measuring.range_cuts:
            raise InputError(
                "Imported results have no instances to measure. Add your indicators to their table of features."
            )
        table = _chosen(whole, specs)
        if measuring.only:
            require_indicators(measuring.only, table.features.columns)
            table = replace(table, features=table.features[list(measuring.only)])
        table = table_at(replace(table, win_rule=options.win_rule), options.horizon)
        renamed = {named.name: str(named.spec) for named in specs if named.name}
        yield Inputs(table, replace(provenance, left_out=len(whole) - len(table), specs=renamed))
        return
    with planned(specs, cast(Instances, on), options, measuring, default) as plan:
        yield completed(plan, provenance, measuring.opening)


def completed(plan: Plan, provenance: Provenance, opening: bool = False) -> Inputs:
    lab = plan.lab
    lab.note_request(plan.algorithms)
    table = results_table(lab, plan.algorithms, plan.instances, plan.features, opening)
    for name, failures in table.runs.groupby("algorithm", observed=True)["failure"]:
        if failures.notna().all():
            raise InputError(f"Every run of {name} failed. The first: {failures.iloc[0]}. Correct the solver.")
    provenance = with_code(provenance, lab.domain, plan.algorithms, plan.features)
    cautions = _cautions(table, plan.algorithms)
    return Inputs(table, replace(provenance, runs=lab.runs, provable=lab.domain.provable, cautions=cautions), plan)


def _chosen(whole: ResultsTable, specs: Sequence[Named]) -> ResultsTable:
    if not all(isinstance(named.spec, str) for named in specs):
        raise InputError(f"These are imported results, so name their algorithms: {', '.join(whole.algorithms)}.")
    table = whole.only([str(named.spec) for named in specs] or whole.algorithms)
    names = {old: named.name for old, named in zip(table.algorithms, specs, strict=False) if named.name}
    return table.renamed(names) if names else table


def _cautions(table: ResultsTable, algorithms: Sequence[Algorithm]) -> list[str]:
    lines = []
    is_uncounted = table.means("time").isna().all()
    for algorithm in algorithms:
        own = table.runs[table.runs["algorithm"] == algorithm.name]
        if seen := len(algorithm.training_keys.intersection(table.instances.index)):
            lines.append(f"{algorithm.name} was fitted on {counted(seen, 'instance')} among these, which flatters it.")
        if is_uncounted[algorithm.name]:
            lines.append(f"{algorithm.name} reports no evaluations, so equal quality counts as a tie.")
        for remark, count in own["remark"].value_counts().items():
            lines.append(f"In {counted(count, 'run')}, {algorithm.name} {remark}. Each is scored by its answer.")
        if (failures := own["failure"].dropna()).size:
            lines.append(f"The first failure of {algorithm.name}: {failures.iloc[0]}.")
    return lines
