"""The results table of algorithms on instances, with whatever was missing computed first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whywins.base.errors import InputError
from whywins.experiment.lab import Lab, Redo, RunCount
from whywins.experiment.measuring import feature_frame, identifiers, target_frame
from whywins.experiment.reading import StoredRuns, read_checkpoints, read_runs
from whywins.experiment.tasks import REPLICATION_SEEDS, Task
from whywins.problem.algorithm import Algorithm
from whywins.problem.features import NO_FEATURES, Features
from whywins.problem.instance import ProblemInstance
from whywins.problem.run import CHECKPOINT_FACTOR, FIRST_CHECKPOINT
from whywins.results.curves import Horizon
from whywins.results.horizons import table_at, with_failures
from whywins.results.table import BEHAVIOUR_PREFIX, Measure, ResultsTable, exact_means
from whywins.store.runs import Span

_MOST_EXPECTED_RUNS = 100  # of a span that takes every seed
_ENOUGH_UNDECIDED = 0.8  # of the most runs that any window has undecided; a longer window measures better
_LEAST_UNDECIDED = 0.5


@dataclass(frozen=True)
class TablePlan:
    """Which stored runs make up a table. Each span belongs to one instance and one column."""

    names: Sequence[str]
    spans: Sequence[Span]
    rows: np.ndarray
    columns: np.ndarray


def results_table(
    lab: Lab,
    algorithms: Sequence[Algorithm],
    instances: Sequence[ProblemInstance],
    features: Features = NO_FEATURES,
    opening: bool | int = False,
) -> ResultsTable:
    """`opening` adds the behaviour in an opening window: one that suits these runs, or one of so many evaluations."""
    return task_table(lab, _columns(lab, algorithms, instances), features, opening)


def requested_table(
    lab: Lab, algorithms: Sequence[Algorithm], instances: Sequence[ProblemInstance], features: Features, opening: bool
) -> tuple[ResultsTable, RunCount]:
    """For a user's own request, which stops early if a solver always fails. The lab's timing is still to be applied."""
    return _completed(lab, _columns(lab, algorithms, instances), features, opening, gives_up=True)


def task_table(
    lab: Lab, columns: Mapping[str, Sequence[Task]], features: Features = NO_FEATURES, opening: bool | int = False
) -> ResultsTable:
    """Each column has a task for each instance, in the same order. Its algorithm may differ between them."""
    return lab.timing.applied(_completed(lab, columns, features, opening)[0])


def _columns(lab: Lab, algorithms: Sequence[Algorithm], instances: Sequence[ProblemInstance]) -> dict[str, list[Task]]:
    columns = {algorithm.name: [lab.task(algorithm, instance) for instance in instances] for algorithm in algorithms}
    if len(columns) < len(algorithms):
        raise InputError("An algorithm is named twice. Name each one once.")
    return columns


def _completed(
    lab: Lab, columns: Mapping[str, Sequence[Task]], features: Features, opening: bool | int, gives_up: bool = False
) -> tuple[ResultsTable, RunCount]:
    by_instance = list(zip(*columns.values(), strict=True))
    tasks = [task for row in by_instance for task in row]
    spans = lab.spans(tasks)
    count = lab.complete(tasks, spans, Redo.WITHOUT_CURVE, gives_up)
    rows, places = np.divmod(np.arange(len(tasks)), len(columns))
    by_column = np.argsort(places, kind="stable")
    layout = TablePlan(
        names=list(columns),
        spans=[spans[place] for place in by_column.tolist()],
        rows=rows[by_column],
        columns=places[by_column],
    )
    return stored_table(lab, layout, [row[0].instance for row in by_instance], features, opening), count


def stored_table(
    lab: Lab, layout: TablePlan, instances: Sequence[ProblemInstance], features: Features, opening: bool | int = False
) -> ResultsTable:
    """What the store holds now, read at the lab's horizon, with effort in evaluations."""
    expected = sum(min(span.end_seed - span.first_seed, _MOST_EXPECTED_RUNS) for span in layout.spans)
    stored = read_runs(lab.store, layout.spans, lab.horizon, expected)
    index = identifiers(instances)
    runs = _run_frame(lab, layout, instances, index, stored)
    frame = feature_frame(lab, instances, features)
    knobs = {name for instance in instances for name in features.knobs_of(instance)}
    table = ResultsTable(
        instances=_instance_frame(lab, instances, index, runs),
        features=frame,
        runs=runs,
        measure=Measure(lab.domain.objective, lab.domain.maximise, time="evaluations"),
        algorithms=tuple(layout.names),
        curves=stored.curves,
        win_rule=lab.win_rule,
        knobs=tuple(name for name in frame if name in knobs),
    )
    runs["value"] = with_failures(table, runs["value"].to_numpy(), runs["failed"].to_numpy())
    behaviour = stored.behaviour
    if lab.horizon.is_limited:
        has_ended = lab.horizon.covers(runs["time"].to_numpy(), runs["seconds"].to_numpy())
        at_horizon = read_checkpoints(lab.store, layout.spans, lab.horizon)
        behaviour = at_horizon.mask(pd.Series(has_ended), behaviour, axis=0)
        table = table_at(table, lab.horizon)
    table = replace(
        table, runs=table.runs.join(behaviour.add_prefix(BEHAVIOUR_PREFIX)), behaviour=_mean_behaviour(table, behaviour)
    )
    return _with_opening(lab, layout, table, opening) if opening else table


