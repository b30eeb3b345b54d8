"""Instances as JSON: an object with a capacity and weights, a list of such objects, or bare weights."""

import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.formats.weights import QUANTITY_WORDS, capacity_for, exact_float, with_quantities
from whywins.binpacking.instance import Instance

_CAPACITY = ("capacity", "bincapacity", "binsize", "c")
_WEIGHTS = ("weights", "itemweights", "items", "sizes", "itemsizes", "w")
_WEIGHT = ("weight", "size", "length")
_LABEL = ("label", "name", "id")
_OPENING = re.compile(r"\s*(?:(?://|```).*\n\s*)*[{\[]")
_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?")
_LARGEST = 1e300  # a whole number much above this has no float


@dataclass(frozen=True)
class _Listing:
    """Raw JSON values, one of each kind for each item."""

    weights: list[Any]
    quantities: list[Any]
    labels: list[Any] | None


def is_json(text: str) -> bool:
    """Also if it is meant to be: below a comment or a code fence, it is refused as JSON rather than as a table."""
    return _OPENING.match(text) is not None


def read_json(text: str, options: ReadOptions) -> list[Instance]:
    try:
        content = json.loads(text, parse_float=exact_float)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not valid JSON ({error.msg}). Correct it.") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"the JSON cannot be read: {error}") from None
    if isinstance(content, list) and content and all(_field(entry, _WEIGHTS) is not None for entry in content):
        return [_instance(entry, options) for entry in content]
    return [_instance(content, options)]


def _field(entry: Any, keys: tuple[str, ...]) -> Any:
    """The value under any of these keys, however spelled. A list beats a number, as `items` may be a count."""
    if not isinstance(entry, dict):
        return None
    fields = {re.sub(r"[\W_]", "", key.lower()): value for key, value in entry.items()}
    found = [fields[key] for key in keys if key in fields]
    return next((value for value in found if isinstance(value, list | dict)), found[0] if found else None)


def _instance(entry: Any, options: ReadOptions) -> Instance:
    items = _items(entry)
    labels = None if items.labels is None or None in items.labels else [str(label) for label in items.labels]
    if len(items.quantities) != len(items.weights) or (labels is not None and len(labels) != len(items.weights)):
        raise InputError("the lists of weights, quantities and labels differ in length. Give one of each an item.")
    own = _field(entry, _CAPACITY)
    capacity = capacity_for(None if own is None else _number(own, "capacity"), options)
    weights = _numbers(items.weights, "weight")
    quantities = _numbers(items.quantities, "quantity")
    name = str(_field(entry, ("name",)) or "").strip()
    return with_quantities(weights, quantities, capacity, name, labels)


def _items(entry: Any) -> _Listing:
    """From a list of weights, a list of objects, or weights by label."""
    listed = entry if isinstance(entry, list) else _field(entry, _WEIGHTS)
    if not isinstance(listed, list | dict):
        raise InputError(f"no list of weights is among the keys {listing(entry)}. Put it under `weights`.")
    if isinstance(listed, dict):
        weights = list(listed.values())
        labels = list(listed)
    elif listed and isinstance(listed[0], dict):
        weights = [_field(item, _WEIGHT) for item in listed]
        labels = [_field(item, _LABEL) for item in listed]
        own = [_field(item, QUANTITY_WORDS) for item in listed]
        if any(quantity is not None for quantity in own):
            return _Listing(weights, [1 if quantity is None else quantity for quantity in own], labels)
    else:
        weights = listed
        labels = _field(entry, ("labels",))
    quantities = _field(entry, QUANTITY_WORDS)
    labels_listed = labels if isinstance(labels, list) else None
    if isinstance(quantities, dict):
        quantities = _in_order_of(labels_listed or [], quantities)
    return _Listing(weights, quantities if isinstance(quantities, list) else [1] * len(weights), labels_listed)


def _in_order_of(labels: list[Any], quantities: dict[str, Any]) -> list[Any]:
    if sorted(map(str, labels)) != sorted(quantities):
        raise InputError("the quantities and the weights do not have the same labels. Give one of each an item.")
    return [quantities[str(label)] for label in labels]


def _numbers(values: list[Any], what: str) -> np.ndarray:
    return np.array([_number(value, what, position) for position, value in enumerate(values, 1)], float)


def _number(value: Any, what: str, position: int | None = None) -> float:
    number = exact_float(value) if isinstance(value, str) and _NUMERAL.fullmatch(value) else value
    if type(number) not in (int, float) or not abs(number) < _LARGEST:
        place = what if position is None else f"{what} {position}"
        raise InputError(f"{place} is {str(value)[:40]!r}. Give a number.")
    return float(number)
