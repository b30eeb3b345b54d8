"""The columns of a table that describe instances, or the behaviour of runs."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing, notice
from whywins.results.readers import headings
from whywins.results.readers.cells import BLANK, Cells, departures, has_repeats
from whywins.results.readers.headings import headed
from whywins.results.readers.keys import usual_identifier
from whywins.results.readers.options import Question, TableOptions
from whywins.results.readers.outcomes import Results
from whywins.results.readers.roles import Role, Roles, give_shared_roles
from whywins.results.readers.sources import Source, algorithm_names, identifiers, loose_spelling, open_sheet, within
from whywins.results.table import ResultsTable
from whywins.tabular.headers import heading_key
from whywins.tabular.numbers import FAILURES
from whywins.tabular.sheet import Sheet
from whywins.tabular.sheet_files import SheetOptions

_MOST_CATEGORIES = 12  # text with more values names things, rather than sorting them into kinds


def read_features(source: Source, decimal: str | None = None) -> pd.DataFrame:
    """A table with a row for each instance, to predict on. Without identifiers, rows are numbered."""
    sheet = open_sheet(source, SheetOptions(decimal))
    with within(source):
        cells = Cells(sheet)
        key = usual_identifier(cells, list(sheet.columns))[:1]
        ids = identifiers(sheet, key) if key else sheet.lines.astype(str)
        unused = (*headings.ROW_LABEL, "family", "group")
        columns = [name for name in sheet.columns if name not in key and heading_key(name) not in unused]
        check_one_row_each(cells, columns, ids)
        return feature_frame(sheet, [name for name in columns if not _is_free_text(cells, name)], ids)


def _is_free_text(cells: Cells, heading: str) -> bool:
    words = [] if cells.is_numeric(heading) else cells.levels(heading)
    return len({word.lower() for word in words if word}) > _MOST_CATEGORIES


def _is_label(cells: Cells, heading: str, ids: np.ndarray) -> bool:
    if headings.is_label(heading) or (cells.codes(heading) == BLANK).all():
        return True
    is_second_name = bool(headed([heading], headings.INSTANCE)) and len(cells.levels(heading)) == len(set(ids))
    return is_second_name or _is_free_text(cells, heading)


def feature_roles(sheet: Sheet, identifier: list[str], options: TableOptions) -> Roles:
    roles = Roles(sheet.columns)
    roles.give(Role.IDENTIFIER, identifier)
    give_shared_roles(sheet, roles, options)
    roles.give(Role.LABEL, [name for name in sheet.headed(headings.ROW_LABEL) if name in roles.free])
    return roles


def joined(
    table: ResultsTable, sheet: Sheet, parts: pd.DataFrame, options: TableOptions
) -> tuple[ResultsTable, dict[str, str]]:
    """With what a table of features says, and the role of each of its columns."""
    cells = Cells(sheet)
    columns, wanted = joining_columns(cells, parts)
    roles = feature_roles(sheet, columns, options)
    ids = identifiers(sheet, columns)
    check_one_row_each(cells, roles.free, ids)
    if not (found := wanted.isin(ids)).all():
        notice(f"These instances have no features: {listing(wanted.index[~found], 5)}.")
    offered = pd.DataFrame({"key": ids}).reset_index(names="row")
    rows = offered.merge(pd.DataFrame({"key": wanted, "id": wanted.index}))
    cells = Cells(sheet.rows(rows["row"].to_numpy()))
    table = described(table, cells, roles, rows["id"].to_numpy(object), np.ones(len(rows), bool), options)
    return table, roles.by_heading()


def described(
    table: ResultsTable, cells: Cells, roles: Roles, ids: np.ndarray, ended: np.ndarray, options: TableOptions
) -> ResultsTable:
    """Sorts the columns that are still free, and adds them. Behaviour is read from the rows where a run `ended`."""
    sheet = cells.sheet
    check_one_row_each(cells, roles[Role.FEATURE], ids)
    instances = _grouped(table.instances, cells, roles, ids, options)
    results = Results(table.runs, table.algorithms)
    for heading in roles.free:
        if _is_label(cells, heading, ids):
            roles.give(Role.LABEL, [heading])
        else:
            roles.give(Role.OUTCOME if results.account_for(cells, heading, ids) else Role.FEATURE, [heading])
    # The parts of an identifier that are properties, such as a size, are features too.
    parts = roles[Role.IDENTIFIER] if len(roles[Role.IDENTIFIER]) > 1 else []
    names = headed(parts, (*headings.INSTANCE, *headings.ROW_LABEL, *headings.RUN))
    columns = [part for part in parts if part not in names and not _is_free_text(cells, part)] + roles[Role.FEATURE]
    behaviour = dict(table.behaviour)
    for name, frame in behaviour_frames(sheet.rows(ended), roles, ids[ended], table.algorithms).items():
        behaviour[name] = _side_by_side(behaviour.get(name, instances[[]]), frame)
    features = _side_by_side(table.features, feature_frame(sheet, columns, ids))
    behaviour = {name: behaviour[name] for name in table.algorithms if name in behaviour}
    return replace(table, instances=instances, features=features, behaviour=behaviour)


def _side_by_side(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Where both files have a column, that of the features file holds. `n` and `N` are one only if they agree."""
    second = second.reindex(first.index)
    spellings = {loose_spelling(name): name for name in second}
    twins = {name: second[twin] for name in first if (twin := spellings.get(loose_spelling(name)))}
    repeated = [name for name, twin in twins.items() if name in second or not (first[name] - twin).abs().max() > 0]
    return pd.concat([first.drop(columns=repeated), second], axis=1)


