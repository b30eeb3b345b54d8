"""The columns of a table that describe instances, or the behaviour of runs."""

import re

import numpy as np
import pandas as pd

from whywins.base.errors import InputError
from whywins.base.notices import notice
from whywins.results.readers.columns import family_column, instance_column, row_labels
from whywins.results.readers.sources import Source, identifiers, lower_case, open_sheet, within
from whywins.tabular.sheet import Sheet, heading_key

_MOST_CATEGORIES = 12


def read_features(source: Source, decimal: str | None = None) -> pd.DataFrame:
    """A table with a row for each instance, to predict on. Without identifiers, rows are numbered."""
    sheet = open_sheet(source, decimal)
    with within(source):
        try:
            instance_column(sheet)
        except InputError:
            return feature_frame(sheet, list(sheet.columns), sheet.lines.astype(str))
        return features_of(sheet, None, [])[0]


def by_instance(ids: np.ndarray, texts: np.ndarray) -> pd.Series:
    return pd.Series(texts, ids, dtype=object).replace("", None).groupby(level=0, sort=False).first()


def is_constant_by(ids: np.ndarray, sheet: Sheet, heading: str) -> bool:
    cells = sheet.numbers(heading) if sheet.is_numeric(heading) else pd.Series(sheet.texts(heading)).replace("", None)
    return bool(pd.Series(cells).groupby(ids, sort=False).nunique().max() <= 1)


def feature_frame(sheet: Sheet, headings: list[str], ids: np.ndarray) -> pd.DataFrame:
    """Numbers as they are. A column of a few words becomes one column of 0 and 1 for each word."""
    columns: dict[str, np.ndarray] = {}
    for heading in headings:
        if sheet.is_numeric(heading):
            values = columns[heading] = sheet.numbers(heading)
            values[np.isinf(values)] = np.nan
            continue
        words = lower_case(sheet, heading).to_numpy()
        if len(categories := sorted(set(words) - {""})) > _MOST_CATEGORIES:
            notice(f"Left out, since it is text with many values: {heading}.")
            continue
        columns |= {f"{heading}={word}": np.where(words == "", np.nan, words == word) for word in categories}
    frame = pd.DataFrame(columns, pd.Index(ids, name="instance"), copy=False)
    return frame if frame.index.is_unique else frame.groupby(level=0, sort=False).first()


def shared_column(sheet: Sheet, stated: str | None) -> str:
    return instance_column(sheet, stated if stated and sheet.headed([heading_key(stated)]) else None)


def features_of(sheet: Sheet, stated: str | None, skip: list[str]) -> tuple[pd.DataFrame, pd.Series | None]:
    key, family = shared_column(sheet, stated), family_column(sheet)
    ids = identifiers(sheet, key)
    headings = [heading for heading in sheet.columns if heading not in (key, family, *row_labels(sheet), *skip)]
    again = pd.Index(ids).duplicated()
    if again.any() and not all(is_constant_by(ids, sheet, heading) for heading in headings):
        raise InputError(
            f"an instance has rows with different features. The first repeat is {ids[again.argmax()]!r}, "
            f"on line {sheet.lines[again.argmax()]}. Keep one row for each."
        )
    return feature_frame(sheet, headings, ids), by_instance(ids, sheet.texts(family)) if family else None


def behaviour_frames(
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