def independent_table(lab: Lab, algorithms: Sequence[Algorithm], instances: Sequence[ProblemInstance]) -> ResultsTable:
    """The same experiment on other seeds."""
    return results_table(replace(lab, seed=lab.seed + REPLICATION_SEEDS), algorithms, instances)


def _run_frame(
    lab: Lab, layout: TablePlan, instances: Sequence[ProblemInstance], index: pd.Index, stored: StoredRuns
) -> pd.DataFrame:
    facts = stored.facts
    rows = layout.rows[facts["span"].to_numpy()]
    columns = layout.columns[facts["span"].to_numpy()]
    units = np.array([lab.domain.unit(instance) for instance in instances], float)
    runs = pd.DataFrame(
        {
            "instance": pd.Categorical.from_codes(rows, index),
            "algorithm": pd.Categorical.from_codes(columns, list(layout.names)),
            "run": facts.groupby([rows, columns]).cumcount(),
            "value": facts["value"],
            "time": facts["evaluations"],
            "failed": facts["failure"].notna(),
            "curve": np.arange(len(facts)),
        }
    )
    if not np.isnan(units).all():
        runs["quality"] = facts["value"] / units[rows]
    if facts["fitness"].notna().any():
        runs["fitness"] = facts["fitness"].fillna(0.0)
    return runs.join(facts[["seed", "seconds", "failure", "remark"]])


def grouping_frame(instances: Sequence[ProblemInstance]) -> pd.DataFrame:
    """The name, the family and any declared group of each instance, from which `find_groups` tells its relatives."""
    frame = pd.DataFrame({"name": [i.title for i in instances], "family": [i.family for i in instances]})
    if all(instance.group for instance in instances) or any(instance.searched for instance in instances):
        frame["group"] = [instance.group for instance in instances]
    elif not any(instance.name or instance.family for instance in instances):  # their titles are hashes, and no recipes
        frame["group"] = identifiers(instances)
    return frame


def _instance_frame(
    lab: Lab, instances: Sequence[ProblemInstance], index: pd.Index, runs: pd.DataFrame
) -> pd.DataFrame:
    frame = grouping_frame(instances)
    failure_values = [lab.domain.failure_value(instance) for instance in instances]
    if None not in failure_values:
        frame["failure_value"] = np.array(failure_values, float)
    values = runs.groupby("instance", observed=False)["value"]
    best = values.max() if lab.domain.maximise else values.min()
    return frame.join(target_frame(lab, instances, best.to_numpy(float))).set_axis(index)


def _mean_behaviour(table: ResultsTable, behaviour: pd.DataFrame) -> dict[str, pd.DataFrame]:
    columns = table.runs["algorithm"].cat.codes.to_numpy()
    means = {}
    for column, name in enumerate(table.algorithms):
        own = slice(*np.searchsorted(columns, [column, column + 1]))
        rows = table.run_rows[own]
        by_indicator = {}
        for indicator, cells in behaviour.iloc[own].items():
            if (known := cells.notna().to_numpy()).any():
                by_indicator[indicator] = exact_means(rows[known], cells.to_numpy()[known], len(table))
        means[name] = pd.DataFrame(by_indicator, table.instances.index)
    return means


def _with_opening(lab: Lab, layout: TablePlan, table: ResultsTable, opening: bool | int) -> ResultsTable:
    begun, settled = undecided_span(table)
    instrumented = table.runs["algorithm"].isin([name for name, frame in table.behaviour.items() if len(frame.columns)])
    window = opening_window(begun[instrumented], settled[instrumented]) if opening is True else opening
    if window is None:
        return table
    early = read_checkpoints(lab.store, layout.spans, Horizon(window, lab.horizon.seconds))
    early[~(settled > window)] = np.nan
    return replace(table, opening=_mean_behaviour(table, early), opening_window=window)


def undecided_span(table: ResultsTable) -> tuple[np.ndarray, np.ndarray]:
    """For each run, the evaluations at its first value, and at the first time that it had its last."""
    curves = table.curves
    assert curves is not None
    lengths = np.diff(curves.starts)
    is_final = curves.values == np.repeat(curves.last(curves.values), lengths)
    finals_so_far = np.concatenate([[0], np.cumsum(is_final)])
    first_final = curves.starts[1:] - np.diff(finals_so_far[curves.starts])
    evaluations = np.append(curves.evaluations, np.nan)
    numbers = table.runs["curve"].to_numpy()
    begun = np.where(lengths > 0, evaluations[curves.starts[:-1]], np.nan)
    settled = np.where(lengths > 0, evaluations[first_final], np.nan)
    # A run that reports no values is undecided until it ends.
    return np.where(lengths == 1, 0, begun)[numbers], settled[numbers]


def opening_window(begun: np.ndarray, settled: np.ndarray) -> int | None:
    """A checkpoint, in evaluations. None if there is none at which half of the runs are under way and undecided."""
    shares = {}
    window = FIRST_CHECKPOINT
    while (settled > window).any():
        shares[window] = float(((begun <= window) & (settled > window)).mean())
        window *= CHECKPOINT_FACTOR
    least = max(_ENOUGH_UNDECIDED * max(shares.values(), default=0), _LEAST_UNDECIDED)
    return max((window for window, share in shares.items() if share >= least), default=None)
