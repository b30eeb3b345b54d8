"""The columns of a table that describe instances, or the behaviour of runs."""

from itertools import product

import numpy as np
import pandas as pd

from whywins.base.errors import InputError
from whywins.results.readers import headings
from whywins.results.readers.cells import BLANK, Cells, departures, has_repeats
from whywins.results.readers.headings import headed
from whywins.results.readers.keys import usual_identifier
from whywins.results.readers.outcomes import Results
from whywins.results.readers.respelling import respelled
from whywins.results.readers.roles import Role, Roles
from whywins.results.readers.sources import Source, algorithm_names, identifiers, loose_spelling, open_sheet, within
from whywins.tabular.numbers import FAILURES
from whywins.tabular.sheet import Sheet, heading_key
from whywins.tabular.sheet_files import SheetOptions

_MOST_CATEGORIES = 12  # text with more values names things, rather than sorting them into kinds


def read_features(source: Source, decimal: str | None = None) -> pd.DataFrame:
    """A table with a row for each instance, to predict on. Without identifiers, rows are numbered."""
    sheet = open_sheet(source, SheetOptions(decimal))
    with within(source):
        sheet = respelled(sheet)
        cells = Cells(sheet)
        key = usual_identifier(cells, list(sheet.columns))[:1]
        ids = identifiers(sheet, key) if key else sheet.lines.astype(str)
        unused = (*headings.ROW_LABEL, "family", "group")
        columns = [name for name in sheet.columns if name not in key and heading_key(name) not in unused]
        check_one_row_each(cells, columns, ids)
        return feature_frame(sheet, [name for name in columns if not _is_free_text(cells, name)], ids)


def _is_free_text(cells: Cells, heading: str) -> bool:
    if cells.is_numeric(heading):
        return False
    return len({level.lower() for level in cells.levels(heading) if level}) > _MOST_CATEGORIES


def _is_label(cells: Cells, heading: str, ids: np.ndarray) -> bool:
    if headings.is_label(heading) or (cells.codes(heading) == BLANK).all():
        return True
    is_second_name = bool(headed([heading], headings.INSTANCE)) and len(cells.levels(heading)) == len(set(ids))
    return is_second_name or _is_free_text(cells, heading)


def give_feature_roles(cells: Cells, roles: Roles, ids: np.ndarray, results: Results) -> None:
    """Sort the columns that are still free, each of which has one value for each instance."""
    for heading in roles.free:
        if _is_label(cells, heading, ids):
            role = Role.LABEL
        else:
            role = Role.OUTCOME if results.account_for(cells, heading, ids) else Role.FEATURE
        roles.give(role, [heading])


def describing_columns(cells: Cells, roles: Roles) -> list[str]:
    """The features, and the parts of an identifier that are properties, such as a size."""
    parts = roles[Role.IDENTIFIER] if len(roles[Role.IDENTIFIER]) > 1 else []
    names = headed(parts, (*headings.INSTANCE, *headings.ROW_LABEL, *headings.RUN))
    return [part for part in parts if part not in names and not _is_free_text(cells, part)] + roles[Role.FEATURE]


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
    if not has_repeats(keys):
        return
    for heading in columns:
        if not cells.is_constant(heading, keys):
            row = departures(cells.codes(heading), keys).argmax()
            raise InputError(
                f"an instance has rows with different features: line {cells.sheet.lines[row]} gives {ids[row]!r} "
                f"another {heading}. Keep one value for each instance."
            )


def by_instance(ids: np.ndarray, texts: np.ndarray) -> pd.Series:
    return pd.Series(texts, ids, dtype=object).replace("", None).groupby(level=0, sort=False).first()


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
