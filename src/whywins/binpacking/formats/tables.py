"""An instance as a table: a column of weights, and perhaps quantities, labels and a capacity."""

import re
from collections.abc import Collection

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.formats.weights import PLAIN_QUANTITY_WORDS, QUANTITY_WORDS, capacity_for, with_quantities
from whywins.binpacking.instance import Instance
from whywins.tabular.sheet import Sheet

_WEIGHT_WORDS = ("weight", "weights", "size", "sizes", "length", "width", "volume", "mass")
_WEIGHT_LETTERS = ("w", "x")  # only as a whole heading
_LABEL = ("label", "name", "item", "itemname", "id", "itemid", "sku", "part", "index", "no", "column1")
_CAPACITY = ("capacity", "bincapacity")


def read_item_table(sheet: Sheet, options: ReadOptions) -> Instance:
    if not len(sheet.lines):
        raise InputError("it has no weights. Add them, one a line, below the header.")
    label = sheet.column(options["label_column"]) if options["label_column"] else None
    quantity = sheet.column(options["quantity_column"]) if options["quantity_column"] else None
    capacity = next(iter(sheet.headed(_CAPACITY)), None)
    taken = {label, quantity, capacity}
    numeric = [name for name in sheet.columns if name not in taken and sheet.is_numeric(name)]
    measures = [name for name in numeric if name not in sheet.headed(_LABEL)] or numeric
    weight = sheet.column(options["weight_column"]) if options["weight_column"] else _weight_column(sheet, measures)
    if quantity is None:
        quantity = _quantity_column(sheet, measures, weight, is_weight_named=bool(options["weight_column"]))
    if label is None:
        texts = [name for name in sheet.columns if not sheet.is_numeric(name)]
        label = next((name for name in sheet.headed(_LABEL) + texts if name not in (weight, quantity)), None)

    weights = _filled(sheet, weight)
    labels = sheet.texts(label).tolist() if label else []
    own_capacity = _one_capacity(sheet, capacity) if capacity else None
    counts = _filled(sheet, quantity) if quantity else np.ones(len(weights))
    return with_quantities(weights, counts, capacity_for(own_capacity, options), labels=labels if any(labels) else None)


def _weight_column(sheet: Sheet, measures: list[str]) -> str:
    headed = [name for name in sheet.headed(_WEIGHT_WORDS + _WEIGHT_LETTERS) if name in measures]
    headed = headed or _mentioning(measures, _WEIGHT_WORDS)
    quantities = _mentioning(measures, PLAIN_QUANTITY_WORDS)
    beside_quantity = [name for name in measures if name not in quantities]
    for candidates in (measures, headed, beside_quantity):
        if len(candidates) == 1:
            return candidates[0]
    if not measures:
        raise InputError(f"no column holds numbers, among {listing(sheet.columns)}. Is this an instance file?")
    raise InputError(
        f"the weights may be in any of {listing(headed or measures)}. Name the columns with --weight-column "
        "and, if there are quantities, --quantity-column."
    )


def _quantity_column(sheet: Sheet, measures: list[str], weight: str, is_weight_named: bool) -> str | None:
    """Another column of numbers is passed over only if the user has named the weights."""
    others = [name for name in measures if name != weight]
    headed = [name for name in sheet.headed(QUANTITY_WORDS) if name in others]
    headed += [name for name in sheet.headed(["number"]) if name in others and not _numbers_the_rows(sheet, name)]
    headed = headed or _mentioning(others, PLAIN_QUANTITY_WORDS)
    if len(headed) > 1 or (others and not headed and not is_weight_named):
        raise InputError(
            f"{listing(headed or others)} may hold quantities. Name the columns with "
            f"--weight-column {weight} and, if there are quantities, --quantity-column."
        )
    return headed[0] if headed else None


def _numbers_the_rows(sheet: Sheet, heading: str) -> bool:
    steps = np.diff(sheet.numbers(heading))
    return len(steps) > 0 and bool((steps == 1).all())


def _mentioning(headings: list[str], words: Collection[str]) -> list[str]:
    return [name for name in headings if any(word in words for word in re.findall("[a-z]+", name.lower()))]


def _one_capacity(sheet: Sheet, heading: str) -> float:
    stated = sheet.numbers(heading)
    distinct = np.unique(stated[~np.isnan(stated)])
    if len(distinct) != 1:
        raise InputError(f"column {heading!r} must hold one capacity, and holds {len(distinct)}. Correct it.")
    return float(distinct[0])


def _filled(sheet: Sheet, heading: str) -> np.ndarray:
    values = sheet.numbers(heading)
    if (empty := np.isnan(values)).any():
        raise InputError(f"line {sheet.lines[empty.argmax()]} has no {heading}. Fill it in, or remove the row.")
    return values
