"""Users' results, from long or wide tables. Rows match by identifier, never by position."""

import re
from contextlib import AbstractContextManager
from typing import TypeAlias

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing, located, unknown
from whywins.base.files import FilePath, read_bytes
from whywins.base.notices import notice
from whywins.base.numbers import FAILURES, TIMEOUTS
from whywins.base.sheet import Sheet, heading_key
from whywins.base.sheet_files import frame_sheet, read_sheet
from whywins.results.columns import (
    RUN_TIMES,
    USUALLY_MAXIMISED,
    Roles,
    TableOptions,
    family_column,
    find_roles,
    instance_column,
    row_labels,
)
from whywins.results.table import Measure, ResultsTable, penalised

Source: TypeAlias = FilePath | pd.DataFrame
_SUCCESS = ("ok", "", "success", "solved", "sat", "unsat", "optimal", "feasible", "done", "finished", "completed")
_MOST_CATEGORIES = 12


def read_table(source: Source, features: Source | None, options: TableOptions) -> ResultsTable:
    if options.cutoff is not None and (options.maximise or not 0 < options.cutoff < np.inf):
        raise InputError("--cutoff is a time limit above zero, for run times that are minimised.")
    sheet = _sheet(source, options.decimal)
    beside = None if features is None else _sheet(features, options.decimal)
    known = {heading_key(name) for name in sheet.columns}
    elsewhere = [name for name in options.behaviour if beside and heading_key(name) not in known]
    with _within(source):
        roles = find_roles(sheet, options, [sheet.column(n) for n in options.behaviour if n not in elsewhere])
        ids = _identifiers(sheet, roles.instance)
        measure = _measure(roles, options)
        runs = _runs(sheet, roles, ids, measure)
        if options.algorithms and roles.algorithm:
            runs = runs[runs["algorithm"].isin(options.algorithms)]
        index = pd.Index(sorted(set(runs["instance"])), name="instance")
        algorithms = tuple(runs["algorithm"].unique())
        if not algorithms:
            raise InputError("the table holds no run. Check the value column, and --algorithms.")
        behaviour = _behaviour(sheet, roles.behaviour, ids, roles.algorithm, algorithms)
        constant = [name for name in roles.others if _is_constant_by(ids, sheet, name)]
        if varying := [name for name in roles.others if name not in constant]:
            notice(f"Left out, since they vary within an instance: {listing(varying)}. --behaviour keeps such columns.")
        if roles.algorithm is None and beside is None and not options.algorithms:
            notice(
                f"Read as algorithms: {listing(algorithms)}. If some are features, name the others with --algorithms."
            )
        parts = [_feature_frame(sheet, constant, ids)]
        family = _by_instance(ids, sheet.texts(roles.family)) if roles.family else None
    if beside is not None and features is not None:
        with _within(features):
            declared = [beside.column(name) for name in elsewhere]
            frame, families = _features_of(beside, options.instance_column, declared)
            if not (found := index.isin(frame.index)).any():
                raise InputError(f"none of its identifiers is in the results, whose first is {index[0]!r}.")
            if not found.all():
                notice(f"These instances have no features: {listing(index[~found], 5)}.")
            parts = [parts[0].drop(columns=frame.columns, errors="ignore"), frame]
            family = families if family is None else family
            beside_ids = _identifiers(beside, _shared_column(beside, options.instance_column))
            for name, extra in _behaviour(beside, declared, beside_ids, None, algorithms).items():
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


def read_features(source: Source, decimal: str | None = None) -> pd.DataFrame:
    """A table with a row for each instance, to predict on. Without identifiers, rows are numbered."""
    sheet = _sheet(source, decimal)
    with _within(source):
        try:
            instance_column(sheet)
        except InputError:
            return _feature_frame(sheet, list(sheet.columns), sheet.lines.astype(str))
        return _features_of(sheet, None, [])[0]


def _within(source: Source) -> AbstractContextManager[None]:
    return located("the DataFrame" if isinstance(source, pd.DataFrame) else source)


def _sheet(source: Source, decimal: str | None) -> Sheet:
    with _within(source):
        sheet = frame_sheet(source) if isinstance(source, pd.DataFrame) else read_sheet(read_bytes(source), decimal)
        if not len(sheet.lines) or not sheet.columns:
            raise InputError("there are no rows below the header.")
        return sheet


def _identifiers(sheet: Sheet, heading: str) -> np.ndarray:
    ids = sheet.texts(heading)
    if (empty := ids == "").any():
        raise InputError(f"line {sheet.lines[empty.argmax()]} has no {heading}. Fill it in, or remove the row.")
    return ids


