"""Users' results, from long or wide tables. Rows match by identifier, never by position."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing, unknown
from whywins.base.notices import notice
from whywins.results.readers import headings
from whywins.results.readers.cells import Cells, first_rows
from whywins.results.readers.feature_tables import (
    behaviour_frames,
    by_instance,
    check_one_row_each,
    describing_columns,
    feature_frame,
    give_feature_roles,
    joining_columns,
)
from whywins.results.readers.layout import Layout, find_layout, give_grouping_roles, give_shared_roles
from whywins.results.readers.measures import find_measure, question_direction, with_written_cutoff
from whywins.results.readers.options import TableOptions, typed
from whywins.results.readers.outcomes import Results
from whywins.results.readers.respelling import respelled
from whywins.results.readers.roles import Role, Roles
from whywins.results.readers.runs import Runs, read_runs
from whywins.results.readers.sources import Source, identifiers, open_sheet, split_names, within
from whywins.results.readers.stacking import stacked
from whywins.results.readers.summary_instances import summary_instances
from whywins.results.table import Measure, ResultsTable
from whywins.tabular.sheet import Sheet
from whywins.tabular.sheet_files import SheetOptions


@dataclass(frozen=True, eq=False)
class Description:
    """What one file says about the instances."""

    roles: Roles
    features: pd.DataFrame
    behaviour: dict[str, pd.DataFrame]
    groupings: dict[str, pd.Series]  # `family` and `group`, where it has them


@dataclass(frozen=True, eq=False)
class Reading:
    layout: Layout
    ids: np.ndarray  # of each row's instance
    measure: Measure
    runs: Runs


def read_table(source: Source, features: Source | None, options: TableOptions) -> ResultsTable:
    if options.cutoff is not None and not 0 < options.cutoff < np.inf:
        raise InputError("--cutoff is a time limit above zero.")
    named = split_names([*options.instance_column, *options.algorithms])
    sheet = open_sheet(source, SheetOptions(options.decimal, options.sheet, "--sheet", named, of_results=True))
    beside = None if features is None else _open_features(features, options)
    with within(source):
        sheet = respelled(stacked(sheet, options))
        _check_names([sheet, beside] if beside else [sheet], options)
        reading = _read_without_summaries(sheet, options, has_features=beside is not None)
        layout = reading.layout
        ids = reading.ids
        runs = reading.runs
        index = pd.Index(sorted(set(runs.frame["instance"])), name="instance")
        results = Results(runs.frame, tuple(runs.frame["algorithm"].unique()))
        descriptions = [_describe(layout.cells, layout.roles, ids, runs.ended, results, options)]
    if beside is not None and features is not None:
        with within(features):
            descriptions.append(_read_beside(beside, _identifier_parts(layout, ids).reindex(index), results, options))
    return ResultsTable(
        instances=_instances(index, descriptions),
        features=_side_by_side([part.features for part in descriptions], index),
        runs=runs.frame.drop(columns="written"),
        measure=reading.measure,
        algorithms=results.algorithms,
        behaviour=_behaviour(results.algorithms, descriptions, index),
        curves=runs.curves,
        blank_runs=runs.blank if len(runs.blank) else None,
        roles=layout.roles.by_heading(),
        feature_roles=descriptions[1].roles.by_heading() if beside else {},
    )


def _read_without_summaries(sheet: Sheet, options: TableOptions, has_features: bool) -> Reading:
    """Which rows are sums or means shows only once the results are known, so a table that has some is read again."""
    reading = _read(sheet, options, has_features)
    lines = pd.Series(reading.layout.cells.sheet.lines, reading.ids)
    if summaries := summary_instances(reading.runs.frame, lines[~lines.index.duplicated()]):
        notice(f"Left out, as a summary of the other rows: {listing(summaries)}.")
        reading = _read(sheet.rows(~np.isin(sheet.lines, lines[summaries])), options, has_features)
    question_direction(reading.measure.name, options)
    return reading


def _read(sheet: Sheet, options: TableOptions, has_features: bool) -> Reading:
    layout = find_layout(sheet, options, has_features)
    options = with_written_cutoff(layout, options)
    ids = identifiers(layout.cells.sheet, layout.roles[Role.IDENTIFIER])
    measure = find_measure(layout, options)
    return Reading(layout, ids, measure, read_runs(layout, ids, measure, options))


def add_features(table: ResultsTable, parts: pd.DataFrame, features: Source, options: TableOptions) -> ResultsTable:
    """Results that were read from elsewhere, with the features in a file, which may name `parts` of identifiers."""
    sheet = _open_features(features, options)
    index = table.instances.index
    results = Results(table.runs.assign(written=table.runs["value"]), table.algorithms)
    with within(features):
        _check_names([sheet], options)
        description = _read_beside(sheet, index.to_frame().join(parts), results, options)
    joined = _side_by_side([table.features, description.features], index)
    return replace(table, features=joined, feature_roles=description.roles.by_heading())


def _open_features(features: Source, options: TableOptions) -> Sheet:
    sheet = open_sheet(features, SheetOptions(options.decimal, options.features_sheet, "--features-sheet"))
    with within(features):
        return respelled(sheet)


def _check_names(sheets: list[Sheet], options: TableOptions) -> None:
    known = [heading for sheet in sheets for heading in sheet.columns]
    names = split_names([*options.behaviour, *options.feature_columns, *options.ignore], known)
    for name in [*names, *filter(None, [options.group])]:
        if not any(sheet.has(name) for sheet in sheets):
            raise unknown("column", name, known)


def _identifier_parts(layout: Layout, ids: np.ndarray) -> pd.DataFrame:
    """For each instance, the parts of its identifier and its other names, such as a hash."""
    rows = first_rows(pd.factorize(ids)[0])
    other_names = headings.headed(layout.roles[Role.LABEL], headings.INSTANCE)
    return pd.DataFrame(
        {name: layout.cells.sheet.texts(name)[rows] for name in layout.roles[Role.IDENTIFIER] + other_names}, ids[rows]
    )


def _read_beside(sheet: Sheet, parts: pd.DataFrame, results: Results, options: TableOptions) -> Description:
    """A file of features. It may name whole identifiers, or only some of their `parts`."""
    cells = Cells(sheet)
    roles = Roles(sheet.columns)
    columns, wanted = joining_columns(cells, parts)
    roles.give(Role.IDENTIFIER, columns)
    give_shared_roles(sheet, roles, options)
    give_grouping_roles(roles)
    roles.give(Role.LABEL, [name for name in sheet.headed(headings.ROW_LABEL) if name in roles.free])
    ids = identifiers(sheet, columns)
    check_one_row_each(cells, roles.free, ids)
    if not (found := wanted.isin(ids)).all():
        notice(f"These instances have no features: {listing(wanted.index[~found], 5)}.")
    offered = pd.DataFrame({"key": ids}).reset_index(names="row")
    rows = offered.merge(pd.DataFrame({"key": wanted, "id": wanted.index}))
    cells = Cells(sheet.rows(rows["row"].to_numpy()))
    ids = rows["id"].to_numpy(object)
    return _describe(cells, roles, ids, np.ones(len(ids), bool), results, options)


def _describe(
    cells: Cells, roles: Roles, ids: np.ndarray, ended: np.ndarray, results: Results, options: TableOptions
) -> Description:
    """Behaviour is read from the rows in which a run has `ended`."""
    sheet = cells.sheet
    check_one_row_each(cells, roles[Role.FEATURE], ids)
    grouping_columns = _grouping_columns(cells, roles, ids, options)
    give_feature_roles(cells, roles, ids, results)
    return Description(
        roles=roles,
        features=feature_frame(sheet, describing_columns(cells, roles), ids),
        behaviour=behaviour_frames(sheet.rows(ended), roles, ids[ended], results.algorithms),
        groupings={kind: by_instance(ids, sheet.texts(heading)) for kind, heading in grouping_columns.items()},
    )


def _grouping_columns(cells: Cells, roles: Roles, ids: np.ndarray, options: TableOptions) -> dict[str, str]:
    columns = {str(role): roles[role][0] for role in (Role.FAMILY, Role.GROUP) if roles[role]}
    parts = roles[Role.IDENTIFIER]
    if options.group and cells.sheet.has(options.group):
        columns["group"] = cells.sheet.column(options.group)
        roles.give(Role.GROUP, [name for name in roles.free if name == columns["group"]])
    elif len(parts) > 1 and (functions := headings.headed(parts, headings.FUNCTION)):
        columns.setdefault("group", functions[0])
    for kind, heading in columns.items():
        if not cells.is_constant(heading, pd.factorize(ids)[0]):
            raise InputError(
                f"one identifier stands in more than one {kind}. If these are different instances, add "
                f"{typed('instance-column', heading, *parts)}. If not, add {typed('ignore', heading)}."
            )
    return columns


def _instances(index: pd.Index, descriptions: list[Description]) -> pd.DataFrame:
    groupings = {kind: cells for part in reversed(descriptions) for kind, cells in part.groupings.items()}
    instances = pd.DataFrame({"name": index, "family": ""}, index)
    if (families := groupings.get("family", groupings.get("group"))) is not None:
        instances["family"] = families.reindex(index).fillna("")
    if "group" in groupings:  # an instance in no group stands alone
        instances["group"] = groupings["group"].reindex(index).fillna(instances["name"])
    return instances


def _behaviour(
    algorithms: tuple[str, ...], descriptions: list[Description], index: pd.Index
) -> dict[str, pd.DataFrame]:
    behaviour = {}
    for name in algorithms:
        if frames := [part.behaviour[name] for part in descriptions if name in part.behaviour]:
            behaviour[name] = _side_by_side(frames, index)
    return behaviour


def _side_by_side(frames: list[pd.DataFrame], index: pd.Index) -> pd.DataFrame:
    """Where both files have a column, that of the features file holds."""
    joined = pd.concat([frame.reindex(index) for frame in frames], axis=1)
    return joined.loc[:, ~joined.columns.duplicated(keep="last")]
