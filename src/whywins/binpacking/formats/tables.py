"""An instance as a table: a column of weights, and perhaps quantities, labels and a capacity."""

import re

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.binpacking.formats.options import ReadOptions, with_quantities
from whywins.binpacking.instance import Instance
from whywins.tabular.sheet import Sheet

_WEIGHT = ("weight", "weights", "size", "sizes", "length", "width", "volume", "mass", "w", "x")
_QUANTITY = ("quantity", "qty", "copies", "demand", "count", "amount", "number", "pieces")
_PLAIN_QUANTITY = {"quantity", "quantities", "qty", "copies", "demand", "pieces", "pcs"}
_LABEL = ("label", "name", "item", "itemname", "id", "itemid", "sku", "part", "index", "no", "column1")
_CAPACITY = ("capacity", "bincapacity")


def read_item_table(sheet: Sheet, options: ReadOptions) -> Instance:
    if not len(sheet.lines):
        raise InputError("it has no weights. Add them, one a line, below the header.")
    label = sheet.column(options.label_column) if options.label_column else None
    quantity = sheet.column(options.quantity_column) if options.quantity_column else None
    capacity = next(iter(sheet.headed(_CAPACITY)), None)
    taken = {label, quantity, capacity}
    numeric = [name for name in sheet.columns if name not in taken and sheet.is_numeric(name)]
    measures = [name for name in numeric if name not in sheet.headed(_LABEL)] or numeric
    weight = sheet.column(options.weight_column) if options.weight_column else _weight_column(sheet, measures)
    others = [name for name in measures if name != weight]
    if quantity is None:
        quantities = [name for name in sheet.headed(_QUANTITY) if name in others] or _plain_quantities(others)
        if len(quantities) > 1 or (others and not quantities and not options.weight_column):
            raise InputError(
                f"{listing(quantities or others)} may hold quantities. Name the columns with "
                f"--weight-column {weight} and, if there are quantities, --quantity-column."
            )
        quantity = quantities[0] if quantities else None
    texts = [name for name in sheet.columns if not sheet.is_numeric(name)]
    label = label or next((name for name in sheet.headed(_LABEL) + texts if name not in (weight, quantity)), None)

    weights = _filled(sheet, weight)
    labels = sheet.texts(label).tolist() if label else None
    own = None
    if capacity:
        stated = sheet.numbers(capacity)
        if len(distinct := np.unique(stated[~np.isnan(stated)])) != 1:
            raise InputError(f"column {capacity!r} must hold one capacity, and holds {len(distinct)}. Correct it.")
        own = float(distinct[0])
    counts = _filled(sheet, quantity) if quantity else np.ones(len(weights))
    return with_quantities(weights, counts, options.capacity_for(own), labels=labels)


def _weight_column(sheet: Sheet, measures: list[str]) -> str:
    headed = [name for name in sheet.headed(_WEIGHT) if name in measures]
    headed = headed or [name for name in measures if set(_WEIGHT[:-2]) & set(re.findall("[a-z]+", name.lower()))]
    # Beside `qty`, the other column is the weight. `count` or `amount` may itself be one.
    beside_quantity = [name for name in measures if name not in _plain_quantities(measures)]
    for candidates in (measures, headed, beside_quantity):
        if len(candidates) == 1:
            return candidates[0]
    if not measures:
        raise InputError(f"no column holds numbers, among {listing(sheet.columns)}. Is this an instance file?")
    raise InputError(
        f"the weights may be in any of {listing(headed or measures)}. Name the columns with --weight-column "
        "and, if there are quantities, --quantity-column."
    )


def _plain_quantities(headings: list[str]) -> list[str]:
    return [name for name in headings if _PLAIN_QUANTITY.intersection(re.findall("[a-z]+", name.lower()))]


def _filled(sheet: Sheet, heading: str) -> np.ndarray:
    values = sheet.numbers(heading)
    if (empty := np.isnan(values)).any():
        raise InputError(f"line {sheet.lines[empty.argmax()]} has no {heading}. Fill it in, or remove the row.")
    return values
