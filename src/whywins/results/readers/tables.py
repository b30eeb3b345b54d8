"""Users' results, from long or wide tables. Rows match by identifier, never by position."""

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing, located, unknown
from whywins.base.notices import notice
from whywins.results.readers.columns import RUN_TIMES, USUALLY_MAXIMISED, Roles, TableOptions, find_roles
from whywins.results.readers.feature_tables import (
    behaviour_frames,
    by_instance,
    feature_frame,
    features_of,
    is_constant_by,
    shared_column,
)
from whywins.results.readers.sources import Source, identifiers, lower_case, open_sheet, within
from whywins.results.table import Measure, ResultsTable, penalised
from whywins.tabular.numbers import FAILURES, TIMEOUTS
from whywins.tabular.sheet import Sheet, heading_key

_SUCCESS = ("ok", "", "success", "solved", "sat", "unsat", "optimal", "feasible", "done", "finished", "completed")


def read_table(source: Source, features: Source | None, options: TableOptions) -> ResultsTable:
    if options.cutoff is not None and (options.maximise or not 0 < options.cutoff < np.inf):
        raise InputError("--cutoff is a time limit above zero, for run times that are minimised.")
    sheet = open_sheet(source, options.decimal)
    beside = None if features is None else open_sheet(features, options.decimal)
    known = {heading_key(name) for name in sheet.columns}
    elsewhere = [name for name in options.behaviour if beside and heading_key(name) not in known]
    with within(source):
        roles = find_roles(sheet, options, [sheet.column(n) for n in options.behaviour if n not in elsewhere])
        ids = identifiers(sheet, roles.instance)
        measure = _measure(roles, options)
        runs = _runs(sheet, roles, ids, measure)
        if options.algorithms and roles.algorithm:
            runs = runs[runs["algorithm"].isin(options.algorithms)]
        index = pd.Index(sorted(set(runs["instance"])), name="instance")
        algorithms = tuple(runs["algorithm"].unique())
        if not algorithms:
            raise InputError("the table holds no run. Check the value column, and --algorithms.")
        behaviour = behaviour_frames(sheet, roles.behaviour, ids, roles.algorithm, algorithms)
        constant = [name for name in roles.others if is_constant_by(ids, sheet, name)]
        if varying := [name for name in roles.others if name not in constant]:
            notice(f"Left out, since they vary within an instance: {listing(varying)}. --behaviour keeps such columns.")
        if roles.algorithm is None and beside is None and not options.algorithms:
            notice(
                f"Read as algorithms: {listing(algorithms)}. If some are features, name the others with --algorithms."
            )
        parts = [feature_frame(sheet, constant, ids)]
        family = by_instance(ids, sheet.texts(roles.family)) if roles.family else None
    if beside is not None and features is not None:
        with within(features):
            declared = [beside.column(name) for name in elsewhere]
            frame, families = features_of(beside, options.instance_column, declared)
            if not (found := index.isin(frame.index)).any():
                raise InputError(f"none of its identifiers is in the results, whose first is {index[0]!r}.")
            if not found.all():
                notice(f"These instances have no features: {listing(index[~found], 5)}.")
            parts = [parts[0].drop(columns=frame.columns, errors="ignore"), frame]
            family = families if family is None else family
            beside_ids = identifiers(beside, shared_column(beside, options.instance_column))
            for name, extra in behaviour_frames(beside, declared, beside_ids, None, algorithms).items():
                behaviour[name] = pd.concat([behaviour.get(name), extra], axis=1)
    instances = pd.DataFrame(
        {"name": index, "family": "" if family is None else family.reindex(index).fillna("")}, index
    )
    return ResultsTable(
        instances,
        pd.concat([part.reindex(index) for part in parts], axis=1),
        runs.reset_index(drop=True),
        measure,
        algorithms,
        {name: frame.reindex(index) for name, frame in behaviour.items() if name in algorithms},
    )


def _measure(roles: Roles, options: TableOptions) -> Measure:
    name = roles.values[0] if roles.algorithm else options.measure or "value"
    if not options.maximise and heading_key(name) in USUALLY_MAXIMISED:
        notice(f"A lower {name} is taken to be better. If a higher one is, import again with --maximise.")
    is_runtime = options.cutoff is not None or (heading_key(name) in RUN_TIMES and not options.maximise)
    return Measure(name, options.maximise, is_runtime, options.cutoff, roles.time if roles.algorithm else None)


def _runs(sheet: Sheet, roles: Roles, ids: np.ndarray, measure: Measure) -> pd.DataFrame:
    parts = []
    for heading in roles.values:
        part = pd.DataFrame({"instance": ids, "line": sheet.lines})
        part["algorithm"] = identifiers(sheet, roles.algorithm) if roles.algorithm else heading
        values = part["value"] = sheet.numbers(heading, skip=FAILURES)
        failed = np.isinf(values)
        if np.isnan(values).any():
            failed |= lower_case(sheet, heading).isin(FAILURES).to_numpy()
        unstated = np.ones(len(values), bool)
        if roles.status:
            status = lower_case(sheet, roles.status)
            if (odd := ~status.isin(_SUCCESS + FAILURES).to_numpy()).any():
                with located(f"line {sheet.lines[odd.argmax()]}"):
                    raise unknown("status", status[odd.argmax()], ["ok", *FAILURES])
            stopped_with_value = status.isin(TIMEOUTS).to_numpy() & np.isfinite(values) & (not measure.is_runtime)
            failed |= status.isin(FAILURES).to_numpy() & ~stopped_with_value
            unstated = (status == "").to_numpy()
        if measure.cutoff:  # tables write the cutoff itself for a run that reached it
            failed |= (values >= measure.cutoff) & unstated
        part["failed"] = failed
        if roles.run:
            part["label"] = sheet.texts(roles.run)
        if measure.time:
            part["time"] = sheet.numbers(measure.time, skip=FAILURES)
        parts.append(part)
    runs = pd.concat(parts, ignore_index=True)
    runs = runs[runs["value"].notna() | runs["failed"]]
    if roles.run and (again := runs.duplicated(["instance", "algorithm", "label"])).any():
        row = runs[again].iloc[0]
        raise InputError(
            f"line {row['line']} repeats {roles.run} {row['label']} of {row['algorithm']} on {row['instance']}. "
            "Remove one of the two rows, or number it differently."
        )
    _refuse_two_spellings(runs["algorithm"], "algorithm")
    value, failed = penalised(runs["value"].to_numpy(), runs["failed"].to_numpy(), measure)
    runs = runs.assign(value=value, failed=failed, run=runs.groupby(["instance", "algorithm"]).cumcount())
    return runs.drop(columns=["line", "label"], errors="ignore")


def _refuse_two_spellings(names: pd.Series, kind: str) -> None:
    seen: dict[str, str] = {}
    for name in names.unique():
        if (other := seen.setdefault(name.casefold(), name)) != name:
            raise InputError(f"{other!r} and {name!r} may be one {kind} or two. Spell them alike, or rename one.")