def _measure(roles: Roles, options: TableOptions) -> Measure:
    name = roles.values[0] if roles.algorithm else options.measure or "value"
    if not options.maximise and heading_key(name) in USUALLY_MAXIMISED:
        notice(f"A lower {name} is taken to be better. If a higher one is, import again with --maximise.")
    is_runtime = options.cutoff is not None or (heading_key(name) in RUN_TIMES and not options.maximise)
    return Measure(name, options.maximise, is_runtime, options.cutoff, roles.time if roles.algorithm else None)


def _words(sheet: Sheet, heading: str) -> pd.Series:
    return pd.Series(sheet.texts(heading), dtype=object).astype("category").map(str.lower).astype(object)


def _runs(sheet: Sheet, roles: Roles, ids: np.ndarray, measure: Measure) -> pd.DataFrame:
    parts = []
    for heading in roles.values:
        part = pd.DataFrame({"instance": ids, "line": sheet.lines})
        part["algorithm"] = _identifiers(sheet, roles.algorithm) if roles.algorithm else heading
        values = part["value"] = sheet.numbers(heading, skip=FAILURES)
        failed = np.isinf(values)
        if np.isnan(values).any():
            failed |= _words(sheet, heading).isin(FAILURES).to_numpy()
        unstated = np.ones(len(values), bool)
        if roles.status:
            status = _words(sheet, roles.status)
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


def _by_instance(ids: np.ndarray, texts: np.ndarray) -> pd.Series:
    return pd.Series(texts, ids, dtype=object).replace("", None).groupby(level=0, sort=False).first()


def _is_constant_by(ids: np.ndarray, sheet: Sheet, heading: str) -> bool:
    cells = sheet.numbers(heading) if sheet.is_numeric(heading) else pd.Series(sheet.texts(heading)).replace("", None)
    return bool(pd.Series(cells).groupby(ids, sort=False).nunique().max() <= 1)


def _feature_frame(sheet: Sheet, headings: list[str], ids: np.ndarray) -> pd.DataFrame:
    """Numbers as they are. A column of a few words becomes one column of 0 and 1 for each word."""
    columns: dict[str, np.ndarray] = {}
    for heading in headings:
        if sheet.is_numeric(heading):
            values = columns[heading] = sheet.numbers(heading)
            values[np.isinf(values)] = np.nan
            continue
        words = _words(sheet, heading).to_numpy()
        if len(categories := sorted(set(words) - {""})) > _MOST_CATEGORIES:
            notice(f"Left out, since it is text with many values: {heading}.")
            continue
        columns |= {f"{heading}={word}": np.where(words == "", np.nan, words == word) for word in categories}
    frame = pd.DataFrame(columns, pd.Index(ids, name="instance"), copy=False)
    return frame if frame.index.is_unique else frame.groupby(level=0, sort=False).first()


def _shared_column(sheet: Sheet, stated: str | None) -> str:
    return instance_column(sheet, stated if stated and sheet.headed([heading_key(stated)]) else None)


def _features_of(sheet: Sheet, stated: str | None, skip: list[str]) -> tuple[pd.DataFrame, pd.Series | None]:
    key, family = _shared_column(sheet, stated), family_column(sheet)
    ids = _identifiers(sheet, key)
    headings = [heading for heading in sheet.columns if heading not in (key, family, *row_labels(sheet), *skip)]
    again = pd.Index(ids).duplicated()
    if again.any() and not all(_is_constant_by(ids, sheet, heading) for heading in headings):
        raise InputError(
            f"an instance has rows with different features. The first repeat is {ids[again.argmax()]!r}, "
            f"on line {sheet.lines[again.argmax()]}. Keep one row for each."
        )
    return _feature_frame(sheet, headings, ids), _by_instance(ids, sheet.texts(family)) if family else None


def _behaviour(
    sheet: Sheet, headings: list[str], ids: np.ndarray, algorithm: str | None, algorithms: tuple[str, ...]
) -> dict[str, pd.DataFrame]:
    """Mean behaviour by algorithm. In a wide table a column belongs to the algorithm that its name holds."""
    if not headings:
        return {}
    frame = pd.DataFrame({heading: sheet.numbers(heading) for heading in headings}, ids)
    frame = frame.replace([np.inf, -np.inf], np.nan)
    if algorithm:
        return {name: rows.groupby(level=0).mean() for name, rows in frame.groupby(sheet.texts(algorithm))}
    owned: dict[str, list[str]] = {}
    for heading in headings:
        owners = [name for name in algorithms if re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", heading)]
        for owner in [max(owners, key=len)] if owners else algorithms:
            owned.setdefault(owner, []).append(heading)
    return {name: frame[columns].groupby(level=0).mean() for name, columns in owned.items()}
