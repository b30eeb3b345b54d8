"""A results table's source, a file or a DataFrame, opened as a sheet."""

from contextlib import AbstractContextManager
from typing import TypeAlias

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, located
from whywins.base.files import FilePath, read_bytes
from whywins.tabular.sheet import Sheet
from whywins.tabular.sheet_files import frame_sheet, read_sheet

Source: TypeAlias = FilePath | pd.DataFrame


def within(source: Source) -> AbstractContextManager[None]:
    return located("the DataFrame" if isinstance(source, pd.DataFrame) else source)


def open_sheet(source: Source, decimal: str | None) -> Sheet:
    with within(source):
        sheet = frame_sheet(source) if isinstance(source, pd.DataFrame) else read_sheet(read_bytes(source), decimal)
        if not len(sheet.lines) or not sheet.columns:
            raise InputError("there are no rows below the header.")
        return sheet


def identifiers(sheet: Sheet, heading: str) -> np.ndarray:
    ids = sheet.texts(heading)
    if (empty := ids == "").any():
        raise InputError(f"line {sheet.lines[empty.argmax()]} has no {heading}. Fill it in, or remove the row.")
    return ids


def lower_case(sheet: Sheet, heading: str) -> pd.Series:
    return pd.Series(sheet.texts(heading), dtype=object).astype("category").map(str.lower).astype(object)