def _grouped(
    instances: pd.DataFrame, cells: Cells, roles: Roles, ids: np.ndarray, options: TableOptions
) -> pd.DataFrame:
    """A group is the family too, if there is no other. An instance in no group stands alone."""
    columns = {role.value: roles[role][0] for role in (Role.FAMILY, Role.GROUP) if roles[role]}
    parts = roles[Role.IDENTIFIER]
    if options["group"] and cells.sheet.has(options["group"]):
        columns["group"] = cells.sheet.column(options["group"])
        roles.give(Role.GROUP, [name for name in roles.free if name == columns["group"]])
    elif len(parts) > 1 and "group" not in instances and (kinds := headed(parts, (*headings.FUNCTION, "domain"))):
        columns.setdefault("group", kinds[0])
    instances = instances.copy()
    for kind, heading in columns.items():
        if not cells.is_constant(heading, pd.factorize(ids)[0]):
            answers = {"if they differ": {"instance_column": [heading, *parts]}, "if not": {"ignore": [heading]}}
            raise Question(f"instances of one name stand in more than one {kind}.", answers)
        texts = pd.Series(cells.sheet.texts(heading), ids, dtype=object).replace("", None)
        texts = texts.groupby(level=0, sort=False).first().reindex(instances.index)
        if kind == "family" or (instances["family"] == "").all():
            instances["family"] = texts.fillna("")
        if kind == "group":
            instances["group"] = texts.fillna(instances["name"])
    return instances


def joining_columns(cells: Cells, parts: pd.DataFrame) -> tuple[list[str], pd.Series]:
    """The columns of a features file that identify its rows, whatever their headings, and each instance's key there."""
    sheet = cells.sheet
    if shared := [name for name in parts if sheet.has(name)]:
        columns = [sheet.column(name) for name in shared]
        keys = parts[shared[0]]
        for name in shared[1:]:
            keys = keys + "/" + parts[name]
        if keys.isin(identifiers(sheet, columns)).any():
            return columns, keys
    texts = [name for name in sheet.columns if not cells.is_numeric(name)]
    candidates = usual_identifier(cells, list(sheet.columns)) + texts + list(sheet.columns)[:1]
    choices = product(candidates, [parts.index.to_series(), *(parts[name] for name in parts)])
    best, keys = max(choices, key=lambda choice: choice[1].isin(cells.levels(choice[0])).sum())
    if not keys.isin(cells.levels(best)).any():
        raise InputError(f"none of its identifiers is in the results, whose first is {parts.index[0]!r}.")
    return [best], keys


def check_one_row_each(cells: Cells, columns: list[str], ids: np.ndarray) -> None:
    keys = pd.factorize(ids)[0]
    for heading in columns if has_repeats(keys) else ():
        if not cells.is_constant(heading, keys):
            row = departures(cells.codes(heading), keys).argmax()
            raise InputError(
                f"an instance has rows with different features: line {cells.sheet.lines[row]} gives {ids[row]!r} "
                f"another {heading}. Keep one value for each instance."
            )


def feature_frame(sheet: Sheet, columns: list[str], ids: np.ndarray) -> pd.DataFrame:
    """Numbers as they are. A column of words becomes one column of 0 and 1 for each word."""
    features: dict[str, np.ndarray] = {}
    for heading in columns:
        if sheet.is_numeric(heading):
            values = sheet.numbers(heading, skip=FAILURES)
            features[heading] = np.where(np.isinf(values), np.nan, values)
        else:
            features |= indicator_columns(heading, _categories(sheet, heading))
    frame = pd.DataFrame(features, pd.Index(ids, name="instance"), copy=False)
    return frame if frame.index.is_unique else frame.groupby(level=0, sort=False).first()


def _categories(sheet: Sheet, heading: str) -> np.ndarray:
    """Each row's word, in the shortest of its spellings."""
    codes, levels = sheet.coded(heading)
    by_length = sorted({level.lower() for level in levels}, key=lambda word: (len(word), word), reverse=True)
    shortest = {loose_spelling(word): word for word in by_length}
    words = [shortest[loose_spelling(level.lower())] for level in levels]
    return np.array(words, dtype=object)[codes]


def indicator_columns(heading: str, words: np.ndarray) -> dict[str, np.ndarray]:
    """A column of 0 and 1 for each word, unknown where the word is empty."""
    return {f"{heading}={word}": np.where(words == "", np.nan, words == word) for word in sorted(set(words) - {""})}


def behaviour_frames(
    sheet: Sheet, roles: Roles, ids: np.ndarray, algorithms: tuple[str, ...]
) -> dict[str, pd.DataFrame]:
    """Mean behaviour by algorithm. In a wide table a column belongs to the algorithm that its name holds."""
    if not roles[Role.BEHAVIOUR]:
        return {}
    frame = pd.DataFrame({heading: sheet.numbers(heading) for heading in roles[Role.BEHAVIOUR]}, ids)
    frame = frame.replace([np.inf, -np.inf], np.nan)
    if roles[Role.ALGORITHM]:
        names = algorithm_names(sheet, roles[Role.ALGORITHM])
        return {name: rows.groupby(level=0).mean() for name, rows in frame.groupby(names) if name in algorithms}
    owned: dict[str, list[str]] = {}
    for heading in frame:
        owners = [name for name in algorithms if headings.without_name(heading, name) is not None]
        sharers = [max(owners, key=len)] if owners else algorithms
        for owner in sharers:
            owned.setdefault(owner, []).append(heading)
    return {name: frame[columns].groupby(level=0).mean() for name, columns in owned.items()}
