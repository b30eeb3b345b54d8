"""Instances as JSON: an object with a capacity and weights, a list of such objects, or bare weights."""

import json
import re
from typing import Any

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.binpacking.formats.options import ReadOptions, exact_float, with_quantities
from whywins.binpacking.instance import Instance

_CAPACITY = ("capacity", "bincapacity", "binsize", "c")
_WEIGHTS = ("weights", "itemweights", "items", "sizes", "itemsizes", "w")
_WEIGHT = ("weight", "size", "length")
_QUANTITY = ("quantity", "quantities", "demand", "demands", "copies", "count", "counts")
_LABEL = ("label", "name", "id")


def read_json(text: str, options: ReadOptions) -> list[Instance]:
    try:
        content = json.loads(text, parse_float=exact_float)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not valid JSON ({error.msg}). Correct it.") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"the JSON cannot be read: {error}") from None
    several = isinstance(content, list) and content and all(_field(entry, _WEIGHTS) is not None for entry in content)
    return [_instance(entry, options) for entry in (content if several else [content])]


def _field(entry: Any, keys: tuple[str, ...]) -> Any:
    if not isinstance(entry, dict):
        return None
    fields = {re.sub(r"[\W_]", "", key.lower()): value for key, value in entry.items()}
    found = [fields[key] for key in keys if key in fields]
    return next((value for value in found if isinstance(value, list | dict)), found[0] if found else None)


def _instance(entry: Any, options: ReadOptions) -> Instance:
    items = entry if isinstance(entry, list) else _field(entry, _WEIGHTS)
    if not isinstance(items, list | dict):
        raise InputError(f"no list of weights is among the keys {listing(entry)}. Put it under `weights`.")
    labels = _field(entry, ("labels",))
    quantities = _field(entry, _QUANTITY)
    if isinstance(items, dict):
        labels = list(items)
        items = list(items.values())
    elif items and isinstance(items[0], dict):
        labels = [_field(item, _LABEL) for item in items]
        quantities = [1 if (count := _field(item, _QUANTITY)) is None else count for item in items]
        items = [_field(item, _WEIGHT) for item in items]
    if not isinstance(quantities, list):
        quantities = [1] * len(items)
    named = [str(label) for label in labels] if isinstance(labels, list) and None not in labels else None
    if len(quantities) != len(items) or (named is not None and len(named) != len(items)):
        raise InputError("the lists of weights, quantities and labels differ in length. Give one of each an item.")
    own = _field(entry, _CAPACITY)
    capacity = options.capacity_for(None if own is None else float(_numbers([own], "capacity")[0]))
    name = str(_field(entry, ("name",)) or "")
    return with_quantities(_numbers(items, "weight"), _numbers(quantities, "quantity"), capacity, name, named)


def _numbers(values: list[Any], what: str) -> np.ndarray:
    numbers = [exact_float(x) if isinstance(x, str) and re.fullmatch(r"[0-9]+(\.[0-9]+)?", x) else x for x in values]
    for position, value in enumerate(numbers, 1):
        if type(value) not in (int, float) or not abs(value) < 1e300:
            raise InputError(f"{what}{f' {position}' * (len(values) > 1)} is {str(value)[:40]!r}. Give a number.")
    return np.array(numbers, float)
